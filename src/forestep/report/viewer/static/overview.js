// The verdict, the scores and the charts.

function overviewPage() {
  const about = overview.runs.map((run) => h("p.quiet", h("b", run.name), run.about && ` · ${run.about}`));
  if (!overview.episodes.size) {
    const next = standsAlone || overview.stopped ? "" : " This page will fill in as they do.";
    return [about, stoppedNotice(), h("h1", `No episode has finished yet.${next}`)];
  }
  const means = h("p.quiet", "Calls, tokens, cost and seconds are means over episodes.");
  return [
    about,
    stoppedNotice(),
    h("h1.verdict", overview.verdict),
    overview.warnings.map((warning) => h("p.notice", warning)),
    h("section.card", scoreTable(overview), means, fullForms(overview)),
    h("div.charts", overview.charts.map(chartCard)),
    overview.comparisons.length > 0 && h("section.card", h("h2", "Paired differences"), differenceTable(overview)),
  ];
}

function fullForms({ strategies }) {
  const shortened = strategies.filter((strategy) => strategy.name !== strategy.label);
  return shortened.map(({ letter, strategy }) => h("p.quiet", `${letter} in full: `, breakable(strategy)));
}

function scoreTable({ strategies, tasks }) {
  const anyUnsure = strategies.some((strategy) => strategy.unsure);
  const failures = anyUnsure ? ["Failed", "Unsure", "Errors"] : ["Failed", "Errors"];
  const headings = ["Strategy", "Solved", "Score", "95% interval", ...failures, "Calls", "Tokens", "Cost", "Seconds"];
  const rows = strategies.map((strategy) => {
    const cells = [strategyName(strategy), ...scoreCells(strategy, tasks)];
    if (anyUnsure) cells.push(unsureCell(strategy));
    return [...cells, whole(strategy.errors), ...costCells(strategy)];
  });
  return table(headings, rows, "figures");
}

function scoreCells(strategy, tasks) {
  if (strategy.score === null) return ["-", "-", "-", "-"];
  const link = (show, title, text) => h("a", { href: tasksAddress({ show, a: strategy.label }), title }, text);
  const failed = tasks.filter((task) => strategyFailed(task, strategy));
  return [
    link("solved", "Show the tasks that it solved", `${Number(strategy.solved.toFixed(1))}/${strategy.tasks}`),
    h("b", percent(strategy.score)),
    strategy.interval.map((end) => (100 * end).toFixed(1)).join(" to "),
    failed.length ? link("failed", "Show the tasks that it did not always solve", whole(failed.length)) : "0",
  ];
}

function unsureCell({ unsure, label }) {
  if (!unsure) return "0";
  const href = tasksAddress({ show: "unsure", under: label });
  return h("a", { href, title: "Show its unsure answers" }, whole(unsure));
}

function costCells({ usage, seconds, episodes }) {
  const perEpisode = (total) => total / Math.max(1, episodes);
  return [
    perEpisode(usage.calls).toFixed(1),
    whole(perEpisode(totalTokens(usage))),
    dollars(usage.dollars && perEpisode(usage.dollars)),
    perEpisode(seconds).toFixed(1),
  ];
}

function signedPoints(share) {
  const sign = share > 0 ? "+" : "";
  return sign + (100 * share).toFixed(1);
}

function differenceTable(overview) {
  const rows = overview.comparisons.map((comparison) => {
    const { a, b } = comparison;
    const name = (label) => strategyName({ ...strategyCalled(overview, label), marks: [] });
    return [
      h("span.difference", name(a), h("span.quiet", " minus "), name(b)),
      whole(comparison.tasks),
      signedPoints(comparison.difference),
      comparison.interval.map(signedPoints).join(" to "),
      significant(comparison.p_value, 2),
      h("a", { href: tasksAddress({ show: "disagree", a, b }) }, "Where they disagree"),
    ];
  });
  return table(["Pair", "Tasks", "Points", "95% interval", "p (Holm)", ""], rows, "figures");
}

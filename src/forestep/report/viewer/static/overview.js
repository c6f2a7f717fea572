// The verdict, the scores and the charts.

function overviewPage(overview) {
  const about = overview.runs.map((run) => h("p.quiet", h("b", run.name), run.about && ` · ${run.about}`));
  if (!overview.episodes.size) {
    const next = standsAlone ? "" : " This page will fill in as they do.";
    return [about, h("h1", `No episode has finished yet.${next}`)];
  }
  return [
    about,
    h("h1.verdict", verdictText(overview)),
    overview.warnings.map((warning) => h("p.notice", warning)),
    h("section.card", scoreTable(overview), h("p.quiet", "Calls, tokens, cost and seconds are means over episodes.")),
    h("div.charts", overview.charts.map(chartCard)),
    overview.comparisons.length > 0 && h("section.card", h("h2", "Paired differences"), differenceTable(overview)),
  ];
}

/** Shortens the chosen strategy's name, since the table below spells it out. */
function verdictText({ verdict, strategies }) {
  const mentioned = strategies.filter((strategy) => verdict.includes(strategy.label));
  // One label may be part of another, so the longest is the one meant.
  const [chosen] = mentioned.sort((a, b) => b.label.length - a.label.length);
  if (!chosen || shortName(chosen) === chosen.label) return verdict;
  return verdict.replace(chosen.label, () => `${chosen.letter} (${shortName(chosen)})`);
}

function scoreTable(overview) {
  const headings = ["Strategy", "Solved", "Score", "95% interval", "Errors", "Calls", "Tokens", "Cost", "Seconds"];
  const rows = overview.strategies.map((strategy, column) => [
    strategyName(strategy),
    ...scoreCells(strategy, column),
    whole(strategy.errors),
    ...costCells(strategy),
  ]);
  return table(headings, rows, "figures");
}

function scoreCells(strategy, column) {
  if (strategy.score === null) return ["-", "-", "-"];
  const solved = `${Number(strategy.solved.toFixed(1))}/${strategy.tasks}`;
  return [
    h("a", { href: `#/tasks?show=failed&a=${column}`, title: "Show its failures" }, solved),
    h("b", percent(strategy.score)),
    strategy.interval.map((end) => (100 * end).toFixed(1)).join(" to "),
  ];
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

function differenceTable({ comparisons, strategies }) {
  const columnOf = (label) => strategies.findIndex((strategy) => strategy.label === label);
  const rows = comparisons.map((comparison) => {
    const a = columnOf(comparison.a);
    const b = columnOf(comparison.b);
    return [
      `${strategies[a].letter} minus ${strategies[b].letter}`,
      whole(comparison.tasks),
      signedPoints(comparison.difference),
      comparison.interval.map(signedPoints).join(" to "),
      significant(comparison.p_value, 2),
      h("a", { href: `#/tasks?show=disagree&a=${a}&b=${b}` }, "Where they disagree"),
    ];
  });
  return table(["Pair", "Tasks", "Points", "95% interval", "p (Holm)", ""], rows, "figures");
}

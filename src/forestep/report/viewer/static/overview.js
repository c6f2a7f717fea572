// The verdict, the scores and the charts.

function overviewPage(run) {
  const about = run.runs.map((each) => h("p.quiet", h("b", each.name), each.about && ` · ${each.about}`));
  if (!run.episodes.size) {
    const next = standsAlone ? "" : " This page will fill in as they do.";
    return [about, h("h1", `No episode has finished yet.${next}`)];
  }
  return [
    about,
    h("h1.verdict", verdictText(run)),
    run.warnings.map((warning) => h("p.notice", warning)),
    h("section.card", scoreTable(run), h("p.quiet", "Calls, tokens, cost and seconds are means over episodes.")),
    h("div.charts", run.charts.map(chartCard)),
    run.comparisons.length > 0 && h("section.card", h("h2", "Paired differences"), differenceTable(run)),
  ];
}

/** The table below spells the chosen strategy out in full. */
function verdictText(run) {
  const chosen = run.strategies.filter((row) => run.verdict.includes(row.label)).sort((a, b) => b.label.length - a.label.length)[0];
  if (!chosen || shortName(chosen) === chosen.label) return run.verdict;
  return run.verdict.replace(chosen.label, () => `${chosen.letter} (${shortName(chosen)})`);
}

function scoreTable(run) {
  const rows = run.strategies.map((row, column) => {
    const mean = (total) => total / Math.max(1, row.episodes);
    const scored = row.score !== null;
    return [
      strategyName(row),
      scored ? h("a", { href: `#/tasks?show=failed&a=${column}`, title: "Show its failures" }, `${+row.solved.toFixed(1)}/${row.tasks}`) : "-",
      scored ? h("b", percent(row.score)) : "-",
      scored ? row.interval.map((end) => (100 * end).toFixed(1)).join(" to ") : "-",
      whole(row.errors),
      mean(row.usage.calls).toFixed(1),
      whole(mean(row.usage.input_tokens + row.usage.output_tokens)),
      dollars(row.usage.dollars && mean(row.usage.dollars)),
      mean(row.seconds).toFixed(1),
    ];
  });
  return table(["Strategy", "Solved", "Score", "95% interval", "Errors", "Calls", "Tokens", "Cost", "Seconds"], rows, "figures");
}

function differenceTable(run) {
  const points = (share) => `${share > 0 ? "+" : ""}${(100 * share).toFixed(1)}`;
  const rows = run.comparisons.map((each) => {
    const [a, b] = [each.a, each.b].map((label) => run.strategies.findIndex((row) => row.label === label));
    return [
      `${run.strategies[a].letter} minus ${run.strategies[b].letter}`,
      whole(each.tasks),
      points(each.difference),
      each.interval.map(points).join(" to "),
      String(Number(each.p_value.toPrecision(2))),
      h("a", { href: `#/tasks?show=disagree&a=${a}&b=${b}` }, "Where they disagree"),
    ];
  });
  return table(["Pair", "Tasks", "Points", "95% interval", "p (Holm)", ""], rows, "figures");
}

// The verdict, the scores and the charts.

function overviewPage() {
  const about = overview.runs.map((run) => h("p.quiet", h("b", run.name), run.about && ` · ${run.about}`));
  if (!overview.episodes.size) {
    const next = standsAlone || overview.stopped ? "" : " This page will fill in as they do.";
    return [about, stoppedNotice(), h("h1", `No episode has finished yet.${next}`)];
  }
  return [
    about,
    stoppedNotice(),
    h("h1.verdict", overview.verdict),
    overview.warnings.map((warning) => h("p.notice", warning)),
    h("section.card", scoreTable(overview), scoreNotes(overview), fullForms(overview)),
    changesCard(overview),
    overview.comparisons.length > 0 && differenceCard(overview),
    consistencyCard(overview),
    h("div.charts", overview.charts.map(chartCard)),
  ];
}

function fullForms({ variants }) {
  const shortened = variants.filter(({ name, strategy }) => !name.endsWith(strategy));
  return [...Map.groupBy(shortened, ({ strategy }) => strategy)].map(([strategy, rows]) => {
    const letters = rows.map((row) => row.letter).join(", ");
    return h("p.quiet", `Strategy of ${letters}: `, breakable(strategy));
  });
}

const anySimulatedUser = (variants) => variants.some((variant) => variant.user_usage.calls > 0);

function scoreNotes({ variants, do_nothing: controls }) {
  return h(
    "p.quiet",
    "Calls, tokens, cost and seconds are means over episodes.",
    anySimulatedUser(variants) && " The simulated user's tokens and cost are not part of the agent's.",
    controls.length > 0 && " Doing nothing is the control.",
  );
}

function scoreTable({ variants, tasks, runs, do_nothing: controls }) {
  const anyUnsure = variants.some((variant) => variant.unsure);
  const failures = anyUnsure ? ["Failed", "Unsure", "Errors"] : ["Failed", "Errors"];
  const headings = ["Variant", "Solved", "Score", "95% interval", ...failures, "Calls", "Tokens", "Cost", "Seconds"];
  const anyUser = anySimulatedUser(variants);
  if (anyUser) headings.push("User's tokens", "User's cost");
  const rows = variants.map((variant) => {
    const cells = [variantName(variant), ...scoreCells(variant, tasks)];
    if (anyUnsure) cells.push(unsureCell(variant));
    cells.push(whole(variant.errors), ...costCells(variant));
    if (anyUser) cells.push(...spendingCells(variant.user_usage, variant.episodes));
    return cells;
  });
  for (const control of controls) {
    const name = runs.length > 1 ? `Doing nothing in ${control.run}` : "Doing nothing";
    const cells = [h("span.control", name), solvedText(control), percent(control.score), intervalText(control)];
    rows.push(headings.map((_, column) => cells[column]));
  }
  return table(headings, rows, "figures");
}

const solvedText = ({ solved, tasks }) => `${Number(solved.toFixed(1))}/${tasks}`;
const intervalText = ({ interval }) => interval.map((end) => (100 * end).toFixed(1)).join(" to ");

function scoreCells(variant, tasks) {
  if (variant.score === null) return ["-", "-", "-", "-"];
  const link = (show, title, text) => h("a", { href: tasksAddress({ show, a: variant.label }), title }, text);
  const failed = tasks.filter((task) => variantFailed(task, variant));
  return [
    link("solved", "Show the tasks that it solved", solvedText(variant)),
    h("b", percent(variant.score)),
    intervalText(variant),
    failed.length ? link("failed", "Show the tasks that it did not always solve", whole(failed.length)) : "0",
  ];
}

function unsureCell({ unsure, label }) {
  if (!unsure) return "0";
  const href = tasksAddress({ show: "unsure", under: label });
  return h("a", { href, title: "Show its unsure answers" }, whole(unsure));
}

const perEpisode = (total, episodes) => total / Math.max(1, episodes);

function costCells({ usage, seconds, episodes, has_known_cost: hasKnownCost }) {
  const meanSeconds = perEpisode(seconds, episodes).toFixed(1);
  if (!hasKnownCost) return ["unknown", "unknown", "unknown", meanSeconds];
  return [perEpisode(usage.calls, episodes).toFixed(1), ...spendingCells(usage, episodes), meanSeconds];
}

function spendingCells(usage, episodes) {
  const tokens = whole(perEpisode(totalTokens(usage), episodes));
  return [tokens, dollars(usage.dollars && perEpisode(usage.dollars, episodes))];
}

function signedPoints(share) {
  const sign = share > 0 ? "+" : "";
  return sign + (100 * share).toFixed(1);
}

function differenceCard(overview) {
  const note = h("p.quiet", "Fixed and broke are the tasks on which the second of a pair scores more, or less.");
  return h("section.card.differences", h("h2", "Paired differences"), differenceTable(overview), note);
}

/** A comparison holds `a` minus `b`, but a change is read from the earlier variant to the later. */
function differenceTable(overview) {
  const rows = overview.comparisons.map((comparison) => {
    const { a, b } = comparison;
    const [low, high] = comparison.interval;
    const name = (label) => bareName(variantCalled(overview, label));
    return [
      h("span.difference", name(a), h("span.quiet", " → "), name(b)),
      whole(comparison.tasks),
      signedPoints(-comparison.difference),
      `${signedPoints(-high)} to ${signedPoints(-low)}`,
      significant(comparison.p_value, 2),
      taskCount(comparison.fixed, { show: "fixed", a, b }),
      taskCount(comparison.broken, { show: "broken", a, b }),
      h("a", { href: tasksAddress({ show: "disagree", a, b }) }, "Where they disagree"),
    ];
  });
  return table(["From → to", "Tasks", "Points", "95% interval", "p (Holm)", "Fixed", "Broke", ""], rows, "figures");
}

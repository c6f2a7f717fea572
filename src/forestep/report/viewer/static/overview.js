// The verdict, the scores, how the variants differ, and the charts.

const MOST_TASKS_NAMED = 4;
const DIFF_MARKS = { same: " ", removed: "−", added: "+", skipped: "⋯" };
const LONGEST_OPEN_DIFF = 30;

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

function consistencyCard({ variants, ks }) {
  if (ks.length < 2) return null;
  const rows = variants.map((variant) => [
    bareName(variant),
    ...ks.map((k) => (k in variant.pass_k ? percent(variant.pass_k[k]) : "-")),
    taskCount(variant.flaky, { show: "flaky", a: variant.label }),
  ]);
  return h(
    "section.card.consistency",
    h("h2", "Consistency"),
    table(["Variant", ...ks.map((k) => `pass^${k}`), "Flaky tasks"], rows, "figures"),
    h("p.quiet", "pass^k is the chance that k repeats of a task all succeed. A flaky task is solved only sometimes."),
  );
}

/** How many tasks there are, as a link to the filter that lists them, and the first few ids. */
function taskCount(ids, query) {
  if (!ids.length) return "0";
  const named = ids.slice(0, MOST_TASKS_NAMED).map((id) => cutMiddle(id, 28));
  if (ids.length > MOST_TASKS_NAMED) named.push("…");
  const list = named.map((id, index) => [index > 0 && ", ", h("span", id)]);
  return [h("a", { href: tasksAddress(query) }, whole(ids.length)), h("p.quiet.ids", list)];
}

function changesCard({ changes, variants }) {
  if (!changes.length) return null;
  const heading = h("div.heading", h("h2", "What differs from"), bareName(variants[0]));
  return h("section.card.changes", heading, changes.map(changeBlock));
}

function changeBlock({ labels, settings, texts }) {
  const names = labels.map((label) => h("li", bareName(variantCalled(overview, label))));
  const items = settings.map((setting) => h("li", setting));
  return h("div.change", h("ul.key", names), items.length > 0 && h("ul.settings", items), texts.map(textChange));
}

function textChange({ name, lines }) {
  const linesThatWere = (kind) => lines.filter((line) => line.kind === kind).length;
  const tally = `${count(linesThatWere("added"), "line")} added, ${whole(linesThatWere("removed"))} removed`;
  const summary = h("summary", `${name}: ${tally}`);
  return h("details", { open: lines.length <= LONGEST_OPEN_DIFF }, summary, h("div.diff", lines.map(diffLine)));
}

function diffLine({ kind, pieces }) {
  const marked = kind === "added" ? "ins" : "del";
  const text = pieces.map((piece, index) => (index % 2 ? piece && h(marked, piece) : piece));
  return h(`div.${kind}`, h("span.mark", DIFF_MARKS[kind]), h("span", text));
}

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
  const [scores, ...otherTables] = overview.tables;
  return [
    about,
    stoppedNotice(),
    h("h1.verdict", overview.verdict),
    overview.warnings.map((warning) => h("p.notice", warning)),
    tableCard(scores, fullForms(overview)),
    changesCard(overview),
    otherTables.map((figures) => tableCard(figures)),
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

/** Draws one of the report's tables. Its figures come as text, so that they are the same as on the terminal. */
function tableCard({ name, title, headings, lines, note }, ...more) {
  const rows = lines.map(({ labels, cells, caption }) => {
    const variants = labels.map((label) => variantCalled(overview, label));
    const links = (!caption && CELL_LINKS[name]?.(...variants)) || {};
    const linked = cells.map((text, column) => linkedCell(text, links[headings[column]]));
    return [lineName(name, variants, caption), ...linked];
  });
  const figures = table([h("b", title), ...headings], rows, "figures");
  return h(`section.card.${name}`, figures, note && h("p.quiet", note), more);
}

function lineName(tableName, [first, second], caption) {
  if (caption) return h("span.control", caption);
  if (!second) return tableName === "scores" ? variantName(first) : bareName(first);
  const href = tasksAddress({ show: "disagree", a: first.label, b: second.label });
  const pair = h("span.difference", bareName(first), h("span.quiet", " → "), bareName(second));
  return [pair, h("a.quiet", { href }, "Where they disagree")];
}

/** For each table, the figures that lead to their tasks, by heading: the filter, and a title or the tasks' ids. */
const CELL_LINKS = {
  scores: ({ label, failed, unsure, score }) => ({
    "Tasks solved": score > 0 && { query: { show: "solved", a: label }, title: "Show the tasks that it ever solved" },
    "Failed episodes": failed > 0 && { query: { show: "failed", a: label }, title: "Show their tasks" },
    "Unsure episodes": unsure > 0 && { query: { show: "unsure", under: label }, title: "Show its unsure answers" },
  }),
  consistency: ({ label, flaky }) => ({
    "Flaky tasks": flaky.length > 0 && { query: { show: "flaky", a: label }, ids: flaky },
  }),
  differences: (a, b) => {
    const { fixed, broken } = changedTasks(a, b);
    const link = (show, ids) => ids.length > 0 && { query: { show, a: a.label, b: b.label }, ids };
    return { "Tasks fixed": link("fixed", fixed), "Tasks broken": link("broken", broken) };
  },
};

function linkedCell(text, link) {
  if (!link) return text;
  return [h("a", { href: tasksAddress(link.query), title: link.title }, text), link.ids && firstIds(link.ids)];
}

function firstIds(ids) {
  const named = ids.slice(0, MOST_TASKS_NAMED).map((id) => cutMiddle(id, 28));
  if (ids.length > MOST_TASKS_NAMED) named.push("…");
  return h("p.quiet.ids", named.map((id, index) => [index > 0 && ", ", h("span", id)]));
}

function changesCard({ changes, variants }) {
  if (!changes.length) return null;
  const heading = h("div.heading", h("h2", "What differs from"), bareName(variants[0]));
  return h("section.card.changes", heading, changes.map(changeBlock));
}

function changeBlock({ labels, settings, texts }) {
  const names = labels.map((label) => h("li", bareName(variantCalled(overview, label))));
  const items = settings.map((setting) => h("li", setting));
  const parts = [h("ul.key", names), items.length > 0 && h("ul.settings", items), texts.map(textChange)];
  return h("div.change", { "data-key": labels[0] }, parts);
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

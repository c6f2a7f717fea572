// How reliably each variant solves a task that it tries several times.

const MOST_TASKS_NAMED = 4;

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

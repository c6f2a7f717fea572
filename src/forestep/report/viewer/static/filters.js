// Which tasks an address asks for.

const VARIANT_MENUS = { a: "First variant", b: "Second variant", under: "Under variant" };

const NOT_FAILURES = ["solved", "not scored", "paused", "withdrawn"];

const episodesOf = (task, variant) => task.cells[variant.column];

/** Whether an episode's score says something of its variant, which an outage's does not. */
const isTrial = (episode) => episode.score !== null && episode.ending !== "service error";

/** Whether a variant solved a task even in part, since that adds to its count of solved tasks. */
const variantSolved = (task, variant) => episodesOf(task, variant).some((episode) => episode.score > 0);
const variantFailed = (task, variant) => episodesOf(task, variant).some(({ ending }) => !NOT_FAILURES.includes(ending));

/** Whether every variant has had a trial of the task, and all had the `wanted` score. */
function allScored(task, wanted) {
  const trials = task.cells.map((episodes) => episodes.filter(isTrial));
  return trials.every((episodes) => episodes.length > 0 && episodes.every(({ score }) => score === wanted));
}

function someEndedIn(task, ending, variant) {
  const episodes = variant ? episodesOf(task, variant) : task.cells.flat();
  return episodes.some((episode) => episode.ending === ending);
}

/** The ids of the tasks on which `b` scores more than `a`, and less, as the report counts them: outages aside. */
function changedTasks(a, b) {
  for (const { a: earlier, b: later, fixed, broken } of overview.comparisons) {
    if (earlier === a.label && later === b.label) return { fixed, broken };
    if (earlier === b.label && later === a.label) return { fixed: broken, broken: fixed };
  }
  return { fixed: [], broken: [] };
}

function variantsDisagree(task, a, b) {
  const { fixed, broken } = changedTasks(a, b);
  return fixed.includes(task.id) || broken.includes(task.id);
}

/** Whether a task has one of these ids, and these variants ran it. Tasks of different runs may share an id. */
const isAmong = (task, ids, ...variants) =>
  ids.has(task.id) && variants.every((variant) => episodesOf(task, variant).length > 0);

/** The filters by name. Each lists the menus of variants that it reads. */
function taskFilters(overview, { a, b, under }) {
  const filters = new Map();
  const add = (name, label, menus, keeps) => filters.set(name, { name, label, menus, keeps });
  add("all", "All tasks", [], () => true);
  if (overview.variants.length > 1) {
    const changed = changedTasks(a, b);
    const fixed = new Set(changed.fixed);
    const broken = new Set(changed.broken);
    const either = new Set([...fixed, ...broken]);
    add("disagree", "Where these two disagree", ["a", "b"], (task) => isAmong(task, either, a, b));
    add("fixed", "Fixed by the second", ["a", "b"], (task) => isAmong(task, fixed, a, b));
    add("broken", "Broken by the second", ["a", "b"], (task) => isAmong(task, broken, a, b));
  }
  if (overview.variants.some((variant) => 2 in variant.pass_k)) {
    const flaky = new Set(a.flaky);
    add("flaky", "Flaky under this one", ["a"], (task) => isAmong(task, flaky, a));
  }
  add("solved", "Where this one succeeded", ["a"], (task) => variantSolved(task, a));
  add("failed", "Where this one failed", ["a"], (task) => variantFailed(task, a));
  add("unsolved", "Solved by none", [], (task) => allScored(task, 0));
  add("easy", "Solved by all", [], (task) => allScored(task, 1));
  for (const ending of overview.endings) {
    if (ending === "solved") continue;
    const label = ending === "unsure" ? "Unsure answers" : `Ended in: ${ending}`;
    add(ending, label, ["under"], (task) => someEndedIn(task, ending, under));
  }
  return filters;
}

function searchTasks(tasks, search) {
  if (!search) return tasks;
  const words = search.toLowerCase().split(/\s+/);
  return tasks.filter((task) => {
    const text = `${task.id} ${task.question}`.toLowerCase();
    return words.every((word) => text.includes(word));
  });
}

/** Reads the address's filter, with defaults for what it lacks. `unknown` lists the names that fit no variant. */
function readSelection(overview, query) {
  const picked = { a: overview.variants[0], b: null, under: null };
  const unknown = [];
  for (const menu of Object.keys(VARIANT_MENUS)) {
    const name = query.get(menu);
    if (!name) continue;
    const variant = linkedVariant(overview, name);
    if (variant) picked[menu] = variant;
    else unknown.push(name);
  }
  picked.b ??= overview.variants.find((variant) => variant !== picked.a);
  const filters = taskFilters(overview, picked);
  const filter = filters.get(query.get("show")) ?? filters.get("all");
  const tasks = searchTasks(overview.tasks, query.get("q")).filter(filter.keeps);
  return { picked, unknown, filters, filter, tasks };
}

// Which tasks an address asks for.

const VARIANT_MENUS = { a: "First variant", b: "Second variant", under: "Under variant" };

/** The mean of the episodes' scores, or null if none has one. */
function meanScore(episodes) {
  const scores = episodes.map((episode) => episode.score).filter((score) => score !== null);
  if (!scores.length) return null;
  return scores.reduce((sum, score) => sum + score) / scores.length;
}

const episodesOf = (task, variant) => task.cells[variant.column];

function variantsDisagree(task, a, b) {
  const first = meanScore(episodesOf(task, a));
  const second = meanScore(episodesOf(task, b));
  return first !== null && second !== null && first !== second;
}

/** Whether a variant solved a task even in part, since that adds to its count of solved tasks. */
const variantSolved = (task, variant) => meanScore(episodesOf(task, variant)) > 0;

function variantFailed(task, variant) {
  const score = meanScore(episodesOf(task, variant));
  return score !== null && score < 1;
}

/** Whether every variant has the `wanted` score. One that has not run the task has none. */
const allScored = (task, wanted) => task.cells.every((episodes) => meanScore(episodes) === wanted);

function someEndedIn(task, ending, variant) {
  const episodes = variant ? episodesOf(task, variant) : task.cells.flat();
  return episodes.some((episode) => episode.ending === ending);
}

/** The ids of the tasks on which `b` scores more than `a`, as the report counts them: outages aside. */
function tasksFixed({ comparisons }, a, b) {
  for (const comparison of comparisons) {
    if (comparison.a === a.label && comparison.b === b.label) return new Set(comparison.fixed);
    if (comparison.a === b.label && comparison.b === a.label) return new Set(comparison.broken);
  }
  return new Set();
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
    add("disagree", "Where these two disagree", ["a", "b"], (task) => variantsDisagree(task, a, b));
    const fixed = tasksFixed(overview, a, b);
    const broken = tasksFixed(overview, b, a);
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

// The grid of tasks by strategies. Its filters live in the address, so a filtered view has a link too.

const ROWS_PER_PAGE = 100;

function meanScore(episodes) {
  const scores = episodes.map((episode) => episode.score).filter((score) => score !== null);
  if (!scores.length) return null;
  return scores.reduce((sum, score) => sum + score) / scores.length;
}

function strategiesDisagree(task, a, b) {
  const first = meanScore(task.cells[a]);
  const second = meanScore(task.cells[b]);
  return first !== null && second !== null && first !== second;
}

function strategyFailed(task, column) {
  const score = meanScore(task.cells[column]);
  return score !== null && score < 1;
}

function allScored(task, wanted) {
  const scores = task.cells.map(meanScore).filter((score) => score !== null);
  return scores.length > 0 && scores.every((score) => score === wanted);
}

function someEndedIn(task, ending) {
  return task.cells.flat().some((episode) => episode.ending === ending);
}

/** The filters by name. `a` and `b` are the columns of the strategies that are picked. */
function taskFilters(overview, a, b) {
  const filters = new Map();
  const add = (name, label, keeps) => filters.set(name, { name, label, keeps });
  add("all", "All tasks", () => true);
  if (overview.strategies.length > 1) {
    add("disagree", "Where these two disagree", (task) => strategiesDisagree(task, a, b));
  }
  add("failed", "Where this one failed", (task) => strategyFailed(task, a));
  add("unsolved", "Solved by none", (task) => allScored(task, 0));
  add("easy", "Solved by all", (task) => allScored(task, 1));
  for (const ending of overview.endings) {
    if (ending === "solved" || ending === "partly solved") continue;
    add(ending, `Ended in: ${ending}`, (task) => someEndedIn(task, ending));
  }
  return filters;
}

function searchTasks(tasks, search) {
  const words = search.toLowerCase().split(/\s+/);
  return tasks.filter((task) => {
    const text = `${task.id} ${task.question}`.toLowerCase();
    return words.every((word) => text.includes(word));
  });
}

/** What the address asks for. Whatever is missing from it, or is not valid, gets a default. */
function readSelection(overview, query) {
  const column = (name, usual) => (overview.strategies[query.get(name)] ? Number(query.get(name)) : usual);
  const a = column("a", 0);
  const b = column("b", Math.min(1, overview.strategies.length - 1));
  const filters = taskFilters(overview, a, b);
  const filter = filters.get(query.get("show")) ?? filters.get("all");
  const tasks = searchTasks(overview.tasks, query.get("q") ?? "").filter(filter.keeps);
  const pages = Math.max(1, Math.ceil(tasks.length / ROWS_PER_PAGE));
  const askedPage = Math.floor(Number(query.get("page"))) || 0;
  return { a, b, filters, filter, tasks, pages, page: clamp(askedPage, 0, pages - 1) };
}

function tasksPage(overview, query) {
  const controls = h("span.controls");
  const grid = h("div");

  function setQuery(name, value) {
    query.delete("page");
    query.set(name, value);
    history.replaceState(null, "", `#/tasks?${query}`);
    keepingFocus(draw);
  }

  function draw() {
    const selection = readSelection(overview, query);
    controls.replaceChildren();
    fill(controls, {}, [
      filterMenus(overview, selection, setQuery),
      taskTally(overview, selection),
      pageButtons(selection, setQuery),
    ]);
    grid.replaceChildren(taskGrid(overview, selection));
  }

  draw();
  const search = h("input", {
    id: "search",
    type: "search",
    value: query.get("q"),
    placeholder: "Search tasks (press /)",
    "aria-label": "Search tasks",
    oninput: (event) => setQuery("q", event.target.value),
  });
  const strategies = overview.strategies.map((strategy) => h("li", strategyName(strategy)));
  return [h("ul.key", strategies), h("div.controls", search, controls), h("section.card", grid)];
}

function filterMenus({ strategies }, { a, b, filters, filter }, setQuery) {
  function menu(name, label, choices, chosen) {
    const options = choices.map(([value, text]) => h("option", { value, selected: value === chosen }, text));
    const onchange = (event) => setQuery(name, event.target.value);
    return h("select", { id: name, "aria-label": label, onchange }, options);
  }

  const filterChoices = [...filters.values()].map(({ name, label }) => [name, label]);
  const strategyText = (strategy) => `${strategy.letter}  ${cut(shortName(strategy), 36)}`;
  const strategyChoices = strategies.map((strategy, column) => [column, strategyText(strategy)]);
  return [
    menu("show", "Filter", filterChoices, filter.name),
    ["disagree", "failed"].includes(filter.name) && menu("a", "First strategy", strategyChoices, a),
    filter.name === "disagree" && menu("b", "Second strategy", strategyChoices, b),
  ];
}

function taskTally(overview, { tasks }) {
  const text = `${whole(tasks.length)} of ${count(overview.tasks.length, "task")}`;
  return h("span.quiet.tally", { role: "status" }, text);
}

function pageButtons({ page, pages }, setQuery) {
  if (pages === 1) return null;

  function button(id, text, target) {
    const disabled = target < 0 || target >= pages;
    return h("button", { id, disabled, onclick: () => setQuery("page", target) }, text);
  }

  return [button("previous", "Previous", page - 1), `${page + 1} / ${pages}`, button("next", "Next", page + 1)];
}

function taskGrid(overview, selection) {
  const start = selection.page * ROWS_PER_PAGE;
  const tasks = selection.tasks.slice(start, start + ROWS_PER_PAGE);
  if (!tasks.length) return h("p.quiet", "No task fits.");
  const letters = overview.strategies.map((strategy) => h("b.letter", { title: strategy.label }, strategy.letter));
  const rows = tasks.map((task) => [
    h("span.quiet", task.id),
    questionCell(task, selection),
    ...task.cells.map(episodeLinks),
  ]);
  return table(["Task", "Question", ...letters], rows, "grid");
}

function questionCell(task, { filter, a, b }) {
  const question = h("span.clamped", task.question);
  if (filter.name !== "disagree") return question;
  return h("a", { href: sideBySideAddress(task.cells[a], task.cells[b]), title: "Open side by side" }, question);
}

function episodeLinks(episodes) {
  if (!episodes.length) return h("span.quiet", "not run");
  return episodes.map((episode) => {
    return h("a", { id: `open-${episode.key}`, href: `#/episode/${episode.key}` }, endingTag(episode));
  });
}

/** With repeats, it opens the first two episodes whose scores differ. */
function sideBySideAddress(firsts, seconds) {
  for (const first of firsts) {
    const second = seconds.find((episode) => episode.score !== first.score);
    if (second) return compareAddress(first, second);
  }
  return compareAddress(firsts[0], seconds[0]);
}

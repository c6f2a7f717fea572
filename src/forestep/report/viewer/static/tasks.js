// The grid of tasks by strategies. Its filters live in the address, so a filtered view has a link too.

const ROWS_A_PAGE = 100;

function meanScore(episodes) {
  const scores = episodes.map((episode) => episode.score).filter((score) => score !== null);
  return scores.length ? scores.reduce((sum, score) => sum + score) / scores.length : null;
}

function taskFilters(run, a, b) {
  const scores = (task) => task.cells.map(meanScore).filter((score) => score !== null);
  const differ = (first, second) => first !== null && second !== null && first !== second;
  const endings = run.endings.slice(2).map((ending) => [
    ending,
    [`Ended in: ${ending}`, (task) => task.cells.flat().some((episode) => episode.ending === ending)],
  ]);
  return {
    all: ["All tasks", () => true],
    ...(run.strategies.length > 1 && {
      disagree: ["Where these two disagree", (task) => differ(meanScore(task.cells[a]), meanScore(task.cells[b]))],
    }),
    failed: ["Where this one failed", (task) => (meanScore(task.cells[a]) ?? 1) < 1],
    unsolved: ["Solved by none", (task) => scores(task).length > 0 && scores(task).every((score) => score === 0)],
    easy: ["Solved by all", (task) => scores(task).length > 0 && scores(task).every((score) => score === 1)],
    ...Object.fromEntries(endings),
  };
}

function tasksPage(run, query) {
  const [controls, grid] = [h("span.controls"), h("div")];
  const column = (name, usual) => (run.strategies[query.get(name)] ? Number(query.get(name)) : usual);

  function set(name, value) {
    query.delete("page");
    query.set(name, value);
    history.replaceState(null, "", `#/tasks?${query}`);
    keepingFocus(draw);
  }

  function choice(name, label, options, chosen) {
    const items = options.map(([value, text]) => h("option", { value, selected: String(value) === String(chosen) }, text));
    return h("select", { id: name, "aria-label": label, onchange: (event) => set(name, event.target.value) }, items);
  }

  function draw() {
    const [a, b] = [column("a", 0), column("b", Math.min(1, run.strategies.length - 1))];
    const filters = taskFilters(run, a, b);
    const show = Object.hasOwn(filters, query.get("show")) ? query.get("show") : "all";
    const words = (query.get("q") ?? "").toLowerCase().split(/\s+/);
    const matches = (text) => words.every((word) => text.includes(word));
    const tasks = run.tasks.filter((task) => matches(`${task.id} ${task.question}`.toLowerCase()) && filters[show][1](task));
    const pages = Math.max(1, Math.ceil(tasks.length / ROWS_A_PAGE));
    const page = Math.max(0, Math.min(pages - 1, Math.floor(Number(query.get("page"))) || 0));
    const strategies = run.strategies.map((row, place) => [place, `${row.letter}  ${cut(shortName(row), 36)}`]);
    const turn = (id, text, to) => h("button", { id, disabled: to < 0 || to >= pages, onclick: () => set("page", to) }, text);

    controls.replaceChildren();
    fill(controls, {}, [
      choice("show", "Filter", Object.entries(filters).map(([name, [text]]) => [name, text]), show),
      ["disagree", "failed"].includes(show) && choice("a", "First strategy", strategies, a),
      show === "disagree" && choice("b", "Second strategy", strategies, b),
      h("span.quiet.tally", { role: "status" }, `${whole(tasks.length)} of ${count(run.tasks.length, "task")}`),
      pages > 1 && [turn("previous", "Previous", page - 1), `${page + 1} / ${pages}`, turn("next", "Next", page + 1)],
    ]);
    const shown = tasks.slice(page * ROWS_A_PAGE, (page + 1) * ROWS_A_PAGE);
    grid.replaceChildren(shown.length ? taskGrid(run, shown, show === "disagree" && [a, b]) : h("p.quiet", "No task fits."));
  }

  draw();
  const search = h("input", {
    id: "search",
    type: "search",
    value: query.get("q"),
    placeholder: "Search tasks (press /)",
    "aria-label": "Search tasks",
    oninput: (event) => set("q", event.target.value),
  });
  return [h("ul.key", run.strategies.map((row) => h("li", strategyName(row)))), h("div.controls", search, controls), h("section.card", grid)];
}

function taskGrid(run, tasks, pair) {
  const link = (episode) => h("a", { id: `open-${episode.key}`, href: `#/episode/${episode.key}` }, endingTag(episode));
  const rows = tasks.map((task) => {
    const question = h("span.clamped", task.question);
    return [
      h("span.quiet", task.id),
      pair ? h("a", { href: sideBySide(task.cells[pair[0]], task.cells[pair[1]]), title: "Open side by side" }, question) : question,
      ...task.cells.map((episodes) => (episodes.length ? episodes.map(link) : h("span.quiet", "not run"))),
    ];
  });
  const letters = run.strategies.map((row) => h("b.letter", { title: row.label }, row.letter));
  return table(["Task", "Question", ...letters], rows, "grid");
}

/** With repeats, the first two episodes that differ. */
function sideBySide(firsts, seconds) {
  const pairs = firsts.flatMap((first) => seconds.map((second) => [first, second]));
  const [first, second] = pairs.find(([one, other]) => one.score !== other.score) ?? pairs[0];
  return `#/compare/${first.key}/${second.key}`;
}

/** Redrawing replaces elements, so the keyboard's place is found again by id. */
function keepingFocus(redraw) {
  const { id, selectionStart, selectionEnd } = document.activeElement;
  redraw();
  const focused = id && document.getElementById(id);
  if (!focused || focused === document.activeElement) return;
  focused.focus({ preventScroll: true });
  if (selectionStart != null) focused.setSelectionRange(selectionStart, selectionEnd);
}

// The grid of tasks by variants. Its filters live in the address, so a filtered view has a link too.

const ROWS_PER_PAGE = 100;
const MOST_REASONS = 3;

function tasksPage(query) {
  for (const menu of Object.keys(VARIANT_MENUS)) {
    const variant = query.get(menu) && meantVariant(query.get(menu), query);
    if (variant) query.set(menu, variant.label);
  }
  const progress = () => `${overview.version} ${overview.listed}`;
  let selection;
  let progressWhenRead;

  function read(taskToKeep) {
    selection = readPage(query, taskToKeep);
    progressWhenRead = progress();
    writeAddress(query, selection);
  }

  /** Several parts show the same selection, and there may be many thousands of tasks to go through. */
  function currentPage() {
    if (progress() !== progressWhenRead) read(focusedTask(selection));
    return selection;
  }

  function setQuery(name, value) {
    query.delete("page");
    query.set(name, value);
    read();
    redrawLiveParts();
    main.querySelector(".scrolls")?.scrollTo({ top: 0 });
  }

  read();
  const search = h("input", {
    id: "search",
    type: "search",
    value: query.get("q"),
    placeholder: "Search tasks (press /)",
    "aria-label": "Search tasks",
    oninput: (event) => setQuery("q", event.target.value),
  });
  const part = (selector, draw) => livePart(selector, () => draw(currentPage(), setQuery));
  return [
    part("div", taskNotices),
    livePart("ul.key", () => overview.variants.map((variant) => h("li", variantName(variant)))),
    h(
      "div.sheet",
      h("div.controls", search, part("span.controls", filterMenus), part("span.controls.paging", pageControls)),
      part("section.card", (selection) => taskGrid(selection, query.get("q"))),
    ),
  ];
}

/** Names the variants that the filter reads, so that the link means the same when the columns have changed. */
function writeAddress(query, { filter, picked, unknown, page }) {
  if (!location.hash.startsWith("#/tasks")) return; // An update has come while the next view is loading.
  for (const menu of filter.menus) {
    if (picked[menu] && !unknown.includes(query.get(menu))) query.set(menu, picked[menu].label);
  }
  if (page) query.set("page", page);
  else query.delete("page");
  writeQuery(query, filter.menus.length > 0);
}

/** The tasks that the address asks for. If new rows have pushed `taskToKeep` to another page, it is that page. */
function readPage(query, taskToKeep) {
  const selection = readSelection(overview, query);
  const pages = Math.max(1, Math.ceil(selection.tasks.length / ROWS_PER_PAGE));
  const isKept = ({ id, question }) => id === taskToKeep.id && question === taskToKeep.question;
  const row = taskToKeep ? selection.tasks.findIndex(isKept) : -1;
  const page = Math.floor(row < 0 ? Number(query.get("page")) : row / ROWS_PER_PAGE) || 0;
  return { ...selection, pages, page: clamp(page, 0, pages - 1) };
}

function focusedTask({ tasks, page }) {
  const row = document.activeElement.closest(".grid tbody tr");
  return row && tasks[page * ROWS_PER_PAGE + row.sectionRowIndex];
}

function taskNotices({ unknown }) {
  return [stoppedNotice(), unknown.map((name) => h("p.notice", `This report has no variant called ${name}.`))];
}

function filterMenus({ picked, filters, filter }, setQuery) {
  function menu(name, label, choices, chosen) {
    const options = choices.map(([value, text]) => h("option", { value, selected: value === chosen }, text));
    const onchange = (event) => setQuery(name, event.target.value);
    return h("select", { id: name, "aria-label": label, onchange }, options);
  }

  function variantMenu(name) {
    const choices = overview.variants.map(variantChoice);
    if (name === "under") choices.unshift(["", "Any variant"]);
    return menu(name, VARIANT_MENUS[name], choices, picked[name]?.label);
  }

  const filterChoices = [...filters.values()].map(({ name, label }) => [name, label]);
  return [menu("show", "Filter", filterChoices, filter.name), filter.menus.map(variantMenu)];
}

const variantChoice = ({ label, letter, name }) => [label, `${letter}  ${cutMiddle(name, 36)}`];

function pageControls({ tasks, page, pages }, setQuery) {
  function button(id, text, target) {
    const disabled = target < 0 || target >= pages;
    return h("button", { id, disabled, onclick: () => setQuery("page", target) }, text);
  }

  const text = `${whole(tasks.length)} of ${count(overview.tasks.length, "task")}`;
  const tally = h("span.quiet.tally", { role: "status" }, text);
  if (pages === 1) return tally;
  return [tally, button("previous", "Previous", page - 1), `${page + 1} / ${pages}`, button("next", "Next", page + 1)];
}

function taskGrid(selection, search) {
  const start = selection.page * ROWS_PER_PAGE;
  const tasks = selection.tasks.slice(start, start + ROWS_PER_PAGE);
  if (!tasks.length) return h("p.quiet", "No task fits.");
  const letters = overview.variants.map((variant) => h("b.letter", { title: variant.name }, variant.letter));
  const rows = tasks.map((task) => [
    h("span.quiet", task.id),
    [questionCell(task, selection, search), reasonList(task, selection)],
    ...task.cells.map(episodeLinks),
  ]);
  const grid = table(["Task", "Question", ...letters], rows, "grid");
  return fill(grid, { tabindex: 0, role: "region", "aria-label": "Tasks by variants" }, []);
}

function questionCell(task, { filter, picked }, search) {
  const question = h("span.clamped", task.question);
  const list = listQuery(filter.name, search);
  const link = (href) => h("a", { href, title: "Open side by side" }, question);
  if (filter.name === "flaky") return link(sideBySideAddress(task, picked.a, picked.a, list));
  if (filter.menus.includes("b")) return link(sideBySideAddress(task, picked.a, picked.b, list));
  return question;
}

/** Each reason once, after the letters of the variants that failed for it. A filter narrows these to its own. */
function reasonList(task, { filter, picked }) {
  const chosen = filter.menus.map((menu) => picked[menu]).filter(Boolean);
  const episodes = chosen.length ? chosen.flatMap((variant) => episodesOf(task, variant)) : task.cells.flat();
  const explained = episodes.filter((episode) => episode.reason);
  const byReason = [...Map.groupBy(explained, (episode) => episode.reason)];
  return byReason.slice(0, MOST_REASONS).map(([reason, alike]) => {
    const letters = new Set(alike.map((episode) => episode.variant.letter));
    return h("p.quiet.clamped.reason", h("b", [...letters].join(", ")), ` ${reason}`);
  });
}

function episodeLinks(episodes) {
  if (!episodes.length) return h("span.quiet", "not run");
  return episodes.map((episode) => {
    const attributes = { id: `open-${episode.key}`, href: episodeAddress(episode), title: episode.reason };
    return h("a", attributes, endingTag(episode));
  });
}

// From the address to a view.

const EPISODE_VIEWS = new Map(Object.entries({ episode: tracePage, graph: graphPage, compare: comparePage }));

const main = document.querySelector("main");
let latestTurn = 0;

/** `path` holds a variant and an episode's id, for each episode that the address names. */
async function view(name, path, query) {
  if (EPISODE_VIEWS.has(name)) {
    const episodeAt = (index) => linkedEpisode(path[index], path[index + 1], query);
    const episodes = name === "compare" ? [episodeAt(0), episodeAt(2)] : [episodeAt(0)];
    writeQuery(query);
    return EPISODE_VIEWS.get(name)(...(await Promise.all(episodes.map(loadEpisode))), query);
  }
  if (name === "diagnosis") return diagnosisPage(await loadDiagnosis(), query);
  if (name !== "tasks") return livePart("div", overviewPage);
  if (!overview.variants.length) return h("div.provisional", overviewPage());
  return tasksPage(query);
}

function errorNotice(error) {
  if (error instanceof UnclearLink) return h("div.notice", error.message, h("ul.runs", error.choices));
  return h("p.notice.provisional", error.message);
}

/** Draws the view that the address names. */
async function showView() {
  const turn = ++latestTurn;
  const [route, query] = location.hash.split("?");
  const [, name = "", ...path] = route.split("/");
  const content = await view(name, path, new URLSearchParams(query)).catch(errorNotice);
  if (turn !== latestTurn) return; // The reader has gone elsewhere meanwhile.
  rememberPlace();
  const { focus } = currentPlace();
  document.querySelector("dialog").close();
  main.replaceChildren(h("div", content));
  main.focus({ preventScroll: true });
  markCurrentLink(name);
  returnTo(enterHistoryEntry() ?? { focus });
}

/** A provisional view stands in for something that the run did not have yet, so it is tried again. */
function refreshView() {
  redrawLiveParts();
  if (main.querySelector(".provisional")) showView();
}

/** The views of episodes count as part of Tasks. */
function markCurrentLink(viewName) {
  const currentHash = ["", "diagnosis"].includes(viewName) ? `#/${viewName}` : "#/tasks";
  for (const link of document.querySelectorAll("header nav a")) {
    link.ariaCurrent = link.hash === currentHash ? "page" : null;
  }
}

function focusSearchOnSlash(event) {
  const search = document.getElementById("search");
  if (event.key !== "/" || !search || event.target === search) return;
  event.preventDefault();
  search.focus();
}

addEventListener("keydown", focusSearchOnSlash);

try {
  overview = await loadOverview();
  const runNames = overview.runs.map((run) => run.name);
  document.title = `${runNames.join(", ")} · Forestep`;
  showStatus(progressText());
  addEventListener("hashchange", showView);
  await showView();
  if (!standsAlone) follow(refreshView);
} catch (error) {
  main.replaceChildren(errorNotice(error));
}

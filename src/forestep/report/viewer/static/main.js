// From the address to a view, and following a run that is still going.

const POLL_SECONDS = 2;
const main = document.querySelector("main");
let overview;

/** `keys` holds a run's number and an episode's id, for each episode that the address names. */
async function view(name, keys, query) {
  const firstKey = keys.slice(0, 2).join("/");
  const secondKey = keys.slice(2, 4).join("/");
  if (name === "episode") return tracePage(await loadEpisode(overview, firstKey), query);
  if (name === "graph") return graphPage(await loadEpisode(overview, firstKey));
  if (name === "compare") {
    const first = await loadEpisode(overview, firstKey);
    const second = await loadEpisode(overview, secondKey);
    return comparePage(first, second);
  }
  if (name === "tasks" && overview.strategies.length) return tasksPage(overview, query);
  return overviewPage(overview);
}

const errorNotice = (error) => h("p.notice", error.message);

/** Draws the view that the address names. Returns whether it did. */
async function showView({ refreshing = false } = {}) {
  const address = location.hash;
  const [path, query] = address.split("?");
  const [, name = "", ...keys] = path.split("/");
  if (refreshing) {
    const wouldInterrupt = keys.length > 0 || document.activeElement.matches("select");
    if (wouldInterrupt) return false;
  }
  const content = await view(name, keys, new URLSearchParams(query)).catch(errorNotice);
  if (address !== location.hash) return false;
  keepingFocus(() => main.replaceChildren(h("div", content)));
  markCurrentLink(name);
  if (!refreshing) {
    document.querySelector("dialog").close();
    scrollTo(0, 0);
    main.focus({ preventScroll: true });
  }
  return true;
}

/** Every view but the overview counts as part of Tasks. */
function markCurrentLink(viewName) {
  const currentHash = viewName === "" ? "#/" : "#/tasks";
  for (const link of document.querySelectorAll("header nav a")) {
    link.ariaCurrent = link.hash === currentHash ? "page" : null;
  }
}

/** Polls the server. The view is `stale` while it has not been redrawn since the overview changed. */
async function follow(stale = false) {
  const status = document.getElementById("status");
  try {
    const newer = document.hidden ? null : await loadOverview(overview.version);
    overview = newer ?? overview;
    if (newer || stale) {
      const redrawn = await showView({ refreshing: true });
      stale = !redrawn;
    }
    status.textContent = progressText();
  } catch (error) {
    status.textContent = error.message;
  }
  setTimeout(() => follow(stale), 1000 * POLL_SECONDS);
}

function progressText() {
  const finished = overview.episodes.size;
  const pending = overview.strategies.reduce((sum, strategy) => sum + strategy.pending, 0);
  if (!pending) return "";
  return `${whole(finished)} of ${count(finished + pending, "episode")} finished`;
}

function toggleTheme() {
  const root = document.documentElement;
  const systemTheme = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const theme = root.dataset.theme || systemTheme;
  root.dataset.theme = theme === "dark" ? "light" : "dark";
}

function focusSearchOnSlash(event) {
  const search = document.getElementById("search");
  if (event.key !== "/" || !search || event.target === search) return;
  event.preventDefault();
  search.focus();
}

document.getElementById("theme").addEventListener("click", toggleTheme);
addEventListener("keydown", focusSearchOnSlash);

try {
  overview = await loadOverview("");
  const runNames = overview.runs.map((run) => run.name);
  document.title = `${runNames.join(", ")} · Forestep`;
  addEventListener("hashchange", () => showView());
  await showView();
  if (!standsAlone) follow();
} catch (error) {
  main.replaceChildren(errorNotice(error));
}

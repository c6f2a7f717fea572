// From the address to a view, and following a run that is still going.

const SECONDS_A_LOOK = 2;
const main = document.querySelector("main");
let current;

async function view(name, keys, query) {
  const episode = (place) => loadEpisode(current, keys.slice(2 * place, 2 * place + 2).join("/"));
  if (name === "episode") return tracePage(await episode(0), query);
  if (name === "graph") return graphPage(await episode(0));
  if (name === "compare") return comparePage(await episode(0), await episode(1));
  return name === "tasks" && current.strategies.length ? tasksPage(current, query) : overviewPage(current);
}

async function show({ refreshing = false } = {}) {
  const address = location.hash;
  const [path, query] = address.split("?");
  const [, name = "", ...keys] = path.split("/");
  if (refreshing && (keys.length || document.activeElement.matches("select"))) return false; // It would interrupt.
  const content = await view(name, keys, new URLSearchParams(query)).catch((error) => h("p.notice", error.message));
  if (address !== location.hash) return false;
  keepingFocus(() => main.replaceChildren(h("div", content)));
  for (const link of document.querySelectorAll("header nav a")) {
    link.ariaCurrent = (link.hash === "#/") === (name === "") ? "page" : null;
  }
  if (!refreshing) {
    document.querySelector("dialog").close();
    scrollTo(0, 0);
    main.focus({ preventScroll: true });
  }
  return true;
}

async function follow(stale = false) {
  const status = document.getElementById("status");
  try {
    const newer = document.hidden ? null : await loadOverview(current.version);
    current = newer ?? current;
    if (newer || stale) stale = !(await show({ refreshing: true }));
    const pending = current.strategies.reduce((sum, row) => sum + row.pending, 0);
    status.textContent = pending ? `${whole(current.episodes.size)} of ${count(current.episodes.size + pending, "episode")} finished` : "";
  } catch (error) {
    status.textContent = error.message;
  }
  setTimeout(() => follow(stale), 1000 * SECONDS_A_LOOK);
}

document.getElementById("theme").addEventListener("click", () => {
  const root = document.documentElement;
  const isDark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.dataset.theme = isDark ? "light" : "dark";
});

addEventListener("keydown", (event) => {
  const search = document.getElementById("search");
  if (event.key !== "/" || !search || event.target === search) return;
  event.preventDefault();
  search.focus();
});

try {
  current = await loadOverview("");
  document.title = `${current.runs.map((run) => run.name).join(", ")} · Forestep`;
  addEventListener("hashchange", () => show());
  await show();
  if (!standsAlone) follow();
} catch (error) {
  main.replaceChildren(h("p.notice", error.message));
}

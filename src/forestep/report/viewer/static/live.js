// Following a run that is still going. Only the parts of a view that depend on its progress are drawn again.

const POLL_SECONDS = 2;

/** The latest overview that has been loaded. */
let overview;
const drawersOfParts = new WeakMap();

function livePart(selector, draw) {
  const part = h(`${selector}.live`, draw());
  drawersOfParts.set(part, draw);
  return part;
}

function redrawLiveParts() {
  for (const part of document.querySelectorAll(".live")) patchChildren(part, h("div", drawersOfParts.get(part)()));
}

/** Polls the server for as long as the page is open. `onChange` draws what is new. */
async function follow(onChange) {
  let latestUpdate = Promise.resolve();

  async function update(load) {
    try {
      const newer = await load();
      if (newer) {
        overview = newer;
        keepingFocusStill(onChange);
      }
      showStatus(progressText());
    } catch (error) {
      showStatus(error.message);
    }
  }

  /** Updates take turns, since each asks for what has happened since the one before. */
  const enqueue = (load) => (latestUpdate = latestUpdate.then(() => update(load)));

  async function countAll({ target: button }) {
    button.textContent = "Updating…";
    await enqueue(() => loadOverview("afresh"));
  }

  document.querySelector("header").after(livePart("div", () => uncountedNotice(countAll)));
  while (true) {
    await new Promise((resolve) => setTimeout(resolve, 1000 * POLL_SECONDS));
    if (!document.hidden) await enqueue(() => loadNews(overview));
  }
}

/** A large run lists its new episodes at once, but works its figures out only now and then. */
function uncountedNotice(onclick) {
  const uncounted = overview.listed - overview.counted;
  if (!uncounted) return null;
  const text = `Scores, comparisons and the diagnosis do not yet count ${count(uncounted, "new episode")}. `;
  return h("p.notice.uncounted", text, h("button", { onclick }, "Update"));
}

/** A screen reader announces every change, so the same text is not set twice. */
function showStatus(text) {
  const status = document.getElementById("status");
  if (status.textContent !== text) status.textContent = text;
}

function progressText() {
  const finished = overview.episodes.size;
  const planned = overview.variants.reduce((sum, variant) => sum + variant.episodes + variant.pending, 0);
  const pending = Math.max(0, planned - finished);
  const progress = `${whole(finished)} of ${count(finished + pending, "episode")} finished`;
  const isRunning = overview.runs.some((run) => run.running);
  if (pending && isRunning) return standsAlone ? `Saved while running: ${progress}` : `Running: ${progress}`;
  if (pending || overview.stopped) return `Stopped: ${progress}`;
  return "";
}

function stoppedNotice() {
  return overview.stopped && h("p.notice.stopped", h("b", "Stopped early."), ` ${overview.stopped}`);
}

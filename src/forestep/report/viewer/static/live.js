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

/** Redraws the live parts. One that would look the same is left as it is, so an open menu stays open. */
function redrawLiveParts() {
  const place = currentPlace();
  for (const part of document.querySelectorAll(".live")) {
    const draw = drawersOfParts.get(part);
    const redrawn = fill(part.cloneNode(), {}, [draw()]);
    if (!redrawn.isEqualNode(part)) part.replaceChildren(...redrawn.childNodes);
  }
  returnTo(place);
}

/** Polls the server for as long as the page is open. */
async function follow(onChange) {
  while (true) {
    await new Promise((resolve) => setTimeout(resolve, 1000 * POLL_SECONDS));
    if (document.hidden) continue;
    try {
      const newer = await loadOverview(overview.version);
      const isMidClick = document.querySelector("main :is(a, button):active") !== null;
      if (newer && !isMidClick) {
        overview = newer;
        onChange();
      }
      showStatus(progressText());
    } catch (error) {
      showStatus(error.message);
    }
  }
}

/** A screen reader announces every change, so the same text is not set twice. */
function showStatus(text) {
  const status = document.getElementById("status");
  if (status.textContent !== text) status.textContent = text;
}

function progressText() {
  const finished = overview.episodes.size;
  const pending = overview.variants.reduce((sum, variant) => sum + variant.pending, 0);
  const progress = `${whole(finished)} of ${count(finished + pending, "episode")} finished`;
  const isRunning = overview.runs.some((run) => run.running);
  if (pending && isRunning) return standsAlone ? `Saved while running: ${progress}` : `Running: ${progress}`;
  if (pending || overview.stopped) return `Stopped: ${progress}`;
  return "";
}

function stoppedNotice() {
  return overview.stopped && h("p.notice.stopped", h("b", "Stopped early."), ` ${overview.stopped}`);
}

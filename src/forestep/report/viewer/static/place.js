// Keeping the reader's place: what is scrolled, open and focused, through updates, Back and reloads.

const PLACES_KEY = "forestep-places";
const FOCUSABLE = "main :is(a, button, input, select, summary, [tabindex])";

/** The reader's place at each entry of the history. */
const places = unlessRefused(() => JSON.parse(sessionStorage.getItem(PLACES_KEY))) ?? {};
let shownEntry = null;

/** Showing a view anew replaces elements, so one is found again by what it is, and by its rank among those like it. */
const identity = (element) => element.id || element.getAttribute("href") || element.tagName;
const elementsLike = (name) => [...document.querySelectorAll(FOCUSABLE)].filter((other) => identity(other) === name);

const scrollers = () => [...document.querySelectorAll("main .scrolls")];
const disclosures = () => [...document.querySelectorAll("main details")];

function currentPlace() {
  const focused = document.activeElement;
  const name = identity(focused);
  return {
    top: scrollY,
    scrolled: scrollers().map((table) => [table.scrollLeft, table.scrollTop]),
    opened: disclosures().map((details) => details.open),
    focus: { name, rank: elementsLike(name).indexOf(focused) },
  };
}

function returnTo({ top = 0, scrolled = [], opened = [], focus }) {
  for (const [index, details] of disclosures().entries()) details.open = opened[index] ?? details.open;
  elementsLike(focus.name)[focus.rank]?.focus({ preventScroll: true });
  for (const [index, table] of scrollers().entries()) table.scrollTo(...(scrolled[index] ?? [0, 0]));
  scrollTo(0, top);
}

/** Makes a change, then scrolls the focused element back to where it was seen. Browsers do so for the rest. */
function keepingFocusStill(change) {
  const focused = document.activeElement;
  const table = focused.parentElement.closest(".scrolls");
  const { top } = focused.getBoundingClientRect();
  const frame = table?.getBoundingClientRect() ?? { top: 0, bottom: innerHeight };
  const wasSeen = top >= Math.max(frame.top, 0) && top < Math.min(frame.bottom, innerHeight);
  change();
  (focused.isConnected ? focused : table)?.focus({ preventScroll: true });
  if (!wasSeen || !focused.isConnected || !focused.matches(FOCUSABLE)) return;
  for (const scroller of [table, window]) scroller?.scrollBy(0, focused.getBoundingClientRect().top - top);
}

/** Notes the reader's place. The view that is being left must still be on the page. */
function rememberPlace() {
  if (shownEntry) places[shownEntry] = currentPlace();
}

/** Where the reader was when they left this entry of the history, if they have been here before. */
function enterHistoryEntry() {
  if (!history.state?.entry) history.replaceState({ entry: String(Math.random()) }, "");
  shownEntry = history.state.entry;
  return places[shownEntry];
}

history.scrollRestoration = "manual"; // The browser would scroll before the view is drawn.
addEventListener("pagehide", () => {
  rememberPlace();
  unlessRefused(() => sessionStorage.setItem(PLACES_KEY, JSON.stringify(places)));
});

// Keeping the reader's place: the scroll positions and the keyboard's focus, through redraws, Back and reloads.

const PLACES_KEY = "forestep-places";
const FOCUSABLE = "main :is(a, button, input, select, summary, [tabindex])";

/** The reader's place at each entry of the history. */
const places = unlessRefused(() => JSON.parse(sessionStorage.getItem(PLACES_KEY))) ?? {};
let shownEntry = null;

/** Redrawing replaces elements, so one is found again by what it is, and by its rank among those like it. */
const identity = (element) => element.id || element.getAttribute("href") || element.tagName;
const elementsLike = (name) => [...document.querySelectorAll(FOCUSABLE)].filter((other) => identity(other) === name);

function currentPlace() {
  const focused = document.activeElement;
  const name = identity(focused);
  return {
    top: scrollY,
    lefts: [...document.querySelectorAll("main .scrolls")].map((table) => table.scrollLeft),
    focus: { name, rank: elementsLike(name).indexOf(focused) },
  };
}

function returnTo({ top, lefts, focus }) {
  elementsLike(focus.name)[focus.rank]?.focus({ preventScroll: true });
  for (const [index, table] of document.querySelectorAll("main .scrolls").entries()) {
    if (lefts[index]) table.scrollLeft = lefts[index];
  }
  if (scrollY !== top) scrollTo(0, top);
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

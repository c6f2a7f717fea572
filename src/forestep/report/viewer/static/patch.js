// Redrawing by changing only what differs. An element that stays keeps its focus, scroll position and selected text.

const HANDLERS = ["onclick", "onchange"];

/** Nodes of one kind are paired in their order. A `data-key` tells apart those between which others may appear. */
const kindOf = (node) => [node.nodeName, node.id, node.classList, node.dataset?.key].join();

/** Gives the element `shown` children like those of `fresh`, which is used up. */
function patchChildren(shown, fresh) {
  const unpaired = Map.groupBy(shown.childNodes, kindOf);
  const children = [...fresh.childNodes].map((child) => {
    const kept = unpaired.get(kindOf(child))?.shift();
    if (kept) patch(kept, child);
    return kept ?? child;
  });
  for (const gone of [...unpaired.values()].flat()) gone.remove();
  let next = shown.firstChild;
  for (const child of children) {
    if (child === next) next = next.nextSibling;
    else shown.insertBefore(child, next);
  }
}

function patch(shown, fresh) {
  if (shown instanceof Text) {
    if (shown.data !== fresh.data) shown.data = fresh.data;
    return;
  }
  const { value } = fresh;
  patchAttributes(shown, fresh);
  patchChildren(shown, fresh);
  for (const name of HANDLERS) shown[name] = fresh[name];
  if (shown instanceof HTMLSelectElement && shown.value !== value) shown.value = value;
}

/** What is open is for the reader to say, so that attribute is left alone. */
function patchAttributes(shown, fresh) {
  for (const name of new Set([...shown.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || value === shown.getAttribute(name)) continue;
    if (value === null) shown.removeAttribute(name);
    else if (name === "style") shown.style.cssText = value; // The page's policy forbids setting it as an attribute.
    else shown.setAttribute(name, value);
  }
}

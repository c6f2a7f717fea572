// How the variants' agents differ from the first one's.

const DIFF_MARKS = { same: " ", removed: "−", added: "+", skipped: "⋯" };
const LONGEST_OPEN_DIFF = 30;

function changesCard({ changes, variants }) {
  if (!changes.length) return null;
  const heading = h("div.heading", h("h2", "What differs from"), bareName(variants[0]));
  return h("section.card.changes", heading, changes.map(changeBlock));
}

function changeBlock({ labels, settings, texts }) {
  const names = labels.map((label) => h("li", bareName(variantCalled(overview, label))));
  const items = settings.map((setting) => h("li", setting));
  return h("div.change", h("ul.key", names), items.length > 0 && h("ul.settings", items), texts.map(textChange));
}

function textChange({ name, lines }) {
  const linesThatWere = (kind) => lines.filter((line) => line.kind === kind).length;
  const tally = `${count(linesThatWere("added"), "line")} added, ${whole(linesThatWere("removed"))} removed`;
  const summary = h("summary", `${name}: ${tally}`);
  return h("details", { open: lines.length <= LONGEST_OPEN_DIFF }, summary, h("div.diff", lines.map(diffLine)));
}

function diffLine({ kind, pieces }) {
  const marked = kind === "added" ? "ins" : "del";
  const text = pieces.map((piece, index) => (index % 2 ? piece && h(marked, piece) : piece));
  return h(`div.${kind}`, h("span.mark", DIFF_MARKS[kind]), h("span", text));
}

// Building the page. Text only ever becomes a text node, so nothing in a run can act as markup.

/** Adds attributes and children, leaving out null, undefined and false, so that `condition && child` works. */
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element[name] = value;
    else if (name === "style") Object.assign(element.style, value);
    else if (value === true) element.setAttribute(name, "");
    else if (isPresent(value)) element.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) {
    if (isPresent(child) && child !== "") element.append(child);
  }
  return element;
}

const isPresent = (value) => value != null && value !== false;

/** Makes a function that builds elements, as in `h("p.quiet", {title}, ...children)`. Attributes are optional. */
function builder(create) {
  return (selector, ...children) => {
    const [tag, ...classes] = selector.split(".");
    const element = create(tag);
    element.classList.add(...classes.filter(Boolean));
    const hasAttributes = children[0]?.constructor === Object;
    const attributes = hasAttributes ? children.shift() : {};
    return fill(element, attributes, children);
  };
}

const h = builder((tag) => document.createElement(tag));
const svg = builder((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));

const whole = (number) => Math.round(number).toLocaleString("en");
const significant = (number, digits) => String(Number(number.toPrecision(digits)));
const brief = (number) => (Math.abs(number) >= 1000 ? whole(number) : significant(number, 3));
const percent = (share, digits = 1) => `${(100 * share).toFixed(digits)}%`;
const count = (number, noun) => `${whole(number)} ${noun}${number === 1 ? "" : "s"}`;
const clamp = (value, lowest, highest) => Math.max(lowest, Math.min(highest, value));
const joinFacts = (facts) => facts.filter(Boolean).join(" · ");
const totalTokens = (usage) => usage.input_tokens + usage.output_tokens;

function dollars(amount) {
  if (amount == null) return "unknown";
  const digits = amount && amount < 1 ? 4 : 2;
  return `$${amount.toFixed(digits)}`;
}

/** Each cell carries its heading, since on a narrow screen a row wraps, and leaves the headings behind. */
function table(headings, rows, className = "") {
  const headingCells = headings.map((heading) => h("th", { scope: "col" }, heading));
  const labels = headingCells.map((cell) => cell.textContent);
  const body = rows.map((contents) => {
    const cells = contents.map((content, column) => h("td", { "data-label": labels[column] }, content));
    return h("tr", { "data-key": cells[0].textContent }, cells);
  });
  return h("div.scrolls", h(`table.${className}`, h("thead", h("tr", headingCells)), h("tbody", body)));
}

/** Shortens a text but keeps both ends, since names start with a folder and differ at their end. */
function cutMiddle(text, length) {
  if (text.length <= length) return text;
  const start = Math.floor(length / 3);
  return `${text.slice(0, start)}…${text.slice(start + 1 - length)}`;
}

/** Lets a name's line break before an option or a part, and after a folder. */
function breakable(name) {
  return name.split(/(?=:\w|\+)|(?<=\/)/).map((piece) => [h("wbr"), piece]);
}

function variantName(variant) {
  const name = h("code", { title: variant.label }, breakable(variant.name));
  const marks = variant.marks.map((mark) => h("span.tag.warn", mark));
  return h("span.variant", h("b.letter", variant.letter), h("span", name, marks));
}

const bareName = (variant) => variantName({ ...variant, marks: [] });

function endingTag({ ending, score }) {
  if (ending === "solved") return h("span.tag.good", `✓ ${ending}`);
  if (score > 0) return h("span.tag.part", `${percent(score, 0)} · ${ending}`);
  if (ending === "unsure") return h("span.tag.warn.unsure", `? ${ending}`);
  if (["not scored", "paused", "withdrawn"].includes(ending)) return h("span.tag", ending);
  return h("span.tag.bad", `✕ ${ending}`);
}

/** A browser may refuse a page its storage. The page then works, and only remembers nothing. */
function unlessRefused(useStorage) {
  try {
    return useStorage();
  } catch {
    return null;
  }
}

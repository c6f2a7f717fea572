// Building the page. Text only ever becomes a text node, so nothing in a run can act as markup.

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") Object.assign(element.style, value);
    else if (value != null && value !== false) element.setAttribute(name, value === true ? "" : value);
  }
  for (const child of children.flat(Infinity)) if (child != null && child !== false && child !== "") element.append(child);
  return element;
}

/** `h("p.quiet", {title}, ...children)`. The attributes may be left out. */
function builder(create) {
  return (selector, ...rest) => {
    const [tag, ...classes] = selector.split(".");
    const element = create(tag);
    element.classList.add(...classes.filter(Boolean));
    return fill(element, rest[0]?.constructor === Object ? rest.shift() : {}, rest);
  };
}

const h = builder((tag) => document.createElement(tag));
const svg = builder((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));

const whole = (number) => Math.round(number).toLocaleString("en");
const brief = (number) => (Math.abs(number) >= 1000 ? whole(number) : String(Number(number.toPrecision(3))));
const percent = (share, digits = 1) => `${(100 * share).toFixed(digits)}%`;
const count = (number, noun) => `${whole(number)} ${noun}${number === 1 ? "" : "s"}`;
const cut = (text, length) => (text.length > length ? `${text.slice(0, length - 1)}…` : text);
const dollars = (amount) => (amount == null ? "unknown" : `$${amount.toFixed(amount && amount < 1 ? 4 : 2)}`);

function table(headings, rows, name = "") {
  const head = h("thead", h("tr", headings.map((heading) => h("th", { scope: "col" }, heading))));
  const body = h("tbody", rows.map((cells) => h("tr", cells.map((cell) => h("td", cell)))));
  return h("div.scrolls", h(`table.${name}`, head, body));
}

/** The options that set a strategy apart from the others stand out, and a line may break before any option. */
function strategyName(strategy) {
  const pieces = strategy.pieces.map(({ text, telling }) => [h("wbr"), telling ? text : h("span.shared", text)]);
  const marks = strategy.marks.map((mark) => h("span.tag.warn", mark));
  return h("span.strategy", h("b.letter", strategy.letter), h("span", h("code", pieces), marks));
}

const shortName = (strategy) => strategy.pieces.map(({ text, telling }) => (telling ? text : "")).join("");

function endingTag(episode) {
  const kind = { solved: "good", "partly solved": "part", "not scored": "" }[episode.ending] ?? "bad";
  const mark = { good: "✓ ", part: `${percent(episode.score ?? 0, 0)} `, bad: "✕ " }[kind] ?? "";
  return h(`span.tag.${kind}`, mark + episode.ending);
}

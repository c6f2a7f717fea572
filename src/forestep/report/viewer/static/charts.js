// Draws the charts that report/charts.py describes.

const CHART = { width: 560, height: 300, left: 52, right: 26, top: 14, bottom: 44 };
const MARKERS = ["M-4.5 0a4.5 4.5 0 1 0 9 0a4.5 4.5 0 1 0-9 0", "M-4-4h8v8h-8z", "M0-5.5l5.5 5.5-5.5 5.5-5.5-5.5z", "M0-5l5.5 9h-11z"];

function chartCard(chart) {
  const shares = chart.kind === "shares";
  const keys = chart.series.map((series, place) => {
    const marker = svg("path", { d: MARKERS[shares ? 1 : place % MARKERS.length], fill: series.colour });
    return h("li", svg("svg", { viewBox: "-6 -6 12 12", "aria-hidden": "true" }, marker), series.name);
  });
  return h(
    "figure.card",
    { "data-chart": chart.name },
    h("h2", chart.title),
    shares ? shareBars(chart) : pointChart(chart),
    h("figcaption", (shares || keys.length > 1) && h("ul.legend", keys), chart.note),
  );
}

function shareBars(chart) {
  const bar = (place) =>
    chart.series.flatMap((series) =>
      series.points
        .filter((point) => point.x === place && point.y > 0)
        .map((point) => {
          const title = `${series.name}: ${percent(point.y)}${point.label && ` (${point.label})`}`;
          const style = { flex: `${point.y} 0 0`, background: series.colour, color: inkOn(series.colour) };
          const text = point.y >= 0.3 ? `${series.name} ${percent(point.y, 0)}` : point.y >= 0.08 && percent(point.y, 0);
          return h("span", { title, role: "img", "aria-label": title, style }, text);
        }),
    );
  return h("div.shares", chart.categories.map((name, place) => [h("b", name), h("div", bar(place))]));
}

function inkOn(colour) {
  const [red, green, blue] = colour.match(/\w\w/g).map((pair) => parseInt(pair, 16));
  return 0.3 * red + 0.59 * green + 0.11 * blue > 130 ? "#111" : "#fff";
}

/** About five round numbers that span the values, and zero. */
function ticksFor(values) {
  const [low, high] = [Math.min(0, ...values), Math.max(0, ...values)];
  const rough = (high - low || 1) / 5;
  const step = [1, 2, 5, 10].map((times) => times * 10 ** Math.floor(Math.log10(rough))).find((size) => size >= rough);
  const first = Math.floor(low / step);
  return Array.from({ length: Math.max(1, Math.ceil(high / step) - first) + 1 }, (_, place) => (first + place) * step);
}

function pointChart(chart) {
  const { width, height, left, right, top, bottom } = CHART;
  const points = chart.series.flatMap((series) => series.points);
  const named = chart.categories.length > 0;
  const xTicks = named ? [...chart.categories.keys()] : ticksFor(points.map((point) => point.x));
  const yTicks = ticksFor(points.map((point) => point.interval?.[1] ?? point.y));
  const scale = (ticks, margin, from, to) => (value) =>
    from + ((value - ticks[0] + margin) / (ticks.at(-1) - ticks[0] + 2 * margin)) * (to - from);
  const x = scale(xTicks, named ? 0.4 : 0, left, width - right);
  const y = scale(yTicks, 0, height - bottom, top);
  const yText = (value, digits) => (chart.percent ? percent(value, digits) : brief(value));

  const mark = (point, place) => {
    const range = point.interval ? ` (${point.interval.map((end) => yText(end)).join(" to ")})` : "";
    const at = named ? chart.categories[point.x] : brief(point.x);
    return svg(
      "g",
      { transform: `translate(${x(point.x)} 0)` },
      svg("title", `${point.label && `${point.label}: `}${yText(point.y)}${range} at ${at}`),
      point.interval && svg("path.interval", { d: point.interval.map((end) => `M-3 ${y(end)}h6`).join("") + `M0 ${y(point.interval[0])}V${y(point.interval[1])}` }),
      svg("path", { d: MARKERS[place % MARKERS.length], transform: `translate(0 ${y(point.y)})`, stroke: "none" }),
      svg("text.label", { x: 8, y: y(point.y) - 6 }, point.label),
    );
  };
  const draw = (series, place) =>
    svg(
      "g",
      { fill: series.colour, stroke: series.colour },
      series.joined && svg("polyline", { points: series.points.map((point) => `${x(point.x)},${y(point.y)}`).join(" ") }),
      (series.points.length <= 30 || !series.joined) && series.points.map((point) => mark(point, place)),
    );

  return svg(
    "svg.chart",
    { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": `${chart.y} against ${chart.x}` },
    yTicks.map((tick) => [
      svg("path.rule", { d: `M${left} ${y(tick)}H${width - right}` }),
      svg("text", { x: left - 7, y: y(tick) + 4, "text-anchor": "end" }, yText(tick, 0)),
    ]),
    xTicks.map((tick) => svg("text", { x: x(tick), y: height - bottom + 18, "text-anchor": "middle" }, named ? chart.categories[tick] : brief(tick))),
    svg("text", { x: (left + width - right) / 2, y: height - 6, "text-anchor": "middle" }, chart.x),
    svg("text", { transform: `translate(11 ${(top + height - bottom) / 2}) rotate(-90)`, "text-anchor": "middle" }, chart.y),
    chart.series.map(draw),
  );
}

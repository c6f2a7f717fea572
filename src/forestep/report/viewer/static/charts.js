// Draws the charts that report/render/charts.py describes.

// On a narrow screen a chart is drawn narrower, since scaling it down would make its text too small to read.
const CHART = { width: clamp(innerWidth - 58, 300, 560), height: 300, left: 62, right: 26, top: 24, bottom: 44 };
const CIRCLE = "M-4.5 0a4.5 4.5 0 1 0 9 0a4.5 4.5 0 1 0-9 0";
const SQUARE = "M-4-4h8v8h-8z";
const DIAMOND = "M0-5.5l5.5 5.5-5.5 5.5-5.5-5.5z";
const TRIANGLE = "M0-5l5.5 9h-11z";
const MARKERS = [CIRCLE, SQUARE, DIAMOND, TRIANGLE];
const MAX_MARKERS_ON_A_LINE = 30;
const TICK_LETTER_WIDTH = 7;

const markerFor = (seriesIndex) => MARKERS[seriesIndex % MARKERS.length];

function chartCard(chart) {
  return h(
    "figure.card",
    { "data-chart": chart.name },
    h("h2", chart.title),
    chart.kind === "shares" ? shareBars(chart) : pointChart(chart),
    h("figcaption", legend(chart), chart.note),
  );
}

function legend(chart) {
  const isShares = chart.kind === "shares";
  if (!isShares && chart.series.length <= 1) return null;
  const keys = chart.series.map((series, index) => {
    const marker = svg("path", { d: isShares ? SQUARE : markerFor(index), fill: series.colour });
    return h("li", svg("svg", { viewBox: "-6 -6 12 12", "aria-hidden": "true" }, marker), series.name);
  });
  return h("ul.legend", keys);
}

function shareBars(chart) {
  const bars = chart.categories.map((name, index) => [h("b", name), shareBar(chart, index)]);
  return h("div.shares", bars);
}

function shareBar(chart, index) {
  const segments = [];
  for (const series of chart.series) {
    for (const point of series.points) {
      if (point.x === index && point.y > 0) segments.push(shareSegment(series, point));
    }
  }
  return h("div", segments);
}

function shareSegment(series, point) {
  let title = `${series.name}: ${percent(point.y)}`;
  if (point.label) title += ` (${point.label})`;
  const style = { flex: `${point.y} 0 0`, background: series.colour, color: textColourOn(series.colour) };
  // The style hides the parts that do not fit.
  const text = [h("i.name", `${series.name} `), h("i.share", percent(point.y, 0))];
  return h("span", { title, role: "img", "aria-label": title, style }, text);
}

function textColourOn(background) {
  const [red, green, blue] = background.match(/\w\w/g).map((pair) => parseInt(pair, 16));
  const brightness = 0.3 * red + 0.59 * green + 0.11 * blue;
  return brightness > 130 ? "#111" : "#fff";
}

/** About five round numbers that span the values, and zero. */
function ticksFor(values) {
  const low = Math.min(0, ...values);
  const high = Math.max(0, ...values);
  const roughStep = (high - low || 1) / 5;
  const magnitude = 10 ** Math.floor(Math.log10(roughStep));
  const roundSteps = [1, 2, 5, 10].map((times) => times * magnitude);
  const step = roundSteps.find((size) => size >= roughStep);
  const first = Math.floor(low / step);
  const intervals = Math.max(1, Math.ceil(high / step) - first);
  return Array.from({ length: intervals + 1 }, (_, index) => (first + index) * step);
}

/** A function from a value to its pixel, with `margin` to spare beyond the first and last tick. */
function linearScale(ticks, margin, fromPixel, toPixel) {
  const span = ticks.at(-1) - ticks[0] + 2 * margin;
  return (value) => fromPixel + ((value - ticks[0] + margin) / span) * (toPixel - fromPixel);
}

function xAxis(chart, points) {
  const { width, left, right } = CHART;
  if (chart.categories.length) {
    const ticks = [...chart.categories.keys()];
    return { ticks, pixel: linearScale(ticks, 0.4, left, width - right), text: (index) => chart.categories[index] };
  }
  const ticks = ticksFor(points.map((point) => point.x));
  return { ticks, pixel: linearScale(ticks, 0, left, width - right), text: brief };
}

function yAxis(chart, points) {
  const { height, top, bottom } = CHART;
  const ticks = ticksFor(points.map((point) => point.interval?.[1] ?? point.y));
  return { ticks, pixel: linearScale(ticks, 0, height - bottom, top), text: chart.percent ? percent : brief };
}

function pointChart(chart) {
  const { width, height, left, right, top, bottom } = CHART;
  const points = chart.series.flatMap((series) => series.points);
  const x = xAxis(chart, points);
  const y = yAxis(chart, points);
  const centred = (position, text) => svg("text", { ...position, "text-anchor": "middle" }, text);
  return svg(
    "svg.chart",
    { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": `${chart.y} against ${chart.x}` },
    y.ticks.map((tick) => gridLine(tick, y)),
    ticksWithRoom(x).map((tick) => centred({ x: x.pixel(tick), y: height - bottom + 18 }, x.text(tick))),
    centred({ x: (left + width - right) / 2, y: height - 6 }, chart.x),
    centred({ transform: `translate(11 ${(top + height - bottom) / 2}) rotate(-90)` }, chart.y),
    chart.series.map((series, index) => drawSeries(series, markerFor(index), x, y)),
    pointLabels(points, x, y),
  );
}

/** Every tick, or every second or third one where their texts would touch. */
function ticksWithRoom({ ticks, pixel, text }) {
  const longest = Math.max(...ticks.map((tick) => text(tick).length));
  const spacing = ticks.length > 1 ? pixel(ticks[1]) - pixel(ticks[0]) : Infinity;
  const stride = Math.max(1, Math.ceil(((longest + 1) * TICK_LETTER_WIDTH) / spacing));
  return ticks.filter((_, index) => index % stride === 0);
}

function pointLabels(points, x, y) {
  const { width, height, left, bottom } = CHART;
  const labelled = points.filter((point) => point.label);
  const anchors = labelled.map((point) => ({ x: x.pixel(point.x), y: y.pixel(point.y), text: point.label }));
  const area = boxAround({ x: (left + width) / 2, y: (height - bottom) / 2 }, width - left, height - bottom);
  return drawLabels(placeLabels(anchors, area));
}

function gridLine(tick, y) {
  const { width, left, right } = CHART;
  return [
    svg("path.rule", { d: `M${left} ${y.pixel(tick)}H${width - right}` }),
    svg("text", { x: left - 7, y: y.pixel(tick) + 4, "text-anchor": "end" }, y.text(tick, 0)),
  ];
}

function drawSeries(series, marker, x, y) {
  const corners = series.points.map((point) => `${x.pixel(point.x)},${y.pixel(point.y)}`);
  const hasMarkers = !series.joined || series.points.length <= MAX_MARKERS_ON_A_LINE;
  return svg(
    "g",
    { fill: series.colour, stroke: series.colour },
    series.joined && svg("polyline", { points: corners.join(" ") }),
    hasMarkers && series.points.map((point) => drawPoint(point, marker, x, y)),
  );
}

function drawPoint(point, marker, x, y) {
  return svg(
    "g",
    { transform: `translate(${x.pixel(point.x)} 0)` },
    svg("title", pointTitle(point, x, y)),
    point.interval && errorBar(point.interval, y),
    svg("path", { d: marker, transform: `translate(0 ${y.pixel(point.y)})`, stroke: "none" }),
  );
}

function pointTitle(point, x, y) {
  let title = y.text(point.y);
  if (point.label) title = `${point.label}: ${title}`;
  if (point.interval) title += ` (${y.text(point.interval[0])} to ${y.text(point.interval[1])})`;
  return `${title} at ${x.text(point.x)}`;
}

function errorBar(interval, y) {
  const [low, high] = interval.map(y.pixel);
  return svg("path.interval", { d: `M-3 ${low}h6M-3 ${high}h6M0 ${low}V${high}` });
}

// The search graph.

const ZOOM_STEP = 1.3;
const READABLE_SCALE = 0.6;
const GRAPH_LABEL = "Search graph. Arrow keys move between steps; plus and minus zoom.";
const GRAPH_HELP =
  "Blue is the chosen path, and amber a surprise; v is a step's value, Q its estimated return, × its visits. " +
  "A dashed line leads from a merged step to the state it repeats. " +
  "A dotted step was only imagined. " +
  "Drag to pan, scroll to zoom, or use the arrow keys.";

/** The query with which each graph was last shown, by its episode's key. */
const graphsLeft = new Map();

/** The address holds the picked `step`, and the replay's `frame`. */
function graphPage(episode, query) {
  const { steps } = episode;
  const chosen = new Set(pathTo(episode, episode.last));
  const positions = layOut(steps);
  const drawings = steps.map((step) => drawStep(step, positions, chosen.has(step), () => pick(step)));
  const edges = drawings.map((drawing) => drawing.edges);
  const nodes = drawings.map((drawing) => drawing.node);
  const scene = svg("g", edges, nodes);
  const frame = svg("svg.graph", { tabindex: 0, role: "application", "aria-label": GRAPH_LABEL, onkeydown }, scene);
  const camera = new Camera(frame, scene);
  const panel = h("aside", { "aria-live": "polite" });
  const replay = replayControls(episode, query.get("frame"), replayTo, (frame) => remember("frame", frame));
  let { moment } = replay;
  let selected = steps[episode.last];
  /** The step that the reader picked. While there is none, or it does not exist yet, the panel follows the replay. */
  let picked = steps[Number(query.get("step") ?? NaN)] ?? null;

  const exists = (step) => step != null && moment.states.has(step.id);
  const verdictNow = (step) => verdictOn(step, chosen, step.children.filter(exists));

  function select(step) {
    setStepClass(drawings[selected.id], "selected", false);
    setStepClass(drawings[step.id], "selected", true);
    selected = step;
    const card = stepCard(episode, stepAsItWas(step, moment.states.get(step.id)), verdictNow(step));
    const link = h("a", { href: `${episodeAddress(episode)}?step=${step.id}` }, "Read the path to this step");
    panel.replaceChildren(card, link);
  }

  function pick(step) {
    picked = step;
    select(step);
    remember("step", step.id);
    if (getComputedStyle(panel).position === "sticky") frame.scrollIntoView({ block: "nearest" }); // It may cover that.
  }

  function remember(name, value) {
    if (value === null) query.delete(name);
    else query.set(name, value);
    writeQuery(query);
    graphsLeft.set(episode.key, String(query));
  }

  /** Touches only the steps that have changed since the moment `before`, if there was one. */
  function drawMoment(before) {
    for (const step of steps) {
      const drawing = drawings[step.id];
      const state = moment.states.get(step.id);
      if (!before || !isSameState(state, before.states.get(step.id))) drawState(drawing, step, state);
      if (step.predictions.length) drawing.node.classList.toggle("surprise", verdictNow(step) === 0);
    }
    if (before?.latest) drawings[before.latest.id].node.classList.remove("latest");
    if (moment.latest) drawings[moment.latest.id].node.classList.add("latest");
    frame.classList.toggle("replaying", moment.latest !== null);
    select(exists(picked) ? picked : (moment.latest ?? steps[episode.last]));
  }

  function replayTo(newMoment) {
    const before = moment;
    moment = newMoment;
    const followed = moment.latest ?? picked ?? steps[episode.last];
    camera.reveal(positions[followed.id]); // First, since measuring the frame after a change would lay it out twice.
    drawMoment(before);
  }

  function neighbour(key) {
    if (key === "ArrowLeft") return steps[selected.parent];
    const children = selected.children.filter(exists);
    if (key === "ArrowRight") return children.find((child) => chosen.has(child)) ?? children[0];
    const column = steps.filter((step) => step.depth === selected.depth && exists(step));
    column.sort((a, b) => positions[a.id].y - positions[b.id].y);
    if (key === "ArrowUp") return column[column.indexOf(selected) - 1];
    if (key === "ArrowDown") return column[column.indexOf(selected) + 1];
    return null;
  }

  function onkeydown(event) {
    if (event.key.startsWith("Arrow")) {
      event.preventDefault();
      const next = neighbour(event.key);
      if (!next) return;
      pick(next);
      camera.reveal(positions[next.id]);
    }
    if (event.ctrlKey || event.metaKey) return; // That is the browser's own zoom.
    if (event.key === "+" || event.key === "=") camera.zoom(ZOOM_STEP);
    if (event.key === "-") camera.zoom(1 / ZOOM_STEP);
  }

  function showChosenPath() {
    const path = [...chosen].map((step) => positions[step.id]);
    camera.fit(path, READABLE_SCALE);
  }

  graphsLeft.set(episode.key, String(query));
  drawMoment();
  requestAnimationFrame(() => {
    camera.fit(positions);
    if (camera.scale < READABLE_SCALE) showChosenPath();
    if (picked || moment.latest) camera.reveal(positions[selected.id]);
  });
  const controls = h(
    "div.controls",
    replay.controls,
    h("button", { onclick: () => camera.zoom(1 / ZOOM_STEP), "aria-label": "Zoom out" }, "−"),
    h("button", { onclick: () => camera.zoom(ZOOM_STEP), "aria-label": "Zoom in" }, "+"),
    h("button", { onclick: () => camera.fit(positions) }, "Fit"),
    h("button", { onclick: showChosenPath }, "Chosen path"),
  );
  return [
    taskHeading(episode),
    episodeTabs(episode, "graph"),
    variantHeading(episode),
    h("div.search", h("section.card", controls, frame, h("p.quiet", GRAPH_HELP)), panel),
  ];
}

function setStepClass(drawing, name, isOn) {
  drawing.node.classList.toggle(name, isOn);
  drawing.edges.classList.toggle(name, isOn);
}

function drawState(drawing, step, state) {
  setStepClass(drawing, "later", !state);
  if (!state) return;
  const isMerged = state.taken && step.same_as !== null;
  setStepClass(drawing, "merged", isMerged);
  const text = joinFacts([
    state.value !== null && `v ${brief(state.value)}`,
    state.visits > 0 && `Q ${brief(state.q ?? 0)} ×${state.visits}`,
    isMerged && "merged",
    isImagined(step) && "imagined",
    step.branched && "branched",
  ]);
  if (drawing.figures.textContent !== text) drawing.figures.textContent = text;
}

function drawStep(step, positions, isChosen, onclick) {
  const position = positions[step.id];
  const text = nodeText(step);
  const isMerged = step.same_as !== null;
  const figures = svg("text.figures", { x: 8, y: 46 });
  const node = svg(
    "g.node",
    { transform: `translate(${position.x} ${position.y})`, "data-step": step.id, onclick },
    svg("title", step.kind === "step" ? `${stepTitle(step)}: ${text}` : text),
    svg("rect", { width: NODE.width, height: NODE.height, rx: 7 }),
    nodeLines(text).map((line, index) => svg("text", { x: 8, y: 16 + 14 * index }, line)),
    figures,
    svg("text.ending", { x: NODE.width - 7, y: 46, "text-anchor": "end" }, endingMark(step)),
  );
  if (isChosen) node.classList.add("chosen");
  if (isImagined(step)) node.classList.add("imagined");

  const edges = svg("g");
  if (step.parent !== null) {
    const selector = isChosen ? "path.edge.chosen" : "path.edge";
    edges.append(svg(selector, { d: curve(positions[step.parent], position) }));
  }
  if (isMerged) edges.append(svg("path.edge.merged", { d: mergeCurve(position, positions[step.same_as]) }));
  return { node, edges, figures };
}

function nodeText(step) {
  const action = step.calls.map((call) => call.text).join("; ");
  if (action) return action;
  if (step.kind === "task") return step.parent === null ? "Start" : `User: ${step.text}`;
  if (step.kind === "answer") return `Answer: ${step.answer}`;
  if (step.kind === "rejected") return "Unusable reply";
  return step.kind;
}

/** A tick or a cross for a step that ends a path. An answer that nothing has checked gets neither. */
function endingMark(step) {
  if (step.success) return "✓";
  if (!step.ending) return "";
  if (step.ending === "answered" && step.success !== false) return "";
  return "✕";
}

/** Fits a text on two lines. Actions often differ only at their end, so articles go first, and then the middle. */
function nodeLines(fullText) {
  const room = NODE.letters;
  let text = fullText.replace(/\s+/g, " ");
  if (text.length > 1.6 * room) text = text.replace(/\b(the|an?) /g, "");
  if (text.length <= room) return [text];
  const [first, rest] = breakLine(text, room);
  if (rest.length <= room) return [first, rest];
  return [first, `…${rest.slice(1 - room)}`];
}

/** Breaks a text at a space, unless that would leave the first line half empty. */
function breakLine(text, room) {
  const space = text.lastIndexOf(" ", room);
  if (space > room / 2) return [text.slice(0, space), text.slice(space + 1)];
  return [text.slice(0, room), text.slice(room)];
}

// The slider that replays a search: which steps existed after each event, and their figures then.

const REPLAY_FRAME_MILLISECONDS = 120;
const MAX_REPLAY_FRAMES = 300;

function replayControls(episode, drawings, frame) {
  const events = episode.events.filter(([kind]) => kind === "step_added" || kind === "step_valued");
  const tally = h("output.quiet");
  const slider = h("input", {
    type: "range",
    min: 1,
    max: events.length,
    value: events.length,
    "aria-label": "Replay the search",
    oninput: draw,
  });
  const playButton = h("button", { onclick: () => (timer ? pause() : play()) }, "Replay");
  const isAtEnd = () => Number(slider.value) >= events.length;
  let timer = null;

  function draw() {
    const finished = isAtEnd();
    const past = events.slice(0, Number(slider.value));
    const figures = finished ? finalFigures(episode.steps) : figuresAfter(past);
    const latestId = finished ? null : past.at(-1)?.[1];
    for (const [id, drawing] of drawings.entries()) {
      const text = figuresText(episode.steps[id], figures.get(id) ?? []);
      if (drawing.figures.textContent !== text) drawing.figures.textContent = text;
      setStepClass(drawing, "later", !figures.has(id));
      drawing.node.classList.toggle("latest", id === latestId);
    }
    frame.classList.toggle("replaying", !finished);
    tally.value = `${whole(figures.size)} of ${count(drawings.length, "node")}`;
  }

  function play() {
    playButton.textContent = "Pause";
    if (isAtEnd()) slider.value = 1;
    timer = setInterval(advance, REPLAY_FRAME_MILLISECONDS);
  }

  function pause() {
    playButton.textContent = "Replay";
    clearInterval(timer);
    timer = null;
  }

  function advance() {
    slider.stepUp(Math.ceil(events.length / MAX_REPLAY_FRAMES));
    draw();
    if (isAtEnd() || !slider.isConnected) pause();
  }

  draw();
  return [playButton, slider, tally];
}

function finalFigures(steps) {
  return new Map(steps.map((step) => [step.id, [step.value, step.q, step.visits]]));
}

/** For each step that exists after these events: its value, Q and visits, or null if it has none yet. */
function figuresAfter(events) {
  const figures = new Map();
  figures.set(0, null); // The root is there from the start.
  for (const [kind, id, detail] of events) {
    figures.set(id, kind === "step_valued" ? detail : null);
  }
  return figures;
}

function figuresText(step, [value, q, visits]) {
  return joinFacts([
    value != null && `v ${brief(value)}`,
    visits > 0 && `Q ${brief(q ?? 0)} ×${visits}`,
    step.same_as !== null && "merged",
  ]);
}

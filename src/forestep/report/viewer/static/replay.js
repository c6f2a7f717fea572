// Replaying a search: which steps existed after each event, as they were then, and the slider that moves through it.

const REPLAY_FRAME_MILLISECONDS = 120;
const MAX_REPLAY_FRAMES = 300;

const isFrame = ([kind]) => kind === "step_added" || kind === "step_valued";

/**
 * Builds the slider and its button, at `firstFrame` or else at the end, and returns them with that moment.
 * `show` is given each moment that the slider moves to, and `onRest` the frame at which it stops, or null for the end.
 */
function replayControls(episode, firstFrame, show, onRest) {
  const frames = episode.events.filter(isFrame).length;
  const tally = h("output.quiet");
  const slider = h("input", {
    type: "range",
    min: 1,
    max: frames,
    value: Number(firstFrame) || frames,
    "aria-label": "Replay the search",
    oninput: draw,
    onchange: rest,
  });
  const playButton = h("button", { onclick: () => (timer ? pause() : play()) }, "Replay");
  const isAtEnd = () => Number(slider.value) >= frames;
  const currentMoment = () => (isAtEnd() ? finalMoment(episode) : momentAfter(episode, Number(slider.value)));
  let timer = null;

  function rest() {
    if (slider.isConnected) onRest(isAtEnd() ? null : slider.value);
  }

  function showTally(made) {
    tally.value = `${whole(made)} of ${count(episode.steps.length, "node")}`;
  }

  function draw() {
    const moment = currentMoment();
    show(moment);
    showTally(moment.states.size);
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
    rest();
  }

  function advance() {
    slider.stepUp(Math.ceil(frames / MAX_REPLAY_FRAMES));
    draw();
    if (isAtEnd() || !slider.isConnected) pause();
  }

  const moment = currentMoment();
  showTally(moment.states.size);
  return { controls: [playButton, slider, tally], moment };
}

/** A moment has the state of each step that exists, by its id, and the step that has just changed. */
function finalMoment({ steps }) {
  const states = new Map();
  for (const { id, value, q, visits } of steps) states.set(id, { value, q, visits, taken: true, chosen: true });
  return { states, latest: null };
}

/** The moment just before the next frame, so a step's observation comes with the frame that led to it. */
function momentAfter({ steps, events }, frames) {
  const newState = () => ({ value: null, q: null, visits: 0, taken: false, chosen: false });
  const states = new Map([[0, newState()]]); // The root is there from the start.
  let latest = steps[0];
  let framesLeft = frames;
  for (const event of events) {
    const [kind, id, detail] = event;
    if (isFrame(event)) {
      if (framesLeft === 0) break;
      framesLeft -= 1;
      latest = steps[id];
    }
    if (kind === "step_added") states.set(id, newState());
    if (kind === "tool_call") states.get(id).taken = true;
    if (kind === "step_chosen") states.get(id).chosen = true;
    if (kind === "step_valued") {
      const [value, q, visits] = detail;
      Object.assign(states.get(id), { value, q, visits });
    }
  }
  return { states, latest };
}

/** Compares two states of a step. One that does not exist yet has no state. */
function isSameState(a, b) {
  if (!a || !b) return a === b;
  return a.value === b.value && a.q === b.q && a.visits === b.visits && a.taken === b.taken;
}

/** A copy of the step, without what was found out later. */
function stepAsItWas(step, { value, q, visits, taken, chosen }) {
  const past = { ...step, value, q, visits };
  if (!chosen) Object.assign(past, { kept: false, why_chosen: "" });
  if (taken) return past;
  past.same_as = null;
  past.calls = step.calls.map((call) => ({ ...call, observation: "(not run yet)", failed: false }));
  if (value === null) past.feedback = "";
  return past;
}

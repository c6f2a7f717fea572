// Replaying a search: which steps existed after each event, as they were then, and the slider that moves through it.

const REPLAY_FRAME_MILLISECONDS = 120;
const MAX_REPLAY_FRAMES = 300;

const isFrame = ([kind]) => kind === "step_added" || kind === "step_valued";

/** Builds the slider and its button. `show` is given the moment that the slider has moved to. */
function replayControls(episode, show) {
  const frames = episode.events.filter(isFrame).length;
  const tally = h("output.quiet");
  const slider = h("input", {
    type: "range",
    min: 1,
    max: frames,
    value: frames,
    "aria-label": "Replay the search",
    oninput: draw,
  });
  const playButton = h("button", { onclick: () => (timer ? pause() : play()) }, "Replay");
  const isAtEnd = () => Number(slider.value) >= frames;
  let timer = null;

  function showTally(made) {
    tally.value = `${whole(made)} of ${count(episode.steps.length, "node")}`;
  }

  function draw() {
    const moment = isAtEnd() ? finalMoment(episode) : momentAfter(episode, Number(slider.value));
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
  }

  function advance() {
    slider.stepUp(Math.ceil(frames / MAX_REPLAY_FRAMES));
    draw();
    if (isAtEnd() || !slider.isConnected) pause();
  }

  showTally(episode.steps.length);
  return [playButton, slider, tally];
}

/** A moment has the state of each step that exists, by its id, and the step that has just changed. */
function finalMoment({ steps }) {
  const states = new Map();
  for (const { id, value, q, visits } of steps) states.set(id, { value, q, visits, taken: true });
  return { states, latest: null };
}

/** The moment just before the next frame, so a step's observation comes with the frame that led to it. */
function momentAfter({ steps, events }, frames) {
  const newState = () => ({ value: null, q: null, visits: 0, taken: false });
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
function stepAsItWas(step, { value, q, visits, taken }) {
  const past = { ...step, value, q, visits };
  if (taken) return past;
  past.same_as = null;
  past.calls = step.calls.map((call) => ({ ...call, observation: "(not run yet)", failed: false }));
  if (value === null) past.feedback = "";
  return past;
}

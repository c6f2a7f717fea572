// One episode, step by step, or two side by side.

const STEP_TITLES = {
  answer: "Answer",
  rejected: "Unusable reply",
  reflection: "Reflection",
  critique: "Critique",
  task: "Task",
};

const isTreeSearch = (episode) => /\+(bfs|mcts|gold)\b/.test(episode.outcome.strategy);
const isLesson = (step) => step.kind === "reflection" || step.kind === "critique";
const compareAddress = (first, second) => `#/compare/${first.key}/${second.key}`;
const definition = (term, content) => [h("dt", term), h("dd", content)];

function tracePage(episode, query) {
  const end = episode.steps[query.get("step")];
  return h("div.narrow", taskHeading(episode), episodeTabs(episode, "episode"), traceColumn(episode, end?.id));
}

function comparePage(first, second) {
  return [taskHeading(first), h("div.pair", compareColumn(first), compareColumn(second))];
}

function compareColumn(episode) {
  const link = h("a", { href: `#/episode/${episode.key}` }, "Open alone");
  return h("div", traceColumn(episode), h("p", link));
}

function taskHeading(episode) {
  const repeat = episode.repeat ? `, repeat ${episode.repeat + 1}` : "";
  return [h("p.quiet", `Task ${episode.task.id}${repeat}`), h("h1.question", { tabindex: 0 }, episode.steps[0].text)];
}

function strategyHeading(episode) {
  return h("div.heading.unwrapped", strategyName(episode.strategy), endingTag(episode));
}

function episodeTabs(episode, currentView) {
  function tab(view, text) {
    return h("a", { href: `#/${view}/${episode.key}`, "aria-current": view === currentView && "page" }, text);
  }

  const tabs = [tab("episode", "Trace"), tab("graph", "Search graph")];
  for (const [rival] of episode.task.cells) {
    if (!rival || rival.strategy === episode.strategy) continue;
    const { label, letter } = rival.strategy;
    tabs.push(h("a", { href: compareAddress(episode, rival), title: label }, `Beside ${letter}`));
  }
  return h("nav.tabs", { "aria-label": "Episode" }, tabs);
}

function summaryCard(episode) {
  const { outcome } = episode;
  const fact = (term, value) => value != null && definition(term, value);
  const facts = h(
    "dl",
    fact("Expected", episode.expected),
    fact("Extracted", extractedText(episode)),
    outcome.answer !== outcome.extracted && fact("Answered", outcome.answer),
    fact("Stopped", outcome.error),
    fact("Spent", spentText(outcome)),
  );
  const notices = distinctNotices(episode).map((text) => h("p.notice", text));
  return h("section.card.summary", strategyHeading(episode), facts, notices);
}

function extractedText({ outcome, expected }) {
  if (expected === null) return outcome.extracted;
  return outcome.extracted ?? "(nothing)";
}

function spentText({ usage, seconds }) {
  return joinFacts([
    count(usage.calls, "call"),
    count(totalTokens(usage), "token"),
    usage.dollars && dollars(usage.dollars),
    `${seconds.toFixed(1)} s`,
  ]);
}

function distinctNotices(episode) {
  const notices = new Set([episode.outcome.warning]);
  for (const [kind, , text] of episode.events) {
    if (kind === "notice") notices.add(text);
  }
  return [...notices].filter(Boolean);
}

/** A tree search shows one path, as does any episode when `endId` names a step. The rest show every trial. */
function traceColumn(episode, endId) {
  const showsOnePath = endId !== undefined || isTreeSearch(episode);
  const cards = showsOnePath ? pathCards(episode, endId ?? episode.last) : trialCards(episode);
  return [summaryCard(episode), cards, allCalls(episode)];
}

function pathCards(episode, endId) {
  const which = endId === episode.last ? "The chosen path" : "One path";
  const title = `${which} among ${count(episode.steps.length - 1, "step")}`;
  return [h("h2.trial", title), numberedCards(episode, pathTo(episode, endId).slice(1))];
}

function trialCards(episode) {
  const trials = trialsOf(episode);
  return trials.map((steps, index) => {
    const lessons = steps.filter(isLesson).map((step) => stepCard(episode, step));
    let title = `Trial ${index + 1}`;
    if (steps.at(-1).id === episode.last) title += ", the one kept";
    return [lessons, trials.length > 1 && h("h2.trial", title), numberedCards(episode, steps)];
  });
}

function numberedCards(episode, steps) {
  return steps.filter((step) => !isLesson(step)).map((step, index) => stepCard(episode, step, index + 1));
}

/** Walks the graph depth first. A trial begins at each branch, and at each reflection or critique. */
function trialsOf(episode) {
  const trials = [];
  const stack = episode.steps[0].children.toReversed();
  let previous;
  while (stack.length) {
    const step = stack.pop();
    if (step.parent !== previous?.id || isLesson(step)) trials.push([]);
    trials.at(-1).push(step);
    stack.push(...step.children.toReversed());
    previous = step;
  }
  return trials;
}

function stepCard(episode, step, number) {
  const card = h(`article.card.step.${step.kind}`, stepHeading(episode, step, number), stepDetails(step));
  if (step.surprise) card.classList.add("surprise");
  return card;
}

function stepHeading(episode, step, number) {
  const calls = step.model_calls.map((key) => episode.callsByKey.get(key)).filter(Boolean);
  const buttons = calls.map((call) => callButton(episode, call));
  return h(
    "div.heading",
    h("h3", STEP_TITLES[step.kind] ?? `Step ${number}`),
    step.surprise && h("span.tag.warn", "! Surprise: no prediction came true"),
    step.value !== null && h("span.tag", `value ${brief(step.value)}`),
    step.visits > 0 && h("span.tag", `Q ${brief(step.q ?? 0)} · ${count(step.visits, "visit")}`),
    step.same_as !== null && h("span.tag", "merged: this state was reached before"),
    h("span.calls", buttons),
  );
}

function stepDetails(step) {
  return h(
    "dl",
    step.text && definition(step.kind === "rejected" ? "Reply" : "Text", step.text),
    step.thought && definition("Thought", step.thought),
    step.calls.map((call) => definition("Action", h("code.action", call.text))),
    step.predictions.length > 0 && definition("Predicted", predictionList(step)),
    step.calls.map(observation),
    step.kind === "answer" && definition("Answer", h("b", step.answer)),
    step.notice && definition("Told", step.notice),
    step.feedback && definition("Feedback", step.feedback),
  );
}

function predictionList(step) {
  const items = step.predictions.map(({ outcome, plan }, index) => {
    const text = plan ? `If ${outcome}, then ${plan}.` : outcome;
    if (index + 1 !== step.matched_prediction) return h("li", text);
    return h("li.matched", text, h("span.tag.good", "✓ came true"));
  });
  return h("ol", items);
}

function observation(call) {
  const text = call.observation ?? "(not run)";
  if (call.failed) return definition("Failed", h("pre.failed", text));
  return definition("Observed", h("pre", text));
}

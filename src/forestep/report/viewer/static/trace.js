// One episode, step by step.

const STEP_TITLES = {
  answer: "Answer",
  rejected: "Unusable reply",
  reflection: "Reflection",
  critique: "Critique",
  task: "Task",
};

const UNSURE_NOTICE =
  "The scorer could not tell whether this answer is right, so it scores 0. A judge model can decide such answers.";

const isTreeSearch = (episode) => /\+(bfs|mcts|gold|auto)\b/.test(episode.outcome.strategy);
/** A proposal of `auto` whose calls were not run. */
const isImagined = (step) => step.calls.every((call) => call.observation === null) && step.imagined !== null;
const definition = (term, content) => [h("dt", term), h("dd", content)];

function tracePage(episode, query) {
  const end = episode.steps[query.get("step")];
  const top = [taskHeading(episode), episodeTabs(episode, "episode", end), hiddenCard(episode)];
  return h("div.narrow", top, traceColumn(episode, { end }));
}

function taskHeading(episode) {
  if (isConversation(episode)) return h("h1", `Task ${episode.task.id}`); // Its first turn shows the question.
  const { text, files } = episode.steps[0];
  return [h("p.quiet", `Task ${episode.task.id}`), h("h1.question", { tabindex: 0 }, text), fileList(files)];
}

function variantHeading(episode) {
  const origin = h("p.quiet.origin", joinFacts([episode.variant.model, `repeat ${episode.repeat + 1}`]));
  return h("div.heading.unwrapped", h("div", variantName(episode.variant), origin), endingTag(episode));
}

/** The graph opens at the step whose path is shown, if one was asked for, and otherwise as it was left. */
function episodeTabs(episode, currentView, end) {
  function tab(view, text, query) {
    const href = [episodeAddress(episode, view), query].filter(Boolean).join("?");
    return h("a", { href, "aria-current": view === currentView && "page" }, text);
  }

  const graphQuery = end ? `step=${end.id}` : currentView !== "graph" && graphsLeft.get(episode.key);
  const ownTabs = () => [tab("episode", "Trace"), tab("graph", "Search graph", graphQuery)];
  const tabs = livePart("nav.tabs", () => [ownTabs(), rivalTabs(episode)]);
  tabs.ariaLabel = "Episode";
  return tabs;
}

/** A tab for each other variant that has run the task, in the same repeat if it has that. */
function rivalTabs(episode) {
  const { task, variant } = overview.episodes.get(episode.key) ?? episode;
  const tabs = [];
  for (const episodes of task.cells) {
    const rival = episodes.find((other) => other.repeat === episode.repeat) ?? episodes[0];
    if (!rival || rival.variant === variant) continue;
    const { name, label } = rival.variant;
    const attributes = { href: compareAddress(episode, rival), title: name, "data-key": label };
    tabs.push(h("a", attributes, `Beside ${cutMiddle(name, 36)}`));
  }
  return tabs;
}

function summaryCard(episode) {
  const { outcome } = episode;
  const fact = (term, value) => value != null && definition(term, value);
  const facts = h(
    "dl",
    fact("Expected", episode.expected),
    episode.alternatives.map((answer) => fact("Also right", answer)),
    fact("Extracted", extractedText(episode)),
    outcome.answer !== outcome.extracted && !isConversation(episode) && fact("Answered", outcome.answer),
    fact("Checks", checkTags(outcome)),
    fact("Reason", outcome.reason),
    fact("Stopped", outcome.error),
    episode.variant.has_known_cost && fact("Spent", spentText(outcome.usage, outcome.seconds)),
    outcome.user_usage.calls > 0 && fact("User spent", spentText(outcome.user_usage)),
  );
  const notices = distinctNotices(episode).map((text) => h("p.notice", text));
  return h("section.card.summary", variantHeading(episode), facts, notices);
}

/** The score is the least of the checks, so a single one would only repeat it. */
function checkTags({ checks, unsure }) {
  const tags = Object.entries(checks).map(([name, value]) => {
    if (value === 1) return h("span.tag.good", `✓ ${name}`);
    if (unsure) return h("span.tag.warn", `? ${name}`);
    return value > 0 ? h("span.tag.part", `${percent(value, 0)} · ${name}`) : h("span.tag.bad", `✕ ${name}`);
  });
  return tags.length > 1 ? h("div.check-tags", tags) : null;
}

function extractedText({ outcome, expected }) {
  if (expected === null) return outcome.extracted;
  return outcome.extracted ?? "(nothing)";
}

function spentText(usage, seconds) {
  return joinFacts([
    count(usage.calls, "call"),
    count(totalTokens(usage), "token"),
    usage.dollars && dollars(usage.dollars),
    seconds !== undefined && `${seconds.toFixed(1)} s`,
  ]);
}

function distinctNotices(episode) {
  const notices = new Set([episode.outcome.warning]);
  if (episode.outcome.unsure) notices.add(UNSURE_NOTICE);
  for (const [kind, , text] of episode.events) {
    if (kind === "notice") notices.add(text);
  }
  return [...notices].filter(Boolean);
}

/** Whether to show one path, as for a tree search or a given `end`, and not every trial. */
const showsOnePath = (episode, end) => Boolean(end) || isTreeSearch(episode);

/** Each of the user's messages, with the trials that followed it, and the step at which the path leaves that turn. */
function shownTurns(episode, end) {
  const turns = [];
  for (const step of pathTo(episode, end?.id ?? episode.last)) {
    if (step.kind === "task") turns.push({ task: step, path: [] });
    else turns.at(-1).path.push(step);
  }
  return turns.map(({ task, path }) => {
    const trials = showsOnePath(episode, end) ? [path] : trialsAfter(task);
    return { task, trials, last: path.at(-1) };
  });
}

/** The steps of a trace in the order in which they are shown, without the first message. */
function shownSteps(episode) {
  const steps = shownTurns(episode).flatMap(({ task, trials }) => [task, ...trials.flat()]);
  return steps.slice(1);
}

function traceColumn(episode, { end, differingStep }) {
  const turns = shownTurns(episode, end);
  const drawStep = (step, verdict) => stepCard(episode, step, verdict, step === differingStep);
  const steps = isConversation(episode) ? conversation(episode, turns, differingStep) : trialCards(turns[0], drawStep);
  return [summaryCard(episode), showsOnePath(episode, end) && pathHeading(episode, end), steps, allCalls(episode)];
}

function pathHeading(episode, end) {
  const which = !end || end.id === episode.last ? "The chosen path" : "One path";
  return h("h2.trial", `${which} among ${count(episode.steps.length - 1, "step")}`);
}

/** Draws a turn's trials, under headings if there are several. `drawStep` is given each step and its verdict. */
function trialCards({ trials, last }, drawStep) {
  return trials.map((steps, index) => {
    const path = new Set(steps);
    const cards = steps.map((step) => drawStep(step, verdictOn(step, path)));
    if (trials.length === 1) return cards;
    const heading = h("h2.trial", `Trial ${index + 1}`, path.has(last) && ", the one kept");
    // A lesson looks back on the trial before, so it stands above the next one's heading.
    return cards.toSpliced(isLesson(steps[0]) ? 1 : 0, 0, heading);
  });
}

/** Walks a turn depth first. A trial begins at each branch, and at each reflection or critique. */
function trialsAfter(task) {
  const trials = [];
  const stack = task.children.toReversed();
  let previous;
  while (stack.length) {
    const step = stack.pop();
    if (step.kind === "task") continue;
    if (step.parent !== previous?.id || isLesson(step)) trials.push([]);
    trials.at(-1).push(step);
    stack.push(...step.children.toReversed());
    previous = step;
  }
  return trials;
}

/** Draws a step. `verdict` is the number of the prediction that came true, or 0 for a surprise. */
function stepCard(episode, step, verdict, differs = false) {
  const heading = stepHeading(episode, step, verdict, differs);
  const innerRuns = step.calls.map((call) => call.inner && innerRun(episode, call));
  const details = [stepDetails(step, verdict), innerRuns, choice(episode, step), planTable(step)];
  const card = h(`article.card.step.${step.kind}`, heading, details, summaryAfter(episode, step));
  card.classList.toggle("surprise", verdict === 0 || step.as_imagined === false);
  card.classList.toggle("differs", differs);
  card.classList.toggle("imagined", isImagined(step));
  return card;
}

/** The chosen path of the sub-agent that a call ran. */
function innerRun(episode, { tool, inner }) {
  const cards = inner.steps.map((step, index) => {
    const verdict = step.surprise ? 0 : step.matched_prediction;
    const heading = h("div.heading", h("h3", STEP_TITLES[step.kind] ?? `Step ${index + 1}`), callButtons(episode, step));
    const innerRuns = step.calls.map((call) => call.inner && innerRun(episode, call));
    return h(`article.card.${step.kind}`, heading, stepDetails(step, verdict), innerRuns, summaryAfter(episode, step));
  });
  const others = inner.total > cards.length && `of ${whole(inner.total)} tried`;
  const facts = joinFacts([count(cards.length, "step"), others, spentText(inner.usage)]);
  return h("details.inner-run", h("summary", `The trace of ${tool}: ${facts}`), cards);
}

/** What later prompts show in place of the oldest steps. */
function summaryAfter(episode, { summary }) {
  if (!summary) return null;
  const title = h("summary", `From here on, a summary replaces the first ${count(summary.end - 1, "step")}`);
  return h("details.summarised", title, h("pre", summary.text), callButtons(episode, summary));
}

function callButtons(episode, { model_calls }) {
  const calls = model_calls.map((key) => episode.callsByKey.get(key)).filter(Boolean);
  return h(
    "span.calls",
    calls.map((call) => callButton(episode, call)),
  );
}

function stepTitle(step) {
  if (step.kind === "task" && step.parent !== null) return "User";
  return STEP_TITLES[step.kind] ?? `Step ${step.number}`;
}

function stepHeading(episode, step, verdict, differs, title = stepTitle(step)) {
  return h(
    "div.heading",
    h("h3", title),
    differs && h("span.tag.strong", "First difference"),
    verdict === 0 && h("span.tag.warn", "! Surprise: no prediction came true"),
    step.as_imagined === false && h("span.tag.warn", "! Surprise: not as imagined"),
    step.as_imagined && h("span.tag.good", "✓ as imagined"),
    isImagined(step) && h("span.tag", "imagined: it never ran"),
    branchTag(episode, step),
    votesTag(step),
    step.value !== null && h("span.tag", `value ${brief(step.value)}`),
    step.visits > 0 && h("span.tag", `Q ${brief(step.q ?? 0)} · ${count(step.visits, "visit")}`),
    step.same_as !== null && h("span.tag", "merged: this state was reached before"),
    callButtons(episode, step),
  );
}

function stepDetails(step, verdict) {
  return h(
    "dl",
    step.text && definition(step.kind === "rejected" ? "Reply" : "Text", step.text),
    step.files.length > 0 && definition("Files", fileList(step.files)),
    step.thought && definition("Thought", step.thought),
    step.calls.map((call) => definition("Action", h("code.action", call.text))),
    step.predictions.length > 0 && definition("Predicted", predictionList(step, verdict)),
    step.imagined !== null && !step.as_imagined && definition("Imagined", h("pre.imagined", step.imagined)),
    !isImagined(step) && step.calls.map(observation),
    step.kind === "answer" && definition("Answer", h("b", step.answer)),
    step.notice && definition("Told", step.notice),
    step.feedback && definition("Feedback", step.feedback),
  );
}

function predictionList(step, verdict) {
  const items = step.predictions.map(({ outcome, plan }, index) => {
    const text = plan ? `If ${outcome}, then ${plan}.` : outcome;
    if (index + 1 !== verdict) return h("li", text);
    return h("li.matched", text, h("span.tag.good", "✓ came true"));
  });
  return h("ol", items);
}

function observation(call) {
  const text = call.observation ?? "(not run)";
  if (call.failed) return definition("Failed", h("pre.failed", text));
  return definition("Observed", [h("pre", text), fileList(call.files)]);
}

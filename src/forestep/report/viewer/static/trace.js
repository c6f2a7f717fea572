// One episode, step by step, or two side by side.

const isTreeSearch = (episode) => /\+(bfs|mcts|gold)\b/.test(episode.outcome.strategy);

function tracePage(episode, query) {
  const end = episode.steps[query.get("step")];
  return h("div.narrow", taskHeading(episode), episodeTabs(episode, "episode"), traceColumn(episode, end?.id));
}

function comparePage(first, second) {
  const column = (episode) => h("div", traceColumn(episode), h("p", h("a", { href: `#/episode/${episode.key}` }, "Open alone")));
  return [taskHeading(first), h("div.pair", column(first), column(second))];
}

function taskHeading(episode) {
  const repeat = episode.repeat ? `, repeat ${episode.repeat + 1}` : "";
  return [h("p.quiet", `Task ${episode.task.id}${repeat}`), h("h1.question", { tabindex: 0 }, episode.steps[0].text)];
}

function episodeTabs(episode, current) {
  const tab = (view, text) => h("a", { href: `#/${view}/${episode.key}`, "aria-current": view === current && "page" }, text);
  const rivals = episode.task.cells.map((cell) => cell[0]).filter((other) => other && other.strategy !== episode.strategy);
  const compare = (other) => h("a", { href: `#/compare/${episode.key}/${other.key}`, title: other.strategy.label }, `Beside ${other.strategy.letter}`);
  return h("nav.tabs", { "aria-label": "Episode" }, tab("episode", "Trace"), tab("graph", "Search graph"), rivals.map(compare));
}

function summaryCard(episode) {
  const { outcome } = episode;
  const spent = [count(outcome.usage.calls, "call"), count(outcome.usage.input_tokens + outcome.usage.output_tokens, "token")];
  const notices = new Set(episode.events.filter(([kind]) => kind === "notice").map(([, , text]) => text));
  const fact = (name, value) => value != null && [h("dt", name), h("dd", value)];
  return h(
    "section.card.summary",
    h("div.heading.unwrapped", strategyName(episode.strategy), endingTag(episode)),
    h(
      "dl",
      fact("Expected", episode.expected),
      fact("Extracted", outcome.extracted ?? (episode.expected === null ? null : "(nothing)")),
      fact("Answered", outcome.answer === outcome.extracted ? null : outcome.answer),
      fact("Stopped", outcome.error),
      fact("Spent", [...spent, outcome.usage.dollars && dollars(outcome.usage.dollars), `${outcome.seconds.toFixed(1)} s`].filter(Boolean).join(" · ")),
    ),
    [...new Set([outcome.warning, ...notices])].map((text) => text && h("p.notice", text)),
  );
}

function traceColumn(episode, end) {
  const onePath = end !== undefined || isTreeSearch(episode);
  const trials = onePath ? [pathTo(episode, end ?? episode.last).slice(1)] : trialsOf(episode);
  const heading = (steps, place) => {
    if (onePath) return `${(end ?? episode.last) === episode.last ? "The chosen path" : "One path"} among ${count(episode.steps.length - 1, "step")}`;
    return trials.length > 1 && `Trial ${place + 1}${steps.at(-1).id === episode.last ? ", the one kept" : ""}`;
  };
  const shown = trials.map((steps, place) => {
    const [lessons, title] = [steps.filter(isLesson), heading(steps, place)];
    const cards = steps.filter((step) => !isLesson(step)).map((step, number) => stepCard(episode, step, number + 1));
    return onePath ? [h("h2.trial", title), cards] : [lessons.map((step) => stepCard(episode, step)), title && h("h2.trial", title), cards];
  });
  return [summaryCard(episode), shown, allCalls(episode)];
}

const isLesson = (step) => step.kind === "reflection" || step.kind === "critique";

/** A trial begins at each branch, and at each reflection or critique. */
function trialsOf(episode) {
  const [trials, waiting] = [[], episode.steps[0].children.toReversed()];
  for (let step, previous; (step = waiting.pop()); previous = step) {
    if (step.parent !== previous?.id || isLesson(step)) trials.push([]);
    trials.at(-1).push(step);
    waiting.push(...step.children.toReversed());
  }
  return trials;
}

function stepCard(episode, step, number) {
  const row = (name, ...content) => [h("dt", name), h("dd", content)];
  const title = { answer: "Answer", rejected: "Unusable reply", reflection: "Reflection", critique: "Critique", task: "Task" }[step.kind];
  const prediction = (each, place) => {
    const matched = place + 1 === step.matched_prediction;
    const text = each.plan ? `If ${each.outcome}, then ${each.plan}.` : each.outcome;
    return h(`li.${matched ? "matched" : ""}`, text, matched && h("span.tag.good", "✓ came true"));
  };
  const calls = step.model_calls.map((key) => episode.callsByKey.get(key)).filter(Boolean);
  return h(
    `article.card.step.${step.kind}.${step.surprise ? "surprise" : ""}`,
    h(
      "div.heading",
      h("h3", title ?? `Step ${number}`),
      step.surprise && h("span.tag.warn", "! Surprise: no prediction came true"),
      step.value !== null && h("span.tag", `value ${brief(step.value)}`),
      step.visits > 0 && h("span.tag", `Q ${brief(step.q ?? 0)} · ${count(step.visits, "visit")}`),
      step.same_as !== null && h("span.tag", "merged: this state was reached before"),
      h("span.calls", calls.map((call) => callButton(episode, call))),
    ),
    h(
      "dl",
      step.text && row(step.kind === "rejected" ? "Reply" : "Text", step.text),
      step.thought && row("Thought", step.thought),
      step.calls.map((call) => row("Action", h("code.action", call.text))),
      step.predictions.length > 0 && row("Predicted", h("ol", step.predictions.map(prediction))),
      step.calls.map((call) => row(call.failed ? "Failed" : "Observed", h(`pre.${call.failed ? "failed" : ""}`, call.observation ?? "(not run)"))),
      step.kind === "answer" && row("Answer", h("b", step.answer)),
      step.notice && row("Told", step.notice),
      step.feedback && row("Feedback", step.feedback),
    ),
  );
}

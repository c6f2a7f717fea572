// A conversation as turns, and what its task holds that the agent never sees.

/** The user's later messages are steps of the kind "task". */
function isConversation(episode) {
  const hasLaterMessage = episode.steps.some((step) => step.kind === "task" && step.parent !== null);
  return hasLaterMessage || episode.brief !== null;
}

function conversation(episode, turns, differingStep) {
  const sent = sentAnswers(episode);
  const { userCalls, lastUserCalls } = callsOfUser(episode);

  function drawStep(step, verdict) {
    const differs = step === differingStep;
    if (step.kind === "answer") return agentTurn(episode, step, sent.has(step), differs);
    return stepCard(episode, step, verdict, differs);
  }

  const cards = turns.map((turn) => {
    const message = userTurn(episode, turn.task, userCalls.get(turn.task.id) ?? [], turn.task === differingStep);
    return [message, trialCards(turn, drawStep)];
  });
  const userLeft = lastUserCalls.length > 0 && turns.at(-1).last?.id === episode.last && episode.outcome.error === null;
  const buttons = lastUserCalls.map((call) => callButton(episode, call));
  return h("div.conversation", cards, userLeft && h("p.quiet.left", "The user ended the conversation.", buttons));
}

/** The answers that reached the user: those on the chosen path that were not then revised. */
function sentAnswers(episode) {
  const path = pathTo(episode, episode.last);
  const wasRevised = (index) => index + 1 < path.length && isLesson(path[index + 1]);
  return new Set(path.filter((step, index) => step.kind === "answer" && !wasRevised(index)));
}

/** The simulated user's model calls, by the id of the message that they led to, and those after its last message. */
function callsOfUser({ events, steps, callsByKey }) {
  const userCalls = new Map();
  const waiting = [];
  for (const [kind, id, key] of events) {
    if (kind === "model_call" && callsByKey.get(key)?.purpose === "user") waiting.push(callsByKey.get(key));
    if (kind === "step_added" && steps[id].kind === "task") userCalls.set(id, waiting.splice(0));
  }
  return { userCalls, lastUserCalls: waiting };
}

/** `calls` are those in which a model wrote the message, if one did. */
function userTurn(episode, step, calls, differs) {
  const heading = h(
    "div.heading",
    h("h3", calls.length ? "Simulated user" : "User"),
    differs && h("span.tag.strong", "First difference"),
    h("span.calls", calls.map((call) => callButton(episode, call))),
  );
  const said = [h("p.said", step.text), fileList(step.files), summaryAfter(episode, step)];
  return h(`article.card.message.from-user.${differs ? "differs" : ""}`, heading, said);
}

/** Of all that the agent does in a turn, only one answer reaches the user. */
function agentTurn(episode, step, wasSent, differs) {
  const heading = stepHeading(episode, step, null, differs, wasSent ? "Agent" : "Draft, not sent");
  const asides = h(
    "dl.quiet",
    step.thought && definition("Thought", step.thought),
    step.feedback && definition("Feedback", step.feedback),
  );
  const selector = `article.card.message.${wasSent ? "from-agent" : "step.draft"}.${differs ? "differs" : ""}`;
  return h(selector, heading, h("p.said", step.answer), asides, choice(episode, step));
}

function hiddenCard({ brief, expected_calls: expectedCalls, must_say: mustSay, assertions }) {
  const list = (term, texts) => texts.length > 0 && definition(term, h("ul", texts.map((text) => h("li", text))));
  const facts = [
    brief !== null && definition("User's brief", brief),
    expectedCalls !== null && definition("Expected calls", expectedCallList(expectedCalls)),
    list("Must say", mustSay),
    list("Assertions", assertions),
  ];
  if (!facts.some(Boolean)) return null;
  return h("section.card.withheld", h("div.heading", h("span.tag", "Hidden from the agent")), h("dl", facts));
}

function expectedCallList(calls) {
  if (!calls.length) return "None: nothing should change.";
  return calls.map(({ text, effect_only: isEffectOnly }) =>
    h("div", h("code.action", text), isEffectOnly && h("span.quiet", " Only its effect counts.")),
  );
}

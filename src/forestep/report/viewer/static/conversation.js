// A conversation as turns, and what its task holds that the agent never sees.

/** The user's later messages are steps of the kind "task". */
function isConversation(episode) {
  const hasLaterMessage = episode.steps.some((step) => step.kind === "task" && step.parent !== null);
  return hasLaterMessage || episode.brief !== null;
}

/** `steps` is a path without its root. A simulated user was asked once after each of the agent's turns. */
function conversation(episode, steps, differingStep) {
  const path = new Set(steps);
  const userCalls = episode.calls.filter((call) => call.purpose === "user");
  const cards = [userTurn(episode, episode.steps[0])];
  for (const step of steps) {
    const differs = step === differingStep;
    if (step.kind === "task") cards.push(userTurn(episode, step, userCalls.shift(), differs));
    else if (step.kind === "answer") cards.push(agentTurn(episode, step, differs));
    else cards.push(stepCard(episode, step, verdictOn(step, path), differs));
  }
  const userLeft = userCalls.length === 1 && steps.at(-1)?.id === episode.last && episode.outcome.error === null;
  if (userLeft) cards.push(h("p.quiet.left", "The user ended the conversation.", callButton(episode, userCalls[0])));
  return h("div.conversation", cards);
}

/** `call` is the one in which a model wrote the message, if one did. */
function userTurn(episode, step, call = null, differs = false) {
  const heading = h(
    "div.heading",
    h("h3", call ? "Simulated user" : "User"),
    differs && h("span.tag.strong", "First difference"),
    call && h("span.calls", callButton(episode, call)),
  );
  return h(`article.card.message.from-user.${differs ? "differs" : ""}`, heading, h("p.said", step.text));
}

/** Of all that the agent does in a turn, only this answer reaches the user. */
function agentTurn(episode, step, differs) {
  const heading = stepHeading(episode, step, null, differs, "Agent");
  const asides = h(
    "dl.quiet",
    step.thought && definition("Thought", step.thought),
    step.feedback && definition("Feedback", step.feedback),
  );
  return h(`article.card.message.from-agent.${differs ? "differs" : ""}`, heading, h("p.said", step.answer), asides);
}

function hiddenCard({ brief, expected_calls: expectedCalls }) {
  if (brief === null && expectedCalls === null) return null;
  const facts = h(
    "dl",
    brief !== null && definition("User's brief", brief),
    expectedCalls !== null && definition("Expected calls", expectedCallList(expectedCalls)),
  );
  return h("section.card.withheld", h("div.heading", h("span.tag", "Hidden from the agent")), facts);
}

function expectedCallList(calls) {
  if (!calls.length) return "None: nothing should change.";
  return calls.map((call) => h("div", h("code.action", call)));
}

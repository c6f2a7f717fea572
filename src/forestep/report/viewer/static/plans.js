// Where `lookahead` made a plan: what it imagined, beside what then happened.

/** The steps that were really taken from the plan that `first` began. */
function stepsOfPlan(first) {
  const steps = [first];
  while (steps.length < first.plan.actions.length && steps.at(-1).as_imagined !== false) {
    const [next] = steps.at(-1).children;
    if (!next || next.plan || steps.at(-1).calls.some((call) => call.failed)) break;
    steps.push(next);
  }
  return steps;
}

function planTable(first) {
  if (!first.plan) return null;
  const { actions, outcomes, reaches_goal } = first.plan;
  const taken = stepsOfPlan(first);
  const rows = actions.map((action, index) =>
    h("tr", h("td", h("code", action)), h("td", h("pre.imagined", outcomes[index])), h("td", realOutcome(taken[index]))),
  );
  const aim = reaches_goal ? "expected to reach the goal" : "not expected to reach the goal";
  return h(
    "table.plan",
    h("caption", `A plan of ${count(actions.length, "step")}, ${aim}`),
    h("tr", h("th", "Action"), h("th", "Imagined"), h("th", "What happened")),
    rows,
  );
}

function realOutcome(step) {
  if (!step) return h("span.tag", "not taken");
  if (step.calls.some((call) => call.observation === null)) return h("span.tag", "no result");
  if (step.as_imagined !== false) return h("span.tag.good", step.as_imagined ? "✓ as imagined" : "taken");
  return [h("span.tag.warn", "! surprise"), step.calls.map((call) => h("pre", call.observation))];
}

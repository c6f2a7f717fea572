// Where `auto` drew several drafts: what else it tried, and why it went on from the step that it did.

function branchTag(episode, step) {
  const parent = episode.steps[step.parent];
  return parent?.branched && h("span.tag.strong", `one of ${parent.children.length} tried, since ${parent.branched}`);
}

const votesTag = ({ votes }) => votes > 0 && h("span.tag", `from ${count(votes, "draft")}`);

/** Earlier releases kept the other steps, but no reason. */
function choice(episode, step) {
  const parent = episode.steps[step.parent];
  const others = step.kept && parent.branched ? parent.children.filter((other) => other.id !== step.id) : [];
  if (!step.why_chosen && !others.length) return null;
  return h(
    "dl.choice",
    step.why_chosen && definition("Chosen", `Because ${step.why_chosen}.`),
    others.map((other) => definition("Also tried", passedOver(other))),
  );
}

function passedOver(step) {
  const results = step.calls.filter((call) => call.observation !== null);
  const heading = h(
    "div.heading",
    h("code", nodeText(step)),
    votesTag(step),
    step.value !== null && h("span.tag", `value ${brief(step.value)}`),
    !results.length && h("span.tag", step.kind === "answer" ? "never given" : "never run"),
  );
  return [
    heading,
    results.map((call) => h(call.failed ? "pre.failed" : "pre", call.observation)),
    step.imagined !== null && h("pre.imagined", `Imagined: ${step.imagined}`),
  ];
}

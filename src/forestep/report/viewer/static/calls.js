// A model call, exactly as it was sent and answered.

function callButton(episode, call) {
  const { usage, seconds } = call.reply;
  const tokens = `${whole(usage.input_tokens)} in, ${whole(usage.output_tokens)} out`;
  const text = `${call.purpose} · ${tokens} · ${seconds.toFixed(1)} s`;
  return h("button.call", { title: "Show the exact prompt and reply", onclick: () => showCall(episode, call) }, text);
}

function showCall(episode, call) {
  const dialog = document.querySelector("dialog");
  const heading = h(
    "div.heading",
    h("h2", `Model call: ${call.purpose}`),
    h("span.quiet", callFacts(call)),
    h("button", { onclick: () => dialog.close() }, "Close"),
  );
  const messages = call.messages.map((index) => episode.messages[index]);
  const prompt = messages.map((message) => turnBlock(message.role, message.content, message.calls, message.files));
  const reply = replyBlock(call);
  dialog.replaceChildren(heading, h("div.turns", { tabindex: 0 }, toolList(call.tools), prompt, reply));
  dialog.showModal();
  reply.scrollIntoView({ block: "end" });
}

function callFacts({ reply, temperature }) {
  return joinFacts([
    `${count(reply.usage.input_tokens, "token")} in (${whole(reply.usage.cached_tokens)} cached)`,
    `${whole(reply.usage.output_tokens)} out`,
    `${reply.seconds.toFixed(2)} s`,
    reply.usage.dollars && dollars(reply.usage.dollars),
    `temperature ${temperature}`,
    reply.cut_off && "cut off",
    reply.fallback && `written by the fallback ${reply.fallback}`,
  ]);
}

function toolList(tools) {
  if (!tools.length) return null;
  return h("details", h("summary", count(tools.length, "tool")), h("pre", JSON.stringify(tools, null, 2)));
}

function turnBlock(role, text, toolCalls = [], files = []) {
  const calls = toolCalls.map((call) => h("pre", `${call.name}(${call.arguments})`));
  return h(`div.turn.${role}`, h("h3", role), text && h("pre", text), fileList(files), calls);
}

/** A call that scored continuations gets a table of them, in place of a reply. */
function replyBlock({ continuations, reply }) {
  if (!continuations.length) return turnBlock("reply", reply.text, reply.calls);
  const rows = continuations.map((text, index) => [h("code", text), reply.logprobs[index]?.toFixed(3) ?? "-"]);
  return table(["Continuation", "Log-probability"], rows, "figures");
}

/** Lists every model call, also those of no step: ratings, an environment's own calls, the scorer's. */
function allCalls(episode) {
  if (!episode.calls.length) return null;
  const list = h("div.calls");

  function fillOnce() {
    if (list.hasChildNodes()) return;
    const buttons = episode.calls.map((call) => callButton(episode, call));
    fill(list, {}, buttons);
  }

  return h("details", { ontoggle: fillOnce }, h("summary", `All ${count(episode.calls.length, "model call")}`), list);
}

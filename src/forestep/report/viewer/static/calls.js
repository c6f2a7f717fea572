// A model call, exactly as it was sent and answered.

function callButton(episode, call) {
  const { usage, seconds } = call.reply;
  const text = `${call.purpose} · ${whole(usage.input_tokens)} in, ${whole(usage.output_tokens)} out · ${seconds.toFixed(1)} s`;
  return h("button.call", { title: "Show the exact prompt and reply", onclick: () => showCall(episode, call) }, text);
}

function showCall(episode, call) {
  const { reply } = call;
  const dialog = document.querySelector("dialog");
  const turn = (role, text, calls = []) =>
    h(`div.turn.${role}`, h("h3", role), text && h("pre", text), calls.map((each) => h("pre", `${each.name}(${each.arguments})`)));
  const facts = [
    `${count(reply.usage.input_tokens, "token")} in (${whole(reply.usage.cached_tokens)} cached)`,
    `${whole(reply.usage.output_tokens)} out`,
    `${reply.seconds.toFixed(2)} s`,
    reply.usage.dollars && dollars(reply.usage.dollars),
    `temperature ${call.temperature}`,
    reply.cut_off && "cut off",
  ];
  const scores = call.continuations.map((text, place) => [h("code", text), reply.logprobs[place]?.toFixed(3) ?? "-"]);
  const answer = scores.length ? table(["Continuation", "Log-probability"], scores, "figures") : turn("reply", reply.text, reply.calls);
  dialog.replaceChildren(
    h("div.heading", h("h2", `Model call: ${call.purpose}`), h("span.quiet", facts.filter(Boolean).join(" · ")), h("button", { onclick: () => dialog.close() }, "Close")),
    h(
      "div.turns",
      { tabindex: 0 },
      call.tools.length > 0 && h("details", h("summary", count(call.tools.length, "tool")), h("pre", JSON.stringify(call.tools, null, 2))),
      call.messages.map((place) => episode.messages[place]).map((message) => turn(message.role, message.content, message.calls)),
      answer,
    ),
  );
  dialog.showModal();
  answer.scrollIntoView({ block: "end" });
}

/** Also those that belong to no step: ratings, a world's own calls, the scorer's. */
function allCalls(episode) {
  const list = h("div.calls");
  const ontoggle = () => list.hasChildNodes() || fill(list, {}, episode.calls.map((call) => callButton(episode, call)));
  return episode.calls.length > 0 && h("details", { ontoggle }, h("summary", `All ${count(episode.calls.length, "model call")}`), list);
}

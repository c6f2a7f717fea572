// The search graph, and the slider that replays it.

function graphPage(episode) {
  const { steps } = episode;
  const chosen = new Set(pathTo(episode, episode.last));
  const places = layOut(steps);
  const drawn = steps.map((step) => drawStep(step, places, chosen.has(step), () => select(step)));
  const scene = svg("g", drawn.map((each) => each.edges), drawn.map((each) => each.node));
  const label = "Search graph. Arrow keys move between steps; plus and minus zoom.";
  const frame = svg("svg.graph", { tabindex: 0, role: "application", "aria-label": label, onkeydown: press }, scene);
  const [camera, panel] = [new Camera(frame, scene), h("aside", { "aria-live": "polite" })];
  let selected = steps[episode.last];

  function select(step) {
    for (const part of ["node", "edges"]) {
      drawn[selected.id][part].classList.remove("selected");
      drawn[step.id][part].classList.add("selected");
    }
    selected = step;
    const link = h("a", { href: `#/episode/${episode.key}?step=${step.id}` }, "Read the path to this step");
    panel.replaceChildren(stepCard(episode, step, step.depth), link);
  }

  function press(event) {
    const level = steps.filter((step) => step.depth === selected.depth).sort((a, b) => places[a.id].y - places[b.id].y);
    const next = {
      ArrowLeft: steps[selected.parent],
      ArrowRight: selected.children.find((child) => chosen.has(child)) ?? selected.children[0],
      ArrowUp: level[level.indexOf(selected) - 1],
      ArrowDown: level[level.indexOf(selected) + 1],
    }[event.key];
    const factor = { "+": 1.3, "=": 1.3, "-": 1 / 1.3 }[event.key];
    if (next) select(next), camera.reveal(places[next.id]);
    if (factor && !event.ctrlKey && !event.metaKey) camera.zoom(factor);
    if (event.key.startsWith("Arrow")) event.preventDefault();
  }

  const showChosen = () => camera.fit([...chosen].map((step) => places[step.id]), 0.6);
  const button = (text, onclick, name) => h("button", { onclick, "aria-label": name }, text);
  select(selected);
  requestAnimationFrame(() => {
    camera.fit(places);
    if (camera.scale < 0.6) showChosen();
  });
  return [
    taskHeading(episode),
    episodeTabs(episode, "graph"),
    h("div.heading.unwrapped", strategyName(episode.strategy), endingTag(episode)),
    h(
      "div.search",
      h(
        "section.card",
        h("div.controls", replay(episode, drawn, frame), button("−", () => camera.zoom(1 / 1.3), "Zoom out"), button("+", () => camera.zoom(1.3), "Zoom in"), button("Fit", () => camera.fit(places)), button("Chosen path", showChosen)),
        frame,
        h("p.quiet", "Blue is the chosen path; v is a step's value, Q its estimated return, × its visits. A dashed line leads from a merged step to the state it repeats. Drag to pan, scroll to zoom, or use the arrow keys."),
      ),
      panel,
    ),
  ];
}

function drawStep(step, places, isChosen, onclick) {
  const place = places[step.id];
  const action = step.calls.map((call) => call.text).join("; ");
  const text = action || { task: "Start", answer: `Answer: ${step.answer}`, rejected: "Unusable reply" }[step.kind] || step.kind;
  const merged = step.same_as !== null;
  const kinds = [isChosen && "chosen", merged && "merged", step.surprise && "surprise"].filter(Boolean).join(".");
  const figures = svg("text.figures", { x: 8, y: 46 });
  const ending = step.success ? "✓" : step.ending && (step.ending !== "answered" || step.success === false) ? "✕" : "";
  const node = svg(
    `g.node.${kinds}`,
    { transform: `translate(${place.x} ${place.y})`, "data-step": step.id, onclick },
    svg("title", text),
    svg("rect", { width: NODE.width, height: NODE.height, rx: 7 }),
    nodeLines(text).map((line, number) => svg("text", { x: 8, y: 16 + 14 * number }, line)),
    figures,
    svg("text.ending", { x: NODE.width - 7, y: 46, "text-anchor": "end" }, ending),
  );
  const edges = svg(
    "g",
    step.parent !== null && svg(`path.edge.${isChosen ? "chosen" : ""}`, { d: curve(places[step.parent], place) }),
    merged && svg("path.edge.merged", { d: mergeCurve(place, places[step.same_as]) }),
  );
  return { node, edges, figures };
}

/** Two lines. Actions often differ only at their end, so articles give way first, and then the middle. */
function nodeLines(text) {
  const [room, plain] = [NODE.letters, text.replace(/\s+/g, " ")];
  const short = plain.length > 1.6 * room ? plain.replace(/\b(the|an?) /g, "") : plain;
  if (short.length <= room) return [short];
  const space = short.lastIndexOf(" ", room);
  const [first, rest] = space > room / 2 ? [short.slice(0, space), short.slice(space + 1)] : [short.slice(0, room), short.slice(room)];
  return [first, rest.length > room ? `…${rest.slice(1 - room)}` : rest];
}

/** The graph after each of the episode's events: which steps exist, and their figures then. */
function replay(episode, drawn, frame) {
  const events = episode.events.filter(([kind]) => kind === "step_added" || kind === "step_valued");
  const position = h("output.quiet");
  const slider = h("input", { type: "range", min: 1, max: events.length, value: events.length, "aria-label": "Replay the search", oninput: show });
  const play = h("button", { onclick: toggle }, "Replay");
  let timer;

  function show() {
    const [moment, figures] = [Number(slider.value), new Map([[0, null]])];
    for (const [kind, id, detail] of events.slice(0, moment)) figures.set(id, kind === "step_valued" ? detail : null);
    const [finished, latest] = [moment >= events.length, events[moment - 1]?.[1]];
    drawn.forEach((each, id) => {
      const step = episode.steps[id];
      const [value, q, visits] = finished ? [step.value, step.q, step.visits] : (figures.get(id) ?? []);
      const parts = [value != null && `v ${brief(value)}`, visits > 0 && `Q ${brief(q ?? 0)} ×${visits}`, step.same_as !== null && "merged"];
      const text = parts.filter(Boolean).join(" · ");
      if (each.figures.textContent !== text) each.figures.textContent = text;
      for (const part of [each.node, each.edges]) part.classList.toggle("later", !finished && !figures.has(id));
      each.node.classList.toggle("latest", !finished && id === latest);
    });
    frame.classList.toggle("replaying", !finished);
    position.value = `${whole(finished ? drawn.length : figures.size)} of ${count(drawn.length, "node")}`;
  }

  function toggle() {
    play.textContent = timer ? "Replay" : "Pause";
    if (timer) return void (timer = clearInterval(timer));
    if (Number(slider.value) >= events.length) slider.value = 1;
    timer = setInterval(() => {
      slider.stepUp(Math.ceil(events.length / 300));
      show();
      if (Number(slider.value) >= events.length || !slider.isConnected) toggle();
    }, 120);
  }

  show();
  return [play, slider, position];
}

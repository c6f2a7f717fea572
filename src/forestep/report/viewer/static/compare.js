// Two episodes of one task, side by side.

/** The list of tasks that Next and Previous walk through. */
const listQuery = (show, search) => (search ? { show, q: search } : { show });

const LIST_NAMES = {
  disagree: "where they disagree",
  fixed: "that the second fixed",
  broken: "that the second broke",
  flaky: "that it solves only sometimes",
};

/** Whether two episodes show what a list is about. With repeats, a task that was fixed may also have got worse once. */
function showsChange(first, second, listName) {
  if (listName === "fixed") return second.score > first.score;
  if (listName === "broken") return second.score < first.score;
  return second.score !== first.score;
}

/** The address that compares two variants on a task. With repeats, it takes the first pair that shows the change. */
function sideBySideAddress(task, a, b, query) {
  const firsts = trialsOrAll(episodesOf(task, a));
  const seconds = trialsOrAll(episodesOf(task, b));
  for (const first of firsts) {
    const second = seconds.find((episode) => showsChange(first, episode, query.show));
    if (second) return compareAddress(first, second, query);
  }
  return compareAddress(firsts[0], seconds[0], query);
}

/** Leaves out outages and unscored episodes, which show no change, unless there are no others. */
const trialsOrAll = (episodes) => (episodes.some(isTrial) ? episodes.filter(isTrial) : episodes);

function comparePage(first, second, query) {
  const firstSteps = shownSteps(first);
  const secondSteps = shownSteps(second);
  const index = firstDifference(firstSteps, secondSteps);
  const columns = h("div.pair", compareColumn(first, firstSteps[index]), compareColumn(second, secondSteps[index]));
  const showDifference = () => columns.querySelector(".differs").scrollIntoView({ block: "center" });
  const difference =
    index === null
      ? h("span.quiet", "Both took the same steps.")
      : h("button", { onclick: showDifference }, "Go to the first difference");
  const disagree = variantsDisagree(first.task, first.variant, second.variant);
  const list = listQuery(query.get("show") ?? (disagree ? "disagree" : "all"), query.get("q"));
  const pager = livePart("span.controls.pager", () => pagerLinks(first, second, list));
  return [taskHeading(first), hiddenCard(first), h("div.controls", pager, difference), columns];
}

function compareColumn(episode, differingStep) {
  const link = h("a", { href: episodeAddress(episode) }, "Open alone");
  return h("div", traceColumn(episode, { differingStep }), h("p", link));
}

/** The index of the first step that differs, or null. Thoughts and predictions nearly always do, and are ignored. */
function firstDifference(firstSteps, secondSteps) {
  const length = Math.max(firstSteps.length, secondSteps.length);
  for (let index = 0; index < length; index++) {
    if (whatHappened(firstSteps[index]) !== whatHappened(secondSteps[index])) return index;
  }
  return null;
}

function whatHappened(step) {
  if (!step) return null;
  const calls = step.calls.map((call) => [call.key, call.observation]);
  return JSON.stringify([step.kind, step.text, step.answer, calls]);
}

function pagerLinks(first, second, list) {
  // The episodes are looked up again, since a newer overview has other tasks and columns.
  const { task: current, variant: a } = overview.episodes.get(first.key) ?? first;
  const { variant: b } = overview.episodes.get(second.key) ?? second;
  const query = new URLSearchParams({ ...list, a: a.label, b: b.label });
  const selection = readSelection(overview, query);
  const tasks = selection.tasks.filter((task) => episodesOf(task, a).length && episodesOf(task, b).length);
  const index = tasks.indexOf(current);
  if (index < 0) return h("a", { href: tasksAddress(query) }, "Back to the list");

  function link(id, text, task) {
    if (!task) return h("span.button.disabled", text);
    return h("a.button", { id, href: sideBySideAddress(task, a, b, list) }, text);
  }

  let position = `${whole(index + 1)} of ${count(tasks.length, "task")}`;
  if (selection.filter.name in LIST_NAMES) position += ` ${LIST_NAMES[selection.filter.name]}`;
  return [
    link("previous-task", "Previous", tasks[index - 1]),
    link("next-task", "Next", tasks[index + 1]),
    h("a", { href: tasksAddress(query) }, position),
  ];
}

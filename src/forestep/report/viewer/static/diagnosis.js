// Why episodes failed: their groups, each with a suggestion and links. It is loaded only when it is opened.

const EPISODES_IN_PREVIEW = 3;
let latestDiagnosis;

async function loadDiagnosis() {
  const { version } = overview;
  if (!latestDiagnosis || latestDiagnosis.version !== version) {
    latestDiagnosis = { ...(await readDiagnosis()), version };
  }
  return latestDiagnosis;
}

/** The lists of groups on the page. `prefix` tells a list's groups from those of another in an address. */
function diagnosisSections({ groups, solved_anyway: solvedAnyway, causes }) {
  const sections = [
    { heading: "By what the trace shows", groups, prefix: "" },
    { heading: "Solved all the same", groups: solvedAnyway, prefix: "solved", areSolved: true },
    ...causes.map((labelled) => ({ heading: "By cause", prefix: labelled.model, ...labelled })),
  ];
  return sections.filter((section) => section.groups.length > 0 || section.model);
}

/** What an address calls a group, to list all its episodes. */
function groupKey(group, { prefix, model }) {
  return `${prefix} ${model ? group.title : `${group.kind} ${group.subject}`}`.trim();
}

function diagnosisPage(diagnosis, query) {
  const sections = diagnosisSections(diagnosis);
  const outdated = livePart("div", () => diagnosis.version !== overview.version && outdatedNotice());
  for (const section of sections) {
    const group = section.groups.find((candidate) => groupKey(candidate, section) === query.get("group"));
    if (!group) continue;
    const back = h("p.back", h("a", { href: "#/diagnosis" }, "All groups"));
    return h("div.narrow", back, outdated, groupCard(diagnosis, group, section, group.count));
  }
  return h(
    "div.narrow",
    h("h1", `${whole(diagnosis.failures)} of ${count(diagnosis.episodes, "episode")} failed.`),
    diagnosis.unscored > 0 && h("p.quiet", `Episodes with no score, which did not fail: ${whole(diagnosis.unscored)}.`),
    outdated,
    sections.map((section) => [
      h("h2.trial", section.heading),
      section.model && labellerCaption(section),
      section.groups.map((group) => groupCard(diagnosis, group, section, EPISODES_IN_PREVIEW)),
    ]),
  );
}

/** Offers to update the diagnosis. It does not update by itself, since matching causes reads every failed trace. */
function outdatedNotice() {
  return h("p.notice", "The run has changed since this was worked out. ", h("button", { onclick: showView }, "Update"));
}

function labellerCaption({ model, unlabelled }) {
  return h(
    "p.quiet.caption",
    `Causes and suggestions are model-labelled by ${model}, and may be wrong.`,
    unlabelled > 0 && ` It has given no cause for ${count(unlabelled, "failure")}.`,
  );
}

function groupCard(diagnosis, group, section, mostEpisodes) {
  const { model, areSolved } = section;
  const share = !areSolved && percent(group.count / diagnosis.failures, 0);
  const size = `${count(group.count, "episode")} of ${count(group.tasks, "task")}`;
  const heading = h(
    "div.heading",
    h("b.amount", whole(group.count)),
    h("h3", group.title),
    group.subject && h("code.subject", group.subject),
    model ? h("span.tag.warn", { title: model }, "model-labelled") : !areSolved && filterLink(group),
    h("span.quiet.share", joinFacts([size, share && `${share} of failures`])),
  );
  const href = `#/diagnosis?${new URLSearchParams({ group: groupKey(group, section) })}`;
  return h(
    "section.card.group",
    heading,
    share && h("div.meter", h("span", { style: { width: share } })),
    h("dl", definition("Under", variantCounts(group)), definition("Try", withCode(group.suggestion))),
    h("ul.failures", group.episodes.slice(0, mostEpisodes).map(failureItem)),
    group.count > mostEpisodes && h("a", { href }, `All ${count(group.count, "episode")}`),
  );
}

const filterLink = ({ label }) => h("a.tag", { href: tasksAddress({ show: label }), title: "Show such tasks" }, label);

function variantCounts(group) {
  const items = overview.variants
    .filter((variant) => Object.hasOwn(group.by_variant, variant.name))
    .map((variant) => h("li", bareName(variant), count(group.by_variant[variant.name], "episode")));
  return h("ul.key", items);
}

/** Sets what stands between backticks as code. */
const withCode = (text) => text.split("`").map((piece, index) => (index % 2 ? h("code", piece) : piece));

function failureItem({ variant, task, repeat, link, evidence }) {
  const name = repeat > 0 ? `Task ${task}, repeat ${repeat + 1}` : `Task ${task}`;
  const letter = h("b.letter", { title: variant }, variantCalled(overview, variant)?.letter);
  return h("li", letter, h("span", h("a", { href: link }, name), " ", h("span.quiet", evidence)));
}

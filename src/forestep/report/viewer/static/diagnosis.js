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

/** What an address calls a group, to list all its episodes. */
const groupKey = (group, model) => (model ? `${model} ${group.title}` : `${group.kind} ${group.subject}`.trim());

function diagnosisPage(diagnosis, query) {
  const sections = [{ groups: diagnosis.groups }, ...diagnosis.causes];
  const outdated = livePart("div", () => diagnosis.version !== overview.version && outdatedNotice());
  for (const { groups, model } of sections) {
    const group = groups.find((candidate) => groupKey(candidate, model) === query.get("group"));
    if (!group) continue;
    const back = h("p.back", h("a", { href: "#/diagnosis" }, "All groups"));
    return h("div.narrow", back, outdated, groupCard(diagnosis, group, model, group.count));
  }
  const heading = h("h1", `${whole(diagnosis.failures)} of ${count(diagnosis.episodes, "episode")} failed.`);
  if (!diagnosis.failures) return h("div.narrow", heading, outdated);
  return h(
    "div.narrow",
    heading,
    outdated,
    h("h2.trial", "By what the trace shows"),
    diagnosis.groups.map((group) => groupCard(diagnosis, group, null, EPISODES_IN_PREVIEW)),
    diagnosis.causes.map((causes) => causesSection(diagnosis, causes)),
  );
}

/** Offers to update the diagnosis. It does not update by itself, since matching causes reads every failed trace. */
function outdatedNotice() {
  return h("p.notice", "The run has changed since this was worked out. ", h("button", { onclick: showView }, "Update"));
}

function causesSection(diagnosis, { model, groups, unlabelled }) {
  return [
    h("h2.trial", "By cause"),
    h(
      "p.quiet.caption",
      `Causes and suggestions are model-labelled by ${model}, and may be wrong.`,
      unlabelled > 0 && ` It has given no cause for ${count(unlabelled, "failure")}.`,
    ),
    groups.map((group) => groupCard(diagnosis, group, model, EPISODES_IN_PREVIEW)),
  ];
}

/** Draws a group. `model` is the one that labelled it, if any did. */
function groupCard(diagnosis, group, model, mostEpisodes) {
  const share = group.count / diagnosis.failures;
  const heading = h(
    "div.heading",
    h("b.amount", whole(group.count)),
    h("h3", group.title),
    group.subject && h("code.subject", group.subject),
    model ? h("span.tag.warn", { title: model }, "model-labelled") : filterLink(group),
    h("span.quiet.share", `${percent(share, 0)} of failures`),
  );
  const href = `#/diagnosis?${new URLSearchParams({ group: groupKey(group, model) })}`;
  return h(
    "section.card.group",
    heading,
    h("div.meter", h("span", { style: { width: percent(share) } })),
    h("dl", definition("Under", variantCounts(group)), definition("Try", withCode(group.suggestion))),
    h("ul.failures", group.episodes.slice(0, mostEpisodes).map(failureItem)),
    group.count > mostEpisodes && h("a", { href }, `All ${count(group.count, "episode")}`),
  );
}

const filterLink = ({ label }) => h("a.tag", { href: tasksAddress({ show: label }), title: "Show such tasks" }, label);

function variantCounts(group) {
  const items = overview.variants
    .filter((variant) => Object.hasOwn(group.by_variant, variant.name))
    .map((variant) => h("li", bareName(variant), `× ${whole(group.by_variant[variant.name])}`));
  return h("ul.key", items);
}

/** Sets what stands between backticks as code. */
const withCode = (text) => text.split("`").map((piece, index) => (index % 2 ? h("code", piece) : piece));

function failureItem({ variant, task, repeat, link, evidence }) {
  const name = repeat > 0 ? `Task ${task}, repeat ${repeat + 1}` : `Task ${task}`;
  const letter = h("b.letter", { title: variant }, variantCalled(overview, variant)?.letter);
  return h("li", letter, h("span", h("a", { href: link }, name), " ", h("span.quiet", evidence)));
}

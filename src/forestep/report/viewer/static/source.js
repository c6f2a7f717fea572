// Where the contents come from: blocks packed inside this file, or the server that sent it.

const packedBlock = (name) => document.querySelector(`script[data-holds~="${CSS.escape(name)}"]`);
const standsAlone = packedBlock("overview") !== null;

async function unpack(block) {
  const bytes = Uint8Array.from(atob(block.textContent), (letter) => letter.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return new Response(stream).json();
}

async function askServer(path) {
  let response;
  try {
    response = await fetch(path);
  } catch {
    throw new Error("The viewer has stopped.");
  }
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

function readDiagnosis() {
  if (standsAlone) return unpack(packedBlock("diagnosis"));
  return askServer("diagnosis");
}

async function readEpisode(key) {
  if (!standsAlone) return askServer(`episode/${key}`);
  const episodes = await unpack(packedBlock(key));
  return episodes[key];
}

/** The data URL of an image or a PDF, or null if the run no longer holds it. */
function readFile(digest) {
  return standsAlone ? unpack(packedBlock(`file/${digest}`)) : askServer(`file/${digest}`);
}

async function loadOverview(query = "") {
  return linkOverview(await (standsAlone ? unpack(packedBlock("overview")) : askServer(`overview?${query}`)));
}

/** Brings an overview up to date, and returns it or the one that replaces it. Returns null if nothing is new. */
async function loadNews(overview) {
  const { version, tasks, listed } = overview;
  const news = await askServer(`overview?version=${version}&tasks=${tasks.length}&episodes=${listed}`);
  if (news.version) return linkOverview(news);
  return news.episodes.length ? extend(overview, news) : null;
}

function linkOverview(contents) {
  for (const [column, variant] of contents.variants.entries()) variant.column = column;
  return extend({ ...contents, tasks: [], episodes: new Map(), listed: 0 }, contents);
}

/** Turns the short lists of tasks and episodes into objects, and puts each episode in its task's cell. */
function extend(overview, { tasks, episodes }) {
  for (const [id, question] of tasks) overview.tasks.push({ id, question, cells: overview.variants.map(() => []) });
  for (const [taskIndex, column, repeat, score, endingIndex, id, reason] of episodes) {
    const task = overview.tasks[taskIndex];
    const variant = overview.variants[column];
    const key = `${variant.run}/${id}`;
    const episode = { id, key, task, variant, repeat, score, reason, ending: overview.endings[endingIndex] };
    const otherRepeats = task.cells[column].filter((other) => other.repeat !== repeat);
    task.cells[column] = [...otherRepeats, episode].sort((a, b) => a.repeat - b.repeat);
    overview.episodes.set(key, episode);
  }
  overview.listed += episodes.length;
  return overview;
}

/** An episode of the overview, with its steps and model calls. */
async function loadEpisode(episode) {
  const details = await readEpisode(episode.key);
  for (const step of details.steps) {
    const parent = details.steps[step.parent];
    step.children = [];
    step.number = parent && !isLesson(step) && step.kind !== "task" ? parent.number + 1 : 0; // Its place in its trial.
    parent?.children.push(step);
  }
  const callsByKey = new Map(details.calls.map((call) => [call.reply.key, call]));
  return { ...episode, ...details, callsByKey };
}

const isLesson = (step) => step.kind === "reflection" || step.kind === "critique";

/**
 * Which of a step's predictions came true: its number, 0 for none, or null if nothing says.
 * Each child gives its own verdict, so the one on the path being shown decides. Failing that, they must all agree.
 */
function verdictOn(step, path, children = step.children) {
  if (step.checked) return step.matched_prediction ?? 0;
  const onPath = children.find((child) => path.has(child));
  if (onPath) return onPath.verdict;
  const verdicts = new Set(children.map((child) => child.verdict));
  verdicts.delete(null);
  return verdicts.size === 1 ? [...verdicts][0] : null;
}

function pathTo(episode, id) {
  const path = [];
  let step = episode.steps[id];
  while (step) {
    path.push(step);
    step = episode.steps[step.parent];
  }
  return path.reverse();
}

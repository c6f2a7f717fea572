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

function readOverview(version) {
  if (standsAlone) return unpack(packedBlock("overview"));
  return askServer(`overview?unless=${version}`);
}

async function readEpisode(key) {
  if (!standsAlone) return askServer(`episode/${key}`);
  const episodes = await unpack(packedBlock(key));
  return episodes[key];
}

/** Null if the server still has this version. */
async function loadOverview(version) {
  const overview = await readOverview(version);
  if (!overview) return null;
  splitLabels(overview.strategies);
  overview.tasks = overview.tasks.map(([id, question]) => ({ id, question, cells: overview.strategies.map(() => []) }));
  overview.episodes = linkEpisodes(overview);
  return overview;
}

/** Gives each strategy its label in pieces. An option is distinctive if the strategies differ in it. */
function splitLabels(strategies) {
  const split = (strategy) => strategy.label.split(/(?=:\w+=|\+)/);
  const optionName = (text) => text.split("=")[0];
  const allPieces = strategies.flatMap(split);

  function isDistinctive(text) {
    const isOption = text.startsWith(":");
    if (!isOption || text.startsWith(":history")) return true;
    return allPieces.some((other) => other !== text && optionName(other) === optionName(text));
  }

  for (const strategy of strategies) {
    strategy.pieces = split(strategy).map((text) => ({ text, distinctive: isDistinctive(text) }));
  }
}

/** Turns each episode's short list into an object, and puts it in its task's cell. Returns them by key. */
function linkEpisodes(overview) {
  const episodes = new Map();
  for (const [taskIndex, column, repeat, score, endingIndex, id] of overview.episodes) {
    const task = overview.tasks[taskIndex];
    const strategy = overview.strategies[column];
    const key = `${strategy.run}/${id}`;
    const episode = { key, task, strategy, repeat, score, ending: overview.endings[endingIndex] };
    task.cells[column].push(episode);
    episodes.set(key, episode);
  }
  return episodes;
}

async function loadEpisode(overview, key) {
  if (!overview.episodes.has(key)) throw new Error("This run has no such episode.");
  const details = await readEpisode(key);
  for (const step of details.steps) {
    step.children = [];
    details.steps[step.parent]?.children.push(step);
  }
  const callsByKey = new Map(details.calls.map((call) => [call.reply.key, call]));
  return { ...overview.episodes.get(key), ...details, callsByKey };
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

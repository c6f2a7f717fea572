// Where the contents come from: blocks packed inside this file, or the server that sent it.

const packedBlock = (name) => document.querySelector(`script[data-holds~="${CSS.escape(name)}"]`);
const standsAlone = packedBlock("overview") !== null;

async function unpack(block) {
  const bytes = Uint8Array.from(atob(block.textContent), (letter) => letter.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

async function ask(path) {
  const response = await fetch(path).catch(() => Promise.reject(new Error("The viewer has stopped.")));
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

/** Null if the server still has this version. */
async function loadOverview(version) {
  const run = await (standsAlone ? unpack(packedBlock("overview")) : ask(`overview?unless=${version}`));
  if (!run) return null;
  const split = (strategy) => strategy.label.split(/(?=:\w+=|\+)/);
  const options = run.strategies.flatMap(split);
  const varies = (option) => options.some((other) => other !== option && other.split("=")[0] === option.split("=")[0]);
  for (const strategy of run.strategies) {
    strategy.pieces = split(strategy).map((text) => ({ text, telling: !text.startsWith(":") || text.startsWith(":history") || varies(text) }));
  }
  run.tasks = run.tasks.map(([id, question]) => ({ id, question, cells: run.strategies.map(() => []) }));
  run.episodes = new Map(
    run.episodes.map(([place, column, repeat, score, ending, id]) => {
      const [task, strategy] = [run.tasks[place], run.strategies[column]];
      const episode = { key: `${strategy.run}/${id}`, task, strategy, repeat, score, ending: run.endings[ending] };
      task.cells[column].push(episode);
      return [episode.key, episode];
    }),
  );
  return run;
}

async function loadEpisode(run, key) {
  if (!run.episodes.has(key)) throw new Error("This run has no such episode.");
  const details = standsAlone ? (await unpack(packedBlock(key)))[key] : await ask(`episode/${key}`);
  for (const step of details.steps) {
    step.children = [];
    details.steps[step.parent]?.children.push(step);
  }
  const callsByKey = new Map(details.calls.map((call) => [call.reply.key, call]));
  return { ...run.episodes.get(key), ...details, callsByKey };
}

function pathTo(episode, id) {
  const path = [];
  for (let step = episode.steps[id]; step; step = episode.steps[step.parent]) path.push(step);
  return path.reverse();
}

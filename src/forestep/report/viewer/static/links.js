// Addresses. They call a strategy by its label, which stays the same when strategies or runs are added or reordered.

/** The marks that strategies are written with are legal in an address, and easier to read as they are. */
const encodeLabel = (label) => encodeURIComponent(label).replace(/%(2B|3A|3D)/g, decodeURIComponent);

const episodePath = (episode) => `${encodeLabel(episode.strategy.label)}/${episode.id}`;
const episodeAddress = (episode, view = "episode") => `#/${view}/${episodePath(episode)}`;
const tasksAddress = (query) => `#/tasks?${new URLSearchParams(query)}`;

function compareAddress(first, second, query = {}) {
  const address = `#/compare/${episodePath(first)}/${episodePath(second)}`;
  const search = String(new URLSearchParams(query));
  return search ? `${address}?${search}` : address;
}

/** A link that was typed, or made with other runs open, may have the short name or lack the run's folder. */
function strategyCalled({ strategies }, name) {
  return (
    strategies.find((strategy) => strategy.label === name) ??
    strategies.find((strategy) => strategy.name === name || strategy.strategy === name)
  );
}

/** The first release's links have the strategy's column number. */
function linkedStrategy(overview, name) {
  const isColumnNumber = /^\d+$/.test(name);
  const strategy = strategyCalled(overview, name);
  if (!strategy && isColumnNumber) return overview.strategies[name];
  return strategy;
}

/** The first release's links have the run's number in place of the strategy. */
function linkedEpisode(overview, strategyOrRun, id) {
  const name = decodeURIComponent(strategyOrRun);
  const run = strategyCalled(overview, name)?.run ?? name;
  const episode = overview.episodes.get(`${run}/${id}`);
  if (!episode) throw new Error("This run has no such episode.");
  return episode;
}

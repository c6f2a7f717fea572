// Addresses. They call a variant by its label, which stays the same when variants or runs are added or reordered.

/** The marks that strategies are written with are legal in an address, and easier to read as they are. */
const encodeLabel = (label) => encodeURIComponent(label).replace(/%(2B|3A|3D)/g, decodeURIComponent);

const episodePath = (episode) => `${encodeLabel(episode.variant.label)}/${episode.id}`;
const episodeAddress = (episode, view = "episode") => `#/${view}/${episodePath(episode)}`;
const tasksAddress = (query) => `#/tasks?${new URLSearchParams(query)}`;

function compareAddress(first, second, query = {}) {
  const address = `#/compare/${episodePath(first)}/${episodePath(second)}`;
  const search = String(new URLSearchParams(query));
  return search ? `${address}?${search}` : address;
}

/** Finds a variant by its label, or else by its name or strategy, which a link that was typed may have. */
function variantCalled({ variants }, name) {
  return (
    variants.find((variant) => variant.label === name) ??
    variants.find((variant) => variant.name === name || variant.strategy === name)
  );
}

/** Finds the variant that a link names, by its label, its name or its column number. */
function linkedVariant(overview, name) {
  const isColumnNumber = /^\d+$/.test(name);
  const variant = variantCalled(overview, name);
  if (!variant && isColumnNumber) return overview.variants[name];
  return variant;
}

/** Finds the episode that a link names. A run's number may stand in place of the variant. */
function linkedEpisode(overview, variantOrRun, id) {
  const name = decodeURIComponent(variantOrRun);
  const run = variantCalled(overview, name)?.run ?? name;
  const episode = overview.episodes.get(`${run}/${id}`);
  if (!episode) throw new Error("This run has no such episode.");
  return episode;
}

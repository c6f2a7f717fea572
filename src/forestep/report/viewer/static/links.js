// Addresses. They call a variant by its label, which stays the same when variants or runs are added or reordered.
// A label begins with its run's folder only while several runs are open. Otherwise the address names that, as `run`.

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

const withQuery = (query) => `${location.hash.split("?")[0]}${query.size ? `?${query}` : ""}`;

/** Writes a view's state into its address. One that names a variant also names its run. */
function writeQuery(query, namesVariant = true) {
  if (namesVariant && overview.runs.length === 1) query.set("run", overview.runs[0].folder);
  history.replaceState(history.state, "", withQuery(query));
}

function variantCalled({ variants }, name) {
  return variants.find((variant) => variant.label === name) ?? variants.find((variant) => variant.name === name);
}

/** Finds a variant by its label, or else by its column number. */
function linkedVariant(overview, name) {
  return variantCalled(overview, name) ?? (/^\d+$/.test(name) ? overview.variants[name] : undefined);
}

/** A link that fits several of the open runs, or only others than the one that it names. */
class UnclearLink extends Error {
  constructor(runs, query) {
    super("This link names no run, or one that is not open. Choose a run to open it in:");
    const address = ({ name }) => withQuery(new URLSearchParams({ ...Object.fromEntries(query), run: name }));
    this.choices = [...new Set(runs)].map((run) => h("li", h("a", { href: address(run) }, run.name)));
  }
}

/** The variants that a name fits, by their key, short name or strategy, each with the folder that stands before it. */
function readingsOf(name, variants) {
  for (const spelling of ["variant", "short_name", "strategy"]) {
    const fitting = variants.filter((variant) => `: ${name}`.endsWith(`: ${variant[spelling]}`));
    if (!fitting.length) continue;
    return fitting.map((variant) => {
      const folder = name.slice(0, -`: ${variant[spelling]}`.length);
      return { variant, folder, run: overview.runs[variant.run] };
    });
  }
  return [];
}

/** Finds the variant that a link means, whichever runs were open when it was made, and under whatever paths. */
function meantVariant(name, query, variants = overview.variants) {
  const readings = readingsOf(name, variants);
  if (!readings.length) return null;
  const surestFirst = [
    ({ run, folder }) => folder === run.name,
    ({ run, folder }) => folder.split(/[\\/]/).findLast(Boolean) === run.folder,
    ({ run }) => query.get("run") === run.name,
    ({ run }) => query.get("run") === run.folder,
    ({ folder }) => !folder && !query.has("run"),
  ];
  for (const fits of surestFirst) {
    const found = readings.filter(fits);
    if (new Set(found.map(({ run }) => run)).size === 1) return found[0].variant;
  }
  throw new UnclearLink(readings.map(({ run }) => run), query);
}

/** Finds the episode that a link names. A run's number may stand in place of the variant. */
function linkedEpisode(variantOrRun, id, query) {
  const name = decodeURIComponent(variantOrRun);
  const episodeIn = (run) => overview.episodes.get(`${run}/${id}`);
  const candidates = overview.variants.filter((variant) => episodeIn(variant.run));
  const episode = episodeIn(meantVariant(name, query, candidates)?.run ?? name);
  if (!episode) throw new Error("This run has no such episode.");
  return episode;
}

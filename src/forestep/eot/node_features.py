"""The node features x_i of the paper's "Graph Encoder": the mean input embedding of each node's text.

Beyond the paper, a feature may be the model's hidden state instead, and a node may have one for its observation too.
"""

from collections import OrderedDict
from collections.abc import Awaitable, Callable, Sequence
from typing import TYPE_CHECKING, TypeAlias
from weakref import WeakKeyDictionary, proxy

from forestep.core.concurrency import gather
from forestep.core.model import Model
from forestep.eot.config import EncoderConfig, FeatureKind
from forestep.eot.graph_view import GraphView

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

Vector: TypeAlias = "NDArray[np.float32]"
FeatureReader: TypeAlias = Callable[[str, Sequence[str]], Awaitable[Vector]]
"""Takes a context and some texts, and returns one row for each text."""

_MAX_CACHED_ROWS = 50_000
_MAX_TASK = 2000
_NO_OBSERVATION = "(none)"
_of_model: WeakKeyDictionary[Model, dict[FeatureKind, "NodeFeatures"]] = WeakKeyDictionary()


class NodeFeatures:
    """A cache of features, since a search shows the same nodes at every expansion, and training at every epoch."""

    def __init__(self, read: FeatureReader) -> None:
        self._read = read
        self._cache: OrderedDict[tuple[str, str], Vector] = OrderedDict()

    @classmethod
    def of(cls, model: Model, kind: FeatureKind) -> "NodeFeatures":
        """Return the cache that all the encoders of this model share."""
        by_kind = _of_model.setdefault(model, {})
        if kind not in by_kind:
            by_kind[kind] = cls(_reader(proxy(model), kind))  # The cache must not keep the weights alive.
        return by_kind[kind]

    async def rows(self, view: GraphView, config: EncoderConfig) -> list[Vector]:
        """Return a row for each node's action, then one for each node's observation if the encoder takes those."""
        keys = _texts_in_context(view, config)
        found = {key: self._cache[key] for key in keys if key in self._cache}
        missing: dict[str, list[str]] = {}
        for context, text in dict.fromkeys(keys):
            if (context, text) not in found:
                missing.setdefault(context, []).append(text)
        tables = await gather(self._read(context, texts) for context, texts in missing.items())
        for (context, texts), table in zip(missing.items(), tables, strict=True):
            for text, row in zip(texts, table, strict=True):
                found[context, text] = row
        self._keep(found)
        return [found[key] for key in keys]

    async def rows_of_all(self, views: Sequence[GraphView], config: EncoderConfig) -> list[list[Vector]]:
        """Return each view's rows. The views are read in turn, since neighbours share most of their nodes."""
        return [await self.rows(view, config) for view in views]

    def _keep(self, rows: dict[tuple[str, str], Vector]) -> None:
        for key, row in rows.items():
            self._cache[key] = row
            self._cache.move_to_end(key)
        while len(self._cache) > _MAX_CACHED_ROWS:
            self._cache.popitem(last=False)


def _reader(model: Model, kind: FeatureKind) -> FeatureReader:
    async def read(context: str, texts: Sequence[str]) -> Vector:
        if kind == "hidden":
            return await model.hidden_states(context, texts)
        return await model.embed(texts)

    return read


def _texts_in_context(view: GraphView, config: EncoderConfig) -> list[tuple[str, str]]:
    """Return each text to read, as (context, text).

    A hidden state is read after the task and nothing else, so that the path reaches a node only by its edges.
    """
    texts = list(view.texts)
    if config.form.observations:
        texts += [details.observation or _NO_OBSERVATION for details in view.details]
    if config.features == "embeddings":
        return [("", text) for text in texts]
    task = view.task[:_MAX_TASK]
    return [("", task) if text == view.task else (task, text) for text in texts]

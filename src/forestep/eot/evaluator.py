"""The graph network as an evaluator."""

import functools
from pathlib import Path
from typing import TYPE_CHECKING

from forestep.core.concurrency import in_thread
from forestep.core.errors import UsageError, require
from forestep.core.graph import Step
from forestep.core.model import Model
from forestep.eot.config import Config
from forestep.eot.features import NodeFeatures
from forestep.eot.graph_view import sibling_view
from forestep.models import load_model
from forestep.models.fingerprint import FINGERPRINT_TEXT
from forestep.models.local import LocalModel
from forestep.policy.context import ContextBlock
from forestep.search.base import EvaluatedSearch, Search
from forestep.search.episode import Episode
from forestep.search.evaluators import Evaluator

if TYPE_CHECKING:
    from forestep.eot.network import Encoder


class Learned(Evaluator):
    """The log-probability that a step's path is the one to success, from an encoder trained with `--objective value`.

    Its features come from the model that it was trained with. That is loaded too, unless it is the `policy`.
    """

    uses_model = False

    def __init__(self, folder: Path, policy: Model | None) -> None:
        require("encoder", "evaluator=learned", "torch", "torch_geometric")
        self.folder = folder
        self.config = Config.read(folder)
        if not self.config.is_evaluator:
            raise UsageError(f"The encoder in {folder} makes soft tokens. Train an evaluator with --objective value.")
        self._policy = policy

    @functools.cached_property
    def _network(self) -> "Encoder":
        from forestep.eot.network import Encoder

        return Encoder.load(self.folder)

    @property
    def _model(self) -> Model:
        name = self.config.base_model.name
        if isinstance(self._policy, LocalModel) and self._policy.name == name and not self._policy.adapter:
            return self._policy
        return _feature_model(name)

    def load(self) -> None:
        """Read the folder now. From then on this evaluator needs no file, even in another process."""
        _ = self._network

    async def check(self) -> None:
        """Load the network and its model, and refuse a model that has changed."""
        (embedding,) = await self._model.embed([FINGERPRINT_TEXT])
        self.config.check_model(self._model.name, embedding.tolist(), self.folder)
        await in_thread(self.load)

    async def rate(self, episode: Episode, parent: Step, steps: list[Step], block: ContextBlock | None) -> list[float]:
        from forestep.eot.network import stacked

        oldest_first = sorted(steps, key=lambda step: step.id)
        view = sibling_view(episode.graph, oldest_first, self.config.form)
        rows = await NodeFeatures.of(self._model, self.config.features).rows(view, self.config)
        scores = await in_thread(self._network, stacked(rows), view)
        logprobs = dict(zip(oldest_first, scores[-len(steps) :].log_softmax(0).tolist(), strict=True))
        return [(parent.value or 0.0) + logprobs[step] for step in steps]


@functools.cache
def _feature_model(name: str) -> Model:
    return load_model(name, cache_gb=1.0)


def learned_evaluator(search: Search) -> Learned | None:
    """Return the search's learned evaluator, or None."""
    if isinstance(search, EvaluatedSearch) and isinstance(search.learned, Learned):
        return search.learned
    return None

"""The graph network as a search's evaluator, which scores steps and prompts no model. This is beyond the paper."""

import functools
from pathlib import Path

from forestep.core.errors import UsageError, require
from forestep.core.graph import Step
from forestep.core.model import Model
from forestep.eot.graph_view import sibling_view
from forestep.eot.trained import TrainedEncoder
from forestep.models import load_model
from forestep.models.local import LocalModel
from forestep.policy.context import ContextBlock
from forestep.search.base import EvaluatedSearch, Search
from forestep.search.episode import Episode
from forestep.search.evaluators import Evaluator


class LearnedEvaluator(Evaluator):
    """Rates a step by the log-probability that its path leads to success. `--objective value` trains its encoder.

    Its features come from the model that it was trained with. That is loaded too, unless it is the `policy`.
    """

    uses_model = False

    def __init__(self, folder: Path, policy: Model | None) -> None:
        require("encoder", "evaluator=learned", "torch", "torch_geometric")
        self.trained = TrainedEncoder(folder)
        if not self.trained.config.is_evaluator:
            raise UsageError(f"The encoder in {folder} makes soft tokens. Train an evaluator with --objective value.")
        self._policy = policy

    @property
    def _model(self) -> Model:
        name = self.trained.config.base_model.name
        if isinstance(self._policy, LocalModel) and self._policy.name == name and not self._policy.adapter:
            return self._policy
        return _feature_model(name)

    async def check(self) -> None:
        """Load the network and its model, and refuse a model that has changed."""
        await self.trained.check(self._model)

    async def rate(self, episode: Episode, parent: Step, steps: list[Step], block: ContextBlock | None) -> list[float]:
        oldest_first = sorted(steps, key=lambda step: step.id)
        view = sibling_view(episode.graph, oldest_first, self.trained.config.form)
        scores = await self.trained.encode(view, self._model)
        logprobs = dict(zip(oldest_first, scores[-len(steps) :].log_softmax(0).tolist(), strict=True))
        return [(parent.value or 0.0) + logprobs[step] for step in steps]


@functools.cache
def _feature_model(name: str) -> Model:
    return load_model(name, cache_gb=1.0)


def learned_evaluator(search: Search) -> LearnedEvaluator | None:
    """Return the search's learned evaluator, or None."""
    if isinstance(search, EvaluatedSearch) and isinstance(search.learned, LearnedEvaluator):
        return search.learned
    return None

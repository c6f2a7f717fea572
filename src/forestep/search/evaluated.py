"""How a search that compares steps is told which evaluator to use."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal, Self

from forestep.core.errors import UsageError
from forestep.search.base import Search, SearchConstraints
from forestep.search.evaluators import EVALUATORS, Evaluator, Function

EvaluatorName = Literal["likelihood", "logprob", "usefulness", "rating", "reward", "random", "function", "learned"]


class EvaluatedSearch(Search):
    """A search that values steps.

    Attributes:
        evaluator: By default the user's function if there is one.
        encoder: The folder of a `learned` evaluator. By default the agent's `encoder`.
    """

    evaluator: EvaluatorName | Callable[..., Any] | None = None
    encoder: Path | None = None
    _learned: Evaluator | None = None

    def _with_evaluator(self, constraints: SearchConstraints, default: str, **decided: Any) -> Self:
        """A copy with its evaluator decided, and with any other options that are."""
        evaluator = self.evaluator or constraints.evaluator or default
        if evaluator == "function":
            if constraints.evaluator is None:
                raise UsageError("evaluator=function needs your function: pass evaluator= or --evaluator FILE.py.")
            evaluator = constraints.evaluator
        if evaluator == "learned":
            decided["encoder"] = self.encoder or constraints.encoder
            if not decided["encoder"]:
                raise UsageError("evaluator=learned needs a trained encoder: add :encoder=DIR, or pass --encoder DIR.")
        elif self.encoder:
            raise UsageError(f"{self.name}:encoder names the folder of a learned evaluator. Add :evaluator=learned.")
        resolved = self.model_copy(update={"evaluator": evaluator, **decided})
        if resolved.encoder:
            resolved._learned = constraints.load_evaluator(resolved.encoder)
        if resolved._evaluator.needs_scores and not constraints.abilities.scores:
            raise UsageError(f"evaluator={evaluator} needs log-probabilities, which this model lacks. Use rating.")
        return resolved

    def options(self) -> dict[str, Any]:
        options = super().options()
        if callable(self.evaluator):
            options["evaluator"] = "function"
        return options

    @property
    def _evaluator(self) -> Evaluator:
        if callable(self.evaluator):
            return Function(self.evaluator)
        return self._learned or EVALUATORS[self.evaluator or "rating"]

    @property
    def learned(self) -> Evaluator | None:
        """The trained evaluator, once a search with `evaluator=learned` is resolved."""
        return self._learned

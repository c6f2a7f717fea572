"""What every search is: `Search`, which alone follows one path, and `EvaluatedSearch`, which values steps."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Literal, Self

from forestep.core.configurable import Configurable
from forestep.core.errors import UsageError
from forestep.core.graph import Step
from forestep.core.model import Abilities
from forestep.policy.policies import Policy
from forestep.search.episode import Episode
from forestep.search.evaluators import EVALUATORS, Evaluator, Function

EvaluatorName = Literal["likelihood", "logprob", "usefulness", "rating", "reward", "random", "function", "learned"]

_WRITTEN_AT_THEIR_DEFAULTS = frozenset(
    [
        "exploration",
        "generator",
        "iterations",
        "merge",
        "pick",
        "q",
        "returns",
        "rounds",
        "samples",
        "temperature",
        "trials",
        "width",
    ]
)
"""The options that a strategy's text always shows. Never add to them, since episode ids come from that text."""


@dataclass(frozen=True)
class SearchConstraints:
    """What a search must know, before any model call, to resolve its options or to refuse."""

    policy: Policy
    abilities: Abilities
    max_steps: int
    has_tools: bool
    writers: list[str]
    """The tools whose effects a new trial cannot undo."""
    resettable: bool
    knows_success: bool
    has_oracle: bool
    verify: Callable[..., Any] | None
    evaluator: Callable[..., Any] | None
    default_evaluator: str
    """The evaluator that suits the environment, where the model has log-probabilities."""
    encoder: Path | None
    load_evaluator: Callable[[Path], Evaluator]
    """Gives the `learned` evaluator in a folder."""

    def require_no_writes(self, search: str) -> None:
        """Refuse a search that tries several paths, if what one path does would stay for the next."""
        if self.writers:
            raise UsageError(
                f"{search} tries several paths, so its tools must change nothing, but {', '.join(self.writers)} may. "
                "Declare tools that only read with @tool(read_only=True) or --read-only."
            )
        if not self.resettable:
            raise UsageError(f"{search} tries several paths, so it needs an environment that can be reset.")


@dataclass(frozen=True)
class Costs:
    """The figures from which a search bounds its model calls."""

    steps: int
    """The most steps in one trial."""
    world_calls: int
    """The most calls that the environment and the check of predictions make for one step."""
    most_actions: int | None = None
    takes_answer: bool = True

    @property
    def trial(self) -> int:
        return self.steps * (1 + self.world_calls)


class Search(Configurable):
    """The base of every search, and the simplest: one path, on which each step follows the last until the trial ends.

    A subclass sets `name`, declares its options as fields, and overrides `search`.
    """

    name = "path"
    grows_tree: ClassVar[bool] = False
    """Whether it has other branches for a context to show."""

    def resolve(self, constraints: SearchConstraints) -> Self:
        """Return this search with its open options decided, or raise `UsageError` where it makes no sense."""
        return self

    async def search(self, episode: Episode) -> None:
        """Grow the graph. A limit may cut this short at any point."""
        await episode.rollout(episode.root, final=type(self) is Search)

    def choose(self, episode: Episode) -> Step:
        """Return the step to report, from whatever the graph holds by now."""
        answers = [step for step in episode.steps if step.ending == "answered"]
        return answers[-1] if answers else episode.graph[-1]

    def most_calls(self, costs: Costs) -> int:
        """Return an upper bound on one episode's model calls, for `--dry-run`."""
        return costs.trial

    def options(self) -> dict[str, Any]:
        fields = type(self).model_fields
        written = {}
        for name, value in super().options().items():
            if name in _WRITTEN_AT_THEIR_DEFAULTS or value != fields[name].default:
                written[name] = value
        return written

    @property
    def longest_path(self) -> int | None:
        """The most steps on one path, if the search itself sets a limit."""
        return None

    @property
    def uses_model(self) -> bool:
        return True

    @property
    def uses_oracle(self) -> bool:
        return False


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
        """Return a copy with its evaluator decided, and with the other `decided` options."""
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

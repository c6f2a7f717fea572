"""What every search is, and the simplest one."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

from forestep.core.errors import UsageError
from forestep.core.graph import Step
from forestep.core.model import Abilities
from forestep.core.part import Part
from forestep.episode import Episode
from forestep.policy.policies import Policy


@dataclass(frozen=True)
class SearchConstraints:
    """What a search must know, before any model call, to settle its options or to refuse."""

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
    usual_evaluator: str
    """The one that suits the environment, given log-probabilities."""

    def require_no_writes(self, search: str) -> None:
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
    """The most calls that the environment makes for one step."""
    most_actions: int | None = None
    takes_answer: bool = True

    @property
    def trial(self) -> int:
        return self.steps * (1 + self.world_calls)


class Search(Part):
    """One path: each step follows the last until the trial ends."""

    name = "path"

    def resolve(self, constraints: SearchConstraints) -> Self:
        """This search with its open options decided. Raises `UsageError` where it makes no sense."""
        return self

    async def search(self, episode: Episode) -> None:
        """Grow the graph. A limit may cut this short at any point."""
        await episode.rollout(episode.root)

    def choose(self, episode: Episode) -> Step:
        """The step to report, from whatever the graph holds by now."""
        answers = [step for step in episode.steps if step.ending == "answered"]
        return answers[-1] if answers else episode.graph[-1]

    def most_calls(self, costs: Costs) -> int:
        return costs.trial

    @property
    def uses_model(self) -> bool:
        return True

    @property
    def uses_oracle(self) -> bool:
        return False

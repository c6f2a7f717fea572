"""A set of tasks, with what a benchmark knows about running them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from forestep.agent.strategy import Defaults, Strategy
from forestep.core.task import Task
from forestep.environments.factory import EnvironmentFactory
from forestep.scoring.scorers import Scorer

WHOLE_SOLUTIONS = {search: f"cot+{search}" for search in ("retry", "vote", "refine", "reflexion")}
"""Makes `cot` the default policy of these searches, so that they repeat whole solutions, as the papers do."""


def maths_defaults(*, width: int, iterations: int) -> Defaults:
    """RAP's settings for sub-questions."""
    tree_searches = {
        "bfs": f"act+bfs:width={width}:pick=vote",
        "mcts": f"act+mcts:iterations={iterations}:q=max:pick=vote",
    }
    return WHOLE_SOLUTIONS | tree_searches


@dataclass(frozen=True)
class Move:
    """One step of a known solution. Without an `observation`, the environment gives it."""

    action: str
    observation: str | None = None
    answer: str | None = None
    mistakes: Sequence["Move"] = ()
    """Wrong steps that could stand in its place, where the environment lists no actions."""


@dataclass(frozen=True)
class WholeSolution:
    """A known solution as `cot` would write it, in one reply."""

    reasoning: str
    answer: str


@dataclass(frozen=True)
class Suite:
    tasks: Sequence[Task]
    benchmark: Mapping[str, Any] | None = None
    """Its name, its split and whatever else reports should say of it."""
    world: EnvironmentFactory | None = None
    scorer: str | Scorer | Callable[..., Any] | None = None
    defaults: Defaults = field(default_factory=dict)
    max_steps: int | None = None
    solution: Callable[[str], Sequence[Move]] | None = None
    """A task's known solution, by its id. For `--teacher gold`, `encoder collect --from gold` and `judge`."""
    whole_solution: Callable[[str], WholeSolution] | None = None
    privileges: Callable[[Strategy], list[str]] = lambda strategy: []
    """What a strategy is told here that a shipped agent would not know."""
    check: Callable[[], object] = lambda: None
    """Raises `UsageError` if this machine lacks something that the tasks need."""

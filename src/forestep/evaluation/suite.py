"""A set of tasks, with what a benchmark knows about running them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from forestep.core.task import Task
from forestep.environments.world import World
from forestep.strategy import Defaults

WHOLE_SOLUTIONS = {search: f"cot+{search}" for search in ("retry", "vote", "refine", "reflexion")}
"""Defaults under which a search that names no policy repeats whole solutions, as the papers do."""


@dataclass(frozen=True)
class Suite:
    tasks: Sequence[Task]
    benchmark: Mapping[str, Any] | None = None
    """Its name and split, as reports show them."""
    world: World | None = None
    scorer: str | None = None
    defaults: Defaults = field(default_factory=dict)
    max_steps: int | None = None
    privileges: Callable[[Any], list[str]] = lambda strategy: []
    """What a strategy is told here that a shipped agent would not know."""

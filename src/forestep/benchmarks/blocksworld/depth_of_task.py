"""Tree searches for a split of mixed plan lengths, where each task has a depth limit of its own."""

from dataclasses import replace
from typing import Any

from forestep.agent.strategy import Defaults, Strategy
from forestep.search.bfs import BFS
from forestep.search.episode import Episode
from forestep.search.mcts import MCTS
from forestep.search.tree import TreeSearch


class DepthOfTask(TreeSearch):
    """Goes no deeper than the task's `steps` column, nor than `depth`."""

    async def search(self, episode: Episode) -> None:
        depth = min(episode.environment.task.data["steps"], self.depth or episode.limits.steps)
        await TreeSearch.search(self.model_copy(update={"depth": depth}), episode)


class _BFS(DepthOfTask, BFS):
    pass


class _MCTS(DepthOfTask, MCTS):
    pass


def with_depth_of_task(defaults: Defaults) -> Defaults:
    """The same defaults, but a strategy that names `bfs` or `mcts` gets the kind that is limited task by task."""
    limited: dict[str, Any] = dict(defaults)  # `Strategy.of` takes a strategy wherever it takes its text.
    for kind in (_BFS, _MCTS):
        default = Strategy.of(defaults[kind.name])
        limited[kind.name] = replace(default, search=kind(**dict(default.search)))
    return limited

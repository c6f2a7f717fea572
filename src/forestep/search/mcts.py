"""Monte Carlo tree search, as in Reasoning via Planning (RAP; Hao and colleagues, 2023)."""

import math
from statistics import fmean
from typing import Literal

from pydantic import NonNegativeFloat, PositiveInt

from forestep.core.graph import Step
from forestep.search.base import Costs
from forestep.search.tree import Tree, TreeSearch


class MCTS(TreeSearch):
    """Each iteration walks from the root to an end, growing the tree as it goes, and backs the return up.

    Attributes:
        exploration: The weight of the bonus for steps that were seldom visited.
        returns: Whether a path's return is the `sum` or the `mean` of its steps' values.
        q: Whether a step's Q is the `mean` or the `max` of the returns from it onward.
    """

    name = "mcts"

    iterations: PositiveInt = 10
    exploration: NonNegativeFloat = 1.0
    returns: Literal["sum", "mean"] = "mean"
    q: Literal["mean", "max"] = "mean"

    async def explore(self, tree: Tree) -> None:
        exhausted: set[Step] = set()
        for _ in range(self.iterations):
            path = await self._walk(tree, exhausted)
            self._back_up(tree, path)
            if self.merge:  # RAP may walk a finished path again, though that can only reach a state it knows.
                for step in reversed(path):
                    if not _open_children(tree, step, exhausted):
                        exhausted.add(step)
            if path[-1].success or tree.root in exhausted:
                return

    async def _walk(self, tree: Tree, exhausted: set[Step]) -> list[Step]:
        path = [tree.root]
        while not path[-1].terminal:
            child = await self._descend(tree, path[-1], exhausted)
            if child is None:
                break
            path.append(child)
        return path

    async def _descend(self, tree: Tree, parent: Step, exhausted: set[Step]) -> Step | None:
        """Select a child and take it. Below a new step nothing was visited, so this is also the greedy roll-out."""
        if not tree.children(parent):
            await tree.expand([parent], lazily=True)
        while True:
            children = _open_children(tree, parent, exhausted) or await tree.conclude([parent])
            if not children:
                return None
            chosen = max(children, key=lambda child: (self._priority(parent, child), tree.tiebreak(child)))
            await tree.take([chosen])
            if chosen.same_as is None:
                return chosen

    def _priority(self, parent: Step, child: Step) -> float:
        bonus = math.sqrt(math.log(max(1, parent.visits)) / max(1, child.visits))
        estimate = child.value if child.q is None else child.q
        return (estimate or 0.0) + self.exploration * bonus

    def _back_up(self, tree: Tree, path: list[Step]) -> None:
        values = [step.value or 0.0 for step in path]
        for place, step in enumerate(path):
            onward = self.path_value(values[max(1, place) :] or [0.0])  # The root has no value of its own.
            step.visits += 1
            if step.q is None:
                step.q = onward
            elif self.q == "max":
                step.q = max(step.q, onward)
            else:
                step.q += (onward - step.q) / step.visits
            tree.announce(step)

    def path_value(self, values: list[float]) -> float:
        return sum(values) if self.returns == "sum" else fmean(values)

    def most_calls(self, costs: Costs) -> int:
        levels = self.depth or costs.steps
        expansions = 1 + self.iterations * (levels - 1)
        if costs.takes_answer:
            expansions *= 2  # A step that leads nowhere new is asked for an answer.
        return expansions * self.calls_per_expansion(costs)


def _open_children(tree: Tree, parent: Step, exhausted: set[Step]) -> list[Step]:
    return [child for child in tree.children(parent) if child.same_as is None and child not in exhausted]

"""Monte Carlo tree search, as in Reasoning via Planning (RAP; Hao and colleagues, 2023)."""

import math
from statistics import fmean
from typing import Literal

from pydantic import NonNegativeFloat, PositiveInt

from forestep.core.graph import Step
from forestep.search.base import Costs
from forestep.search.expansion import Tree
from forestep.search.tree_search import TreeSearch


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
        spent: set[Step] = set()
        for _ in range(self.iterations):
            path = [tree.root]
            while not path[-1].terminal and (step := await self._descend(tree, path[-1], spent)):
                path.append(step)
            self._back_up(tree, path)
            if self.merge:  # RAP may walk a finished path again, though that can only reach a state it knows.
                for step in reversed(path):
                    if not _open_children(tree, step, spent):
                        spent.add(step)
            if path[-1].success or tree.root in spent:
                return

    async def _descend(self, tree: Tree, parent: Step, spent: set[Step]) -> Step | None:
        """Select a child and take it. Below a new step nothing was visited, so this is also the greedy roll-out."""
        if not tree.children(parent):
            await tree.expand([parent], lazily=True)
        while True:
            if not (children := _open_children(tree, parent, spent) or await tree.conclude([parent])):
                return None
            chosen = max(children, key=lambda child: (self._priority(parent, child), tree.tiebreak(child)))
            await tree.take([chosen])
            if chosen.same_as is None:
                return chosen

    def _priority(self, parent: Step, child: Step) -> float:
        bonus = math.sqrt(math.log(max(1, parent.visits)) / max(1, child.visits))
        return ((child.value or 0.0) if child.q is None else child.q) + self.exploration * bonus

    def _back_up(self, tree: Tree, path: list[Step]) -> None:
        values = [step.value or 0.0 for step in path]
        for place, step in enumerate(path):
            onward = self.worth(values[max(1, place) :] or [0.0])  # The root has no value of its own.
            step.visits += 1
            known = onward if step.q is None else step.q
            step.q = max(known, onward) if self.q == "max" else known + (onward - known) / step.visits
            tree.announce(step)

    def worth(self, values: list[float]) -> float:
        return sum(values) if self.returns == "sum" else fmean(values)

    def most_calls(self, costs: Costs) -> int:
        expansions = 1 + self.iterations * ((self.depth or costs.steps) - 1)
        return expansions * (1 + costs.takes_answer) * self.calls_an_expansion(costs)


def _open_children(tree: Tree, parent: Step, spent: set[Step]) -> list[Step]:
    return [child for child in tree.children(parent) if child.same_as is None and child not in spent]

"""Breadth-first search with a beam, as in Tree of Thoughts (Yao and colleagues, 2023)."""

from pydantic import PositiveInt

from forestep.search.base import Costs
from forestep.search.expansion import Tree
from forestep.search.tree_search import TreeSearch


class BFS(TreeSearch):
    """Keeps the `width` best steps at each depth. A finished answer holds its place until better steps push it out."""

    name = "bfs"

    width: PositiveInt = 3

    async def explore(self, tree: Tree) -> None:
        beam = [tree.root]
        while growing := [step for step in beam if not step.terminal]:
            children = await tree.expand(growing) or await tree.conclude(growing)
            if any(step.success for step in children):
                return
            contenders = [*(step for step in beam if step.terminal), *children]
            beam = tree.best((step for step in contenders if step.hopeful), self.width)
            for step in beam:
                step.kept = True

    def worth(self, values: list[float]) -> float:
        return values[-1]

    def most_calls(self, costs: Costs) -> int:
        levels = self.depth or costs.steps
        return (1 + self.width * (levels - 1) + self.width * costs.takes_answer) * self.calls_an_expansion(costs)

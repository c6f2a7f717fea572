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
        while not all(step.terminal for step in beam):
            finished = [step for step in beam if step.terminal]
            growing = [step for step in beam if not step.terminal]
            children = await tree.expand(growing) or await tree.conclude(growing)
            if any(step.success for step in children):
                return
            contenders = [step for step in finished + children if step.hopeful]
            beam = tree.best(contenders, self.width)
            for step in beam:
                step.kept = True

    def path_value(self, values: list[float]) -> float:
        return values[-1]

    def most_calls(self, costs: Costs) -> int:
        levels = self.depth or costs.steps
        expansions = 1 + self.width * (levels - 1)
        if costs.takes_answer:
            expansions += self.width  # A beam that leads nowhere new is asked for an answer.
        return expansions * self.calls_per_expansion(costs)

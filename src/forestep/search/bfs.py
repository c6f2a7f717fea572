"""Breadth-first search with a beam, as in Tree of Thoughts (Yao and colleagues, 2023)."""

from itertools import groupby

from pydantic import PositiveInt

from forestep.core.graph import Step
from forestep.search.base import Costs
from forestep.search.episode import Episode
from forestep.search.tree import Tree, TreeSearch, best_steps


class BFS(TreeSearch):
    """Keeps the `width` best steps at each depth. A finished answer holds its place until better steps push it out."""

    name = "bfs"
    has_beam = True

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
            beam = best_steps(tree.episode, contenders, self.width)
            for step in beam:
                step.kept = True

    def choose(self, episode: Episode) -> Step:
        if self.pick != "beam" or any(step.success for step in episode.steps):
            return super().choose(episode)
        answers = [step for step in self._last_beam(episode) if step.ending == "answered"]
        return answers[0] if answers else super().choose(episode)

    def _last_beam(self, episode: Episode) -> list[Step]:
        """Rebuild the last beam from the graph, the best first. An answer that was pushed out does not come back."""
        beam: list[Step] = []
        kept = [step for step in episode.steps if step.kept]
        for _, level in groupby(kept, key=lambda step: step.depth):
            finished = [step for step in beam if step.terminal]
            beam = best_steps(episode, [*finished, *level], self.width)
        return beam

    def path_value(self, values: list[float]) -> float:
        return values[-1]

    def most_calls(self, costs: Costs) -> int:
        levels = self.depth or costs.steps
        expansions = 1 + self.width * (levels - 1)
        if costs.takes_answer:
            expansions += self.width  # A beam that leads nowhere new is asked for an answer.
        return expansions * self.calls_per_expansion(costs)

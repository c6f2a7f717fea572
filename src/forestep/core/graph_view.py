"""A graph as a model is shown it: one short text a node, and the edges."""

import random
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from forestep.core.graph import Graph, Step
from forestep.core.text import digest

MAX_TEXT = 200


@dataclass(frozen=True)
class GraphView:
    texts: tuple[str, ...]
    parents: tuple[int | None, ...]

    @classmethod
    def of(cls, graph: Graph, root: Step, steps: Iterable[Step], cap: int) -> "GraphView":
        """The root and `steps`, oldest first. Past `cap` nodes, the newest that fit with their ancestors."""
        shown = {root}
        for step in sorted(steps, key=lambda step: -step.id):
            line = graph.path(step)[root.depth + 1 :]
            if len(shown) == 1:
                shown.update(line[max(0, len(line) - cap + 1) :])
            elif len(shown.union(line)) <= cap:
                shown.update(line)
        places = {step.id: place for place, step in enumerate(sorted(shown, key=lambda step: step.id))}
        parents = (None if id == root.id else places.get(graph[id].parent or 0, 0) for id in places)
        return cls(tuple(label(graph[id]) for id in places), tuple(parents))

    @property
    def edges(self) -> list[tuple[int, int]]:
        return [(parent, child) for child, parent in enumerate(self.parents) if parent is not None]

    @property
    def leaves(self) -> list[int]:
        return [node for node in range(len(self.texts)) if node not in self.parents]

    def path(self, node: int) -> list[int]:
        parent = self.parents[node]
        return [node] if parent is None else [*self.path(parent), node]

    def reordered(self, nodes: Sequence[int]) -> "GraphView":
        """These nodes, in this order. It must include their parents."""
        parents = (None if (parent := self.parents[node]) is None else nodes.index(parent) for node in nodes)
        return GraphView(tuple(self.texts[node] for node in nodes), tuple(parents))

    def shuffled(self) -> "GraphView":
        """The same texts in the same order, on a tree of the same shape whose places are dealt at random."""
        order = list(range(len(self.texts)))
        random.Random(digest(self.texts)).shuffle(order)
        return GraphView(self.texts, self.reordered(order).parents)


def label(step: Step) -> str:
    """A node's text: the task for the root, else its action on one line."""
    if step.kind == "task":
        return step.text
    text = "; ".join(map(str, step.calls)) or (f"Final Answer: {step.answer}" if step.answer else "(unusable reply)")
    return " ".join(text.split())[:MAX_TEXT]

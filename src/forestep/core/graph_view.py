"""A graph as a model is shown it: one short text per node, and the edges."""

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
        shown = sorted(_newest_that_fit(graph, root, steps, cap), key=lambda step: step.id)
        node_of = {step.id: node for node, step in enumerate(shown)}
        parents: list[int | None] = []
        for step in shown:
            if step.id == root.id:
                parents.append(None)
            else:  # A step whose parent did not fit hangs from the root.
                parents.append(node_of.get(step.parent or 0, 0))
        return cls(tuple(map(label, shown)), tuple(parents))

    @property
    def edges(self) -> list[tuple[int, int]]:
        return [(parent, child) for child, parent in enumerate(self.parents) if parent is not None]

    @property
    def leaves(self) -> list[int]:
        return [node for node in range(len(self.texts)) if node not in self.parents]

    def path(self, node: int) -> list[int]:
        parent = self.parents[node]
        if parent is None:
            return [node]
        return [*self.path(parent), node]

    def reordered(self, nodes: Sequence[int]) -> "GraphView":
        """These nodes, in this order. It must include their parents."""
        texts = []
        parents = []
        for node in nodes:
            texts.append(self.texts[node])
            parent = self.parents[node]
            parents.append(None if parent is None else nodes.index(parent))
        return GraphView(tuple(texts), tuple(parents))

    def shuffled(self) -> "GraphView":
        """The same texts in the same order, assigned at random to the nodes of a tree of the same shape."""
        order = list(range(len(self.texts)))
        random.Random(digest(self.texts)).shuffle(order)
        return GraphView(self.texts, self.reordered(order).parents)


def label(step: Step) -> str:
    """A node's text: the task for the root, else its action on one line."""
    if step.kind == "task":
        return step.text
    calls = "; ".join(map(str, step.calls))
    if calls:
        text = calls
    elif step.answer:
        text = f"Final Answer: {step.answer}"
    else:
        text = "(unusable reply)"
    return " ".join(text.split())[:MAX_TEXT]


def _newest_that_fit(graph: Graph, root: Step, steps: Iterable[Step], cap: int) -> set[Step]:
    shown = {root}
    for step in sorted(steps, key=lambda step: step.id, reverse=True):
        path = graph.path(step)[root.depth + 1 :]
        if len(shown) == 1:  # The newest path is always shown. If it is too long, it loses its start.
            excess = max(0, len(path) + 1 - cap)
            shown.update(path[excess:])
        elif len(shown.union(path)) <= cap:
            shown.update(path)
    return shown

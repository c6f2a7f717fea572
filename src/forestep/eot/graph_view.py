"""The action graph G of the paper's "Problem Definition", as a model is shown it: a text a node, and the edges."""

import random
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import permutations

from forestep.core.graph import Graph, Step, current_task, label
from forestep.core.personal import Rewrite
from forestep.core.text import digest

MAX_NODES = 32
MAX_OBSERVATION = 500
_MAX_EARLIER_NODES = 48


@dataclass(frozen=True)
class GraphForm:
    """What a graph holds besides each node's action and parent. The paper's holds none of it."""

    observations: bool = False
    """What came of each action, with the environment's reward."""
    values: bool = False
    path: bool = False
    """A mark on the path to the step that is being expanded."""
    siblings: bool = False
    """Edges between the children of one step."""


PAPER = GraphForm()


@dataclass(frozen=True)
class ViewRules:
    """Which part of a search's graph is shown, and how. Training must follow the same rules as the search."""

    form: GraphForm = PAPER
    whole_tree: bool = False
    """Whether every unmerged step is shown, or only those that the search kept."""
    nodes: int = MAX_NODES
    has_here: bool = False
    """Whether a view knows which step is being expanded, so that each parent needs its own."""
    rewrite: Rewrite = str
    """Changes each text before it is cut. Training hides personal details with it."""

    def shows(self, step: Step) -> bool:
        return step.kept or (self.whole_tree and step.same_as is None)

    def view(self, graph: Graph, root: Step, steps: Iterable[Step], here: Step | None) -> "GraphView":
        return GraphView.of(graph, root, steps, self.nodes, self.form, here if self.has_here else None, self.rewrite)


@dataclass(frozen=True)
class NodeDetails:
    """What a node holds besides its action, as far as the `GraphForm` asks for it."""

    observation: str = ""
    reward: float | None = None
    value: float | None = None
    on_path: bool = False
    is_here: bool = False

    @classmethod
    def of(cls, step: Step, form: GraphForm, path: Sequence[Step], rewrite: Rewrite) -> "NodeDetails":
        details = cls()
        if form.observations:
            # Of several writes only one ran, so what really came of it would give the choice away.
            reward = step.reward if _guess(step) is None else None
            observation = " ".join(rewrite(_outcome(step)).split())[:MAX_OBSERVATION]
            details = replace(details, observation=observation, reward=reward)
        if form.values:
            details = replace(details, value=step.value)
        if form.path and step in path:
            details = replace(details, on_path=True, is_here=step is path[-1])
        return details


@dataclass(frozen=True)
class GraphView:
    """Part of a search's graph. A node is an index into `texts` and `parents`, and the root's text is the task."""

    texts: tuple[str, ...]
    parents: tuple[int | None, ...]
    details: tuple[NodeDetails, ...] = ()
    """One for each node, or none in the paper's form."""
    here: int | None = None
    """The node that is being expanded, where that is shown."""

    @classmethod
    def of(
        cls,
        graph: Graph,
        root: Step,
        steps: Iterable[Step],
        cap: int,
        form: GraphForm = PAPER,
        here: Step | None = None,
        rewrite: Rewrite = str,
    ) -> "GraphView":
        """Return a view of the root and `steps`, oldest first.

        Past `cap` nodes, it keeps `here` and the newest steps that fit together with their ancestors.
        """
        newest_first = sorted(steps, key=lambda step: (step is here, step.id), reverse=True)
        shown = sorted(_first_that_fit(graph, root, newest_first, cap), key=lambda step: step.id)
        node_of = {step.id: node for node, step in enumerate(shown)}
        parents: list[int | None] = []
        for step in shown:
            if step.id == root.id:
                parents.append(None)
            else:  # A step whose parent did not fit hangs from the root.
                parents.append(node_of.get(step.parent or 0, 0))
        texts = tuple(label(step, rewrite) for step in shown)
        view = cls(texts, tuple(parents), here=node_of[here.id] if here else None)
        if form == PAPER:
            return view
        path = graph.path(here) if here else []
        return replace(view, details=tuple(NodeDetails.of(step, form, path, rewrite) for step in shown))

    @property
    def task(self) -> str:
        return self.texts[self.parents.index(None)]

    @property
    def marks_here(self) -> bool:
        """Whether a text must point to `here`: the form asks for it, or else its words alone do not say which it is."""
        if self.here is None:
            return False
        return any(each.is_here for each in self.details) or self.texts.count(self.texts[self.here]) > 1

    @property
    def edges(self) -> list[tuple[int, int]]:
        return [(parent, child) for child, parent in enumerate(self.parents) if parent is not None]

    @property
    def sibling_edges(self) -> list[tuple[int, int]]:
        """The edges between the children of each node, in both directions."""
        children: dict[int, list[int]] = {}
        for parent, child in self.edges:
            children.setdefault(parent, []).append(child)
        edges: list[tuple[int, int]] = []
        for siblings in children.values():
            edges += permutations(siblings, 2)
        return edges

    @property
    def leaves(self) -> list[int]:
        return [node for node in range(len(self.texts)) if node not in self.parents]

    def path(self, node: int) -> list[int]:
        parent = self.parents[node]
        if parent is None:
            return [node]
        return [*self.path(parent), node]

    def reordered(self, nodes: Sequence[int]) -> "GraphView":
        """Return a view of only these nodes, in this order. They must include their own parents."""
        texts = []
        parents = []
        for node in nodes:
            texts.append(self.texts[node])
            parent = self.parents[node]
            parents.append(None if parent is None else nodes.index(parent))
        details = [self.details[node] for node in nodes] if self.details else []
        here = nodes.index(self.here) if self.here in nodes else None
        return GraphView(tuple(texts), tuple(parents), tuple(details), here)

    def shuffled(self) -> "GraphView":
        """Return the same nodes in the same order, dealt at random to the places of a tree of the same shape."""
        order = list(range(len(self.texts)))
        observations = [details.observation for details in self.details]
        random.Random(digest(self.texts, *observations)).shuffle(order)
        return replace(self, parents=self.reordered(order).parents)


def _guess(step: Step) -> str | None:
    """Return what `auto` imagined of a step. One that `lookahead` took is known by its real result."""
    return step.imagined if step.as_imagined is None else None


def _outcome(step: Step) -> str:
    text = _guess(step)
    if text is None:
        text = "; ".join(call.observation for call in step.calls if call.observation)
    return text


def whole_texts(graph: Graph) -> Iterator[str]:
    """Yield, uncut, every text that a view of this graph could show."""
    for step in graph:
        yield from (step.text, step.answer or "", *map(str, step.calls), _outcome(step))


def _first_that_fit(graph: Graph, root: Step, steps: Iterable[Step], cap: int) -> set[Step]:
    """Return the root and the paths to as many of `steps`, taken in order, as fit in `cap` nodes."""
    shown = {root}
    for step in steps:
        path = graph.path(step)[root.depth + 1 :]
        if len(shown) == 1:  # The first path is always shown. If it is too long, it loses its start.
            excess = max(0, len(path) + 1 - cap)
            shown.update(path[excess:])
        elif len(shown.union(path)) <= cap:
            shown.update(path)
    return shown


def sibling_view(graph: Graph, siblings: list[Step], form: GraphForm) -> GraphView:
    """Return the graph on which an evaluator ranks `siblings`: the steps made before them, then they, oldest first."""
    first = min(siblings, key=lambda step: step.id)
    *_, parent, _ = path = graph.path(first)
    root = current_task(path)
    earlier = [step for step in graph.after(root) if step.id < first.id and can_be_ranked(step)]
    cap = len(siblings) + max(_MAX_EARLIER_NODES, len(path))
    return GraphView.of(graph, root, [parent, *earlier, *siblings], cap, form, here=parent)


def can_be_ranked(step: Step) -> bool:
    """Whether a step has an outcome, real or imagined. Lacking one would give away that the search passed it over."""
    if step.same_as is not None or step.kind not in ("step", "answer"):
        return False
    return step.imagined is not None or all(call.observation is not None for call in step.calls)

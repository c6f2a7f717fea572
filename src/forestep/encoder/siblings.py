"""The graph in which an evaluator ranks siblings. Training and search both build it here, so that they agree."""

from forestep.core.graph import Graph, Step
from forestep.core.graph_view import GraphForm, GraphView

_MAX_EARLIER_NODES = 48


def sibling_view(graph: Graph, siblings: list[Step], form: GraphForm) -> GraphView:
    """What the search had seen before it made the siblings, and then the siblings as the last nodes, oldest first."""
    first = min(siblings, key=lambda step: step.id)
    *_, parent, _ = path = graph.path(first)
    root = [step for step in path if step.kind == "task"][-1]
    earlier = [step for step in graph.after(root) if step.id < first.id and can_be_ranked(step)]
    cap = len(siblings) + max(_MAX_EARLIER_NODES, len(path))
    return GraphView.of(graph, root, [parent, *earlier, *siblings], cap, form, here=parent)


def can_be_ranked(step: Step) -> bool:
    """A step that was never taken lacks an outcome, which alone would tell that the search passed it over."""
    if step.same_as is not None or step.kind not in ("step", "answer"):
        return False
    return step.imagined is not None or all(call.observation is not None for call in step.calls)

"""The context that shows the graph as plain text."""

from forestep.core.graph_view import GraphView
from forestep.core.model import Model
from forestep.policy.contexts.base import GraphContext
from forestep.policy.contexts.block import ContextBlock, as_paths


class TextGraph(GraphContext):
    """Every path, written out. It works with any model."""

    name = "textgraph"

    async def show(self, view: GraphView, model: Model) -> ContextBlock:
        return ContextBlock(as_paths(view))

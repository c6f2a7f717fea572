"""The context that shows the graph as plain text."""

from forestep.core.graph_view import GraphForm, GraphView
from forestep.core.model import Model
from forestep.policy.contexts.base import GraphContext
from forestep.policy.contexts.block import ContextBlock, as_paths


class TextGraph(GraphContext):
    """Every path, written out. It works with any model.

    Attributes:
        observations: Show what came of each action.
        values: Show each step's value.
        path: Mark the step that is being expanded.
    """

    name = "textgraph"

    observations: bool = False
    values: bool = False
    path: bool = False

    @property
    def form(self) -> GraphForm:
        return GraphForm(self.observations, self.values, self.path)

    async def show(self, view: GraphView, model: Model) -> ContextBlock:
        return ContextBlock(as_paths(view))

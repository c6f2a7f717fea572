"""The controls for `eot`: the paper's "Alternative Approaches", and the list of nodes without their tokens."""

from forestep.eot.blocks import as_nodes, as_paths
from forestep.eot.graph_view import GraphForm, GraphView
from forestep.eot.soft_tokens import GraphContext, SoftTokenContext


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

    def write(self, view: GraphView) -> str:
        return as_paths(view)


class NodeList(GraphContext):
    """Each node's action once, with no edges and no tokens. It is the control for what the list alone gains."""

    name = "nodelist"

    def write(self, view: GraphView) -> str:
        return as_nodes(view)


class SoftPrompt(SoftTokenContext):
    """Prompt tuning: trained tokens that ignore the graph. It is the control for what training alone gains."""

    name = "softprompt"

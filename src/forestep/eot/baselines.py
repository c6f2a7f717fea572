"""The controls for `eot`, from the paper's "Alternative Approaches": the textual graph, and prompt tuning."""

from forestep.core.graph import Graph, Step
from forestep.core.model import Model
from forestep.core.prompts import render
from forestep.core.text import SOFT
from forestep.eot.graph_view import GraphForm, GraphView
from forestep.eot.soft_tokens import GraphContext, SoftTokenContext
from forestep.policy.context import ContextBlock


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


class SoftPrompt(SoftTokenContext):
    """Prompt tuning: trained tokens that ignore the graph. It is the control for what training alone gains."""

    name = "softprompt"

    async def block(
        self, graph: Graph, root: Step, parents: list[Step], here: Step | None, model: Model
    ) -> ContextBlock:
        view = GraphView.of(graph, root, parents, cap=2)  # The tokens ignore it, so the smallest will do.
        return ContextBlock(SOFT * self.trained.config.prompt_tokens, await self._soft_tokens(view, model))


def as_paths(view: GraphView) -> str:
    """Write out every path of the graph."""
    return render("eot/prompts/graph_paths", view=view)

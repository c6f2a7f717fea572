"""What every context has in common. A context is what the model sees of the branches that it is not on."""

from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field

from forestep.core.errors import UsageError
from forestep.core.graph_view import PAPER, GraphForm, GraphView
from forestep.core.model import Model
from forestep.core.part import Part
from forestep.policy.contexts.block import ContextBlock


class Context(Part):
    """What is shown while a search proposes and rates steps."""

    def resolve(self, model: Model, default_encoder: Path | None, *, searches_tree: bool, solves_alone: bool) -> Self:
        """This context with its defaults filled in. Refuses a model or a search that it cannot work with."""
        if not searches_tree:
            raise UsageError(f"{self.name} shows a search's other branches, so it needs bfs or mcts.")
        return self

    async def check(self, model: Model) -> None:
        """Make the checks that need a loaded model, and refuse a wrong one."""

    async def opening(self, model: Model) -> ContextBlock | None:
        """What is shown throughout an episode that has no tree."""
        return None

    async def show(self, view: GraphView, model: Model) -> ContextBlock:
        """What is shown of the graph as it is now."""
        raise NotImplementedError

    def options(self) -> dict[str, Any]:
        return self.model_dump(exclude_defaults=True)


class GraphContext(Context):
    """A context that shows the graph.

    Attributes:
        nodes: The most nodes shown. Past it, the newest that fit together with their ancestors.
        graph: `search` is BFS's kept steps or MCTS's present path, as in the paper; `tree` is every unmerged step.
    """

    nodes: int = Field(default=32, ge=2)
    graph: Literal["search", "tree"] = "search"

    @property
    def form(self) -> GraphForm:
        return PAPER

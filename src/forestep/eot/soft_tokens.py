"""The `eot` context, which puts a soft token for each node in the prompt: "Integration into Language Agent".

With `cot`, it shows the graphs of solved examples instead: "Impact of structural Embeddings on CoT" and Table 5.
"""

import random
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field

from forestep.core.errors import UsageError, require
from forestep.core.graph import Graph, Step
from forestep.core.model import Model
from forestep.core.text import SOFT
from forestep.eot.blocks import as_nodes, block_of
from forestep.eot.config import ExampleGraph
from forestep.eot.graph_view import MAX_NODES, PAPER, GraphForm, GraphView, ViewRules
from forestep.eot.trained import TrainedEncoder
from forestep.policy.context import Context, ContextBlock


class GraphContext(Context):
    """A context that shows the graph.

    Attributes:
        nodes: The most nodes shown. Past it, the newest that fit together with their ancestors.
        graph: `search` is BFS's kept steps or MCTS's present path, as in the paper; `tree` is every unmerged step.
    """

    nodes: int = Field(default=MAX_NODES, ge=2)
    graph: Literal["search", "tree"] = "search"

    @property
    def form(self) -> GraphForm:
        return PAPER

    @property
    def rules(self) -> ViewRules:
        return ViewRules(self.form, self.graph == "tree", self.nodes, has_here=self.form.path)

    @property
    def marks_path(self) -> bool:
        return self.rules.has_here

    async def block(
        self, graph: Graph, root: Step, parents: list[Step], here: Step | None, model: Model
    ) -> ContextBlock:
        rules = self.rules
        shown = [*parents, *filter(rules.shows, graph.after(root))]
        return await self.show(rules.view(graph, root, shown, here), model)

    async def show(self, view: GraphView, model: Model) -> ContextBlock:
        """Return the block for a view of the graph."""
        return ContextBlock(self.write(view))

    def write(self, view: GraphView) -> str:
        """Write a view, in a context that is all text."""
        raise NotImplementedError


class SoftTokenContext(GraphContext):
    """A context made of soft tokens, from a trained encoder's folder."""

    encoder: Path | None = None

    def resolve(self, model: Model, default_encoder: Path | None, *, searches_tree: bool, solves_alone: bool) -> Self:
        if not model.abilities.soft_tokens:
            raise UsageError(
                f"{self.name} puts vectors in the prompt, which {model.name} cannot take. "
                "Use a local: or vllm: model, or textgraph."
            )
        folder = self.encoder or default_encoder
        if not folder:
            raise UsageError(
                f"{self.name} needs a trained encoder: write {self.name}:encoder=DIR, or pass --encoder DIR. "
                "To train one, give forestep improve both -s bfs+eot and --methods weights:encoder."
            )
        require("encoder", self.name, "torch", "torch_geometric")
        resolved = self.model_validate(self.model_dump(exclude_unset=True) | {"encoder": folder})
        config = resolved.trained.config
        if config.is_evaluator:
            raise UsageError(
                f"The encoder in {folder} is an evaluator. Write evaluator=learned in the search, and no {self.name}."
            )
        config.check_adapter(model, folder)
        if config.shows_graph:
            as_trained = {name: getattr(config, name) for name in {"graph", "nodes"} - self.model_fields_set}
            resolved = resolved.model_copy(update=as_trained)
        kind = "softprompt" if config.architecture == "softprompt" else "eot"
        if kind != self.name:
            raise UsageError(f"The encoder in {resolved.encoder} is for the context {kind}, not {self.name}.")
        resolved._check_search(searches_tree=searches_tree, solves_alone=solves_alone)
        return resolved

    def options(self) -> dict[str, Any]:
        """Write `encoder` first. Episode ids come from a strategy's text, so the order must not change."""
        return dict(sorted(super().options().items(), key=lambda option: option[0] != "encoder"))

    def _check_search(self, *, searches_tree: bool, solves_alone: bool) -> None:
        if not searches_tree:
            raise UsageError(f"{self.name} was trained on a search's prompts, so it needs bfs or mcts.")

    @cached_property
    def trained(self) -> TrainedEncoder:
        """The encoder of a resolved context."""
        return TrainedEncoder(Path(self.encoder or ""))

    async def check(self, model: Model) -> None:
        await self.trained.check(model)

    @property
    def rules(self) -> ViewRules:
        return replace(self.trained.config.rules, whole_tree=self.graph == "tree", nodes=self.nodes)

    @property
    def needs_compact_prompt(self) -> bool:
        return self.trained.config.compact

    async def show(self, view: GraphView, model: Model) -> ContextBlock:
        return block_of(view, self.trained.config, await self._soft_tokens(view, model))

    async def _soft_tokens(self, view: GraphView, model: Model) -> list[bytes]:
        return [token.numpy().tobytes() for token in await self.trained.encode(view, model)]


class EoT(SoftTokenContext):
    """The Encoder of Thoughts: a soft token for each node, which carries its content and its place in the graph.

    Attributes:
        edges: `shuffled` moves the nodes to random places in the tree, to test whether the structure is used.
        paths: With `cot`, which paths of the encoder's example graphs are shown. By default the `right` ones.
    """

    name = "eot"

    edges: Literal["true", "shuffled"] = "true"
    paths: Literal["all", "random", "wrong", "right"] | None = None

    def _check_search(self, *, searches_tree: bool, solves_alone: bool) -> None:
        if not searches_tree and not solves_alone:
            raise UsageError("eot shows a graph, so it needs bfs or mcts, or cot, which shows graphs of examples.")
        if searches_tree and self.paths:
            raise UsageError("paths chooses among the graphs of examples, which only cot+eot shows.")
        if solves_alone and not self.trained.config.examples:
            raise UsageError(f"The encoder in {self.encoder} holds no example graph with both right and wrong paths.")

    async def _soft_tokens(self, view: GraphView, model: Model) -> list[bytes]:
        return await super()._soft_tokens(view.shuffled() if self.edges == "shuffled" else view, model)

    async def opening(self, model: Model) -> ContextBlock:
        texts = []
        tokens: list[bytes] = []
        for example in self.trained.config.examples:
            view = _with_paths(example, self.paths or "right")
            texts.append(as_nodes(view, SOFT, hide_task=False))
            tokens += await self._soft_tokens(view, model)
        return ContextBlock("\n\n".join(texts), tuple(tokens))


def _with_paths(example: ExampleGraph, paths: str) -> GraphView:
    """Return an example's graph with only the nodes on the chosen paths."""
    nodes: set[int] = set()
    for leaf in _chosen_leaves(example, paths):
        nodes.update(example.view.path(leaf))
    return example.view.reordered(sorted(nodes))


def _chosen_leaves(example: ExampleGraph, paths: str) -> Sequence[int]:
    view = example.view
    if paths == "right":
        return example.right
    if paths == "wrong":
        return [leaf for leaf in view.leaves if leaf not in example.right]
    if paths == "random":
        half = max(1, len(view.leaves) // 2)
        return random.Random(view.texts[0]).sample(view.leaves, half)  # Seeded by the task, so the same every time.
    return view.leaves

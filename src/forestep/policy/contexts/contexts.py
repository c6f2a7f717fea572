"""Contexts: what the model sees of the branches that it is not on."""

import random
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

from pydantic import Field

from forestep.core.concurrency import in_thread
from forestep.core.errors import UsageError, require
from forestep.core.graph_view import GraphView
from forestep.core.model import Model
from forestep.core.part import Part
from forestep.core.text import SOFT
from forestep.encoder.config import FINGERPRINT_TEXT, Config, ExampleGraph
from forestep.policy.contexts.block import ContextBlock, as_nodes, as_paths

if TYPE_CHECKING:
    from forestep.encoder.network import Encoder


class Context(Part):
    """What is shown while a search proposes and rates steps."""

    def resolve(self, model: Model, default_encoder: Path | None, *, searches_tree: bool, solves_alone: bool) -> Self:
        if not searches_tree:
            raise UsageError(f"{self.name} shows a search's other branches, so it needs bfs or mcts.")
        return self

    async def check(self, model: Model) -> None:
        """Refuse a model that turns out, once loaded, to be the wrong one."""

    async def opening(self, model: Model) -> ContextBlock | None:
        """What is shown throughout an episode that has no tree."""
        return None

    async def show(self, view: GraphView, model: Model) -> ContextBlock:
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


class TextGraph(GraphContext):
    """Every path, written out. It works with any model."""

    name = "textgraph"

    async def show(self, view: GraphView, model: Model) -> ContextBlock:
        return ContextBlock(as_paths(view))


class Trained(Context):
    """A context made of soft tokens, from the folder that `forestep encoder train` wrote."""

    encoder: Path | None = None

    def resolve(self, model: Model, default_encoder: Path | None, *, searches_tree: bool, solves_alone: bool) -> Self:
        if not model.abilities.soft_tokens:
            raise UsageError(
                f"{self.name} puts vectors in the prompt, which {model.name} cannot take. "
                "Use a local: or vllm: model, or textgraph."
            )
        if not (self.encoder or default_encoder):
            raise UsageError(
                f"{self.name} needs a trained encoder: write {self.name}:encoder=DIR, or pass --encoder DIR."
            )
        require("encoder", self.name, "torch", "torch_geometric")
        resolved = type(self)(**dict(self.model_dump(), encoder=self.encoder or default_encoder))
        kind = "softprompt" if resolved.config.architecture == "softprompt" else "eot"
        if kind != self.name:
            raise UsageError(f"The encoder in {resolved.encoder} is for the context {kind}, not {self.name}.")
        resolved._check_search(searches_tree=searches_tree, solves_alone=solves_alone)
        return resolved

    def _check_search(self, *, searches_tree: bool, solves_alone: bool) -> None:
        if not searches_tree:
            raise UsageError(f"{self.name} was trained on a search's prompts, so it needs bfs or mcts.")

    @cached_property
    def config(self) -> Config:
        return Config.read(Path(self.encoder or ""))

    @cached_property
    def _network(self) -> "Encoder":
        from forestep.encoder.network import Encoder

        return Encoder.load(Path(self.encoder or ""))

    async def check(self, model: Model) -> None:
        (embedding,) = await model.embed([FINGERPRINT_TEXT])
        self.config.check_model(model.name, embedding.tolist(), Path(self.encoder or ""))
        await in_thread(self.load)

    def load(self) -> None:
        """Read the folder now. From then on this context needs no file, even in another process."""
        _ = self.config, self._network

    async def _tokens(self, view: GraphView, model: Model) -> tuple[bytes, ...]:
        import torch

        features = torch.from_numpy(await model.embed(view.texts))
        tokens = await in_thread(self._network, features, view)
        return tuple(row.numpy().tobytes() for row in tokens)


class SoftPrompt(Trained):
    """Trained tokens that never change: prompt tuning, the control for what an encoder gains by training alone."""

    name = "softprompt"

    async def show(self, view: GraphView, model: Model) -> ContextBlock:
        return ContextBlock(SOFT * self.config.prompt_tokens, await self._tokens(view, model))


class EoT(GraphContext, Trained):
    """The Encoder of Thoughts: each node's text, beside a soft token that carries its place in the graph.

    Attributes:
        edges: `shuffled` deals the tree's places at random, to show whether the structure is used.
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
        if solves_alone and not self.config.examples:
            raise UsageError(f"The encoder in {self.encoder} holds no example graph with both right and wrong paths.")

    async def show(self, view: GraphView, model: Model) -> ContextBlock:
        return ContextBlock(
            as_nodes(view), await self._tokens(view.shuffled() if self.edges == "shuffled" else view, model)
        )

    async def opening(self, model: Model) -> ContextBlock:
        views = [_with_paths(example, self.paths or "right") for example in self.config.examples]
        tokens = [token for view in views for token in (await self.show(view, model)).soft]
        return ContextBlock("\n\n".join(as_nodes(view, hide_task=False) for view in views), tuple(tokens))


def _with_paths(example: ExampleGraph, paths: str) -> GraphView:
    view = example.view
    leaves = {
        "all": view.leaves,
        "right": example.right,
        "wrong": [leaf for leaf in view.leaves if leaf not in example.right],
        "random": random.Random(view.texts[0]).sample(view.leaves, max(1, len(view.leaves) // 2)),
    }[paths]
    return view.reordered(sorted({node for leaf in leaves for node in view.path(leaf)}))

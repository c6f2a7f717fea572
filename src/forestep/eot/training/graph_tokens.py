"""Soft tokens during training. A prompt holds placeholders, and each pass makes their vectors with gradients."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import torch
from torch import Tensor

from forestep.core.concurrency import run_sync
from forestep.core.text import digest
from forestep.eot.blocks import block_of
from forestep.eot.config import EncoderConfig
from forestep.eot.graph_view import GraphView
from forestep.eot.network import Encoder, stacked
from forestep.eot.node_features import NodeFeatures, Vector
from forestep.models.local.trainable import TrainableModel
from forestep.policy.context import ContextBlock

GRAPHS_TO_STANDARDISE_BY = 256


class GraphTokens:
    """An encoder, with the graphs of all the prompts that it has written a block for."""

    def __init__(self, encoder: Encoder, model: TrainableModel) -> None:
        self.encoder = encoder.to(model.device)
        self._model = model
        self._sources: dict[bytes, tuple[GraphView, int]] = {}
        """Each placeholder's graph, and its place among that graph's tokens."""
        self._features = NodeFeatures(self._embed)
        if encoder.config.features == "hidden":  # The engine gives them, as it will in a search.
            self._features = NodeFeatures.of(model.model, "hidden")

    def block(self, view: GraphView) -> ContextBlock:
        """Return the block that a search would show, with placeholders. Equal ones stand for equal vectors."""
        config = self.encoder.config
        is_prompt_tuning = config.architecture == "softprompt"
        name = "prompt" if is_prompt_tuning else digest(contents(view))
        count = config.prompt_tokens if is_prompt_tuning else len(view.texts)
        sources = {f"{name} {place}".encode(): (replace(view, here=None), place) for place in range(count)}
        self._sources |= sources
        return block_of(view, config, list(sources))

    def __call__(self, placeholders: Sequence[bytes]) -> Tensor:
        """Return the vector for each placeholder. Their graphs are encoded in one pass."""
        sources = [self._sources[placeholder] for placeholder in placeholders]
        views = list(dict.fromkeys(view for view, _ in sources))
        tokens = dict(zip(views, self.encoder.encode_all(self._features_of(views), views), strict=True))
        return torch.stack([tokens[view][place] for view, place in sources])

    def initialise(self, views: Sequence[GraphView]) -> None:
        """Fit a new encoder's inputs to the training graphs, and its outputs to the model."""
        self.encoder.standardise_for(self._features_of(views[:GRAPHS_TO_STANDARDISE_BY]))
        if self.encoder.config.scaled:
            self.encoder.start_near(self._model.sample_embeddings().mean(0))

    def _features_of(self, views: Sequence[GraphView]) -> list[Tensor]:
        by_view = run_sync(self._features.rows_of_all(views, self.encoder.config))
        return [stacked(rows, self._model.device) for rows in by_view]

    async def _embed(self, context: str, texts: Iterable[str]) -> Vector:
        return self._model.embed(*texts).cpu().numpy()


def seeded_encoder(config: EncoderConfig, seed: int) -> Encoder:
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        return Encoder(config)


def contents(view: GraphView) -> tuple[object, ...]:
    """Return all that the encoder is given of a view, to take a digest of."""
    return (view.texts, view.parents, *view.details)

"""The network of the paper's "Encoder Design": a graph encoder, then a projection layer.

"Graph Encoder":     x'_i = W_1 x_i + sum of a_ij x_j over the neighbours j, where a_ij is multi-head attention
"Projection Layer":  e_i = W_p x'_i + b_p, a vector in the language model's input space
"""

import hashlib
import math
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path

import numpy as np
import safetensors.torch
import torch
from torch import Tensor, nn

from forestep.core.errors import UsageError, explain
from forestep.eot.config import CONFIG_FILE, WEIGHTS_FILE, EncoderConfig
from forestep.eot.graph_view import PAPER, GraphView, NodeDetails
from forestep.eot.node_features import Vector

with warnings.catch_warnings(action="ignore"):  # It warns of its own use of torch.jit as it is imported.
    from torch_geometric.nn import GCNConv, TransformerConv


_FIRST_NOISE = 0.3
_NUMBERS = 6
_NUMBER_SIZE = 8.0
"""A few numbers stand beside hundreds of features from text, and would be drowned at the same size."""


class Encoder(nn.Module):
    """Turns each node's features into its soft token or, as an evaluator, into its score.

    With the architecture `softprompt` it ignores the graph, and returns the same trained tokens every time.
    """

    feature_mean: Tensor
    feature_spread: Tensor

    def __init__(self, config: EncoderConfig) -> None:
        super().__init__()
        self.config = config
        width = config.base_model.width
        self._texts_per_node = 2 if config.form.observations else 1
        sizes = [width * self._texts_per_node]
        if config.form != PAPER:
            sizes[0] += _NUMBERS
        if config.architecture in ("transformer", "gcn") or config.is_evaluator:
            sizes += [config.hidden] * config.layers
        if not config.projector:
            sizes[-1] = width
        self.layers = nn.ModuleList(self._layer(inputs, outputs) for inputs, outputs in pairwise(sizes))
        if config.architecture == "softprompt":
            self.prompt = nn.Parameter(torch.randn(config.prompt_tokens, width))
        elif config.projector:
            self.projector: nn.Module = nn.Linear(sizes[-1], 1 if config.is_evaluator else width)
        else:
            self.projector = nn.Identity()
        if not config.has_paper_features:
            self.register_buffer("feature_mean", torch.zeros(width * self._texts_per_node))
            self.register_buffer("feature_spread", torch.ones(width * self._texts_per_node))

    def _layer(self, inputs: int, outputs: int) -> nn.Module:
        heads = self.config.heads
        edge_kinds = 3 if self.config.form.siblings else 2
        layer: nn.Module
        if self.config.architecture == "none":
            layer = nn.Linear(inputs, outputs)
        elif self.config.architecture == "gcn":
            layer = GCNConv(inputs, outputs)
        elif outputs % heads == 0:
            layer = TransformerConv(inputs, outputs // heads, heads, concat=True, edge_dim=edge_kinds)
        else:  # The heads cannot share the width evenly, so each has all of it, and they are averaged.
            layer = TransformerConv(inputs, outputs, heads, concat=False, edge_dim=edge_kinds)
        return layer

    def standardise_for(self, features: Sequence[Tensor]) -> None:
        """Set the mean and spread from some training graphs. Most of a raw feature is common to all texts."""
        if self.config.has_paper_features:
            return
        graphs = [self._by_node(each) for each in features]
        steps = [graph[1:] for graph in graphs if len(graph) > 1]
        # The task is so unlike any step that it would set the spread, and drown what tells steps apart.
        rows = torch.cat(steps if self.config.scaled and steps else graphs)
        spread = rows.std(0, correction=0)
        self.feature_mean.copy_(rows.mean(0))
        self.feature_spread.copy_(spread + 0.1 * spread.mean() + 1e-6)

    @torch.no_grad()
    def start_near(self, embedding: Tensor) -> None:
        """Make the first tokens resemble one that the model knows. It takes far longer to learn from random ones."""
        if self.config.architecture == "softprompt":
            self.prompt.mul_(_FIRST_NOISE).add_(_of_size_one(embedding))
        elif isinstance(self.projector, nn.Linear):
            self.projector.bias.copy_(_of_size_one(embedding))

    def forward(self, features: Tensor, view: GraphView) -> Tensor:
        """Encode one graph. `features` are the rows that `NodeFeatures` gives for the view."""
        return self.encode_all([features], [view])[0]

    def encode_all(self, features: Sequence[Tensor], views: Sequence[GraphView]) -> Sequence[Tensor]:
        """Encode several graphs in one pass, as one graph with no edge between them."""
        if self.config.architecture == "softprompt":
            return [self._as_tokens(self.prompt)] * len(views)
        if self.config.shuffled_edges:
            views = [view.shuffled() for view in views]
        nodes = self._inputs(features, views)
        edge_index, kinds = _edges(views, self.config.form.siblings, nodes.device)
        for depth, layer in enumerate(self.layers):
            if depth > 0:
                nodes = nn.functional.gelu(nodes)
            if self.config.architecture == "none":
                nodes = layer(nodes)
            elif self.config.architecture == "gcn":
                nodes = layer(nodes, edge_index)
            else:
                nodes = layer(nodes, edge_index, kinds)
        if self.config.is_evaluator:
            outputs = self.projector(nn.functional.gelu(nodes))[:, 0]
        else:
            outputs = self._as_tokens(self.projector(nodes))
        return torch.split(outputs, [len(view.texts) for view in views])

    @contextmanager
    def on_shuffled_edges(self) -> Iterator[None]:
        """Deal every graph's nodes at random for a while, to measure what the edges are worth."""
        was_shuffled = self.config.shuffled_edges
        self.config.shuffled_edges = True
        try:
            yield
        finally:
            self.config.shuffled_edges = was_shuffled

    def _as_tokens(self, outputs: Tensor) -> Tensor:
        return (_of_size_one(outputs) if self.config.scaled else outputs) * self.config.token_scale

    def _inputs(self, features: Sequence[Tensor], views: Sequence[GraphView]) -> Tensor:
        nodes = torch.cat([self._by_node(each) for each in features])
        if self.config.has_paper_features:
            return nodes / self.config.token_scale
        nodes = (nodes - self.feature_mean) / self.feature_spread
        if self.config.scaled:
            nodes = torch.cat([_of_size_one(text) for text in nodes.chunk(self._texts_per_node, 1)], 1)
        if self.config.form == PAPER:
            return nodes
        numbers: list[list[float]] = []
        for view in views:
            numbers += map(_numbers, view.details)
        return torch.cat([nodes, _NUMBER_SIZE * nodes.new_tensor(numbers)], 1)

    def _by_node(self, features: Tensor) -> Tensor:
        """Return one row a node, with its observation's features beside its action's."""
        return torch.cat(features.float().chunk(self._texts_per_node), 1)

    def save(self, folder: Path) -> None:
        """Write the weights, then the config with their checksum, so that half a save is never taken for whole."""
        weights = safetensors.torch.save({name: tensor.cpu() for name, tensor in self.state_dict().items()})
        self.config.weights_sha256 = hashlib.sha256(weights).hexdigest()
        _write_atomically(folder / WEIGHTS_FILE, weights)
        _write_atomically(folder / CONFIG_FILE, self.config.model_dump_json(indent=2).encode())

    @classmethod
    def load(cls, folder: Path) -> "Encoder":
        encoder = cls(EncoderConfig.read(folder))
        try:
            encoder.load_state_dict(safetensors.torch.load_file(folder / WEIGHTS_FILE))
        except (RuntimeError, safetensors.SafetensorError) as error:
            raise UsageError(f"The weights in {folder} do not fit its {CONFIG_FILE}: {explain(error)[:200]}") from None
        return encoder.eval().requires_grad_(False)


def stacked(rows: Sequence[Vector], device: torch.device | None = None) -> Tensor:
    return torch.from_numpy(np.stack(rows)).to(device)


def _of_size_one(rows: Tensor) -> Tensor:
    return nn.functional.rms_norm(rows, rows.shape[-1:])


def _numbers(details: NodeDetails) -> list[float]:
    """Return a node's details as numbers. Rewards and values come in any size, so they are squashed."""
    return [
        math.asinh(details.reward or 0.0),
        details.reward is not None,
        math.asinh(details.value or 0.0),
        details.value is not None,
        details.on_path,
        details.is_here,
    ]


def _edges(views: Sequence[GraphView], siblings: bool, device: torch.device) -> tuple[Tensor, Tensor]:
    """Return every edge in both directions, and its one-hot kind, which tells parent, child and sibling apart."""
    edges = []
    first_node = 0
    for view in views:
        by_kind = [view.edges, [(child, parent) for parent, child in view.edges]]
        if siblings:
            by_kind.append(view.sibling_edges)
        for kind, pairs in enumerate(by_kind):
            edges += [(first_node + source, first_node + target, kind) for source, target in pairs]
        first_node += len(view.texts)
    table = torch.tensor(edges, dtype=torch.long, device=device).view(-1, 3).T
    return table[:2], torch.eye(3 if siblings else 2, device=device)[table[2]]


def _write_atomically(file: Path, content: bytes) -> None:
    partial = file.with_suffix(".partial")
    partial.write_bytes(content)
    partial.replace(file)

"""The graph network."""

import hashlib
import warnings
from itertools import pairwise
from pathlib import Path

import safetensors.torch
import torch
from torch import Tensor, nn

from forestep.core.errors import UsageError, explain
from forestep.core.graph_view import GraphView
from forestep.encoder.config import CONFIG_FILE, WEIGHTS_FILE, Config

with warnings.catch_warnings(action="ignore"):  # It warns of its own use of torch.jit as it is imported.
    from torch_geometric.nn import GCNConv, TransformerConv


class Encoder(nn.Module):
    """From each node's mean embedding to its soft token. As `softprompt` it gives fixed tokens instead."""

    def __init__(self, config: Config) -> None:
        super().__init__()
        self.config = config
        width = config.base_model.width
        sizes = [width]
        if config.architecture in ("transformer", "gcn"):
            sizes += [config.hidden] * config.layers
        if not config.projector:
            sizes[-1] = width
        self.layers = nn.ModuleList(self._layer(inputs, outputs) for inputs, outputs in pairwise(sizes))
        if config.architecture == "softprompt":
            self.prompt = nn.Parameter(torch.randn(config.prompt_tokens, width))
        elif config.projector:
            self.projector: nn.Module = nn.Linear(sizes[-1], width)
        else:
            self.projector = nn.Identity()

    def _layer(self, inputs: int, outputs: int) -> nn.Module:
        heads = self.config.heads
        layer: nn.Module
        if self.config.architecture == "gcn":
            layer = GCNConv(inputs, outputs)
        elif outputs % heads == 0:
            layer = TransformerConv(inputs, outputs // heads, heads, concat=True, edge_dim=2)
        else:  # The heads cannot share the width evenly, so each has all of it, and they are averaged.
            layer = TransformerConv(inputs, outputs, heads, concat=False, edge_dim=2)
        return layer

    def forward(self, features: Tensor, view: GraphView) -> Tensor:
        scale = self.config.token_scale
        if self.config.architecture == "softprompt":
            return self.prompt * scale
        if self.config.shuffled_edges:
            view = view.shuffled()
        edge_index, direction = _two_way_edges(view, features.device)
        nodes = features.float() / scale
        for depth, layer in enumerate(self.layers):
            if depth > 0:
                nodes = nn.functional.gelu(nodes)
            if self.config.architecture == "gcn":
                nodes = layer(nodes, edge_index)
            else:
                nodes = layer(nodes, edge_index, direction)
        tokens: Tensor = self.projector(nodes) * scale
        return tokens

    def save(self, folder: Path) -> None:
        """The config comes last and holds the weights' checksum, so a folder is never mistaken for whole."""
        weights = safetensors.torch.save({name: tensor.cpu() for name, tensor in self.state_dict().items()})
        self.config.weights_sha256 = hashlib.sha256(weights).hexdigest()
        write_atomically(folder / WEIGHTS_FILE, weights)
        write_atomically(folder / CONFIG_FILE, self.config.model_dump_json(indent=2).encode())

    @classmethod
    def load(cls, folder: Path) -> "Encoder":
        encoder = cls(Config.read(folder))
        try:
            encoder.load_state_dict(safetensors.torch.load_file(folder / WEIGHTS_FILE))
        except (RuntimeError, safetensors.SafetensorError) as error:
            raise UsageError(f"The weights in {folder} do not fit its {CONFIG_FILE}: {explain(error)[:200]}") from None
        return encoder.eval().requires_grad_(False)


def _two_way_edges(view: GraphView, device: torch.device) -> tuple[Tensor, Tensor]:
    """Every edge in both directions, with a one-hot direction so that a node can tell its parent from its children."""
    edges = view.edges
    downward = torch.tensor(edges, dtype=torch.long, device=device).view(-1, 2).T
    edge_index = torch.cat([downward, downward.flip(0)], 1)
    direction = torch.eye(2, device=device).repeat_interleave(len(edges), 0)
    return edge_index, direction


def write_atomically(file: Path, content: bytes) -> None:
    partial = file.with_suffix(".partial")
    partial.write_bytes(content)
    partial.replace(file)

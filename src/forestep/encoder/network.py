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
        sizes = [width] + [config.hidden] * (config.layers if config.architecture in ("transformer", "gcn") else 0)
        if not config.projector:
            sizes[-1] = width
        self.layers = nn.ModuleList(self._layer(*pair) for pair in pairwise(sizes))
        if config.architecture == "softprompt":
            self.prompt = nn.Parameter(torch.randn(config.prompt_tokens, width))
        else:
            self.projector = nn.Linear(sizes[-1], width) if config.projector else nn.Identity()

    def _layer(self, inputs: int, outputs: int) -> nn.Module:
        if self.config.architecture == "gcn":
            layer: nn.Module = GCNConv(inputs, outputs)
        else:
            split = outputs % self.config.heads == 0
            layer = TransformerConv(
                inputs, outputs // self.config.heads if split else outputs, self.config.heads, concat=split, edge_dim=2
            )
        return layer

    def forward(self, features: Tensor, view: GraphView) -> Tensor:
        scale = self.config.token_scale
        if self.config.architecture == "softprompt":
            return self.prompt * scale
        edges = (view.shuffled() if self.config.shuffled_edges else view).edges
        down = torch.tensor(edges, dtype=torch.long, device=features.device).view(-1, 2).T
        # Messages go both ways along each edge, marked so that a node can tell its parent from its children.
        both = torch.cat([down, down.flip(0)], 1)
        direction = torch.eye(2, device=features.device).repeat_interleave(len(edges), 0)
        nodes = features.float() / scale
        for place, layer in enumerate(self.layers):
            nodes = nn.functional.gelu(nodes) if place else nodes
            nodes = layer(nodes, both) if self.config.architecture == "gcn" else layer(nodes, both, direction)
        tokens: Tensor = self.projector(nodes) * scale
        return tokens

    def save(self, folder: Path) -> None:
        """The config comes last and holds the weights' checksum, so a folder is never mistaken for whole."""
        weights = safetensors.torch.save({name: tensor.cpu() for name, tensor in self.state_dict().items()})
        self.config.weights_sha256 = hashlib.sha256(weights).hexdigest()
        write_whole(folder / WEIGHTS_FILE, weights)
        write_whole(folder / CONFIG_FILE, self.config.model_dump_json(indent=2).encode())

    @classmethod
    def load(cls, folder: Path) -> "Encoder":
        encoder = cls(Config.read(folder))
        try:
            encoder.load_state_dict(safetensors.torch.load_file(folder / WEIGHTS_FILE))
        except (RuntimeError, safetensors.SafetensorError) as error:
            raise UsageError(f"The weights in {folder} do not fit its {CONFIG_FILE}: {explain(error)[:200]}") from None
        return encoder.eval().requires_grad_(False)


def write_whole(file: Path, content: bytes) -> None:
    partial = file.with_suffix(".partial")
    partial.write_bytes(content)
    partial.replace(file)

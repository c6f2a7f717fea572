"""A trained encoder at work: e_thought = g(G), the "Thought Encoder" of the paper's "Core Components"."""

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from forestep.core.concurrency import in_thread
from forestep.core.model import Model
from forestep.eot.config import EncoderConfig
from forestep.eot.graph_view import GraphView
from forestep.eot.node_features import NodeFeatures
from forestep.models.fingerprint import FINGERPRINT_TEXT

if TYPE_CHECKING:
    from torch import Tensor

    from forestep.eot.network import Encoder


class TrainedEncoder:
    """The encoder in a folder that `forestep encoder train` wrote. Its network, and torch, load when first needed."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.config = EncoderConfig.read(folder)

    @cached_property
    def _network(self) -> "Encoder":
        from forestep.eot.network import Encoder

        return Encoder.load(self.folder)

    def load(self) -> None:
        """Read the weights now. From then on this encoder needs no file, even in another process."""
        _ = self._network

    async def check(self, model: Model) -> None:
        """Refuse a model that cannot give the features that it was trained on, and load the weights."""
        (embedding,) = await model.embed([FINGERPRINT_TEXT])
        self.config.check_model(model.name, embedding.tolist(), self.folder)
        if self.config.features == "hidden":
            await model.hidden_states("", [FINGERPRINT_TEXT])  # A served model refuses.
        await in_thread(self.load)

    async def encode(self, view: GraphView, model: Model) -> "Tensor":
        """Return each node's soft token, or an evaluator's score for it. `model` gives the node features."""
        from forestep.eot.network import stacked

        rows = await NodeFeatures.of(model, self.config.features).rows(view, self.config)
        outputs: Tensor = await in_thread(self._network, stacked(rows), view)
        return outputs

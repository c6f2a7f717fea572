"""`weights:encoder`: the Encoder of Thoughts, trained together with the adapter that reads its tokens."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from forestep.eot.config import EncoderConfig
from forestep.eot.network import Encoder
from forestep.eot.training.graph_tokens import GraphTokens, seeded_encoder
from forestep.eot.training.sequences import BlockWriter
from forestep.learning.weights.folders import ENCODER_FOLDER
from forestep.learning.weights.tuning import LoraTrainer, Tuning
from forestep.learning.weights.turns import TrainingTurn
from forestep.models.local.trainable import TrainableModel

_ENCODER = "encoder."
"""How the names of the encoder's parameters begin."""


@dataclass(frozen=True, kw_only=True)
class EncoderTuning(Tuning):
    """A job of tuning whose prompts show soft tokens. It also trains and saves the encoder that makes them."""

    shape: dict[str, Any]
    """Fields of `EncoderConfig`."""
    encoder_rate: float

    def _prepare(
        self, model: TrainableModel, turns: Sequence[TrainingTurn]
    ) -> tuple[BlockWriter, Callable[..., LoraTrainer]]:
        if self.start:
            encoder = Encoder.load(self.start.with_name(ENCODER_FOLDER)).requires_grad_()
        else:
            config = EncoderConfig(base_model=model.identity(), token_scale=model.token_scale(), **self.shape)
            encoder = seeded_encoder(config, self.seed)
        tokens = GraphTokens(encoder, model)
        if not self.start:
            tokens.initialise([turn.view for turn in turns if turn.view])
        return tokens.block, partial(_JointTrainer, tokens, self.encoder_rate / self.rate)


class _JointTrainer(LoraTrainer):
    """Trains an adapter and an encoder on one loss, each at its own rate."""

    def __init__(self, tokens: GraphTokens, share_of_rate: float, **arguments: Any) -> None:
        self._encoder = tokens.encoder
        self._encoders_share = share_of_rate
        parameters = {_ENCODER + name: parameter for name, parameter in self._encoder.named_parameters()}
        super().__init__(soft_tokens=tokens, other_parameters=parameters, **arguments)

    def _share_of_rate(self, parameter_name: str) -> float:
        return self._encoders_share if parameter_name.startswith(_ENCODER) else 1.0

    def _finish(self) -> None:
        config = self._encoder.config
        config.reference_losses = {}
        if self.held_out and config.reads_edges:
            with self._encoder.on_shuffled_edges():
                config.reference_losses["shuffled"] = self._mean_loss(self.held_out)

    def _save(self, folder: Path) -> None:
        super()._save(folder)
        config = self._encoder.config
        config.adapter_sha256 = self.record.sha256
        config.training = self.record.training
        config.losses = self.record.losses
        out = self.out.with_name(ENCODER_FOLDER)
        out.mkdir(exist_ok=True)
        self._encoder.save(out)

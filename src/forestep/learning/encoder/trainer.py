"""Training an encoder for a frozen language model."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch
from accelerate import Accelerator
from torch import Tensor

from forestep.core.errors import UsageError
from forestep.core.model import Request
from forestep.core.text import digest
from forestep.encoder.config import CONFIG_FILE, Config
from forestep.encoder.network import Encoder
from forestep.learning.encoder.examples import Example
from forestep.learning.encoder.frozen import FrozenModel, TokenizedExample, block_for
from forestep.learning.training_loop import CHECKPOINT_FILE, LossEntry, Schedule, TrainingLoop

MAX_HELD_OUT = 256


class Trainer(TrainingLoop[TokenizedExample]):
    rate_option = "--learning-rate"

    def __init__(
        self,
        frozen: FrozenModel,
        config: Config,
        schedule: Schedule,
        training: Sequence[Example],
        held_out: Sequence[Example],
        accelerator: Accelerator,
    ) -> None:
        data = _data_digest(training)
        config.training = asdict(schedule) | {"examples": len(training), "held_out": len(held_out), "data": data}
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(schedule.seed)
            self.encoder = Encoder(config).to(frozen.device)
        self._frozen = frozen
        tokenized = frozen.encode([*training, *held_out[:MAX_HELD_OUT]], block_for(self.encoder))
        parameters = dict(self.encoder.named_parameters())
        super().__init__(parameters, schedule, tokenized[: len(training)], tokenized[len(training) :], accelerator)

    def train(self, folder: Path, *, at_once: int, save_every: int, report: Callable[[LossEntry], object]) -> None:
        if (folder / CONFIG_FILE).exists() and not (folder / CHECKPOINT_FILE).exists():
            raise UsageError(f"{folder} already holds an encoder, with no checkpoint to resume. Choose a new --out.")
        super().train(folder, at_once=at_once, save_every=save_every, report=report)

    def _summed_losses(self, examples: Sequence[TokenizedExample], at_once: int) -> Iterator[Tensor]:
        for _, losses in self._frozen.losses(examples, self.encoder, at_once):
            yield losses.sum()

    def _config(self) -> str:
        return self.encoder.config.model_copy(update={"losses": self.losses}).model_dump_json()

    def _read_config(self, config: str) -> tuple[dict[str, Any], list[LossEntry]]:
        saved = Config.model_validate_json(config)
        not_settings = {"base_model", "token_scale", "examples", "training", "losses", "weights_sha256"}
        settings = saved.model_dump(exclude=not_settings) | saved.training | {"model": saved.base_model.name}
        return settings, saved.losses

    def _save(self, folder: Path) -> None:
        self.encoder.config.losses = self.losses
        self.encoder.save(folder)


def _data_digest(examples: Sequence[Example]) -> str:
    """Identifies the training data, so that a checkpoint is resumed only with the same."""
    contents = []
    for example in examples:
        contents.append((example.view.texts, example.view.parents, Request(example.messages).digest, example.action))
    return digest(contents)

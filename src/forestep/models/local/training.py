"""The training loop that the encoder and LoRA share.

What a step sees depends only on the seed and its number, so resuming and sharding are exact.
"""

import functools
import math
import random
import time
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any, ClassVar, Generic, Protocol, Self, TypeVar

import safetensors.torch
import torch
from torch import Tensor

from forestep.core.errors import UsageError, explain
from forestep.models.fingerprint import BaseModelIdentity
from forestep.models.local.ranks import Rank

CHECKPOINT_FILE = "checkpoint.safetensors"
_SECONDS_PER_LINE = 5

LossEntry = dict[str, float]
"""A step's number and loss and, where a checkpoint was saved, the held-out loss."""


class HasTargets(Protocol):
    @property
    def target_count(self) -> int:
        """On how many tokens the loss is taken."""


class TrainingRecord(Protocol):
    """A pydantic model of what is being trained, which a checkpoint keeps as JSON."""

    base_model: BaseModelIdentity
    training: dict[str, Any]
    losses: list[LossEntry]

    def model_dump_json(self) -> str: ...

    @classmethod
    def model_validate_json(cls, json_data: str) -> Self: ...


ExampleT = TypeVar("ExampleT", bound=HasTargets)
RecordT = TypeVar("RecordT", bound=TrainingRecord)


@dataclass(frozen=True)
class Schedule:
    """How long and how fast to train. The defaults are those of the Encoder of Thoughts' paper."""

    steps: int = 2000
    batch_size: int = 32
    learning_rate: float = 1e-4
    seed: int = 0

    def rate(self, step: int) -> float:
        """Return the learning rate at a step, under cosine decay."""
        return self.learning_rate * (1 + math.cos(math.pi * step / self.steps)) / 2

    def batch(self, step: int, example_count: int) -> list[int]:
        """Return the indices of a step's examples. A batch may run on into the next epoch."""
        indices = []
        for position in range(step * self.batch_size, (step + 1) * self.batch_size):
            epoch, offset = divmod(position, example_count)
            indices.append(_epoch_order(self.seed, epoch, example_count)[offset])
        return indices


@functools.lru_cache(maxsize=4)
def _epoch_order(seed: int, epoch: int, example_count: int) -> list[int]:
    return random.Random(f"{seed} {epoch}").sample(range(example_count), example_count)


class TrainingLoop(ABC, Generic[ExampleT, RecordT]):
    """Runs Adam on `parameters`, and notes each loss in `record`. A subclass gives the loss, and saves the result."""

    rate_option: ClassVar[str]
    """How the user sets the learning rate, for an error to name."""
    memory_advice: ClassVar[str] = "Use a smaller model, or shorter episodes."
    """What the user can do when the GPU's memory runs out."""

    def __init__(
        self,
        parameters: Mapping[str, torch.nn.Parameter],
        record: RecordT,
        schedule: Schedule,
        training: Sequence[ExampleT],
        held_out: Sequence[ExampleT],
        rank: Rank,
    ) -> None:
        self.record = record
        self.training = training
        self.held_out = held_out
        self.is_main = rank.index == 0
        self._parameters = parameters
        self._schedule = schedule
        self._rank = rank
        self._at_once: int | None = None
        by_share = groupby(parameters, key=self._share_of_rate)
        groups = [{"params": [parameters[name] for name in names], "share": share} for share, names in by_share]
        self._optimizer = torch.optim.Adam(groups)

    @abstractmethod
    def _summed_losses(self, examples: Sequence[ExampleT]) -> Iterator[Tensor]:
        """Yield the summed loss of each pass through the network."""

    @abstractmethod
    def _save(self, folder: Path) -> None:
        """Write the finished weights."""

    def _finish(self) -> None:
        """Measure the finished weights, in every process, before they are saved."""
        return

    def _share_of_rate(self, parameter_name: str) -> float:
        """Return by what the schedule's learning rate is multiplied for a parameter."""
        return 1.0

    def _settings(self, record: RecordT) -> dict[str, Any]:
        """Return the settings that a resumed run must share with its checkpoint."""
        return record.training | {"model": record.base_model.name}

    @property
    def step(self) -> int:
        return len(self.record.losses)

    def train(
        self, folder: Path, *, save_every: int, report: Callable[[LossEntry], object], at_once: int | None = None
    ) -> None:
        """Carry on from the folder's checkpoint, if any. With `at_once`, so many examples share a pass."""
        self._at_once = at_once
        folder.mkdir(parents=True, exist_ok=True)
        if (folder / CHECKPOINT_FILE).exists():
            self._load_checkpoint(folder / CHECKPOINT_FILE)
        self._rank.wait_for_others()
        while self.step < self._schedule.steps:
            try:
                entry = {"loss": self._train_step(), "step": self.step + 1}
            except torch.OutOfMemoryError:
                raise UsageError(f"The GPU ran out of memory at step {self.step + 1}. {self.memory_advice}") from None
            self.record.losses.append(entry)
            saves = self.step % save_every == 0 or self.step == self._schedule.steps
            if saves and self.held_out:
                entry["held_out_loss"] = self._mean_loss(self.held_out)
            if not self.is_main:
                continue
            if saves:
                self._save_checkpoint(folder / CHECKPOINT_FILE)
            report(entry)
        self._finish()
        if self.is_main:
            self._save(folder)
        self._rank.wait_for_others()

    @torch.no_grad()
    def _mean_loss(self, examples: Sequence[ExampleT]) -> float:
        """Return the loss per token. Every process must call it."""
        own = sum(map(float, self._summed_losses(self._shard(examples))), 0.0)
        total = float(self._rank.sum(torch.tensor(own, device=self._rank.device)))
        return total / sum(example.target_count for example in examples)

    def _shard(self, examples: Sequence[ExampleT]) -> Sequence[ExampleT]:
        return examples[self._rank.index :: self._rank.count]

    def _sum_gradients(self, parameters: list[torch.nn.Parameter]) -> None:
        """Sum the gradients over all processes, in one exchange."""
        gradients = [parameter.grad.flatten() for parameter in parameters if parameter.grad is not None]
        summed = self._rank.sum(torch.cat(gradients))
        pieces = summed.split([parameter.numel() for parameter in parameters])
        for parameter, piece in zip(parameters, pieces, strict=True):
            parameter.grad = piece.view_as(parameter).to(parameter.dtype)

    def _train_step(self) -> float:
        """Take one optimiser step, and return the batch's mean loss per token."""
        parameters = list(self._parameters.values())
        batch = [self.training[index] for index in self._schedule.batch(self.step, len(self.training))]
        tokens = sum(example.target_count for example in batch)
        total = torch.zeros((), device=self._rank.device)
        for parameter in parameters:
            parameter.grad = torch.zeros_like(parameter)
        for summed in self._summed_losses(self._shard(batch)):
            loss = summed / tokens
            loss.backward()
            total += loss.detach()
        # Every shard's loss is divided by the whole batch's tokens, so the sum is what one process would have got.
        if self._rank.count > 1:
            self._sum_gradients(parameters)
        mean = float(self._rank.sum(total))
        gradient_norm = float(torch.nn.utils.clip_grad_norm_(parameters, 1.0))
        if not math.isfinite(mean + gradient_norm):  # In float16, gradients can overflow while the loss does not.
            raise UsageError(
                f"The loss or its gradient overflowed at step {self.step + 1}. "
                f"Lower {self.rate_option}, or choose precision=float32."
            )
        for group in self._optimizer.param_groups:
            group["lr"] = group["share"] * self._schedule.rate(self.step)
        self._optimizer.step()
        return mean

    def _save_checkpoint(self, file: Path) -> None:
        tensors = {}
        for name, parameter in self._parameters.items():
            tensors[f"weights/{name}"] = parameter.detach().cpu()
        for index, state in self._optimizer.state_dict()["state"].items():
            for name, tensor in state.items():
                tensors[f"adam/{index}/{name}"] = tensor.cpu()
        partial = file.with_suffix(".partial")
        partial.write_bytes(safetensors.torch.save(tensors, {"config": self.record.model_dump_json()}))
        partial.replace(file)

    def _load_checkpoint(self, file: Path) -> None:
        try:
            with safetensors.safe_open(file, "pt") as opened:
                saved = self.record.model_validate_json(opened.metadata()["config"])
            tensors = safetensors.torch.load_file(file)
        except (safetensors.SafetensorError, ValueError, LookupError, TypeError) as error:
            raise UsageError(f"{file} is damaged ({explain(error)[:120]}). Delete it to start again.") from None
        if changes := _changed_settings(self._settings(saved), self._settings(self.record)):
            advice = "Choose a new --out."
            if saved.base_model.name != self.record.base_model.name:
                advice = f"Pass --model {saved.base_model.name}, or choose a new --out."
            raise UsageError(f"{file.parent} holds another training run: {'; '.join(changes)}. {advice}")
        with torch.no_grad():
            for name, parameter in self._parameters.items():
                parameter.copy_(tensors[f"weights/{name}"])
        adam_states: dict[int, dict[str, Any]] = defaultdict(dict)
        for name, tensor in tensors.items():
            if name.startswith("adam/"):
                _, index, moment = name.split("/")
                adam_states[int(index)][moment] = tensor
        self._optimizer.load_state_dict(self._optimizer.state_dict() | {"state": dict(adam_states)})
        self.record.losses = saved.losses


def _changed_settings(saved: dict[str, Any], current: dict[str, Any]) -> list[str]:
    changes = []
    for name, value in current.items():
        if saved.get(name) != value:
            changes.append(f"{name} was {saved.get(name)}, now {value}")
    return changes


class TrainingLog:
    """Shows a line every few seconds, at each held-out loss, and at the end."""

    def __init__(self, steps: int, show: Callable[[str], object]) -> None:
        self._steps = steps
        self._show = show
        self._started = time.monotonic()
        self._steps_seen = 0
        self._last_shown = 0.0

    def __call__(self, entry: LossEntry) -> None:
        now = time.monotonic()
        self._steps_seen += 1
        is_due = now - self._last_shown > _SECONDS_PER_LINE or entry["step"] == self._steps
        if not is_due and "held_out_loss" not in entry:
            return
        self._last_shown = now
        seconds_left = (now - self._started) / self._steps_seen * (self._steps - entry["step"])
        line = f"step {entry['step']}/{self._steps}  loss {entry['loss']:.4f}"
        if "held_out_loss" in entry:
            line += f"  held-out {entry['held_out_loss']:.4f}"
        self._show(f"{line}  {seconds_left / 60:.1f} min left")

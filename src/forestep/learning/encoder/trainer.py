"""Training an encoder. What a step sees depends only on the seed and its number, so resuming and sharding are exact."""

import functools
import math
import random
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from accelerate import Accelerator

from forestep.core.errors import UsageError, explain
from forestep.core.model import Request
from forestep.core.text import digest
from forestep.encoder.config import CONFIG_FILE, Config
from forestep.encoder.network import Encoder, write_atomically
from forestep.learning.encoder.examples import Example
from forestep.learning.encoder.frozen import FrozenModel, block_for

CHECKPOINT_FILE = "checkpoint.safetensors"
MAX_HELD_OUT = 256


@dataclass(frozen=True)
class Schedule:
    steps: int = 2000
    batch_size: int = 32
    learning_rate: float = 1e-4
    seed: int = 0

    def rate(self, step: int) -> float:
        """The learning rate at a step, under cosine decay."""
        return self.learning_rate * (1 + math.cos(math.pi * step / self.steps)) / 2

    def batch(self, step: int, example_count: int) -> list[int]:
        """The indices of a step's examples. A batch may run on into the next epoch."""
        indices = []
        for position in range(step * self.batch_size, (step + 1) * self.batch_size):
            epoch, offset = divmod(position, example_count)
            indices.append(_epoch_order(self.seed, epoch, example_count)[offset])
        return indices


@functools.lru_cache(maxsize=4)
def _epoch_order(seed: int, epoch: int, example_count: int) -> list[int]:
    return random.Random(f"{seed} {epoch}").sample(range(example_count), example_count)


class Trainer:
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
        self.step = 0
        self.is_main: bool = accelerator.is_main_process
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(schedule.seed)
            self.encoder = Encoder(config).to(frozen.device)
        self._frozen = frozen
        self._schedule = schedule
        self._accelerator = accelerator
        tokenized = frozen.encode([*training, *held_out[:MAX_HELD_OUT]], block_for(self.encoder))
        self._training = tokenized[: len(training)]
        self._held_out = tokenized[len(training) :]
        self._optimizer = torch.optim.Adam(self.encoder.parameters())

    def train(
        self, folder: Path, *, at_once: int, save_every: int, report: Callable[[dict[str, float]], object]
    ) -> None:
        """Carry on from the folder's checkpoint, if any. `at_once` examples share a pass; the rest accumulate."""
        folder.mkdir(parents=True, exist_ok=True)
        if (folder / CHECKPOINT_FILE).exists():
            self._load_checkpoint(folder / CHECKPOINT_FILE)
        elif (folder / CONFIG_FILE).exists():
            raise UsageError(f"{folder} already holds an encoder, with no checkpoint to resume. Choose a new --out.")
        self._accelerator.wait_for_everyone()
        while self.step < self._schedule.steps:
            loss = self._train_step(at_once)
            entry = {"loss": loss, "step": self.step}
            saving = self.step % save_every == 0 or self.step == self._schedule.steps
            if saving and self._held_out and self.is_main:
                entry["held_out_loss"] = self._held_out_loss(at_once)
            self.encoder.config.losses.append(entry)
            if self.is_main:
                if saving:
                    self._save_checkpoint(folder / CHECKPOINT_FILE)
                report(entry)
        if self.is_main:
            self.encoder.save(folder)
        self._accelerator.wait_for_everyone()

    def _held_out_loss(self, at_once: int) -> float:
        total = sum(self._frozen.measure(self._held_out, self.encoder, at_once))
        return total / sum(example.target_count for example in self._held_out)

    def _train_step(self, at_once: int) -> float:
        """One optimiser step. Gives the batch's mean loss per token."""
        accelerator = self._accelerator
        batch = [self._training[index] for index in self._schedule.batch(self.step, len(self._training))]
        tokens = sum(example.target_count for example in batch)
        shard = batch[accelerator.process_index :: accelerator.num_processes]
        total = torch.zeros((), device=self._frozen.device)
        for parameter in self.encoder.parameters():
            parameter.grad = torch.zeros_like(parameter)
        for _, losses in self._frozen.losses(shard, self.encoder, at_once):
            loss = losses.sum() / tokens
            loss.backward()
            total += loss.detach()
        # Every shard's loss is divided by the whole batch's tokens, so the sum is what one process would have got.
        for parameter in self.encoder.parameters():
            parameter.grad = accelerator.reduce(parameter.grad, "sum")
        mean = float(accelerator.reduce(total, "sum"))
        if not math.isfinite(mean):
            raise UsageError(f"The loss is {mean} at step {self.step + 1}. Lower --learning-rate, or use float32.")
        torch.nn.utils.clip_grad_norm_(self.encoder.parameters(), 1.0)
        self._optimizer.param_groups[0]["lr"] = self._schedule.rate(self.step)
        self._optimizer.step()
        self.step += 1
        return mean

    def _save_checkpoint(self, file: Path) -> None:
        tensors = {}
        for name, tensor in self.encoder.state_dict().items():
            tensors[f"weights/{name}"] = tensor.cpu()
        for index, state in self._optimizer.state_dict()["state"].items():
            for name, tensor in state.items():
                tensors[f"adam/{index}/{name}"] = tensor.cpu()
        metadata = {"config": self.encoder.config.model_dump_json()}
        write_atomically(file, safetensors.torch.save(tensors, metadata))

    def _load_checkpoint(self, file: Path) -> None:
        try:
            with safetensors.safe_open(file, "pt") as opened:
                saved = Config.model_validate_json(opened.metadata()["config"])
            tensors = safetensors.torch.load_file(file)
        except (safetensors.SafetensorError, ValueError, LookupError, TypeError) as error:
            raise UsageError(f"{file} is damaged ({explain(error)[:120]}). Delete it to start again.") from None
        if changes := _changed_settings(saved, self.encoder.config):
            raise UsageError(f"{file.parent} holds another training run: {'; '.join(changes)}. Choose a new --out.")
        weights = {}
        adam_states: dict[int, dict[str, Any]] = defaultdict(dict)
        for name, tensor in tensors.items():
            if name.startswith("weights/"):
                weights[name.removeprefix("weights/")] = tensor
            elif name.startswith("adam/"):
                _, index, moment = name.split("/")
                adam_states[int(index)][moment] = tensor
        self.encoder.load_state_dict(weights)
        self._optimizer.load_state_dict(self._optimizer.state_dict() | {"state": dict(adam_states)})
        self.encoder.config.losses = saved.losses
        self.step = len(saved.losses)


def _data_digest(examples: Sequence[Example]) -> str:
    """Identifies the training data, so that a checkpoint is resumed only with the same."""
    contents = []
    for example in examples:
        contents.append((example.view.texts, example.view.parents, Request(example.messages).digest, example.action))
    return digest(contents)


def _changed_settings(saved: Config, current: Config) -> list[str]:
    before = _settings(saved)
    changes = []
    for name, value in _settings(current).items():
        if before.get(name) != value:
            changes.append(f"{name} was {before.get(name)}, now {value}")
    return changes


def _settings(config: Config) -> dict[str, Any]:
    shape = config.model_dump(exclude={"base_model", "token_scale", "examples", "training", "losses", "weights_sha256"})
    return shape | config.training | {"model": config.base_model.name}

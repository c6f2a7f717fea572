"""Training an encoder. What a step sees depends only on the seed and its number, so resuming and sharding are exact."""

import functools
import math
import random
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
from forestep.encoder.network import Encoder, write_whole
from forestep.learning.encoder.examples import Example
from forestep.learning.encoder.frozen import Encoded, FrozenModel, block_for

CHECKPOINT_FILE = "checkpoint.safetensors"
MOST_HELD_OUT = 256


@dataclass(frozen=True)
class Schedule:
    steps: int = 2000
    batch_size: int = 32
    learning_rate: float = 1e-4
    seed: int = 0

    def rate(self, step: int) -> float:
        return self.learning_rate * (1 + math.cos(math.pi * step / self.steps)) / 2

    def batch(self, step: int, examples: int) -> list[int]:
        places = range(step * self.batch_size, (step + 1) * self.batch_size)
        return [_order(self.seed, place // examples, examples)[place % examples] for place in places]


@functools.lru_cache(maxsize=4)
def _order(seed: int, epoch: int, examples: int) -> list[int]:
    return random.Random(f"{seed} {epoch}").sample(range(examples), examples)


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
        data = digest(
            [(each.view.texts, each.view.parents, Request(each.messages).digest, each.action) for each in training]
        )
        config.training = asdict(schedule) | {"examples": len(training), "held_out": len(held_out), "data": data}
        self.step = 0
        self.is_main: bool = accelerator.is_main_process
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(schedule.seed)
            self.encoder = Encoder(config).to(frozen.device)
        self._frozen, self._schedule, self._accelerator = frozen, schedule, accelerator
        encoded = frozen.encode([*training, *held_out[:MOST_HELD_OUT]], block_for(self.encoder))
        self._training, self._held_out = encoded[: len(training)], encoded[len(training) :]
        self._optimizer = torch.optim.Adam(self.encoder.parameters())

    def train(
        self, folder: Path, *, at_once: int, save_every: int, report: Callable[[dict[str, float]], object]
    ) -> None:
        """Carry on from the folder's checkpoint, if any. `at_once` examples share a pass; the rest accumulate."""
        config, main = self.encoder.config, self.is_main
        folder.mkdir(parents=True, exist_ok=True)
        if (folder / CHECKPOINT_FILE).exists():
            self._resume(folder / CHECKPOINT_FILE)
        elif (folder / CONFIG_FILE).exists():
            raise UsageError(f"{folder} already holds an encoder, with no checkpoint to resume. Choose a new --out.")
        self._accelerator.wait_for_everyone()
        while self.step < self._schedule.steps:
            entry = {"loss": self._advance(at_once), "step": self.step}
            saving = self.step % save_every == 0 or self.step == self._schedule.steps
            if saving and self._held_out and main:
                total = sum(self._frozen.measure(self._held_out, self.encoder, at_once))
                entry["held_out_loss"] = total / sum(each.targets for each in self._held_out)
            config.losses.append(entry)
            if main:
                if saving:
                    self._checkpoint(folder / CHECKPOINT_FILE)
                report(entry)
        if main:
            self.encoder.save(folder)
        self._accelerator.wait_for_everyone()

    def _advance(self, at_once: int) -> float:
        """One optimiser step. Gives the batch's mean loss a token."""
        batch = [self._training[place] for place in self._schedule.batch(self.step, len(self._training))]
        tokens, accelerator = sum(each.targets for each in batch), self._accelerator
        own: list[Encoded] = batch[accelerator.process_index :: accelerator.num_processes]
        total = torch.zeros((), device=self._frozen.device)
        for parameter in self.encoder.parameters():
            parameter.grad = torch.zeros_like(parameter)
        for _, losses in self._frozen.losses(own, self.encoder, at_once):
            (loss := losses.sum() / tokens).backward()
            total += loss.detach()
        # Every share is divided by the whole batch's tokens, so the sum is what one process would have got.
        for parameter in self.encoder.parameters():
            parameter.grad = accelerator.reduce(parameter.grad, "sum")
        if not math.isfinite(mean := float(accelerator.reduce(total, "sum"))):
            raise UsageError(f"The loss is {mean} at step {self.step + 1}. Lower --learning-rate, or use float32.")
        torch.nn.utils.clip_grad_norm_(self.encoder.parameters(), 1.0)
        self._optimizer.param_groups[0]["lr"] = self._schedule.rate(self.step)
        self._optimizer.step()
        self.step += 1
        return mean

    def _checkpoint(self, file: Path) -> None:
        tensors = {f"weights/{name}": tensor for name, tensor in self.encoder.state_dict().items()}
        for place, state in self._optimizer.state_dict()["state"].items():
            tensors |= {f"adam/{place}/{name}": tensor for name, tensor in state.items()}
        tensors = {name: tensor.cpu() for name, tensor in tensors.items()}
        write_whole(file, safetensors.torch.save(tensors, {"config": self.encoder.config.model_dump_json()}))

    def _resume(self, file: Path) -> None:
        try:
            with safetensors.safe_open(file, "pt") as opened:
                saved = Config.model_validate_json(opened.metadata()["config"])
            tensors = safetensors.torch.load_file(file)
        except (safetensors.SafetensorError, ValueError, LookupError, TypeError) as error:
            raise UsageError(f"{file} is damaged ({explain(error)[:120]}). Delete it to start again.") from None
        before, now = _settings(saved), _settings(self.encoder.config)
        if changed := [
            f"{name} was {before.get(name)}, now {value}" for name, value in now.items() if before.get(name) != value
        ]:
            raise UsageError(f"{file.parent} holds another training run: {'; '.join(changed)}. Choose a new --out.")
        states: dict[int, dict[str, Any]] = {}
        for name in (name for name in tensors if name.startswith("adam/")):
            _, place, moment = name.split("/")
            states.setdefault(int(place), {})[moment] = tensors[name]
        self.encoder.load_state_dict(
            {name.removeprefix("weights/"): it for name, it in tensors.items() if name.startswith("weights/")}
        )
        self._optimizer.load_state_dict(self._optimizer.state_dict() | {"state": states})
        self.encoder.config.losses, self.step = saved.losses, len(saved.losses)


def _settings(config: Config) -> dict[str, Any]:
    shape = config.model_dump(exclude={"base_model", "token_scale", "examples", "training", "losses", "weights_sha256"})
    return shape | config.training | {"model": config.base_model.name}

"""Training a LoRA adapter on turns, and writing its folder."""

import json
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import peft
import safetensors.torch
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from forestep.core.errors import UsageError
from forestep.core.text import digest
from forestep.learning.weights.sequences import PackedRow, TokenSequence, can_pack, hidden_states, pack, tokenize
from forestep.learning.weights.turns import TrainingTurn
from forestep.models.fingerprint import FINGERPRINT_TEXT, BaseModelIdentity
from forestep.models.local import LocalModel
from forestep.models.local.adapter import CONFIG_FILE, RECORD_FILE, WEIGHTS_FILE, TuningRecord, checksum
from forestep.models.local.network import context_length, logits_from
from forestep.models.local.ranks import Rank
from forestep.models.local.training import (
    LossEntry,
    Schedule,
    TrainingLog,
    TrainingLoop,
    load_for_training,
)
from forestep.models.local.vocabulary import Vocabulary

_CHECKPOINTS = 5
_MOST_STEPS_BETWEEN_CHECKPOINTS = 50
_HELD_OUT_SHARE = 0.05
_MOST_HELD_OUT_TOKENS = 2000
"""The held-out loss is measured at every checkpoint, so it has to be cheap."""


@dataclass(frozen=True, kw_only=True)
class Tuning:
    """One job of tuning. It can be pickled, so that other processes can share it."""

    model: LocalModel
    episodes: Mapping[str, Sequence[Sequence[TrainingTurn]]]
    """The turns of each episode, by its task's question."""
    privileges: list[str]
    texts: dict[str, str]
    trained_on: dict[str, Any]
    rank: int
    rate: float
    epochs: float
    most_tokens: int | None
    batch_tokens: int
    seed: int
    checkpoints: Path
    out: Path
    """The adapter's folder."""

    def run(self, show: Callable[[str], object], check_cancelled: Callable[[], object]) -> None:
        """Tune, or resume. `show` shows the user a line. `check_cancelled` follows each step, and raises to stop."""
        process = Rank.join(self.model.device)
        network, tokenizer = load_for_training(self.model, process.device)
        vocabulary = Vocabulary(tokenizer, network)
        training, held_out = _split(self._tokenize(vocabulary, context_length(network), show))
        schedule = self._schedule(training)
        tokens = _tokens_seen(schedule, training)
        settings = {"rank": self.rank, "sequences": len(training), "held_out": len(held_out), "tokens": tokens}
        data = digest([(sequence.tokens, sequence.positions) for sequence in training])
        embedding = vocabulary.mean_embeddings([FINGERPRINT_TEXT], network.get_input_embeddings())[0].tolist()
        record = TuningRecord(
            base_model=BaseModelIdentity.of(self.model.name, embedding),
            privileges=self.privileges,
            texts=self.texts,
            trained_on=self.trained_on,
            training=asdict(schedule) | settings | {"data": data},
        )
        epochs = schedule.steps * schedule.batch_size / len(training)
        show(f"Tuning on {len(training):,} sequences for {epochs:.1f} epochs: {tokens:,} tokens.")
        log = TrainingLog(schedule.steps, show)

        def after_step(entry: LossEntry) -> None:
            log(entry)
            check_cancelled()

        trainer = LoraTrainer(network, record, self.rank, schedule, training, held_out, process, self.out)
        save_every = min(math.ceil(schedule.steps / _CHECKPOINTS), _MOST_STEPS_BETWEEN_CHECKPOINTS)
        trainer.train(self.checkpoints, at_once=schedule.batch_size, save_every=save_every, report=after_step)

    def _tokenize(
        self, vocabulary: Vocabulary, context: int, show: Callable[[str], object]
    ) -> dict[str, list[TokenSequence]]:
        """Return each task's sequences, without those that are too long for the model."""
        by_task: dict[str, list[TokenSequence]] = {}
        too_long = 0
        for question, task_episodes in self.episodes.items():
            for turns in task_episodes:
                for sequence in tokenize(turns, vocabulary):
                    if len(sequence.tokens) > context:
                        too_long += 1
                    else:
                        by_task.setdefault(question, []).append(sequence)
        if not by_task:
            raise UsageError(
                f"No successful episode has a step to learn within the model's {context:,} tokens. "
                "Lower --max-observation, or tune a model with a longer context."
            )
        if too_long:
            show(f"Sequences left out for being longer than the model's {context:,} tokens: {too_long:,}.")
        return by_task

    def _schedule(self, training: Sequence[TokenSequence]) -> Schedule:
        epoch_tokens = _count_tokens(training)
        mean_length = epoch_tokens / len(training)
        batch_size = min(max(1, round(self.batch_tokens / mean_length)), len(training))
        tokens = min(self.epochs * epoch_tokens, self.most_tokens or math.inf)
        steps = max(1, round(tokens / (batch_size * mean_length)))
        return Schedule(steps, batch_size, self.rate, self.seed)


def _split(by_task: dict[str, list[TokenSequence]]) -> tuple[list[TokenSequence], list[TokenSequence]]:
    """Return the training and the held-out sequences, each once. A task is wholly on one side."""
    training: list[TokenSequence] = []
    held_out: list[TokenSequence] = []
    most_held_out_tasks = int(_HELD_OUT_SHARE * len(by_task))
    for index, question in enumerate(sorted(by_task, key=digest)):
        if index < most_held_out_tasks and _count_tokens(held_out) < _MOST_HELD_OUT_TOKENS:
            held_out += by_task[question]
        else:
            training += by_task[question]
    distinct = dict.fromkeys(training)
    unseen = [sequence for sequence in dict.fromkeys(held_out) if sequence not in distinct]
    return list(distinct), unseen


def _tokens_seen(schedule: Schedule, training: Sequence[TokenSequence]) -> int:
    total = 0
    for step in range(schedule.steps):
        total += _count_tokens([training[index] for index in schedule.batch(step, len(training))])
    return total


def _count_tokens(sequences: Sequence[TokenSequence]) -> int:
    return sum(len(sequence.tokens) for sequence in sequences)


class LoraTrainer(TrainingLoop[TokenSequence, TuningRecord]):
    """Trains an adapter on every linear layer, by the loss on the replies' tokens, and saves it in `out`."""

    rate_option = "the rate of weights"

    def __init__(
        self,
        network: Any,
        record: TuningRecord,
        rank: int,
        schedule: Schedule,
        training: Sequence[TokenSequence],
        held_out: Sequence[TokenSequence],
        process: Rank,
        out: Path,
    ) -> None:
        self._out = out
        self._network = network
        self._packs = can_pack(network)
        config = peft.LoraConfig(r=rank, lora_alpha=2 * rank, target_modules="all-linear", task_type="CAUSAL_LM")
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(schedule.seed)
            self._tuned = peft.get_peft_model(network, config)  # This adds the layers to `network` itself.
        parameters = {name: parameter for name, parameter in network.named_parameters() if parameter.requires_grad}
        super().__init__(parameters, record, schedule, training, held_out, process)

    def _summed_losses(self, examples: Sequence[TokenSequence], at_once: int) -> Iterator[Tensor]:
        rows = pack(examples) if self._packs else map(PackedRow, examples)
        for row in rows:
            # Logits cost a small model a fifth of its time, so they are computed only where there is a loss.
            logits = logits_from(self._network, hidden_states(self._network, row))
            yield cross_entropy(logits, torch.tensor(row.targets, device=logits.device), reduction="sum")

    def _save(self, folder: Path) -> None:
        """Write our record first. It holds the checksum, so files that were cut short are never taken for whole."""
        tensors = peft.get_peft_model_state_dict(self._tuned, save_embedding_layers=False)
        weights = safetensors.torch.save({name: tensor.cpu() for name, tensor in tensors.items()}, {"format": "pt"})
        fields = self._tuned.peft_config["default"].to_dict()
        fields["base_model_name_or_path"] = self.record.base_model.name.removeprefix("local:")
        fields["inference_mode"] = True
        config = json.dumps(fields, indent=2, default=sorted)  # Some of its values are sets.
        self.record.sha256 = checksum(json.loads(config), weights)
        self._out.mkdir(exist_ok=True)
        (self._out / RECORD_FILE).write_text(self.record.model_dump_json(indent=2), encoding="utf-8")
        (self._out / CONFIG_FILE).write_text(config, encoding="utf-8")
        (self._out / WEIGHTS_FILE).write_bytes(weights)

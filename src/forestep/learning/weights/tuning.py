"""Training a LoRA adapter on turns, and writing its folder."""

import json
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import peft
import safetensors.torch
import torch
from torch import Tensor

from forestep.core.errors import UsageError
from forestep.core.text import digest
from forestep.eot.soft_tokens import GraphContext
from forestep.eot.training.sequences import BlockWriter
from forestep.learning.weights.sequences import group
from forestep.learning.weights.turns import TrainingTurn
from forestep.models.local import LocalModel
from forestep.models.local.adapter import CONFIG_FILE, RECORD_FILE, WEIGHTS_FILE, TuningRecord, checksum
from forestep.models.local.packing import SequenceGroup, SoftTokens
from forestep.models.local.ranks import Rank
from forestep.models.local.trainable import TrainableModel
from forestep.models.local.training import LossEntry, Schedule, TrainingLog, TrainingLoop
from forestep.policy.context import ContextBlock

_CHECKPOINTS = 5
_MOST_STEPS_BETWEEN_CHECKPOINTS = 50
_HELD_OUT_SHARE = 0.05
_MOST_HELD_OUT_TOKENS = 2000
"""The held-out loss is measured at every checkpoint, so it has to be cheap."""
_MOST_HELD_OUT_FOR_FORECASTS = 10_000
"""The accuracy of forecasts is measured only once, and needs more."""
_TIMES_FOR_A_SURPRISE = 3
"""How often in an epoch a surprise is shown. It is the one sure sign of what the model has yet to learn."""


@dataclass(frozen=True, kw_only=True)
class Tuning:
    """One job of tuning. It can be pickled, so that other processes can share it."""

    model: LocalModel
    episodes: Mapping[str, Sequence[Sequence[TrainingTurn]]]
    """The turns of each episode, by its task's question."""
    forecasts: bool = False
    """Whether the turns teach outcomes too."""
    context: GraphContext | None = None
    """Writes the graphs of turns that have one."""
    start: Path | None = None
    """The folder of an adapter to go on from."""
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
        model = TrainableModel(self.model, process.device)
        turns = [turn for episodes in self.episodes.values() for episode in episodes for turn in episode]
        block, make_trainer = self._prepare(model, turns)
        most_held_out = _MOST_HELD_OUT_FOR_FORECASTS if self.forecasts else _MOST_HELD_OUT_TOKENS
        training, held_out = _split(self._tokenize(model, block, show), most_held_out)
        schedule = self._schedule(training)
        tokens = _tokens_seen(schedule, training)
        settings = {"rank": self.rank, "sequences": len(training), "held_out": len(held_out), "tokens": tokens}
        data = digest([(sequence.tokens, sequence.positions) for each in training for sequence in each.sequences])
        record = TuningRecord(
            base_model=model.identity(),
            privileges=self.privileges,
            texts=self.texts,
            forecasts=self.forecasts,
            trained_on=self.trained_on,
            training=asdict(schedule) | settings | {"data": data},
        )
        epochs = schedule.steps * schedule.batch_size / len(training)
        show(f"Tuning on {len(training):,} sequences for {epochs:.1f} epochs: {tokens:,} tokens.")
        log = TrainingLog(schedule.steps, show)

        def after_step(entry: LossEntry) -> None:
            log(entry)
            check_cancelled()

        trainer = make_trainer(
            model=model,
            record=record,
            schedule=schedule,
            training=training,
            held_out=held_out,
            process=process,
            out=self.out,
        )
        if self.start:
            trainer.start_from(self.start)
        save_every = min(math.ceil(schedule.steps / _CHECKPOINTS), _MOST_STEPS_BETWEEN_CHECKPOINTS)
        trainer.train(self.checkpoints, save_every=save_every, report=after_step)

    def _prepare(
        self, model: TrainableModel, turns: Sequence[TrainingTurn]
    ) -> tuple[BlockWriter, Callable[..., "LoraTrainer"]]:
        """Return what writes a turn's graph as a block, and what makes the trainer."""
        return lambda view: ContextBlock(self.context.write(view) if self.context else ""), LoraTrainer

    def _tokenize(
        self, model: TrainableModel, block: BlockWriter, show: Callable[[str], object]
    ) -> dict[str, list[SequenceGroup]]:
        """Return each task's sequences, without those that are too long for the model."""
        by_task: dict[str, list[SequenceGroup]] = {}
        too_long = 0
        context = model.context
        for question, task_episodes in self.episodes.items():
            for turns in task_episodes:
                for each in group([_showing_graph(turn, block) for turn in turns], model.vocabulary):
                    fitting = tuple(sequence for sequence in each.sequences if len(sequence.tokens) <= context)
                    too_long += len(each.sequences) - len(fitting)
                    if fitting:
                        by_task.setdefault(question, []).append(replace(each, sequences=fitting))
        if not by_task:
            raise UsageError(
                f"No episode has a step to learn within the model's {context:,} tokens. "
                "Lower --max-observation, or tune a model with a longer context."
            )
        if too_long:
            show(f"Sequences left out for being longer than the model's {context:,} tokens: {too_long:,}.")
        return by_task

    def _schedule(self, training: Sequence[SequenceGroup]) -> Schedule:
        epoch_tokens = _count_tokens(training)
        mean_length = epoch_tokens / len(training)
        batch_size = min(max(1, round(self.batch_tokens / mean_length)), len(training))
        tokens = min(self.epochs * epoch_tokens, self.most_tokens or math.inf)
        steps = max(1, round(tokens / (batch_size * mean_length)))
        return Schedule(steps, batch_size, self.rate, self.seed)


def _showing_graph(turn: TrainingTurn, block: BlockWriter) -> TrainingTurn:
    return replace(turn, request=block(turn.view).on(turn.request)) if turn.view else turn


def _split(
    by_task: dict[str, list[SequenceGroup]], most_held_out: int
) -> tuple[list[SequenceGroup], list[SequenceGroup]]:
    """Return the groups of an epoch, and the held-out ones. A task is wholly on one side."""
    training: list[SequenceGroup] = []
    held_out: list[SequenceGroup] = []
    most_held_out_tasks = int(_HELD_OUT_SHARE * len(by_task))
    for index, question in enumerate(sorted(by_task, key=digest)):
        if index < most_held_out_tasks and _count_tokens(held_out) < most_held_out:
            held_out += by_task[question]
        else:
            training += by_task[question]
    epoch = []
    for each in dict.fromkeys(training):
        epoch += [each] * (_TIMES_FOR_A_SURPRISE if each.has_surprise else 1)
    seen = {sequence for each in training for sequence in each.sequences}
    unseen = []
    for each in dict.fromkeys(held_out):
        if new := tuple(sequence for sequence in each.sequences if sequence not in seen):
            unseen.append(SequenceGroup(new))
    return epoch, unseen


def _tokens_seen(schedule: Schedule, training: Sequence[SequenceGroup]) -> int:
    total = 0
    for step in range(schedule.steps):
        total += _count_tokens([training[index] for index in schedule.batch(step, len(training))])
    return total


def _count_tokens(groups: Sequence[SequenceGroup]) -> int:
    return sum(each.size for each in groups)


class LoraTrainer(TrainingLoop[SequenceGroup, TuningRecord]):
    """Trains an adapter on every linear layer, by the loss on the replies' tokens, and saves it in `out`."""

    rate_option = "the rate of weights"

    def __init__(
        self,
        *,
        model: TrainableModel,
        record: TuningRecord,
        schedule: Schedule,
        training: Sequence[SequenceGroup],
        held_out: Sequence[SequenceGroup],
        process: Rank,
        out: Path,
        soft_tokens: SoftTokens | None = None,
        other_parameters: Mapping[str, torch.nn.Parameter] | None = None,
    ) -> None:
        self.out = out
        self._model = model
        self._soft_tokens = soft_tokens
        network = model.network
        rank = record.training["rank"]
        self._all_held_out = held_out
        config = peft.LoraConfig(r=rank, lora_alpha=2 * rank, target_modules="all-linear", task_type="CAUSAL_LM")
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(schedule.seed)
            self._tuned = peft.get_peft_model(network, config)  # This adds the layers to `network` itself.
        parameters = {name: parameter for name, parameter in network.named_parameters() if parameter.requires_grad}
        parameters |= other_parameters or {}
        every = math.ceil(_count_tokens(held_out) / _MOST_HELD_OUT_TOKENS) if record.forecasts else 1
        super().__init__(parameters, record, schedule, training, held_out[:: every or 1], process)

    def start_from(self, adapter: Path) -> None:
        """Begin with the weights of an adapter that this class saved."""
        peft.set_peft_model_state_dict(self._tuned, safetensors.torch.load_file(adapter / WEIGHTS_FILE))

    def _summed_losses(self, examples: Sequence[SequenceGroup]) -> Iterator[Tensor]:
        for row in self._model.packed.rows(examples):
            yield self._model.losses(row, self._soft_tokens).sum()

    @torch.no_grad()
    def _judge_forecasts(self) -> Iterator[bool]:
        """Yield, for each held-out outcome, whether the likeliest token is the right one all the way."""
        for row in self._model.packed.rows(self._all_held_out):
            hits = self._model.logits(row).argmax(-1).cpu() == torch.tensor(row.targets)
            for sequence, own in zip(row.sequences, row.by_sequence(hits), strict=True):
                if sequence.is_outcome:
                    yield bool(own.all())

    def _save(self, folder: Path) -> None:
        """Write our record first. It holds the checksum, so files that were cut short are never taken for whole."""
        if self.record.forecasts:
            rights = list(self._judge_forecasts())
            self.record.held_out_forecasts = (sum(rights), len(rights))
        tensors = peft.get_peft_model_state_dict(self._tuned, save_embedding_layers=False)
        weights = safetensors.torch.save({name: tensor.cpu() for name, tensor in tensors.items()}, {"format": "pt"})
        fields = self._tuned.peft_config["default"].to_dict()
        fields["base_model_name_or_path"] = self.record.base_model.name.removeprefix("local:")
        fields["inference_mode"] = True
        config = json.dumps(fields, indent=2, default=sorted)  # Some of its values are sets.
        self.record.sha256 = checksum(json.loads(config), weights)
        self.out.mkdir(exist_ok=True)
        (self.out / RECORD_FILE).write_text(self.record.model_dump_json(indent=2), encoding="utf-8")
        (self.out / CONFIG_FILE).write_text(config, encoding="utf-8")
        (self.out / WEIGHTS_FILE).write_bytes(weights)

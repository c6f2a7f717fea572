"""Training an encoder: through a frozen language model for soft tokens, or by itself as an evaluator."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

import torch
from accelerate import Accelerator
from torch import Tensor

from forestep.core.errors import UsageError
from forestep.core.model import Request
from forestep.core.text import digest
from forestep.eot.config import CONFIG_FILE, Config
from forestep.eot.features import Vector
from forestep.eot.graph_view import GraphView
from forestep.eot.network import Encoder, stacked
from forestep.eot.training.examples import Example
from forestep.eot.training.frozen import FrozenModel, TokenizedExample, block_for
from forestep.eot.training.rankings import Ranking
from forestep.models.local.training import CHECKPOINT_FILE, LossEntry, Schedule, TrainingLoop
from forestep.models.local.training import Example as AnyExample

MAX_HELD_OUT = 256
_GRAPHS_TO_STANDARDISE_BY = 256


class EncoderTrainer(TrainingLoop[AnyExample]):
    rate_option = "--learning-rate"
    encoder: Encoder

    def train(self, folder: Path, *, at_once: int, save_every: int, report: Callable[[LossEntry], object]) -> None:
        if (folder / CONFIG_FILE).exists() and not (folder / CHECKPOINT_FILE).exists():
            raise UsageError(f"{folder} already holds an encoder, with no checkpoint to resume. Choose a new --out.")
        super().train(folder, at_once=at_once, save_every=save_every, report=report)

    def _config(self) -> str:
        return self.encoder.config.model_copy(update={"losses": self.losses}).model_dump_json()

    def _read_config(self, config: str) -> tuple[dict[str, Any], list[LossEntry]]:
        saved = Config.model_validate_json(config)
        not_settings = {"format", "base_model", "token_scale", "examples", "training", "losses", "weights_sha256"}
        settings = saved.model_dump(exclude=not_settings) | saved.training | {"model": saved.base_model.name}
        return settings, saved.losses

    def _save(self, folder: Path) -> None:
        self.encoder.config.losses = self.losses
        self.encoder.save(folder)


class Trainer(EncoderTrainer[TokenizedExample]):
    def __init__(
        self,
        frozen: FrozenModel,
        config: Config,
        schedule: Schedule,
        training: Sequence[Example],
        held_out: Sequence[Example],
        accelerator: Accelerator,
    ) -> None:
        contents = []
        for example in training:
            contents.append((*_contents(example.view), Request(example.messages).digest, example.action))
        self.encoder = _new_encoder(config, schedule, contents, len(held_out)).to(frozen.device)
        sample = [example.view for example in training[:_GRAPHS_TO_STANDARDISE_BY]]
        self.encoder.standardise_for(frozen.node_features(sample, config))
        self._frozen = frozen
        tokenized = frozen.encode([*training, *held_out[:MAX_HELD_OUT]], block_for(self.encoder))
        parameters = dict(self.encoder.named_parameters())
        super().__init__(parameters, schedule, tokenized[: len(training)], tokenized[len(training) :], accelerator)

    def _summed_losses(self, examples: Sequence[TokenizedExample], at_once: int) -> Iterator[Tensor]:
        for _, losses in self._frozen.losses(examples, self.encoder, at_once):
            yield losses.sum()


@dataclass(frozen=True)
class ReadRanking:
    """A ranking with its nodes' features, so that training never needs the language model again."""

    ranking: Ranking
    rows: list[Vector]
    target_count: int = 1


class ValueTrainer(EncoderTrainer[ReadRanking]):
    """The loss is minus the log of the probability, among siblings, of those that led to success."""

    def __init__(
        self,
        config: Config,
        schedule: Schedule,
        training: Sequence[ReadRanking],
        held_out: Sequence[ReadRanking],
        accelerator: Accelerator,
    ) -> None:
        contents = [(*_contents(each.ranking.view), each.ranking.succeeded) for each in training]
        self._device = accelerator.device
        self.encoder = _new_encoder(config, schedule, contents, len(held_out)).to(self._device)
        sample = training[:_GRAPHS_TO_STANDARDISE_BY]
        self.encoder.standardise_for([stacked(each.rows, self._device) for each in sample])
        super().__init__(dict(self.encoder.named_parameters()), schedule, training, held_out, accelerator)

    @torch.no_grad()
    def held_out_accuracy(self) -> dict[str, float]:
        """How often the top sibling led to success, beside what picking at random would give."""
        if not self._held_out:
            return {}
        hits = []
        for each in self._held_out:
            (scores,) = self._sibling_scores([each])
            hits.append(each.ranking.succeeded[int(scores.argmax())])
        chance = fmean(fmean(each.ranking.succeeded) for each in self._held_out)
        return {"accuracy": fmean(hits), "chance": chance}

    def _summed_losses(self, examples: Sequence[ReadRanking], at_once: int) -> Iterator[Tensor]:
        for start in range(0, len(examples), at_once):
            batch = examples[start : start + at_once]
            losses = []
            for each, scores in zip(batch, self._sibling_scores(batch), strict=True):
                succeeded = torch.tensor(each.ranking.succeeded, device=self._device)
                losses.append(scores.logsumexp(0) - scores[succeeded].logsumexp(0))
            yield torch.stack(losses).sum()

    def _sibling_scores(self, batch: Sequence[ReadRanking]) -> list[Tensor]:
        features = [stacked(each.rows, self._device) for each in batch]
        scores = self.encoder.encode_all(features, [each.ranking.view for each in batch])
        return [by_node[-len(each.ranking.succeeded) :] for each, by_node in zip(batch, scores, strict=True)]


def _new_encoder(config: Config, schedule: Schedule, contents: Sequence[object], held_out: int) -> Encoder:
    """`contents` identify the training data, so that a checkpoint is resumed only with the same."""
    config.training = asdict(schedule) | {"examples": len(contents), "held_out": held_out, "data": digest(contents)}
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(schedule.seed)
        return Encoder(config)


def _contents(view: GraphView) -> tuple[object, ...]:
    return (view.texts, view.parents, *view.details)

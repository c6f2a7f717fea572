"""Training an encoder by the paper's "Training Details": Adam with a cosine decay, on one of the two losses."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from statistics import fmean
from typing import Any

import torch
from torch import Tensor

from forestep.core.errors import UsageError
from forestep.core.model import Request
from forestep.core.text import digest
from forestep.eot.config import CONFIG_FILE, EncoderConfig
from forestep.eot.graph_view import GraphView
from forestep.eot.network import Encoder, stacked
from forestep.eot.training.examples import ActionExample
from forestep.eot.training.frozen_model import FrozenModel, TokenizedExample, block_for, micro_batches
from forestep.eot.training.loss import action_loss, ranking_loss, sibling_scores
from forestep.eot.training.rankings import FeaturedRanking
from forestep.models.local.ranks import Rank
from forestep.models.local.training import CHECKPOINT_FILE, ExampleT, LossEntry, Schedule, TrainingLoop

MAX_HELD_OUT = 256
_GRAPHS_TO_STANDARDISE_BY = 256


class EncoderTrainer(TrainingLoop[ExampleT, EncoderConfig]):
    """The training loop, with an encoder's checkpoints and files."""

    rate_option = "--learning-rate"
    memory_advice = "Lower --micro-batch, and the same command resumes."
    encoder: Encoder

    def train(self, folder: Path, *, at_once: int, save_every: int, report: Callable[[LossEntry], object]) -> None:
        if (folder / CONFIG_FILE).exists() and not (folder / CHECKPOINT_FILE).exists():
            raise UsageError(f"{folder} already holds an encoder, with no checkpoint to resume. Choose a new --out.")
        super().train(folder, at_once=at_once, save_every=save_every, report=report)

    def _settings(self, record: EncoderConfig) -> dict[str, Any]:
        not_settings = {"format", "base_model", "token_scale", "examples", "training", "losses", "weights_sha256"}
        return record.model_dump(exclude=not_settings) | super()._settings(record)

    def _save(self, folder: Path) -> None:
        self.encoder.save(folder)


class SoftTokenTrainer(EncoderTrainer[TokenizedExample]):
    """Trains soft tokens through a frozen language model, by `action_loss`."""

    def __init__(
        self,
        frozen: FrozenModel,
        config: EncoderConfig,
        schedule: Schedule,
        training: Sequence[ActionExample],
        held_out: Sequence[ActionExample],
        rank: Rank,
    ) -> None:
        contents = []
        for example in training:
            contents.append((*_contents(example.view), Request(example.messages).digest, example.action))
        self.encoder = _new_encoder(config, schedule, contents, len(held_out)).to(frozen.device)
        sample = [example.view for example in training[:_GRAPHS_TO_STANDARDISE_BY]]
        self.encoder.standardise_for(frozen.node_features(sample, config))
        self.frozen = frozen
        tokenized = frozen.tokenize([*training, *held_out[:MAX_HELD_OUT]], block_for(config))
        parameters = dict(self.encoder.named_parameters())
        count = len(training)
        super().__init__(parameters, config, schedule, tokenized[:count], tokenized[count:], rank)

    def _summed_losses(self, examples: Sequence[TokenizedExample], at_once: int) -> Iterator[Tensor]:
        for batch in micro_batches(examples, at_once):
            yield action_loss(self.frozen, self.encoder, batch).sum()


class EvaluatorTrainer(EncoderTrainer[FeaturedRanking]):
    """Trains an evaluator by `ranking_loss`, with no language model in the loop."""

    def __init__(
        self,
        config: EncoderConfig,
        schedule: Schedule,
        training: Sequence[FeaturedRanking],
        held_out: Sequence[FeaturedRanking],
        rank: Rank,
    ) -> None:
        contents = [(*_contents(each.ranking.view), each.ranking.succeeded) for each in training]
        self.encoder = _new_encoder(config, schedule, contents, len(held_out)).to(rank.device)
        sample = training[:_GRAPHS_TO_STANDARDISE_BY]
        self.encoder.standardise_for([stacked(each.rows, rank.device) for each in sample])
        super().__init__(dict(self.encoder.named_parameters()), config, schedule, training, held_out, rank)

    @torch.no_grad()
    def held_out_accuracy(self) -> dict[str, float]:
        """Return how often the top sibling led to success, and what picking at random would give."""
        if not self.held_out:
            return {}
        hits = []
        for each in self.held_out:
            (scores,) = sibling_scores(self.encoder, [each])
            hits.append(each.ranking.succeeded[int(scores.argmax())])
        chance = fmean(fmean(each.ranking.succeeded) for each in self.held_out)
        return {"accuracy": fmean(hits), "chance": chance}

    def _summed_losses(self, examples: Sequence[FeaturedRanking], at_once: int) -> Iterator[Tensor]:
        for start in range(0, len(examples), at_once):
            yield ranking_loss(self.encoder, examples[start : start + at_once]).sum()


def _new_encoder(config: EncoderConfig, schedule: Schedule, contents: Sequence[object], held_out: int) -> Encoder:
    """Make a seeded encoder. `contents` identify the data, so that a checkpoint resumes only with the same."""
    config.training = asdict(schedule) | {"examples": len(contents), "held_out": held_out, "data": digest(contents)}
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(schedule.seed)
        return Encoder(config)


def _contents(view: GraphView) -> tuple[object, ...]:
    return (view.texts, view.parents, *view.details)

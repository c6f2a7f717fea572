"""Training an encoder by the paper's "Training Details": Adam with a cosine decay, on one of the two losses."""

import logging
from collections.abc import Iterator, Sequence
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
from forestep.eot.network import Encoder, stacked
from forestep.eot.training.examples import ActionExample
from forestep.eot.training.graph_tokens import GRAPHS_TO_STANDARDISE_BY, GraphTokens, contents, seeded_encoder
from forestep.eot.training.loss import action_loss, ranking_loss, sibling_scores
from forestep.eot.training.rankings import FeaturedRanking
from forestep.eot.training.sequences import joined_by_graph, tokenize
from forestep.models.local.packing import SequenceGroup
from forestep.models.local.ranks import Rank
from forestep.models.local.trainable import TrainableModel
from forestep.models.local.training import CHECKPOINT_FILE, ExampleT, Schedule, TrainingLoop

log = logging.getLogger("forestep")

MAX_HELD_OUT = 256
_NOT_SETTINGS = {"format", "base_model", "token_scale", "examples", "training"}
_RESULTS = {"losses", "reference_losses", "weights_sha256"}


class EncoderTrainer(TrainingLoop[ExampleT, EncoderConfig]):
    """The training loop, with an encoder's checkpoints and files."""

    rate_option = "--learning-rate"
    memory_advice = "Lower --micro-batch, and the same command resumes."
    encoder: Encoder

    def train(self, folder: Path, **options: Any) -> None:
        if (folder / CONFIG_FILE).exists() and not (folder / CHECKPOINT_FILE).exists():
            raise UsageError(f"{folder} already holds an encoder, with no checkpoint to resume. Choose a new --out.")
        super().train(folder, **options)

    def _settings(self, record: EncoderConfig) -> dict[str, Any]:
        return record.model_dump(exclude=_NOT_SETTINGS | _RESULTS) | super()._settings(record)

    def _save(self, folder: Path) -> None:
        self.encoder.save(folder)


class SoftTokenTrainer(EncoderTrainer[SequenceGroup]):
    """Trains soft tokens through a frozen language model, by `action_loss`."""

    def __init__(
        self,
        model: TrainableModel,
        config: EncoderConfig,
        schedule: Schedule,
        training: Sequence[ActionExample],
        held_out: Sequence[ActionExample],
        rank: Rank,
        *,
        by_graph: bool = False,
    ) -> None:
        """With `by_graph`, neighbouring examples of one graph count as one, and share a pass."""
        data = [(*contents(each.view), Request(each.messages).digest, each.action) for each in training]
        self.model = model
        self.encoder = _new_encoder(config, schedule, data, len(held_out))
        self.tokens = GraphTokens(self.encoder, model)
        self.tokens.initialise([example.view for example in training])
        self._held_out_examples = held_out[:MAX_HELD_OUT]
        groups = tokenize(model, [*training, *self._held_out_examples], self.tokens.block)
        count = len(training)
        epoch = joined_by_graph(training, groups[:count]) if by_graph else groups[:count]
        super().__init__(dict(self.encoder.named_parameters()), config, schedule, epoch, groups[count:], rank)

    def _summed_losses(self, examples: Sequence[SequenceGroup]) -> Iterator[Tensor]:
        for row in self.model.packed.rows(examples, self._at_once):
            yield action_loss(self.model, self.tokens, row).sum()

    def _finish(self) -> None:
        """Set the held-out loss beside the model's own, and beside that on shuffled edges."""
        if not self.held_out:
            return
        references = self.record.reference_losses
        references["model"] = self._mean_loss(tokenize(self.model, self._held_out_examples, None))
        if self.record.reads_edges:
            with self.encoder.on_shuffled_edges():
                references["shuffled"] = self._mean_loss(self.held_out)
        reached = self.record.losses[-1]["held_out_loss"]
        if reached >= references["model"] and self.is_main:
            log.warning(
                "Training ended with a held-out loss of %.3f, and the model's own is %.3f, so the tokens do not help "
                "yet. Train for more --steps, on more searches, or at another --learning-rate.",
                reached,
                references["model"],
            )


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
        data = [(*contents(each.ranking.view), each.ranking.succeeded) for each in training]
        self.encoder = _new_encoder(config, schedule, data, len(held_out)).to(rank.device)
        sample = training[:GRAPHS_TO_STANDARDISE_BY]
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

    def _summed_losses(self, examples: Sequence[FeaturedRanking]) -> Iterator[Tensor]:
        at_once = self._at_once or self._schedule.batch_size
        for start in range(0, len(examples), at_once):
            yield ranking_loss(self.encoder, examples[start : start + at_once]).sum()


def _new_encoder(config: EncoderConfig, schedule: Schedule, data: Sequence[object], held_out: int) -> Encoder:
    """Make a seeded encoder. Its config notes the `data`, so that a checkpoint resumes only with the same."""
    config.training = asdict(schedule) | {"examples": len(data), "held_out": held_out, "data": digest(data)}
    return seeded_encoder(config, schedule.seed)

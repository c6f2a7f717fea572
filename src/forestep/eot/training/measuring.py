"""Measuring encoders without searching: the loss of the next action, and the perplexity of rebuilding a path."""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import combinations
from pathlib import Path
from statistics import fmean

from scipy import stats

from forestep.core.errors import UsageError
from forestep.core.model import Model
from forestep.eot.contexts import as_nodes, as_paths
from forestep.eot.graph_view import PAPER, GraphForm
from forestep.eot.network import Encoder
from forestep.eot.training.examples import Example
from forestep.eot.training.frozen import BlockWriter, FrozenModel, block_for
from forestep.eot.training.preparation import require_local
from forestep.models.fingerprint import FINGERPRINT_TEXT
from forestep.models.local.devices import choose_device

_SIZES_PER_ROW = 3

ExampleSource = Callable[[GraphForm, bool], Sequence[Example]]
"""Gives the examples with their graphs in a form, and of the whole tree or not."""
TextContexts = dict[str, BlockWriter | None]
"""The contexts that need no encoder, by name. `None` shows no graph."""


@dataclass(frozen=True)
class _ExampleLoss:
    example: Example
    nats: float
    tokens: int


@dataclass(frozen=True)
class Estimate:
    """A mean over tasks, with its 95% t interval."""

    name: str
    mean: float
    interval: tuple[float, float] | None


def next_action_loss(
    model: Model, examples_in: ExampleSource, encoders: Sequence[Path]
) -> tuple[list[Estimate], list[Estimate]]:
    """Nats per token for each context, and the paired difference of each two."""
    measured = _measure(model, examples_in, {"no context": None, "textgraph": as_paths}, encoders)
    by_context = {name: _loss_per_token(losses, lambda example: example.task) for name, losses in measured.items()}
    means = [_estimate(name, list(by_task.values())) for name, by_task in by_context.items()]
    differences = []
    for first, second in combinations(by_context, 2):
        gaps = [loss - by_context[second][task] for task, loss in by_context[first].items()]
        differences.append(_estimate(f"{first} - {second}", gaps))
    return means, differences


def probe(model: Model, examples_in: ExampleSource, encoders: Sequence[Path]) -> list[dict[str, object]]:
    """The paper's Figure 1: one row for each range of graph sizes."""
    example_rows = list(map(_row_of, examples_in(PAPER, False)))
    measured = _measure(
        model, examples_in, {"nodes only": partial(as_nodes, mark="-"), "textgraph": as_paths}, encoders
    )
    by_context = {name: _loss_per_token(losses, _row_of) for name, losses in measured.items()}
    table: list[dict[str, object]] = []
    for row in sorted(set(example_rows)):
        sizes = [row * _SIZES_PER_ROW + 1, (row + 1) * _SIZES_PER_ROW]
        perplexity = {name: math.exp(by_row[row]) for name, by_row in by_context.items()}
        table.append({"nodes": sizes, "paths": example_rows.count(row), "perplexity": perplexity})
    return table


def _row_of(example: Example) -> int:
    return (len(example.view.texts) - 1) // _SIZES_PER_ROW


def _measure(
    model: Model, examples_in: ExampleSource, text_contexts: TextContexts, folders: Sequence[Path]
) -> dict[str, list[_ExampleLoss]]:
    """Every example's loss with each text context, and with the encoder in each folder."""
    encoders = {str(folder): Encoder.load(folder) for folder in folders}
    local_model = require_local(model)
    frozen = FrozenModel(local_model, choose_device(local_model.device))
    blocks = dict(text_contexts)
    examples = dict.fromkeys(blocks, examples_in(PAPER, False))
    for name, encoder in encoders.items():
        if encoder.config.is_evaluator:
            raise UsageError(f"{name} is an evaluator, which adds nothing to a prompt. Measure it with forestep eval.")
        examples[name] = examples_in(encoder.config.form, encoder.config.graph == "tree")
        fingerprint = frozen.features([FINGERPRINT_TEXT])[0].tolist()
        encoder.config.check_model(model.name, fingerprint, Path(name))
        encoder.to(frozen.device)
        blocks[name] = block_for(encoder)
    measured = {}
    for name, block in blocks.items():
        tokenized = frozen.encode(examples[name], block)
        losses = frozen.measure(tokenized, encoders.get(name))
        pairs = zip(losses, tokenized, strict=True)
        measured[name] = [_ExampleLoss(each.example, nats, each.target_count) for nats, each in pairs]
    return measured


def _loss_per_token(losses: list[_ExampleLoss], group_of: Callable[[Example], Hashable]) -> dict[Hashable, float]:
    """Pool the examples of each group."""
    members = defaultdict(list)
    for loss in losses:
        members[group_of(loss.example)].append(loss)
    pooled = {}
    for group, group_losses in members.items():
        nats = sum(loss.nats for loss in group_losses)
        tokens = sum(loss.tokens for loss in group_losses)
        pooled[group] = nats / tokens
    return pooled


def _estimate(name: str, values: list[float]) -> Estimate:
    mean = fmean(values)
    if len(values) < 2:
        return Estimate(name, mean, None)
    # `stats.t.interval` would give NaN for values that are all equal.
    margin = float(stats.t.ppf(0.975, len(values) - 1) * stats.sem(values))
    return Estimate(name, mean, (mean - margin, mean + margin))

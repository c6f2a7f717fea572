"""Measuring encoders on unseen tasks without searching: the loss of the next action, and the paper's Figure 1."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import combinations
from pathlib import Path
from statistics import fmean
from typing import Any

import torch
from scipy import stats

from forestep.core.errors import UsageError
from forestep.core.model import Model
from forestep.eot.baselines import as_paths
from forestep.eot.config import Objective
from forestep.eot.graph_view import PAPER, GraphForm
from forestep.eot.network import Encoder
from forestep.eot.soft_tokens import as_nodes
from forestep.eot.training.examples import ActionExample, examples_of, read_collection, split
from forestep.eot.training.frozen_model import (
    BlockWriter,
    FrozenModel,
    TokenizedExample,
    block_for,
    micro_batches,
    require_local,
)
from forestep.eot.training.loss import action_loss
from forestep.models.local.devices import choose_device
from forestep.models.local.network import require_finite

_SIZES_PER_ROW = 3
_AT_ONCE = 8


@dataclass(frozen=True)
class MeanLoss:
    """A mean over tasks of the nats per token, with its 95% t interval."""

    name: str
    mean: float
    interval: tuple[float, float] | None


@dataclass(frozen=True)
class LossComparison:
    """The loss with each context, and the paired difference of each two, on so many tasks and examples."""

    tasks: int
    examples: int
    losses: list[MeanLoss]
    differences: list[MeanLoss]


Measured = list[tuple[TokenizedExample, float]]
"""Examples, each with the summed loss of its action."""


def compare_losses(model: Model, runs: Sequence[Path], held_out: float, encoders: Sequence[Path]) -> LossComparison:
    """Measure the loss of the next action with no context, with the graph as text, and with each encoder."""
    examples_in = partial(_unseen_examples, runs, "action", held_out)
    measured = _measure(model, examples_in, {"no context": None, "textgraph": as_paths}, encoders)
    by_context = {name: _loss_per_token(losses, lambda example: example.task) for name, losses in measured.items()}
    means = [_mean_loss(name, list(by_task.values())) for name, by_task in by_context.items()]
    differences = []
    for first, second in combinations(by_context, 2):
        gaps = [loss - by_context[second][task] for task, loss in by_context[first].items()]
        differences.append(_mean_loss(f"{first} - {second}", gaps))
    return LossComparison(len(by_context["textgraph"]), len(measured["textgraph"]), means, differences)


def probe(model: Model, runs: Sequence[Path], held_out: float, encoders: Sequence[Path]) -> list[dict[str, Any]]:
    """Measure the perplexity of rebuilding a path. Returns Figure 1 as a table, with a row for each range of sizes."""
    examples_in = partial(_unseen_examples, runs, "path", held_out)
    text_contexts: dict[str, BlockWriter] = {"nodes only": partial(as_nodes, mark="-"), "textgraph": as_paths}
    measured = _measure(model, examples_in, text_contexts, encoders)
    by_context = {name: _loss_per_token(losses, _row_of) for name, losses in measured.items()}
    paths_in_row = Counter(_row_of(tokenized.example) for tokenized, _ in measured["textgraph"])
    table = []
    for row, paths in sorted(paths_in_row.items()):
        sizes = [row * _SIZES_PER_ROW + 1, (row + 1) * _SIZES_PER_ROW]
        perplexity = {name: math.exp(by_row[row]) for name, by_row in by_context.items()}
        table.append({"nodes": sizes, "paths": paths, "perplexity": perplexity})
    return table


@torch.no_grad()
def measure_losses(frozen: FrozenModel, encoder: Encoder | None, examples: Sequence[TokenizedExample]) -> Measured:
    """Return each example with its loss, in the order given."""
    loss_by_id: dict[int, float] = {}
    for batch in micro_batches(examples, _AT_ONCE):
        loss_by_id.update(
            zip(
                map(id, batch),
                require_finite(action_loss(frozen, encoder, batch), frozen.network).tolist(),
                strict=True,
            )
        )
    return [(tokenized, loss_by_id[id(tokenized)]) for tokenized in examples]


def _row_of(example: ActionExample) -> int:
    return (len(example.view.texts) - 1) // _SIZES_PER_ROW


def _unseen_examples(
    runs: Sequence[Path], objective: Objective, held_out: float, form: GraphForm, graph: str
) -> list[ActionExample]:
    """Return all the examples of a run on test problems, and only those of the held-out tasks of any other."""
    examples = []
    for run in runs:
        collection = read_collection(run, form, whole_tree=graph == "tree")
        _, unseen = split(examples_of([collection], objective), 1 if collection.test_split else held_out)
        examples += unseen
    if not examples:
        raise UsageError(
            "No task in these runs is held out. Collect more, or pass --held-out 1 if none was trained on."
        )
    return examples


def _measure(
    model: Model,
    examples_in: Callable[[GraphForm, str], list[ActionExample]],
    text_contexts: Mapping[str, BlockWriter | None],
    folders: Sequence[Path],
) -> dict[str, Measured]:
    """Measure every example with each text context, and with the encoder in each folder, in its own form of graph."""
    examples_in = cache(examples_in)
    blocks = dict(text_contexts)
    examples = dict.fromkeys(blocks, examples_in(PAPER, "search"))  # This may refuse, so it comes before any loading.
    encoders = {str(folder): Encoder.load(folder) for folder in folders}
    local_model = require_local(model)
    frozen = FrozenModel(local_model, choose_device(local_model.device))
    for name, encoder in encoders.items():
        if encoder.config.is_evaluator:
            raise UsageError(f"{name} is an evaluator, which adds nothing to a prompt. Measure it with forestep eval.")
        examples[name] = examples_in(encoder.config.form, encoder.config.graph)
        encoder.config.check_model(model.name, frozen.fingerprint(), Path(name))
        encoder.to(frozen.device)
        blocks[name] = block_for(encoder.config)
    measured = {}
    for name, block in blocks.items():
        measured[name] = measure_losses(frozen, encoders.get(name), frozen.tokenize(examples[name], block))
    return measured


def _loss_per_token(measured: Measured, group_of: Callable[[ActionExample], Hashable]) -> dict[Hashable, float]:
    """Return the nats per token of each group, with its examples pooled."""
    nats: dict[Hashable, float] = defaultdict(float)
    tokens: Counter[Hashable] = Counter()
    for tokenized, loss in measured:
        group = group_of(tokenized.example)
        nats[group] += loss
        tokens[group] += tokenized.target_count
    return {group: nats[group] / tokens[group] for group in nats}


def _mean_loss(name: str, values: list[float]) -> MeanLoss:
    mean = fmean(values)
    if len(values) < 2:
        return MeanLoss(name, mean, None)
    # `stats.t.interval` would give NaN for values that are all equal.
    margin = float(stats.t.ppf(0.975, len(values) - 1) * stats.sem(values))
    return MeanLoss(name, mean, (mean - margin, mean + margin))

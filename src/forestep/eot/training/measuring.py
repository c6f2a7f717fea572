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
from forestep.eot.blocks import as_nodes, as_paths
from forestep.eot.config import EncoderConfig, Objective
from forestep.eot.graph_view import GraphView, ViewRules
from forestep.eot.network import Encoder
from forestep.eot.training.examples import ActionExample, examples_of, read_collection, split
from forestep.eot.training.graph_tokens import GraphTokens
from forestep.eot.training.loss import action_loss
from forestep.eot.training.preparation import are_compact, require_local
from forestep.eot.training.sequences import BlockWriter, tokenize
from forestep.models.local.devices import choose_device
from forestep.models.local.network import require_finite
from forestep.models.local.packing import TokenSequence
from forestep.models.local.trainable import TrainableModel
from forestep.policy.context import ContextBlock

_SIZES_PER_ROW = 3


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


@dataclass(frozen=True)
class Measured:
    """An example, with the summed loss of its action and the action's length in tokens."""

    example: ActionExample
    loss: float
    tokens: int


def compare_losses(model: Model, runs: Sequence[Path], held_out: float, encoders: Sequence[Path]) -> LossComparison:
    """Measure the loss of the next action with no context, with the graph as text, and with each encoder."""
    examples_in = cache(partial(_unseen_examples, runs, "action", held_out))
    compact = are_compact(examples_in(ViewRules()))
    for folder in encoders:
        if EncoderConfig.read(folder).compact != compact:
            raise UsageError(
                f"These runs have {'compact' if compact else 'full'} prompts, and {folder} was trained on the other "
                "kind. Collect them as its training runs were."
            )
    measured = _measure(model, examples_in, {"no context": None, "textgraph": _in_text(as_paths)}, encoders)
    by_context = {name: _loss_per_token(losses, lambda example: example.task) for name, losses in measured.items()}
    means = [_mean_loss(name, list(by_task.values())) for name, by_task in by_context.items()]
    differences = []
    for first, second in combinations(by_context, 2):
        gaps = [loss - by_context[second][task] for task, loss in by_context[first].items()]
        differences.append(_mean_loss(f"{first} - {second}", gaps))
    return LossComparison(len(by_context["textgraph"]), len(measured["textgraph"]), means, differences)


def probe(model: Model, runs: Sequence[Path], held_out: float, encoders: Sequence[Path]) -> list[dict[str, Any]]:
    """Measure the perplexity of rebuilding a path. Returns Figure 1 as a table, with a row for each range of sizes."""
    examples_in = cache(partial(_unseen_examples, runs, "path", held_out))
    text_contexts = {"nodes only": _in_text(as_nodes), "textgraph": _in_text(as_paths)}
    measured = _measure(model, examples_in, text_contexts, encoders)
    by_context = {name: _loss_per_token(losses, _row_of) for name, losses in measured.items()}
    paths_in_row = Counter(_row_of(each.example) for each in measured["textgraph"])
    table = []
    for row, paths in sorted(paths_in_row.items()):
        sizes = [row * _SIZES_PER_ROW + 1, (row + 1) * _SIZES_PER_ROW]
        perplexity = {name: math.exp(by_row[row]) for name, by_row in by_context.items()}
        table.append({"nodes": sizes, "paths": paths, "perplexity": perplexity})
    return table


@torch.no_grad()
def measure_losses(
    model: TrainableModel, examples: Sequence[ActionExample], block: BlockWriter | None, tokens: GraphTokens | None
) -> list[Measured]:
    """Measure each example with a `block` in its prompt, whose soft tokens, if it has any, are from `tokens`."""
    groups = tokenize(model, examples, block)
    losses: dict[TokenSequence, float] = {}
    for row in model.packed.rows(groups):
        of_row = require_finite(action_loss(model, tokens, row), model.network)
        losses.update(zip(row.sequences, of_row.tolist(), strict=True))
    pairs = zip(examples, groups, strict=True)
    return [Measured(example, losses[group.sequences[0]], group.target_count) for example, group in pairs]


def _in_text(write: Callable[[GraphView], str]) -> BlockWriter:
    return lambda view: ContextBlock(write(view))


def _row_of(example: ActionExample) -> int:
    return (len(example.view.texts) - 1) // _SIZES_PER_ROW


def _unseen_examples(
    runs: Sequence[Path], objective: Objective, held_out: float, rules: ViewRules
) -> list[ActionExample]:
    """Return all the examples of a run on test problems, and only those of the held-out tasks of any other."""
    examples = []
    for run in runs:
        collection = read_collection(run, rules)
        _, unseen = split(examples_of([collection], objective), 1 if collection.test_split else held_out)
        examples += unseen
    if not examples:
        raise UsageError(
            "No task in these runs is held out. Collect more, or pass --held-out 1 if none was trained on."
        )
    return examples


def _measure(
    model: Model,
    examples_in: Callable[[ViewRules], list[ActionExample]],
    text_contexts: Mapping[str, BlockWriter | None],
    folders: Sequence[Path],
) -> dict[str, list[Measured]]:
    """Measure every example with each text context, and with the encoder in each folder, in its own form of graph."""
    plain = examples_in(ViewRules())  # This may refuse, so it comes before any loading.
    encoders = {folder: Encoder.load(folder) for folder in folders}
    local_model = require_local(model)
    frozen = TrainableModel(local_model, choose_device(local_model.device))
    for folder, encoder in encoders.items():
        if encoder.config.is_evaluator:
            raise UsageError(
                f"{folder} is an evaluator, which adds nothing to a prompt. Measure it with forestep eval."
            )
        encoder.config.check_model(model.name, frozen.fingerprint(), folder)
        encoder.config.check_adapter(model, folder)
    measured = {name: measure_losses(frozen, plain, block, None) for name, block in text_contexts.items()}
    for folder, encoder in encoders.items():
        tokens = GraphTokens(encoder, frozen)
        measured[str(folder)] = measure_losses(frozen, examples_in(encoder.config.rules), tokens.block, tokens)
    return measured


def _loss_per_token(
    measured: Sequence[Measured], group_of: Callable[[ActionExample], Hashable]
) -> dict[Hashable, float]:
    """Return the nats per token of each group, with its examples pooled."""
    nats: dict[Hashable, float] = defaultdict(float)
    tokens: Counter[Hashable] = Counter()
    for each in measured:
        group = group_of(each.example)
        nats[group] += each.loss
        tokens[group] += each.tokens
    return {group: nats[group] / tokens[group] for group in nats}


def _mean_loss(name: str, values: list[float]) -> MeanLoss:
    mean = fmean(values)
    if len(values) < 2:
        return MeanLoss(name, mean, None)
    # `stats.t.interval` would give NaN for values that are all equal.
    margin = float(stats.t.ppf(0.975, len(values) - 1) * stats.sem(values))
    return MeanLoss(name, mean, (mean - margin, mean + margin))

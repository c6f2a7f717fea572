"""Measuring encoders without searching: the loss of the next action, and the perplexity of rebuilding a path."""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import combinations
from pathlib import Path
from statistics import fmean, stdev

from scipy import stats

from forestep.core.graph_view import GraphView
from forestep.core.model import Model
from forestep.encoder.config import FINGERPRINT_TEXT
from forestep.encoder.network import Encoder
from forestep.learning.encoder.examples import Example
from forestep.learning.encoder.frozen import FrozenModel, block_for
from forestep.learning.encoder.preparation import local
from forestep.models.local import weights
from forestep.policy.contexts.block import as_nodes, as_paths

_SIZES_A_ROW = 3

Backdrops = dict[str, Callable[[GraphView], str] | None]
Measured = dict[str, list[tuple[float, int]]]
"""For each context, each example's summed loss and its number of tokens."""


@dataclass(frozen=True)
class Estimate:
    """A mean over tasks, with its 95% t interval."""

    name: str
    mean: float
    interval: tuple[float, float] | None


def next_action_loss(
    model: Model, examples: Sequence[Example], encoders: Sequence[Path]
) -> tuple[list[Estimate], list[Estimate]]:
    """Nats a token for each context, and the paired difference of each two."""
    by_task = {}
    for name, losses in _measure(model, examples, {"no context": None, "textgraph": as_paths}, encoders).items():
        by_task[name] = list(_pooled([example.task for example in examples], losses).values())
    gaps = {
        f"{a} - {b}": [x - y for x, y in zip(by_task[a], by_task[b], strict=True)] for a, b in combinations(by_task, 2)
    }
    return [_estimate(*each) for each in by_task.items()], [_estimate(*each) for each in gaps.items()]


def probe(model: Model, examples: Sequence[Example], encoders: Sequence[Path]) -> list[dict[str, object]]:
    """The paper's Figure 1: one row for each range of graph sizes."""
    rows = [(len(example.view.texts) - 1) // _SIZES_A_ROW for example in examples]
    measured = _measure(model, examples, {"nodes only": partial(as_nodes, mark="-"), "textgraph": as_paths}, encoders)
    pooled = {name: _pooled(rows, losses) for name, losses in measured.items()}
    return [
        {
            "nodes": [row * _SIZES_A_ROW + 1, (row + 1) * _SIZES_A_ROW],
            "paths": rows.count(row),
            "perplexity": {name: math.exp(losses[row]) for name, losses in pooled.items()},
        }
        for row in sorted(set(rows))
    ]


def _measure(model: Model, examples: Sequence[Example], plain: Backdrops, folders: Sequence[Path]) -> Measured:
    encoders = {str(folder): Encoder.load(folder) for folder in folders}
    frozen = FrozenModel(local(model), weights.choose_device(local(model).device))
    for name, encoder in encoders.items():
        encoder.config.check_model(model.name, frozen.features([FINGERPRINT_TEXT])[0].tolist(), Path(name))
        encoder.to(frozen.device)
    measured = {}
    for name, block in (plain | {name: block_for(encoder) for name, encoder in encoders.items()}).items():
        encoded = frozen.encode(examples, block)
        measured[name] = list(
            zip(frozen.measure(encoded, encoders.get(name)), (each.targets for each in encoded), strict=True)
        )
    return measured


def _pooled(groups: Sequence[Hashable], losses: list[tuple[float, int]]) -> dict[Hashable, float]:
    members = defaultdict(list)
    for group, loss in zip(groups, losses, strict=True):
        members[group].append(loss)
    return {group: sum(loss for loss, _ in its) / sum(tokens for _, tokens in its) for group, its in members.items()}


def _estimate(name: str, values: list[float]) -> Estimate:
    mean = fmean(values)
    if len(values) < 2:
        return Estimate(name, mean, None)
    margin = float(stats.t.ppf(0.975, len(values) - 1)) * stdev(values) / math.sqrt(len(values))
    return Estimate(name, mean, (mean - margin, mean + margin))

"""Reading a stored run, and working out the figures of each of its variants."""

import os
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from forestep.core.task import Task
from forestep.report.compare import statistics
from forestep.report.compare.differences import variant_differences
from forestep.report.compare.names import short_names
from forestep.report.compare.summary import Row, summarise, with_unsure_right
from forestep.report.judging import scores
from forestep.report.judging.scores import Contest, Metric
from forestep.runs.reader import RunReader
from forestep.runs.records import Outcome, StoredStrategy, StoredVariant


@dataclass(frozen=True)
class VariantData:
    key: str
    name: str
    """Short, and unique in its run: what differs from the other variants."""
    strategy: str
    """In full."""
    setup: dict[str, Any]
    """Its agent's model, tools, instructions and limits."""
    differences: list[str]
    """How its agent differs from that of the run's first variant, in words."""
    is_latest: bool
    """It was among the variants that the latest evaluation asked for."""
    stored: StoredVariant = field(repr=False)


@dataclass(frozen=True)
class RunData:
    name: str
    setup: dict[str, Any]
    """What its variants share. A value in which they differ is `None`."""
    tasks: dict[str, Task]
    outcomes: list[Outcome]
    variants: dict[str, VariantData]
    """By key, from the first that was added."""
    labels: dict[str, str]
    """Each variant's `Row.label`, by key."""
    names: dict[str, str]
    """Each variant's `Row.name`, by key."""
    repeats: int
    do_nothing: dict[str, float]
    """By task id, the score of an agent that changes nothing, where that could be told."""
    stopped: str | None
    encoder_losses: dict[str, list[dict[str, float]]]
    probe: list[dict[str, Any]]
    stored_name: str
    """What other runs' judgements call it."""

    @property
    def strategies(self) -> list[StoredStrategy]:
        """That of each variant."""
        return [variant.stored.strategy for variant in self.variants.values()]


@dataclass
class Figures:
    """Those of every variant in the runs added so far."""

    runs: list[RunData] = field(default_factory=list)
    rows: list[Row] = field(default_factory=list)
    rows_without_outages: list[Row] = field(default_factory=list)
    """For the paired tests and the verdict: an outage would make a strategy look both worse and cheaper than it is."""
    rows_if_unsure_right: list[Row] = field(default_factory=list)
    """Only the rows that have unsure answers."""
    metrics: list[Metric] = field(default_factory=list)
    contests_by_run: list[tuple[RunData, Contest]] = field(default_factory=list)

    def add_run(self, folder: str | os.PathLike[str], label_prefix: str) -> None:
        with RunReader(folder) as reader:
            run = _read_run(reader, str(folder), label_prefix)
            judgements = reader.judgements()
        self.runs.append(run)

        by_variant = defaultdict(list)
        for outcome in run.outcomes:
            by_variant[outcome.variant].append(outcome)
        for key, variant in run.variants.items():
            self._add_rows(run, variant, by_variant[key])
            if judgements:
                label = run.labels[key]
                episodes = {outcome.id: outcome for outcome in by_variant[key]}
                own_judgements = [judgement for judgement in judgements if judgement.episode in episodes]
                self.metrics += scores.metrics(label, own_judgements, episodes, statistics.interval)
                for contest in scores.contests(label, own_judgements):
                    self.contests_by_run.append((run, contest))

    def _add_rows(self, run: RunData, variant: VariantData, outcomes: list[Outcome]) -> None:
        row_for = partial(_row, run, variant)
        row = row_for(outcomes)
        served = [outcome for outcome in outcomes if not outcome.is_outage]
        served_row = row if len(served) == len(outcomes) else row_for(served)
        self.rows.append(row)
        self.rows_without_outages.append(served_row)
        if served_row.unsure:
            self.rows_if_unsure_right.append(with_unsure_right(served_row, served, run.tasks))

    def contests(self) -> list[Contest]:
        """Each contest once, though both sides store it. The later variant, usually the challenger, stands as `a`."""
        found = {}
        for run, contest in self.contests_by_run:
            rival = _rival_labels(run, self.runs).get(contest.b, contest.b)
            found[contest.judge, frozenset([contest.a, rival])] = replace(contest, b=rival)
        return list(found.values())


def load_figures(folders: Sequence[str | os.PathLike[str]]) -> Figures:
    figures = Figures()
    for folder in folders:
        figures.add_run(folder, label_prefix=f"{folder}: " if len(folders) > 1 else "")
    return figures


def _read_run(reader: RunReader, name: str, label_prefix: str) -> RunData:
    outcomes = reader.outcomes()  # First, since a run that is still going may add tasks and variants meanwhile.
    stored = reader.variants()
    names = short_names(stored)
    latest = reader.fact("latest") or names
    variants = {}
    for variant in stored:
        variants[variant.key] = VariantData(
            key=variant.key,
            name=names[variant.key],
            strategy=variant.strategy.name,
            setup=variant.setup,
            differences=variant_differences(stored[0], variant),
            is_latest=variant.key in latest,
            stored=variant,
        )
    return RunData(
        name=name,
        setup=_shared_setup(reader, stored),
        tasks={task.id: task for task in reader.tasks()},
        outcomes=outcomes,
        variants=variants,
        labels={key: label_prefix + key for key in variants},
        names={key: label_prefix + name for key, name in names.items()},
        repeats=reader.fact("repeats") or 1,
        do_nothing=reader.fact("do nothing") or {},
        stopped=reader.stop_reason(),
        encoder_losses=reader.fact("encoder losses") or {},
        probe=reader.fact("probe") or [],
        stored_name=reader.name(),
    )


def _shared_setup(reader: RunReader, variants: Sequence[StoredVariant]) -> dict[str, Any]:
    setup: dict[str, Any] = reader.fact("setup") or {}
    for variant in variants:
        for key in variants[0].setup:
            if variant.setup.get(key) != setup[key]:
                setup[key] = None
    return setup | (reader.fact("conversation") or {})


def _row(run: RunData, variant: VariantData, outcomes: list[Outcome]) -> Row:
    stored = variant.stored
    row = summarise(
        stored.strategy,
        outcomes,
        tasks=run.tasks,
        label=run.labels[variant.key],
        name=run.names[variant.key],
        model=stored.model,
        repeats=run.repeats,
    )
    pending = 0 if is_superseded(run, variant) else max(0, stored.planned - len(outcomes))
    row = replace(row, variant=variant.key, pending=pending)
    if stored.is_function:  # What it spends is unknown, so it is neither cheaper nor dearer than another on any task.
        return replace(row, usage_by_task={})
    return row


def is_superseded(run: RunData, variant: VariantData) -> bool:
    """Whether the latest evaluation ran another agent in its place, so that the same command will not finish it."""
    versions = []
    for other in run.variants.values():
        if other.is_latest and other.stored.name == variant.stored.name:
            versions.append(other.stored.version)
    return bool(versions) and variant.stored.version not in versions


def _rival_labels(own: RunData, runs: Sequence[RunData]) -> dict[str, str]:
    """Every variant's label, by the name that the judgements in `own` call it."""
    labels = {}
    for run in runs:
        if run is own:
            continue
        for key, label in run.labels.items():
            labels[f"{run.stored_name}: {key}"] = label
    return labels | own.labels

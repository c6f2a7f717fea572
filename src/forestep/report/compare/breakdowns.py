"""Figures beside a report's main table: by a column of the tasks, by effort, for doing nothing, and surprises."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from forestep.core.errors import UsageError
from forestep.core.graph import Step
from forestep.core.task import Task
from forestep.report.compare import statistics
from forestep.report.compare.summary import ReportRow
from forestep.report.loading import RunData
from forestep.report.wording import listing
from forestep.runs.reader import RunReader

NO_VALUE = "(none)"
_MAX_COLUMNS_NAMED = 30
_EFFORT = re.compile(r"(?<=\+mcts:iterations=)\d+|(?<=\+vote:samples=)\d+")
_VERSION = re.compile(r"( #\d+)?$")


@dataclass(frozen=True)
class CategoryScore:
    """The score of the row with this label and name, on the tasks of one category."""

    category: str
    label: str
    name: str
    tasks: int
    solved: float
    score: float
    interval: tuple[float, float]


@dataclass(frozen=True)
class Breakdown:
    column: str
    scores: list[CategoryScore]
    """Category by category, in the order of the tasks."""


def check_column(column: str, tasks: Iterable[Task]) -> None:
    columns: dict[str, Any] = {}
    for task in tasks:
        columns |= _cells(task)
    if column in columns:
        return
    if not columns:
        raise UsageError(f"The tasks have no column {column!r}, nor any other to group by. Add one to the task file.")
    raise UsageError(f"The tasks have no column {column!r}. Choose from: {listing(list(columns), _MAX_COLUMNS_NAMED)}.")


def break_down(column: str, rows: Iterable[tuple[RunData, ReportRow]]) -> Breakdown:
    by_category = defaultdict(list)
    for run, row in rows:
        for category, scores in _scores_by_category(column, run, row).items():
            interval = statistics.interval(scores)
            score = CategoryScore(category, row.label, row.name, len(scores), sum(scores), fmean(scores), interval)
            by_category[category].append(score)
    return Breakdown(column, [score for scores in by_category.values() for score in scores])


def _scores_by_category(column: str, run: RunData, row: ReportRow) -> dict[str, list[float]]:
    scores = defaultdict(list)
    for (task_id, _question), score in row.by_task.items():
        cell = _cells(run.tasks[task_id]).get(column)
        for category in _categories(cell):
            scores[category].append(score)
    return scores


def _cells(task: Task) -> dict[str, Any]:
    """Return a task's other columns. A field inside a column is named as in `metadata.topic`."""
    cells: dict[str, Any] = {}
    for column, value in task.data.items():
        if isinstance(value, Mapping):
            cells |= {f"{column}.{field}": inner for field, inner in value.items()}
        else:
            cells[column] = value
    return cells


def _categories(cell: Any) -> list[str]:
    """Return the categories in a cell. A task with a list of tags counts under each."""
    values = cell if isinstance(cell, list) else [cell]
    names = [str(value).strip() for value in values if value is not None]
    return list(dict.fromkeys(filter(None, names))) or [NO_VALUE]


def curves(rows: Sequence[ReportRow]) -> dict[str, dict[int, ReportRow]]:
    """Group the rows that differ only in MCTS iterations or samples for a vote, by that effort, from the least.

    Each family of several rows is named by its strategy, with N for the effort.
    """
    families: dict[str, dict[int, ReportRow]] = defaultdict(dict)
    for row in rows:
        effort = _EFFORT.search(row.strategy)
        if effort and row.score is not None:
            family = _EFFORT.sub("N", _with_strategy(row))
            families[family][int(effort[0])] = row
    return {family: dict(sorted(points.items())) for family, points in families.items() if len(points) > 1}


def _with_strategy(row: ReportRow) -> str:
    """Return a row's label with its strategy in it. That of a named agent's first variant has none."""
    if row.strategy in row.label:
        return row.label
    return _VERSION.sub(lambda version: f" {row.strategy}{version[0]}", row.label, count=1)


@dataclass(frozen=True)
class Surprises:
    """How often a variant's own predictions failed, counted from its traces."""

    label: str
    checked_steps: int
    """Steps whose predictions the next reply gave a verdict on."""
    surprises: int
    surprised_episodes: int
    """Episodes with a surprise, among those that have a score and no error."""
    recovered_episodes: int
    """Surprised episodes that were solved all the same."""


def count_surprises(run: RunData) -> Iterator[Surprises]:
    """Count the surprises of each variant whose predictions were checked. This reads every trace of the run."""
    with RunReader(run.name) as reader:
        for key, outcomes in run.by_variant.items():
            checked = 0
            surprises = 0
            scores_after_surprise = []
            for outcome in outcomes:
                graph, _ = reader.trace(outcome.id)
                own = sum(step.surprise or step.as_imagined is False for step in graph)
                checked += sum(_was_checked(step) for step in graph)
                surprises += own
                if own and outcome.score is not None and not outcome.is_error:
                    scores_after_surprise.append(outcome.score)
            if checked:
                recovered = scores_after_surprise.count(1)
                yield Surprises(run.labels[key], checked, surprises, len(scores_after_surprise), recovered)


@dataclass(frozen=True)
class DoNothing:
    """The score of an agent that changes nothing, on the tasks of one run for which that can be told."""

    run: str
    tasks: int
    solved: float
    score: float
    interval: tuple[float, float]

    @classmethod
    def of(cls, run: RunData) -> "DoNothing":
        scores = list(run.do_nothing.values())
        return cls(run.name, len(scores), sum(scores), sum(scores) / len(scores), statistics.interval(scores))


def _was_checked(step: Step) -> bool:
    return step.surprise or step.matched_prediction is not None or step.as_imagined is not None

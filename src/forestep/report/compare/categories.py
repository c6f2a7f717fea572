"""Scores by the values of one column of the tasks."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from forestep.core.errors import UsageError
from forestep.core.task import Task
from forestep.report.compare import statistics
from forestep.report.compare.summary import Row
from forestep.report.loading import RunData
from forestep.report.wording import listing

NO_VALUE = "(none)"
_MAX_COLUMNS_NAMED = 30


@dataclass(frozen=True)
class CategoryScore:
    category: str
    label: str
    """Its row's."""
    name: str
    """Its row's."""
    tasks: int
    solved: float
    score: float
    interval: tuple[float, float]


@dataclass(frozen=True)
class Breakdown:
    column: str
    scores: list[CategoryScore]
    """Category by category, in the order of the tasks."""

    def by_category(self) -> dict[str, list[CategoryScore]]:
        grouped = defaultdict(list)
        for score in self.scores:
            grouped[score.category].append(score)
        return grouped


def check_column(column: str, tasks: Iterable[Task]) -> None:
    columns: dict[str, Any] = {}
    for task in tasks:
        columns |= _cells(task)
    if column in columns:
        return
    if not columns:
        raise UsageError(f"The tasks have no column {column!r}, nor any other to group by. Add one to the task file.")
    raise UsageError(f"The tasks have no column {column!r}. Choose from: {listing(list(columns), _MAX_COLUMNS_NAMED)}.")


def break_down(column: str, rows: Iterable[tuple[RunData, Row]]) -> Breakdown:
    by_category = defaultdict(list)
    for run, row in rows:
        for category, scores in _scores_by_category(column, run, row).items():
            interval = statistics.interval(scores)
            score = CategoryScore(category, row.label, row.name, len(scores), sum(scores), fmean(scores), interval)
            by_category[category].append(score)
    ordered = []
    for category_scores in by_category.values():
        ordered += category_scores
    return Breakdown(column, ordered)


def _scores_by_category(column: str, run: RunData, row: Row) -> dict[str, list[float]]:
    scores = defaultdict(list)
    for (task_id, _question), score in row.by_task.items():
        cell = _cells(run.tasks[task_id]).get(column)
        for category in _categories(cell):
            scores[category].append(score)
    return scores


def _cells(task: Task) -> dict[str, Any]:
    """A field inside a column is named as in `metadata.topic`."""
    cells: dict[str, Any] = {}
    for column, value in task.data.items():
        if isinstance(value, Mapping):
            cells |= {f"{column}.{field}": inner for field, inner in value.items()}
        else:
            cells[column] = value
    return cells


def _categories(cell: Any) -> list[str]:
    """A task with a list of tags counts under each."""
    values = cell if isinstance(cell, list) else [cell]
    names = [str(value).strip() for value in values if value is not None]
    return list(dict.fromkeys(filter(None, names))) or [NO_VALUE]

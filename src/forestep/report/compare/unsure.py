"""Answers that the scorer could not call right or wrong, and whether they matter."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from forestep.report.compare.summary import Comparison, ReportRow, scored_as
from forestep.report.compare.verdict import CostMeasure, Verdict, decide_if
from forestep.report.loading import RunData


@dataclass(frozen=True)
class UnsureAnswer:
    name: str
    """The name of its variant's row."""
    task: str
    repeat: int
    answer: str | None
    expected: str | None


def unsure_answers(runs: Sequence[RunData]) -> Iterator[UnsureAnswer]:
    for run in runs:
        for outcome in run.outcomes:
            if outcome.unsure:
                expected = run.tasks[outcome.task].answer
                yield UnsureAnswer(run.names[outcome.variant], outcome.task, outcome.repeat, outcome.answer, expected)


def how_to_settle(runs: Sequence[RunData]) -> str:
    """Return the command that settles unsure answers. Several runs must all be scored by the one judge."""
    if len(runs) > 1:
        return "forestep score RUN --judge-model MODEL, for each run"
    return f"forestep score {shlex.quote(runs[0].name)} --judge-model MODEL"


def unsure_warning(
    runs: Sequence[RunData],
    rows: list[ReportRow],
    comparisons: Sequence[Comparison],
    measure: CostMeasure,
    verdict: Verdict,
) -> str | None:
    """Return a warning if the verdict would change, were one row's unsure answers right, or those of all rows."""
    credited_rows = []
    for run in runs:
        for row in rows:
            if row.unsure and row.label in run.labels.values():
                served = [outcome for outcome in run.by_variant[row.variant] if not outcome.is_outage]
                right = [replace(outcome, score=1.0) if outcome.unsure else outcome for outcome in served]
                credited_rows.append(scored_as(row, right, run.tasks))
    choices = [[row] for row in credited_rows]
    if len(credited_rows) > 1:
        choices.append(credited_rows)
    for credited in choices:
        other = decide_if(credited, rows, comparisons, measure)
        if _gist(other) != _gist(verdict):
            names = ", ".join(row.name for row in credited)
            count = sum(row.unsure for row in credited)
            return (
                f"Unsure answers could change the verdict: if those under {names} ({count:,}) are right, "
                f"{_gist(other)}. Settle them with {how_to_settle(runs)}."
            )
    return None


def _gist(verdict: Verdict) -> str:
    """Describe a verdict by its kind and its choice, without the figures."""
    if verdict.choice is None:
        return "nothing wins"
    if verdict.kind == "close":
        return f"it is a close call for {verdict.choice.name}"
    return f"{verdict.choice.name} wins"

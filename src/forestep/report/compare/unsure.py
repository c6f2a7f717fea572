"""Answers that the scorer could not call right or wrong, and whether they matter."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from forestep.report.compare.cost import Measure
from forestep.report.compare.summary import Comparison, Row, compare
from forestep.report.compare.verdict import Verdict, decide
from forestep.report.loading import Figures, RunData


@dataclass(frozen=True)
class UnsureAnswer:
    name: str
    """Its row's."""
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
    """With several runs it names none, since all must then be scored by the one judge."""
    if len(runs) > 1:
        return "forestep score RUN --judge-model MODEL, for each run"
    return f"forestep score {shlex.quote(runs[0].name)} --judge-model MODEL"


def unsure_warning(
    figures: Figures, comparisons: Sequence[Comparison], measure: Measure, verdict: Verdict
) -> str | None:
    """A warning if the verdict would be another, were one row's unsure answers right, or those of all rows."""
    for credited in _rows_to_credit(figures.rows_if_unsure_right):
        by_label = {row.label: row for row in credited}
        rows = [by_label.get(row.label, row) for row in figures.rows_without_outages]
        unaffected = [test for test in comparisons if test.a not in by_label and test.b not in by_label]
        other = decide(rows, compare(rows, known=unaffected), measure)
        if _gist(other) != _gist(verdict):
            names = ", ".join(row.name for row in credited)
            count = sum(row.unsure for row in credited)
            return (
                f"Unsure answers could change the verdict: if those under {names} ({count:,}) are right, "
                f"{_gist(other)}. Settle them with {how_to_settle(figures.runs)}."
            )
    return None


def _rows_to_credit(rows: list[Row]) -> Iterator[list[Row]]:
    for row in rows:
        yield [row]
    if len(rows) > 1:
        yield rows


def _gist(verdict: Verdict) -> str:
    """Its kind and its choice, without the figures."""
    if verdict.choice is None:
        return "nothing wins"
    if verdict.kind == "close":
        return f"it is a close call for {verdict.choice.name}"
    return f"{verdict.choice.name} wins"

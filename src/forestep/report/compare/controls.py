"""What a score should be held against: an agent that does nothing, and repeats that are mere copies."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from forestep.report.compare import statistics
from forestep.report.compare.summary import DIGITS, Row
from forestep.report.loading import RunData
from forestep.report.wording import counted, percent


@dataclass(frozen=True)
class DoNothing:
    """The score of an agent that changes nothing, on the tasks of one run for which that can be told."""

    run: str
    tasks: int
    solved: float
    score: float
    interval: tuple[float, float]


def do_nothing(run: RunData) -> DoNothing | None:
    scores = list(run.do_nothing.values())
    if not scores:
        return None
    return DoNothing(run.name, len(scores), sum(scores), sum(scores) / len(scores), statistics.interval(scores))


def control_warnings(run: RunData, rows: Sequence[Row]) -> Iterator[str]:
    """Of the run's latest evaluation alone, since nothing can be done about an earlier one."""
    labels = [run.labels[key] for key, variant in run.variants.items() if variant.is_latest]
    latest = [row for row in rows if row.label in labels]
    for row in latest:
        yield from _no_better_than_nothing(run, row)
    copied = [row.name for row in latest if _repeats_are_copies(run, row)]
    if copied:
        yield (
            f"Repeats cannot differ under {'; '.join(copied)}, unless the service or a tool varies by itself: "
            "the agent is asked at temperature 0. Set temperature to what you ship, or to default for the server's own."
        )


def _no_better_than_nothing(run: RunData, row: Row) -> Iterator[str]:
    tasks = 0
    solved = 0.0
    solved_by_nothing = 0.0
    for (task_id, _question), score in row.by_task.items():
        if task_id in run.do_nothing:
            tasks += 1
            solved += score
            solved_by_nothing += run.do_nothing[task_id]
    if 0 < solved_by_nothing < tasks and round(solved - solved_by_nothing, DIGITS) <= 0:
        yield (
            f"{row.name} does no better than an agent that does nothing: {percent(solved / tasks)} against "
            f"{percent(solved_by_nothing / tasks)} on {counted(tasks, 'task')}."
        )


def _repeats_are_copies(run: RunData, row: Row) -> bool:
    if len(row.pass_k) < 2 or row.flaky:  # A flaky task shows that they did differ.
        return False
    if run.setup.get("user temperature"):
        return False
    return run.variants[row.variant].stored.samples is False

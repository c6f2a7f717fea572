"""What a reader should know before trusting a report's scores."""

from collections import Counter
from collections.abc import Iterator, Sequence

from forestep.report.compare.graders import grader_leaks
from forestep.report.compare.summary import Row
from forestep.report.loading import RunData
from forestep.runs.records import Outcome

MAX_ERRORS = 5
MAX_WARNINGS_PER_STRATEGY = 5


def collect_warnings(runs: Sequence[RunData], rows: Sequence[Row]) -> list[str]:
    outcomes = []
    for run in runs:
        outcomes += run.outcomes
    return [
        *_errors(outcomes),
        *_outages(outcomes),
        *_refusals(rows),
        *_episode_warnings(runs, limit=MAX_WARNINGS_PER_STRATEGY * len(rows)),
        *_unfinished_writes(runs),
        *_pending_episodes(rows),
        *grader_leaks(runs),
    ]


def _errors(outcomes: Sequence[Outcome]) -> Iterator[str]:
    errors = Counter(outcome.error for outcome in outcomes if outcome.is_error)
    for error, count in errors.most_common(MAX_ERRORS):
        yield f"Episodes scored 0 for this error ({count:,}): {error}"
    if len(errors) > MAX_ERRORS:
        yield f"There are {len(errors) - MAX_ERRORS:,} other errors; --csv lists every episode."


def _outages(outcomes: Sequence[Outcome]) -> Iterator[str]:
    outages = sum(outcome.is_outage for outcome in outcomes)
    if outages:
        yield (
            f"The verdict leaves out the episodes in which the service failed ({outages:,}), as do the paired tests. "
            "The same evaluation tries them again."
        )


def _refusals(rows: Sequence[Row]) -> Iterator[str]:
    counts = [f"{row.name} ({row.refused:,})" for row in rows if row.refused]
    if counts:
        yield f"Episodes whose request the service refused count against their strategy: {', '.join(counts)}."


def _episode_warnings(runs: Sequence[RunData], limit: int) -> Iterator[str]:
    counts: Counter[tuple[str, str]] = Counter()
    for run in runs:
        for outcome in run.outcomes:
            if outcome.warning:
                counts[run.names[outcome.variant], outcome.warning] += 1
    for (name, warning), count in counts.most_common(limit):
        yield f"Episodes with this warning under {name} ({count:,}): {warning}"


def _unfinished_writes(runs: Sequence[RunData]) -> Iterator[str]:
    for run in runs:
        for outcome in run.outcomes:
            if outcome.unfinished_writes:
                yield (
                    f"In task {outcome.task} under {run.names[outcome.variant]}, {outcome.unfinished_writes} "
                    "was interrupted and not run again. Check whether it took effect."
                )


def _pending_episodes(rows: Sequence[Row]) -> Iterator[str]:
    pending = sum(row.pending for row in rows)
    if pending:
        yield f"Episodes not run yet: {pending:,}. Comparisons use only the tasks that both sides have run."

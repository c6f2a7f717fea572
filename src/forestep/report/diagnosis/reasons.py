"""Why episodes failed, as far as their outcomes tell. `forestep diagnose` goes on to read the traces."""

from collections import Counter

from forestep.report.diagnosis.endings import ending
from forestep.report.loading import RunData
from forestep.report.wording import one_line
from forestep.runs.records import Outcome
from forestep.scoring.writes import EXTRA, MISSING, OTHER_STATE

MAX_KINDS = 3
_MAX_ANSWER_LENGTH = 100
_MAX_KIND_LENGTH = 60


def has_failed(outcome: Outcome) -> bool:
    return outcome.score is not None and outcome.score < 1


def reasons_by_task(run: RunData, variant: str) -> dict[str, str]:
    """For each task that the variant failed, the reason of its first failed repeat."""
    reasons = {}
    for outcome in run.outcomes:
        if outcome.variant == variant and has_failed(outcome) and outcome.task not in reasons:
            reasons[outcome.task] = _reason(outcome, run.tasks[outcome.task].answer)
    return reasons


def _reason(outcome: Outcome, expected: str | None) -> str:
    if outcome.is_error and outcome.error:
        return outcome.error
    if outcome.reason:
        return outcome.reason
    if outcome.answer is None:
        return f"{ending(outcome)}: {outcome.error or 'no answer'}"
    reason = f'{ending(outcome)}: answered "{one_line(outcome.answer, _MAX_ANSWER_LENGTH)}"'
    if expected is not None:
        reason += f', expected "{one_line(expected, _MAX_ANSWER_LENGTH)}"'
    return reason


def commonest_reasons(run: RunData, variant: str) -> list[tuple[str, int]]:
    """The commonest kinds of reason, each with its number of failed episodes."""
    counts: Counter[str] = Counter()
    for outcome in run.outcomes:
        if outcome.variant == variant and has_failed(outcome):
            counts.update(_kinds(outcome))
    return counts.most_common(MAX_KINDS)


def _kinds(outcome: Outcome) -> list[str]:
    """Writes are told apart by their tool alone, since their arguments differ from task to task."""
    shortfall = outcome.shortfall
    if outcome.is_error or not outcome.reason:
        return [ending(outcome)]
    if shortfall is None:
        return [one_line(outcome.reason, _MAX_KIND_LENGTH).rstrip(".")]
    if shortfall.kind == "answer":
        return [ending(outcome)]
    if shortfall.kind == "state":
        return [OTHER_STATE.rstrip(": ")]
    return [MISSING + tool for tool in shortfall.missing] + [EXTRA + tool for tool in shortfall.extra]

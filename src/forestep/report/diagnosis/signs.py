"""Reading from a failure's trace, with no model, what kind of failure it is."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from forestep.core.graph import ERROR_LABEL, Call
from forestep.core.text import is_empty
from forestep.report.diagnosis import kinds
from forestep.report.diagnosis.failures import Failure, one_line
from forestep.report.diagnosis.kinds import Kind

REPEATS_IN_A_LOOP = 3
_MAX_SUBJECT = 120
_MAX_QUOTED = 160
_LIMITS = {"token_limit": "tokens", "cost_limit": "cost", "time_limit": "time"}

_COUNT_OF_NONE = re.compile(r"count\([^\n|]+\n0", re.IGNORECASE)
_VARYING = re.compile(
    r"""(?<!\w)'[^']*'(?!\w) | "[^"]*"  # Quoted text.
    | [\w.+-]+@[\w.-]*\w  # An email address.
    | \#?(?:\w+[-.:/])*\w*\d\w*(?:[-.:/]\w+)*  # A number, a date, or an id with a digit in it.
    """,
    re.VERBOSE,
)


@dataclass(frozen=True)
class Sign:
    """Failures with the same kind and subject form a group."""

    kind: Kind
    subject: str
    """Such as the tool, or the error without its ids and numbers. It may be empty."""
    evidence: str
    """What in this episode shows it."""


class SignReader:
    """Whether a tool error is a recurring one depends on the other `failures`."""

    def __init__(self, failures: Iterable[Failure], has_tools: Callable[[Failure], bool]) -> None:
        self._has_tools = has_tools
        self._tasks_by_error = defaultdict(set)
        for failure in failures:
            if call := _failed_last_call(failure):
                self._tasks_by_error[error_pattern(call)].add(failure.task.id)

    def main_sign(self, failure: Failure) -> Sign:
        """The first that applies. What is not the agent's doing comes first, then harm done, then why it stopped."""
        readers = (
            _stopped_from_outside,
            _unsure,
            _extra_write,
            self._recurring_tool_error,
            _loop,
            _unusable_replies,
            _limit,
            _error_answered,
            _missing_write,
            _wrong_state,
            self._no_tool,
            _empty_answered,
            _out_of_turns,
        )
        for read in readers:
            if sign := read(failure):
                return sign
        return Sign(kinds.OTHER, "", _how_it_ended(failure))

    def _recurring_tool_error(self, failure: Failure) -> Sign | None:
        """Its last call failed, as an earlier one of its own did, or the last one on another task."""
        last = _failed_last_call(failure)
        if not last:
            return None
        pattern = error_pattern(last)
        alike = [call for call in failure.calls if call.failed and error_pattern(call) == pattern]
        if len(alike) == 1 and len(self._tasks_by_error[pattern]) == 1:
            return None
        return Sign(kinds.TOOL_ERROR, pattern, _call_and_result(last))

    def _no_tool(self, failure: Failure) -> Sign | None:
        if failure.outcome.status != "answered" or failure.calls or not self._has_tools(failure):
            return None
        return Sign(kinds.NO_TOOL, "", _how_it_ended(failure))


def error_pattern(call: Call) -> str:
    """A failed call's tool and error, without what varies from task to task."""
    message = one_line(call.result.removeprefix(ERROR_LABEL), 2 * _MAX_SUBJECT)
    for value in call.args.values():
        if isinstance(value, str) and len(value) > 2 and call.command is None:
            message = re.sub(rf"(?<!\w){re.escape(value)}(?!\w)", "…", message)
    # As in "no such column: price", where the name is only a part of an argument.
    start, colon, name = message.rpartition(": ")
    if colon and " " not in name and name in str(call):
        message = f"{start}: …"
    return f"{call.tool}: {_without_ids(message)}"


def _without_ids(message: str) -> str:
    return one_line(_VARYING.sub("…", one_line(message, 2 * _MAX_SUBJECT)), _MAX_SUBJECT)


def _stopped_from_outside(failure: Failure) -> Sign | None:
    outcome = failure.outcome
    error = outcome.error or ""
    if outcome.is_outage:
        return Sign(kinds.OUTAGE, "", error)
    if outcome.status == "interrupted":
        return Sign(kinds.INTERRUPTED, "", error)
    if outcome.status == "service_error":
        return Sign(kinds.REFUSED_REQUEST, _without_ids(error), error)
    if outcome.status == "error":
        return Sign(kinds.ERROR, _without_ids(error), error)
    return None


def _unsure(failure: Failure) -> Sign | None:
    if not failure.outcome.unsure:
        return None
    return Sign(kinds.UNSURE, "", _how_it_ended(failure))


def _extra_write(failure: Failure) -> Sign | None:
    shortfall = failure.outcome.shortfall
    if not (shortfall and shortfall.extra):
        return None
    kind = kinds.WRONG_WRITE if shortfall.missing else kinds.EXTRA_WRITE
    return Sign(kind, shortfall.extra[0], _how_it_ended(failure))


def _missing_write(failure: Failure) -> Sign | None:
    shortfall = failure.outcome.shortfall
    if not (shortfall and shortfall.missing):
        return None
    evidence = f"{_how_it_ended(failure)} Last said: {one_line(failure.outcome.answer or 'nothing', _MAX_QUOTED)}"
    if not failure.calls:
        return Sign(kinds.MISSING_WRITE_NO_TOOL, "", evidence)
    return Sign(kinds.MISSING_WRITE, shortfall.missing[0], evidence)


def _wrong_state(failure: Failure) -> Sign | None:
    shortfall = failure.outcome.shortfall
    if not (shortfall and shortfall.kind == "state"):
        return None
    return Sign(kinds.WRONG_STATE, "", _how_it_ended(failure))


def _out_of_turns(failure: Failure) -> Sign | None:
    if not failure.outcome.out_of_turns:
        return None
    return Sign(kinds.TURN_LIMIT, "", _how_it_ended(failure))


def _loop(failure: Failure) -> Sign | None:
    """It was stopped for looping, or gave no answer while it repeated its last call and got the same result."""
    status = failure.outcome.status
    if status in ("answered", "unreadable"):
        return None
    counts = Counter((call.key, call.observation) for call in failure.calls)
    if failure.calls:
        last = failure.calls[-1]
        times = counts[last.key, last.observation]
        if times >= REPEATS_IN_A_LOOP:
            return Sign(kinds.LOOP, last.tool, f"{times} times: {_call_and_result(last)}")
    if status == "loop":
        return Sign(kinds.LOOP, "", _how_it_ended(failure))
    return None


def _unusable_replies(failure: Failure) -> Sign | None:
    """It was stopped for them, or they took up more than half of the steps that it ran out of."""
    rejected = [step for step in failure.steps if step.kind == "rejected"]
    status = failure.outcome.status
    used_up_steps = status == "step_limit" and len(rejected) > len(failure.steps) / 2
    if status != "unreadable" and not used_up_steps:
        return None
    evidence = rejected[-1].notice if rejected else _how_it_ended(failure)
    return Sign(kinds.UNUSABLE_REPLIES, "", evidence)


def _limit(failure: Failure) -> Sign | None:
    status = failure.outcome.status
    if status == "step_limit":
        return Sign(kinds.STEP_LIMIT, "", _how_it_ended(failure))
    if status == "context_overflow":
        return Sign(kinds.CONTEXT_OVERFLOW, "", _how_it_ended(failure))
    if status in _LIMITS:
        return Sign(kinds.LIMIT, _LIMITS[status], _how_it_ended(failure))
    return None


def _error_answered(failure: Failure) -> Sign | None:
    last = _failed_last_call(failure)
    if failure.outcome.status != "answered" or not last:
        return None
    return Sign(kinds.ERROR_ANSWERED, "", _call_and_result(last))


def _empty_answered(failure: Failure) -> Sign | None:
    if failure.outcome.status != "answered" or not failure.calls:
        return None
    last = failure.calls[-1]
    if not (is_empty(last.result) or _COUNT_OF_NONE.fullmatch(last.result.strip())):
        return None
    return Sign(kinds.EMPTY_ANSWERED, last.tool, _call_and_result(last))


def _failed_last_call(failure: Failure) -> Call | None:
    calls = failure.calls
    return calls[-1] if calls and calls[-1].failed else None


def _call_and_result(call: Call) -> str:
    return f"{one_line(str(call), _MAX_QUOTED)} → {one_line(call.result, _MAX_QUOTED)}"


def _how_it_ended(failure: Failure) -> str:
    outcome = failure.outcome
    explanations = [text for text in (outcome.error, outcome.reason) if text]
    if explanations:
        return " ".join(explanations)
    if outcome.answer is None:
        return "It gave no answer."
    answered = f"Answered: {one_line(outcome.answer, _MAX_QUOTED)}"
    if failure.task.answer is None:
        return answered
    return f"{answered} · Expected: {one_line(failure.task.answer, _MAX_QUOTED)}"

"""Classifying a run's failed episodes, with no model. Every report, page and command shows this one classification."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from forestep.core.graph import ERROR_LABEL, Call, Step, current_task
from forestep.core.text import is_empty
from forestep.report.diagnosis import kinds
from forestep.report.diagnosis.kinds import FailureKind
from forestep.report.wording import one_line
from forestep.runs.reader import RunReader
from forestep.runs.records import Outcome, StoredVariant

REPEATS_IN_A_LOOP = 3
_MAX_SUBJECT = 120
_MAX_QUOTED = 160
_LIMITS = {
    "step_limit": (kinds.STEP_LIMIT, ""),
    "context_overflow": (kinds.CONTEXT_OVERFLOW, ""),
    "token_limit": (kinds.LIMIT, "tokens"),
    "cost_limit": (kinds.LIMIT, "cost"),
    "time_limit": (kinds.LIMIT, "time"),
}
_SHORTFALLS = {"state": kinds.WRONG_STATE, "must_say": kinds.UNSAID, "assertions": kinds.FALSE_ASSERTION}
_COUNT_OF_NONE = re.compile(r"count\([^\n|]+\n0", re.IGNORECASE)
_VARYING = re.compile(
    r"""(?<!\w)'[^']*'(?!\w) | "[^"]*"  # Quoted text.
    | [\w.+-]+@[\w.-]*\w  # An email address.
    | \#?(?:\w+[-.:/])*\w*\d\w*(?:[-.:/]\w+)*  # A number, a date, or an id with a digit in it.
    """,
    re.VERBOSE,
)


@dataclass(frozen=True)
class Clues:
    """What classifying needs from an episode's chosen path. It is small enough to keep, so a trace is read once."""

    last_call: Call | None
    same_results: int
    """How often the last call was made, and gave the same result."""
    errors: list[str]
    """The `error_pattern` of each call that failed."""
    refusal: Call | None
    """The first write that an approver refused."""
    rejections: list[str]
    """What the agent was told of each reply that could not be used."""
    steps: int
    asked_a_model: bool

    @classmethod
    def of(cls, steps: Sequence[Step]) -> "Clues":
        calls = [call for step in steps for call in step.calls if call.observation is not None]
        results = [(call.key, call.observation) for call in calls]
        return cls(
            last_call=calls[-1] if calls else None,
            same_results=results.count(results[-1]) if calls else 0,
            errors=[error_pattern(call) for call in calls if call.failed],
            refusal=next((call for call in calls if call.refused), None),
            rejections=[step.notice for step in steps if step.kind == "rejected"],
            steps=len(steps),
            asked_a_model=any(step.model_calls for step in steps),
        )

    @property
    def last_error(self) -> str | None:
        return self.errors[-1] if self.last_call and self.last_call.failed else None


@dataclass(frozen=True)
class Failure:
    """A failed episode, classified. Failures with the same kind and subject form a group."""

    outcome: Outcome
    clues: Clues
    kind: FailureKind
    subject: str
    """Such as the tool, or the error without its ids and numbers. It may be empty."""

    def evidence(self, expected: str | None) -> str:
        """Return what shows that the episode is of its kind."""
        call = self._call_to_blame or self.clues.last_call
        if call and (self._call_to_blame or self.kind is kinds.EMPTY_ANSWERED):
            return _call_and_result(call)
        if call and self.kind is kinds.LOOP and self.subject:
            return f"{self.clues.same_results} times: {_call_and_result(call)}"
        if self.kind is kinds.UNUSABLE_REPLIES and self.clues.rejections:
            return self.clues.rejections[-1]
        if self.kind.name == kinds.MISSING_WRITE.name:
            return f"{self.reason(expected)} Last said: {one_line(self.outcome.answer or 'nothing', _MAX_QUOTED)}"
        return self.reason(expected)

    def reason(self, expected: str | None) -> str:
        """Return why the episode was stopped or marked wrong, after any failed call that its group is named for."""
        call = self._call_to_blame
        stated = self._stated_reason(expected)
        return f"{self.kind.label.capitalize()}: {_call_and_result(call)} {stated}" if call else stated

    @property
    def _call_to_blame(self) -> Call | None:
        if self.kind is kinds.REFUSED_WRITE:
            return self.clues.refusal
        return self.clues.last_call if self.kind in (kinds.TOOL_ERROR, kinds.ERROR_ANSWERED) else None

    def _stated_reason(self, expected: str | None) -> str:
        """Return the episode's error and the scorer's reason. If it has neither, return what it answered."""
        outcome = self.outcome
        if outcome.error or outcome.reason:
            return " ".join(filter(None, [outcome.error, outcome.reason]))
        if outcome.answer is None:
            return "It gave no answer."
        answered = f'Answered "{one_line(outcome.answer, _MAX_QUOTED)}"'
        return f"{answered}." if expected is None else f'{answered}, expected "{one_line(expected, _MAX_QUOTED)}".'


def _clues_of_failures(
    reader: RunReader, outcomes: Sequence[Outcome], known: Mapping[Outcome, Clues]
) -> Iterator[tuple[Outcome, Clues]]:
    """Yield each failed episode with its clues. Where nothing is scored, one with a refused write has failed too."""
    is_live = not reader.is_evaluation()
    for outcome in outcomes:
        if outcome.has_failed or (is_live and reader.may_hold_refusal(outcome.id)):
            clues = known.get(outcome) or Clues.of(_own_steps(reader.path(outcome.id), is_live=is_live))
            if outcome.has_failed or clues.refusal:
                yield outcome, clues


def _own_steps(path: Sequence[Step], *, is_live: bool) -> Sequence[Step]:
    """Return a path without its question. A live run's earlier turns go too, since each is an episode of its own."""
    start = path.index(current_task(path)) if is_live else 0
    return path[start + 1 :]


def solved_after_refusal(reader: RunReader, outcomes: Sequence[Outcome]) -> Iterator[Failure]:
    """Yield the episodes that got the full score, though an approver had to refuse one of their writes."""
    for outcome in outcomes:
        if outcome.score == 1 and reader.may_hold_refusal(outcome.id):
            clues = Clues.of(reader.path(outcome.id))
            if clues.refusal:
                yield Failure(outcome, clues, kinds.REFUSED_WRITE, clues.refusal.tool)


def read_failures(
    reader: RunReader, outcomes: Sequence[Outcome], variants: dict[str, StoredVariant], earlier: Iterable[Failure]
) -> dict[Outcome, Failure]:
    """Classify those of a run's outcomes that failed. The traces of `earlier` failures are not read again."""
    failed = dict(_clues_of_failures(reader, outcomes, {failure.outcome: failure.clues for failure in earlier}))
    tasks_by_error = defaultdict(set)
    for outcome, clues in failed.items():
        tasks_by_error[clues.last_error].add(outcome.task)
    shared_errors = {error for error, tasks in tasks_by_error.items() if error and len(tasks) > 1}
    return {
        outcome: Failure(outcome, clues, *_classify(outcome, clues, variants[outcome.variant], shared_errors))
        for outcome, clues in failed.items()
    }


def _classify(
    outcome: Outcome, clues: Clues, variant: StoredVariant, shared_errors: set[str]
) -> tuple[FailureKind, str]:
    """Return the first kind that fits, and its subject.

    What is not the agent's doing comes first, then harm done, then why it stopped, then why its answer was wrong.
    """
    status = outcome.status
    shortfall = outcome.shortfall
    call = clues.last_call
    error = clues.last_error
    if outcome.is_outage:
        return kinds.OUTAGE, ""
    if status == "interrupted":
        return kinds.INTERRUPTED, ""
    if outcome.is_error:
        return kinds.ERROR if status == "error" else kinds.REFUSED_REQUEST, _without_ids(outcome.error or "")
    if outcome.unsure:
        return kinds.UNSURE, ""

    if shortfall and shortfall.extra:
        return kinds.WRONG_WRITE if shortfall.missing else kinds.EXTRA_WRITE, shortfall.extra[0]
    if clues.refusal:
        return kinds.REFUSED_WRITE, clues.refusal.tool

    if error and (error in shared_errors or clues.errors.count(error) > 1):
        return kinds.TOOL_ERROR, error
    if call and clues.same_results >= REPEATS_IN_A_LOOP and status not in ("answered", "unreadable"):
        return kinds.LOOP, call.tool
    if status == "loop":
        return kinds.LOOP, ""
    if status == "unreadable" or (status == "step_limit" and len(clues.rejections) > clues.steps / 2):
        return kinds.UNUSABLE_REPLIES, ""
    if status in _LIMITS:
        return _LIMITS[status]

    if status == "answered" and error:
        return kinds.ERROR_ANSWERED, ""
    if fault := _fault_in_checks(outcome, made_a_call=call is not None):
        return fault
    if status == "answered" and not call and clues.asked_a_model and _is_shown_tools(variant):
        return kinds.NO_TOOL, ""
    if status == "answered" and call and (is_empty(call.result) or _COUNT_OF_NONE.fullmatch(call.result.strip())):
        return kinds.EMPTY_ANSWERED, call.tool
    return kinds.TURN_LIMIT if outcome.out_of_turns else kinds.OTHER, ""


def _fault_in_checks(outcome: Outcome, *, made_a_call: bool) -> tuple[FailureKind, str] | None:
    """Return the kind and subject that the failed checks give, unless they only say that the answer is wrong."""
    shortfall = outcome.shortfall
    if shortfall is None:
        failed = [name for name, value in outcome.checks.items() if value < 1]
        return (kinds.FAILED_CHECK, failed[0]) if failed and len(outcome.checks) > 1 else None
    if shortfall.kind == "reads":
        return kinds.MISSING_READ, shortfall.missing[0]
    if shortfall.missing:
        return (kinds.MISSING_WRITE, shortfall.missing[0]) if made_a_call else (kinds.MISSING_WRITE_NO_TOOL, "")
    return (_SHORTFALLS[shortfall.kind], "") if shortfall.kind in _SHORTFALLS else None


def _is_shown_tools(variant: StoredVariant) -> bool:
    has_tools = bool(variant.setup.get("tools") or variant.setup.get("environment"))
    return has_tools and not variant.strategy.name.startswith("cot")


def error_pattern(call: Call) -> str:
    """Return a failed call's tool and error, without what varies from task to task."""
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


def _call_and_result(call: Call) -> str:
    return f"{one_line(str(call), _MAX_QUOTED)} → {one_line(call.result, _MAX_QUOTED)}"

"""The two questions about a failure: what its cause is, and which group that belongs in. Both are bounded in size."""

import re
from collections.abc import Iterator, Sequence

from forestep.core.graph import Call, Step
from forestep.core.model import Message, Reply, Request
from forestep.core.prompts import render
from forestep.core.text import digest, shorten
from forestep.policy import review
from forestep.report.diagnosis.failures import Failure, one_line

MAX_GROUPS_OFFERED = 9
_MAX_CAUSE = 160
_MAX_SUGGESTION = 300
_MAX_FIELD = 700
_MAX_LINE = 400
_MAX_TRANSCRIPT = 4000
_CAUSE_GRAMMAR = r'start: "Cause: The agent " /[^\s][^\n]{0,139}/ "\nFix: " /[^\s][^\n]{0,199}/'


def evidence(failure: Failure) -> dict[str, str]:
    """All that the model is shown of a failure.

    The score is left out, so that scoring a run again outdates a label only if it changes the scorer's reason.
    """
    fields = {
        "task": failure.opening,
        "brief": failure.task.user or "",
        "expected": failure.task.answer or "",
        "expected_calls": _listed(failure.task.expected_calls),
        "stopped": failure.outcome.error or "",
        "reason": failure.outcome.reason or "",
    }
    shown = {name: shorten(text, _MAX_FIELD) for name, text in fields.items()}
    lines = [shorten(line, _MAX_LINE) for line in _transcript_lines(failure.steps)]
    shown["transcript"] = shorten("\n".join(lines), _MAX_TRANSCRIPT)
    return shown


def evidence_digest(failure: Failure) -> str:
    return digest(evidence(failure))


def cause_request(failure: Failure) -> Request:
    prompt = Message("user", render("report/diagnosis/cause", **evidence(failure)))
    return Request((prompt,), "cause", grammar=_CAUSE_GRAMMAR)


def group_request(cause: str, groups: Sequence[str]) -> Request:
    prompt = Message("user", render("report/diagnosis/cause_group", cause=cause, groups=groups))
    return Request((prompt,), "cause group", grammar=rf'start: "Same as: " (/[1-{len(groups)}]/ | "none")')


def read_cause(reply: Reply) -> tuple[str, str]:
    """The cause and the suggestion. Either is empty if the reply lacks it."""
    said = review.said(reply)
    cause = _last_field(said, "cause")
    suggestion = _last_field(said, "fix")
    return one_line(cause, _MAX_CAUSE), one_line(suggestion, _MAX_SUGGESTION)


def read_group(reply: Reply, groups: Sequence[str]) -> str | None:
    """The group that the reply picks, if it picks one."""
    said = review.said(reply)
    number = re.match(r"\W*(\d{1,2})\b", _last_field(said, "same as") or said)
    if number and 1 <= int(number[1]) <= len(groups):
        return groups[int(number[1]) - 1]
    return None


def _transcript_lines(steps: Sequence[Step]) -> Iterator[str]:
    for step in steps:
        if step.thought:
            yield f"Agent thinks: {step.thought}"
        for call in step.calls:
            yield f"Agent calls: {call}"
            yield f"Result: {call.result}"
        if step.kind == "task":
            yield f"User: {step.text}"
        elif step.kind == "answer":
            yield f"Agent answers: {step.answer}"
        elif step.kind == "rejected":
            yield f"Agent's reply could not be used: {step.text}"


def _listed(calls: Sequence[Call] | None) -> str:
    if calls is None:
        return ""
    return "; ".join(map(str, calls)) or "none"


def _last_field(said: str, name: str) -> str:
    """What follows "NAME:" on its line or the next, with or without Markdown's emphasis."""
    values = re.findall(rf"^\W*{name}[ *]*:[\s*]*(.+)", said, re.IGNORECASE | re.MULTILINE)
    return values[-1].strip("* \r") if values else ""

"""The two questions about a failure: what its cause is, and which group that belongs in. Both are bounded in size."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from forestep.core.graph import Call, Step
from forestep.core.model import Message, Reply, Request
from forestep.core.prompts import render
from forestep.core.task import Task
from forestep.core.text import digest, shorten
from forestep.policy import review
from forestep.report.diagnosis import kinds
from forestep.report.loading import RunData
from forestep.report.wording import one_line
from forestep.runs.reader import RunReader
from forestep.runs.records import Outcome
from forestep.tasks.from_runs import stored_tasks

MAX_GROUPS_OFFERED = 9
_MAX_CAUSE = 160
_MAX_SUGGESTION = 300
_MAX_FIELD = 700
_MAX_LINE = 400
_MAX_TRANSCRIPT = 4000
_NEED_NO_CAUSE = (kinds.OUTAGE, kinds.REFUSED_REQUEST, kinds.ERROR, kinds.INTERRUPTED, kinds.UNSURE)
"""An error or an interruption is its own cause, and an unsure answer may be right."""
_CAUSE_GRAMMAR = r'start: "Cause: The agent " /[^\s][^\n]{0,139}/ "\nFix: " /[^\s][^\n]{0,199}/'


@dataclass(frozen=True)
class Case:
    """A failed episode, with all that the model is shown of it."""

    run: RunData
    outcome: Outcome
    evidence: dict[str, str]

    @property
    def digest(self) -> str:
        return digest(self.evidence)


def read_cases(runs: Sequence[RunData]) -> list[Case]:
    """Return the failures that a model may be asked about."""
    cases = []
    for run in runs:
        with RunReader(run.name) as reader:
            tasks = stored_tasks(reader)
            for outcome, failure in run.failures.items():
                if failure.kind not in _NEED_NO_CAUSE:
                    cases.append(Case(run, outcome, _evidence(tasks[outcome.task], outcome, reader.path(outcome.id))))
    return cases


def _evidence(task: Task, outcome: Outcome, path: Sequence[Step]) -> dict[str, str]:
    """Fill the prompt's fields. The score is left out, so that only a new reason from a scorer outdates a label."""
    fields = {
        "task": path[0].text_with_files,
        "brief": task.user or "",
        "expected": task.answer or "",
        "expected_calls": _listed(task.expected_calls),
        "stopped": outcome.error or "",
        "reason": outcome.reason or "",
    }
    shown = {name: shorten(text, _MAX_FIELD) for name, text in fields.items()}
    lines = [shorten(line, _MAX_LINE) for line in _transcript_lines(path[1:])]
    shown["transcript"] = shorten("\n".join(lines), _MAX_TRANSCRIPT)
    return shown


def cause_request(case: Case) -> Request:
    prompt = Message("user", render("report/diagnosis/cause", **case.evidence))
    return Request((prompt,), "cause", grammar=_CAUSE_GRAMMAR)


def group_request(cause: str, groups: Sequence[str]) -> Request:
    prompt = Message("user", render("report/diagnosis/cause_group", cause=cause, groups=groups))
    return Request((prompt,), "cause group", grammar=rf'start: "Same as: " (/[1-{len(groups)}]/ | "none")')


def read_cause(reply: Reply) -> tuple[str, str]:
    """Return the cause and the suggestion. Either is empty if the reply lacks it."""
    said = review.said(reply)
    cause = _last_field(said, "cause")
    suggestion = _last_field(said, "fix")
    return one_line(cause, _MAX_CAUSE), one_line(suggestion, _MAX_SUGGESTION)


def read_group(reply: Reply, groups: Sequence[str]) -> str | None:
    """Return the group that the reply picks, or None."""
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
            yield f"User: {step.text_with_files}"
        elif step.kind == "answer":
            yield f"Agent answers: {step.answer}"
        elif step.kind == "rejected":
            yield f"Agent's reply could not be used: {step.text}"


def _listed(calls: Sequence[Call] | None) -> str:
    if calls is None:
        return ""
    return "; ".join(map(str, calls)) or "none"


def _last_field(said: str, name: str) -> str:
    """Return what follows "NAME:" on its line or the next, with or without Markdown's emphasis."""
    values = re.findall(rf"^\W*{name}[ *]*:[\s*]*(.+)", said, re.IGNORECASE | re.MULTILINE)
    return values[-1].strip("* \r") if values else ""

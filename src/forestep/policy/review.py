"""Prompts that show a model an attempt from the outside, to judge, rate or learn from it."""

import re
from typing import Any

from forestep.answers.thinking import without_thinking
from forestep.core.errors import Unusable
from forestep.core.graph import Step
from forestep.core.model import Message, Reply, Request
from forestep.core.text import shorten
from forestep.policy.formats.text import write
from forestep.policy.setup import PromptSetup
from forestep.policy.truncation import Truncation
from forestep.prompts import render

VERDICT_GRAMMAR = r'start: "Reason: " /[^\s][^\n]{0,399}/ "\nVerdict: " ("correct" | "wrong")'
_GRAMMARS = {
    "verify": VERDICT_GRAMMAR,
    "reflect": r'start: "Diagnosis: " /[^\s][^\n]{0,399}/ "\nPlan: " /[^\s][^\n]{0,399}/',
    "rate": r'start: "Reason: " /[^\s][^\n]{0,199}/ "\nRating: " /10|[0-9]/',
    "critique": r"start: /[^\s][^\n]{0,499}/",
}
_VERDICT = re.compile(r"verdict\W*(correct|right|wrong|incorrect|not correct)\b(?! or )", re.IGNORECASE)


def review(purpose: str, setup: PromptSetup, path: list[Step], truncation: Truncation, **values: Any) -> Request:
    """`purpose` names the template."""
    prompt = render(purpose, instructions=setup.instructions, transcript=transcript(truncation.apply(path)), **values)
    return Request((Message("user", prompt),), purpose, grammar=_GRAMMARS.get(purpose))


def transcript(path: list[Step]) -> str:
    lines = []
    for step in path:
        if step.kind in ("step", "answer"):
            lines.append(write(step, with_predictions=True))
            lines += [f"Observation: {call.observation}" for call in step.calls if call.observation is not None]
        elif step.kind == "rejected":
            lines.append(f"Unusable reply: {shorten(step.text, 300)} ({step.notice})")
        else:
            lines.append(f"{'Question' if step.kind == 'task' else step.kind.capitalize()}: {step.text}")
    return "\n".join(lines)


def said(reply: Reply) -> str:
    """A free-form reply, without the model's private reasoning."""
    try:
        return without_thinking(reply.text)
    except Unusable:
        return ""


def read_rating(reply: Reply) -> float | None:
    """A mark from 0 to 10, or `None` if the reply gives none."""
    text = said(reply)
    marks = re.findall(r"(?:rating[\s*:=]*|^\W*(?=[\d./ *]+$))(\d+(?:\.\d+)?)", text, re.IGNORECASE)
    return float(marks[-1]) if marks and float(marks[-1]) <= 10 else None


def read_judgement(reply: Reply) -> tuple[bool | None, str]:
    """The verdict, or `None` if the reply gives none, and its reason."""
    text = said(reply)
    verdicts = list(_VERDICT.finditer(text))
    if not verdicts:
        return {"correct": True, "wrong": False}.get(text.strip(" .*").lower()), text
    reason = text[: verdicts[-1].start()].strip("* \n").removeprefix("Reason:").strip("* ")
    return verdicts[-1][1].lower() in ("correct", "right"), reason

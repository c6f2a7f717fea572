"""Showing a model an attempt from the outside, and reading what it says of it."""

import re

from forestep.core.errors import Unusable
from forestep.core.graph import Step
from forestep.core.model import Reply
from forestep.core.prompts import render
from forestep.core.text import shorten
from forestep.core.thinking import without_thinking
from forestep.policy.formats.text import write

VERDICT_GRAMMAR = r'start: "Reason: " /[^\s][^\n]{0,399}/ "\nVerdict: " ("correct" | "wrong")'
_VERDICT = re.compile(r"verdict\W*(correct|right|wrong|incorrect|not correct)\b(?! or )", re.IGNORECASE)
# A number after "rating", or one that is the whole reply.
_RATING = re.compile(r"(?:rating[\s*:=]*|^\W*(?=[\d./ *]+$))(\d+(?:\.\d+)?)", re.IGNORECASE)


def transcript(path: list[Step]) -> str:
    """Write a whole path as one text."""
    lines = []
    for step in path:
        if step.kind in ("step", "answer"):
            lines.append(write(step, with_predictions=True))
            lines += _results(step)
        elif step.kind == "rejected":
            lines.append(f"Unusable reply: {shorten(step.text, 300)} ({step.notice})")
        elif step.kind == "task":
            lines.append(f"{'User' if lines else 'Question'}: {step.text_with_files}")
        else:
            lines.append(f"{step.kind.capitalize()}: {step.text}")
    return "\n".join(lines)


def _results(step: Step) -> list[str]:
    observed = [f"Observation: {call.observation}" for call in step.calls if call.observation is not None]
    if step.imagined is not None and not observed:
        return [render("policy/prompts/imagined", outcome=step.imagined)]
    return observed


def said(reply: Reply) -> str:
    """Return a reply's text without the model's private reasoning."""
    try:
        return without_thinking(reply.text)
    except Unusable:
        return ""


def read_rating(reply: Reply) -> float | None:
    """Return the reply's rating from 0 to 10, or None if it gives none."""
    ratings = _RATING.findall(said(reply))
    if not ratings:
        return None
    rating = float(ratings[-1])
    return rating if rating <= 10 else None


def read_judgement(reply: Reply) -> tuple[bool | None, str]:
    """Return the reply's verdict, or None if it gives none, and its reason."""
    text = said(reply)
    verdicts = list(_VERDICT.finditer(text))
    if not verdicts:
        return _bare_verdict(text), text
    verdict = verdicts[-1]
    is_correct = verdict[1].lower() in ("correct", "right")
    before_verdict = text[: verdict.start()].strip("* \n")
    reason = before_verdict.removeprefix("Reason:").strip("* ")
    return is_correct, reason


def _bare_verdict(text: str) -> bool | None:
    """Read a reply that is only the word "correct" or "wrong". Return None for any other."""
    word = text.strip(" .*").lower()
    if word in ("correct", "wrong"):
        return word == "correct"
    return None

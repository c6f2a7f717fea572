"""Reading the start of an answer from a reply that is still being written. In doubt, nothing is read yet."""

import re

from pydantic_core import from_json

from forestep.core.errors import Unusable
from forestep.core.graph import Step
from forestep.core.model import Reply
from forestep.core.text import without_thinking
from forestep.policy.parsing import sections
from forestep.policy.parsing.replies import read_reply

# A last line that may yet turn out to be a label, and an ending that may yet turn out to be a reasoning tag.
_UNDECIDED = re.compile(r"(\n(\*\*[^\n]*|[^\n:\uff1a]{0,30})|[<\[\u25c1][/|\w:>]{0,30})\Z")


def answer_in_text(text: str) -> Step | None:
    """Only from a reply that starts with a label. Anything else may be reasoning whose opening tag is in the prompt."""
    try:
        text = _UNDECIDED.sub("", without_thinking(text))
        parts = [part for part in sections.split(text) if part.label or part.text]
        labels = [part.label for part in parts]
        if "answer" not in labels or not set(labels[: labels.index("answer")]) <= {"matched", "thought"}:
            return None
        later = parts[labels.index("answer") + 1 :]
        step = read_reply(text[: later[0].start] if later else text, tools=())
    except Unusable:
        return None
    return step if step.kind == "answer" else None


def answer_in_call(reply: Reply, tool: str, verdict_argument: str | None) -> Step | None:
    """Only from the tool that answers. Plain text may still turn out to be a thought before a call."""
    if [call.name for call in reply.calls] != [tool]:
        return None
    try:
        arguments = from_json(reply.calls[0].arguments, allow_partial="trailing-strings")
    except ValueError:
        return None
    if not isinstance(arguments, dict) or not isinstance(arguments.get("answer"), str):
        return None
    verdict = sections.read_verdict(arguments.get(verdict_argument))
    return Step("answer", answer=arguments["answer"].strip(), verdict=verdict)

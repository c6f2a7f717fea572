"""Splitting a reply at its labels (`Thought:`, `**Action 2:**`), and reading the parts that PreAct adds."""

import re
from typing import NamedTuple

from forestep.core import jsontext
from forestep.core.graph import Prediction

_LABEL = re.compile(
    r"""^[ \t]*(?:\#+[ \t]*|[->][ \t]+)?(?P<emphasis>[*_]{0,3})
    (?: (?P<input>(?:action|tool)[ _]?input|arguments)
      | (?P<action>action|act)
      | (?P<thought>thought|think|reasoning)
      | (?P<observation>observation|tool[ _](?:result|output|response))
      | (?P<answer>(?:final[ _])?answer)
      | (?P<predictions>predictions?|predicted[ _](?:feedback|outcomes?))
      | (?P<matched>matched(?:[ _]prediction)?)
      | (?P<question>question) )
    (?:[ ]?\d+)?(?:(?P=emphasis)[ ]?[:\uff1a]|[ ]?[:\uff1a](?P=emphasis))""",
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)
_LABELS = [name for name in _LABEL.groupindex if name != "emphasis"]
_OPENS_ARGUMENTS = re.compile(r"""\s*(?:[\w.-]+[ ]?(?=\())?(?=\(?\s*\{|\(\s*(\w+\s*=\s*)?["'])""")
_FENCE = re.compile(r"^[ \t]*```", re.MULTILINE)
_ITEM = re.compile(r"^[ \t]*(?:\d+[.)]|[-*])[ \t]+", re.MULTILINE)
_PLAN_BEGINS = [re.compile(mark) for mark in (r"\s*(?:->|=>|\u2192)\s*", r",? then ", r"(?::|\.|;)\s+", r",\s+")]


class Section(NamedTuple):
    label: str
    """Empty for the text before the first label."""
    text: str
    start: int


def split(reply: str) -> list[Section]:
    """A label counts at the start of a line, but not inside an action's arguments or an answer's code block."""
    sections = []
    label, start, body, protected = "", 0, 0, 0
    for match in _LABEL.finditer(reply):
        in_code = label == "answer" and len(_FENCE.findall(reply, body, match.start())) % 2
        if match.start() < protected or in_code:
            continue
        sections.append(Section(label, reply[body : match.start()].strip(), start))
        label, start, body = next(name for name in _LABELS if match[name]), match.start(), match.end()
        if label in ("action", "input") and (opening := _OPENS_ARGUMENTS.match(reply, body)):
            try:
                protected = opening.end() + len(jsontext.bracketed(reply[opening.end() :]))
            except ValueError:
                protected = 0
    return [*sections, Section(label, reply[body:].strip(), start)]


def read_predictions(text: str) -> list[Prediction]:
    items = _ITEM.split(text)[1:] or text.splitlines()
    return [read_prediction(item.partition("\n\n")[0]) for item in items if item.strip()]


def read_prediction(item: str) -> Prediction:
    item = re.sub(r"^[Ii]f |\.$", "", " ".join(item.split()))
    outcome, *plan = next((parts for mark in _PLAN_BEGINS if len(parts := mark.split(item, 1)) == 2), [item])
    return Prediction(outcome, "".join(plan))


def read_verdict(said: object) -> int | None:
    """The number of the prediction that came true, 0 for none, or `None` if that was not said."""
    found = re.search(r"\b(?:(\d{1,3})|none|neither|no)\b", str(said), re.IGNORECASE) if said is not None else None
    return int(found[1] or 0) if found else None

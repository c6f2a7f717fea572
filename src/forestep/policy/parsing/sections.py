"""Splitting a text reply at its labels, such as `Thought:` and `Action:`."""

import re
from typing import NamedTuple

from forestep.core import jsontext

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
_OPENS_ARGUMENTS = re.compile(r"""\s*+(?:[\w.-]+[ ]?(?=\())?(?=\(?\s*\{|\(\s*(\w+\s*=\s*)?["'])""")
_FENCE = re.compile(r"^[ \t]*```", re.MULTILINE)


class Section(NamedTuple):
    label: str
    """The kind of section, which is empty for the text before the first label."""
    text: str
    start: int
    """Where its label begins in the reply."""


def split_sections(reply: str) -> list[Section]:
    """Split at each label (`Thought:`, `**Action 2:**`) that starts a line, except in arguments or a code block."""
    sections = []
    label = ""
    start = 0
    text_start = 0
    arguments_end = 0
    for match in _LABEL.finditer(reply):
        in_arguments = match.start() < arguments_end
        in_code_block = label == "answer" and _has_open_fence(reply, text_start, match.start())
        if in_arguments or in_code_block:
            continue
        sections.append(Section(label, reply[text_start : match.start()].strip(), start))
        label = next(name for name in _LABELS if match[name])
        start, text_start = match.span()
        if label in ("action", "input"):
            arguments_end = _end_of_arguments(reply, text_start)
    sections.append(Section(label, reply[text_start:].strip(), start))
    return sections


def _has_open_fence(reply: str, start: int, end: int) -> bool:
    return len(_FENCE.findall(reply, start, end)) % 2 == 1


def _end_of_arguments(reply: str, start: int) -> int:
    """Return where the bracketed arguments after `start` end, or `start` if there are none or they never end."""
    opening = _OPENS_ARGUMENTS.match(reply, start)
    if opening is None:
        return start
    try:
        return opening.end() + len(jsontext.bracketed(reply[opening.end() :]))
    except ValueError:
        return start

"""Finding text that YAML would drop as a comment, such as the end of `question: Where is order #118?`."""

import re
from collections.abc import Iterable

import yaml

HASH_ADVICE = (
    "YAML would drop what follows the # as a comment. If it is part of the text, put the text in quotes. "
    "If it is a comment, put two spaces before the # and one after it."
)

_NO_TEXT = re.compile(r"-?[0-9.]+|true|false|null", re.IGNORECASE)
_SAME_LINE = re.compile(r"(?P<before>[ \t]+)#(?P<after>[ \t]*)(?P<first>\S)")
_NEXT_LINE = re.compile(r"[ \t]*\n(?P<indent> *)#\w")


def line_cut_at_hash(text: str, events: Iterable[yaml.Event]) -> int | None:
    """Return the line on which an unquoted value ends at a `#` that may belong to it, or None if there is none."""
    indents = [-1]
    for event in events:
        if isinstance(event, yaml.CollectionStartEvent) and event.start_mark:
            indents.append(event.start_mark.column)
        elif isinstance(event, yaml.CollectionEndEvent):
            indents.pop()
        elif isinstance(event, yaml.ScalarEvent) and not event.style and event.end_mark:
            end = event.end_mark
            if _may_go_on(event.value, text, end.index, indents[-1]):
                return int(end.line) + 1
    return None


def _may_go_on(value: str, text: str, end: int, key_indent: int) -> bool:
    """Whether the comment after a value, which ends at this index of the text, could be read as more of the value."""
    is_prose = " " in value
    if comment := _SAME_LINE.match(text, end):
        is_set_off = comment["before"] != " " and comment["after"]
        if is_set_off or _NO_TEXT.fullmatch(value):
            return False
        return is_prose or not comment["after"] or bool(value and comment["first"].isdigit())
    wrapped = _NEXT_LINE.match(text, end)
    return bool(is_prose and wrapped and len(wrapped["indent"]) > key_indent)

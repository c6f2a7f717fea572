"""Finding text that YAML would drop as a comment, such as the end of `question: Where is order #118?`."""

import logging
import re
from collections.abc import Iterable
from pathlib import Path

import yaml

from forestep.core.errors import UsageError

log = logging.getLogger("forestep")

_ADVICE = (
    "YAML would drop what follows the # as a comment. If it is part of the text, put the text in quotes. "
    "If it is a comment, put two spaces before the # and one after it."
)
_COMMENT = re.compile(r"(?P<attached>[ \t]+#\S)| (?P<spaced># +\S)|[ \t]*\n(?P<indent> *)#\w")
_NUMBER_SIGN = re.compile(r" # ?([0-9]|of\b)")


def check_hashes(text: str, events: Iterable[yaml.Event], path: Path) -> None:
    """Refuse an unquoted value that likely goes on past a `#`, and warn of the first one that merely may."""
    indents = [-1]
    doubtful = []
    for event in events:
        if isinstance(event, yaml.CollectionStartEvent) and event.start_mark:
            indents.append(event.start_mark.column)
        elif isinstance(event, yaml.CollectionEndEvent):
            indents.pop()
        elif isinstance(event, yaml.ScalarEvent) and not event.style and (end := event.end_mark):
            comment = _COMMENT.match(text, end.index)
            if comment and _is_cut(event.value, comment, indents[-1]):
                raise UsageError(f"{path}, line {end.line + 1}: {_ADVICE}")
            if comment and comment["spaced"] and " " in event.value and event.value[-1] not in ".?!":
                doubtful.append(end.line + 1)
    if doubtful:
        log.warning("%s, line %d: %s", path, doubtful[0], _ADVICE)


def _is_cut(value: str, comment: re.Match[str], key_indent: int) -> bool:
    """Whether a comment is likely more of the value before it, as in `Ask #sales`, `Room # 12` or `#ff0000`."""
    if comment["indent"] is not None:
        return " " in value and len(comment["indent"]) > key_indent
    if comment["attached"] and (" " in value or not value):
        return True
    ends_in_word = value.rpartition(" ")[2].isalpha() and value not in ("true", "false", "null")
    return ends_in_word and bool(_NUMBER_SIGN.match(comment.string, comment.start()))

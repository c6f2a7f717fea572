"""Splitting an answer into the items that it lists."""

import json
import re

from forestep.policy.answers.notation import plain
from forestep.policy.answers.statements import SENTENCE_END, conclusion

_BULLET = re.compile(r"(?m)^ ?(?:[-*•]|\d{1,3}[.)]) ")
_ANSWER_SEPARATOR = rf",\s|,(?!\d{{3}}\b)|;|\s&\s|\band\s|{SENTENCE_END.pattern}"


def json_items(text: str) -> list[str] | None:
    """The items of a JSON array, each as text. None if the text is no such array."""
    try:
        value = json.loads(text, parse_float=str, parse_int=str)  # As text, a decimal keeps its precision.
    except (ValueError, RecursionError):
        return None
    if not isinstance(value, list):
        return None
    return list(map(_as_text, value))


def split_items(text: str) -> list[str]:
    """The items of a list with no prose around it, such as an expected value."""
    items = json_items(text)
    if items is not None:
        return items
    if re.search(r"[;\n]", text.strip()):
        separator = r"[;\n]"
    elif ", " in text:
        separator = ", "
    else:
        separator = ","
    return _trimmed(re.split(rf"(?:{separator})\s*(?:and )?", text))


def read_items(answer: str, wanted: list[str]) -> list[str]:
    """The answer cut at its separators, with any prose left on. A `wanted` "Salt and Pepper" is not cut in two."""
    text = conclusion(answer).text
    if items := json_items(text):
        return items
    text = _BULLET.sub("", plain(text)).replace(":\n", ": ")
    separator = _ANSWER_SEPARATOR
    if " " not in text:  # Then "100,200" is two items.
        separator = f",|{separator}"
    kept_whole = [re.escape(plain(item)) for item in sorted(wanted, key=len, reverse=True) if " " in plain(item)]
    items = []
    start = 0
    for found in re.finditer("|".join([*kept_whole, rf"(?P<cut>{separator})"]), text, re.IGNORECASE):
        if found["cut"]:
            items.append(text[start : found.start()])
            start = found.end()
    items.append(text[start:])
    return _trimmed(items)


def _trimmed(items: list[str]) -> list[str]:
    """The items without the space, brackets and quotes around them. Empty ones are dropped."""
    trimmed = []
    for item in items:
        bare = item.strip(" \t\r\n[]{}\"'")
        if bare:
            trimmed.append(bare)
    return trimmed


def _as_text(item: object) -> str:
    return item if isinstance(item, str) else json.dumps(item)

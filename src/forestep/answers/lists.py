"""Splitting an answer into the items that it lists."""

import json
import re

from forestep.answers.notation import plain
from forestep.answers.phrases import pattern_of
from forestep.answers.statements import SENTENCE_END, asserts, conclusion

_BULLET = re.compile(r"(?m)^ ?(?:[-*•]|\d{1,3}[.)]) ")
_LEAD_IN = re.compile(r".*:\s|.*?\b(?:are|were|is|include)\s")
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


def read_items(answer: str, wanted: list[str], question: str) -> list[str]:
    """The items that an answer lists. The `wanted` items only help to find where each begins and ends."""
    text = conclusion(answer).text
    if items := json_items(text):
        return items
    patterns = [pattern_of(plain(item)) for item in sorted(wanted, key=len, reverse=True)]
    text = _BULLET.sub("", plain(text))
    text = _without_lead_in(text, patterns, question)
    return _trimmed(_split_prose(text, patterns))


def _without_lead_in(text: str, wanted_patterns: list[str], question: str) -> str:
    """Drop an opening such as "They are" or "Late:", unless it denies the list or is itself a part of it."""
    lead_in = _LEAD_IN.match(text)
    if not lead_in or not asserts(text, lead_in.end(), lead_in.end(), question):
        return text
    ends_with_colon = lead_in[0].rstrip().endswith(":")
    if not ends_with_colon and re.search("|".join(wanted_patterns), lead_in[0], re.IGNORECASE):
        return text
    return text[lead_in.end() :]


def _split_prose(text: str, wanted_patterns: list[str]) -> list[str]:
    # An expected item such as "Salt and Pepper" is stepped over, so that it is not cut in two.
    kept_whole = [pattern for pattern in wanted_patterns if r"\s" in pattern]
    separator = _ANSWER_SEPARATOR
    if " " not in text:  # Then "100,200" is two items.
        separator = f",|{separator}"
    items = []
    start = 0
    for found in re.finditer("|".join([*kept_whole, rf"(?P<cut>{separator})"]), text, re.IGNORECASE):
        if found["cut"]:
            items.append(text[start : found.start()])
            start = found.end()
    items.append(text[start:])
    return items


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

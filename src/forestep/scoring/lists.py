"""Splitting an answer into the items that it lists, and matching them with the expected ones."""

import json
import re

from forestep.policy.answers.notation import caseless, fold, plain
from forestep.policy.answers.statements import SENTENCE_END, conclusion
from forestep.scoring.dates import standard_dates
from forestep.scoring.numbers import as_quantity, is_number
from forestep.scoring.phrases import is_neutral
from forestep.scoring.score import Match, right, unsure, wrong
from forestep.scoring.texts import match_item

_BULLET = re.compile(r"(?m)^ ?(?:[-*•]|\d{1,3}[.)]) ")
_ANSWER_SEPARATOR = rf",\s|,(?!\d{{3}}\b)|;|\s&\s|\band\s|{SENTENCE_END.pattern}"
_THOUSANDS_COMMA = re.compile(r"(?<=\d),(?=\d{3}\b)")
_EXTREME = r"(?:\w+est|most|least|worst|last|high|low|old|new|left|right|small|large)"
_ASKS_FOR_ORDER = caseless(
    rf"""(?x) \b(?:
        sort(?:ed|ing)? | rank\w* | (?:re)?arrange\w* | reorder\w* | revers\w* | backwards? | sequence | respectively
      | (?:alphabetic|chronologic|lexicographic)\w* | ascending | descending | increasing | decreasing
      | top | bottom | first(?![ ]names?\b) | (?:start|begin)\w*[ ](?:with|from)[ ]the
      | {_EXTREME} (?:[ ]\w+){{0,2}} [ ]to[ ] (?:the[ ])? {_EXTREME} | {_EXTREME}[ ]last | a[ -]to[ -]z | a-z
      # An order is also a purchase: "Who placed an order?", "What is in order 7?", "What was ordered by Ana?"
      | (?:in|into)[ ](?!(?:an|each|any|his|her|their)[ ])(?:\w+[ ]){{0,2}}order(?![ ](?:\#?\d|to\b))
      | order(?:ed)?[ ](?:by[ ](?-i:[a-z]+)|from[ ]{_EXTREME}) | order[ ](?:them|these|matters) | ordering
    )\b | (?:^|[.:\n][ ]?)order[ ](?!\#?\d)"""
)
_MAX_WORDS_PER_ITEM = 4


def match_list(answer: str, expected: str, *, question: str = "", may_be_ordered: bool = False) -> Match:
    """Match every expected item and no other. With `may_be_ordered`, the same items in another order are unsure."""
    wanted = split_items(expected)
    found = _read_items(answer, wanted)
    written = ", ".join(found)
    partners = _pair_up(found, wanted, question)
    if partners is None:
        is_missing_one = any(_lacks(item, [answer, *found], question) for item in wanted)
        return wrong(written) if is_missing_one else unsure(written)
    extras = [item for index, item in enumerate(found) if index not in partners and not _is_filler(item, wanted)]
    if extras:
        return wrong(written) if all(_is_like(item, wanted) for item in extras) else unsure(written)
    if partners != sorted(partners) and may_be_ordered:
        return unsure(written)
    return right(written)


def looks_like_list(expected: str) -> bool:
    if _json_items(expected):
        return True
    if expected.lstrip().startswith("{"):
        return False
    items = split_items(_THOUSANDS_COMMA.sub("", standard_dates(expected)))
    for item in items:
        if len(item.split()) > _MAX_WORDS_PER_ITEM or not any(map(str.isalnum, item)):
            return False
    return len(items) > 1


def order_may_matter(expected: str, question: str) -> bool:
    """Whether the items are numbers, which may be a sequence or a point, or the question speaks of order."""
    are_numbers = all(is_number(item) or as_quantity(item) for item in split_items(expected))
    return are_numbers or bool(_ASKS_FOR_ORDER.search(question))


def _json_items(text: str) -> list[str] | None:
    """Return the items of a JSON array, each as text, or None if the text is no such array."""
    try:
        value = json.loads(text, parse_float=str, parse_int=str)  # As text, a decimal keeps its precision.
    except (ValueError, RecursionError):
        return None
    if not isinstance(value, list):
        return None
    return [item if isinstance(item, str) else json.dumps(item) for item in value]


def split_items(text: str) -> list[str]:
    """Return the items of a list with no prose around it, such as an expected value."""
    items = _json_items(text)
    if items is not None:
        return items
    if re.search(r"[;\n]", text.strip()):
        separator = r"[;\n]"
    elif ", " in text:
        separator = ", "
    else:
        separator = ","
    return _trimmed(re.split(rf"(?:{separator})\s*(?:and )?", text))


def _read_items(answer: str, wanted: list[str]) -> list[str]:
    """Cut an answer at its separators, leaving any prose on. A `wanted` "Salt and Pepper" is not cut in two."""
    text = conclusion(answer).text
    if items := _json_items(text):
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
    """Strip the space, brackets and quotes around each item, and drop the empty ones."""
    bare = [item.strip(" \t\r\n[]{}\"'") for item in items]
    return list(filter(None, bare))


def _pair_up(found: list[str], wanted: list[str], question: str) -> list[int] | None:
    """Return the index of a matching found item for each wanted one, none used twice, or None if one has no match."""
    partners: list[int] = []
    for item in wanted:
        for index, candidate in enumerate(found):
            if index not in partners and (candidate == item or match_item(candidate, item, question).correct):
                partners.append(index)
                break
        else:
            return None
    return partners


def _lacks(item: str, texts: list[str], question: str) -> bool:
    return all(match_item(text, item, question).is_wrong for text in texts)


def _is_filler(extra: str, wanted: list[str]) -> bool:
    """Whether an extra item is an opening such as "In all". In a list of such words, as of letters, none is."""
    return is_neutral(extra) and len(extra) > 1 and not any(map(is_neutral, wanted))


def _is_like(extra: str, wanted: list[str]) -> bool:
    """Whether an extra is plainly one more item and no remark: as short as the wanted ones, and of their kind."""
    if is_number(extra):
        return any(map(is_number, wanted))
    for item in wanted:
        if len(extra.split()) <= len(item.split()) and extra[:1].isupper() == item[:1].isupper():
            return fold(extra) not in map(fold, wanted)
    return False

"""Splitting an answer into the items that it lists, and matching them with the expected ones."""

import json
import re

from forestep.policy.answers.notation import caseless, fold, plain
from forestep.policy.answers.statements import DOUBT, conclusion
from forestep.scoring.dates import standard_dates
from forestep.scoring.numbers import as_quantity, match_quantity
from forestep.scoring.question import read_question
from forestep.scoring.score import Match, right, unsure, wrong
from forestep.scoring.sentences import repeats
from forestep.scoring.texts import match_text
from forestep.scoring.words import words_of

_BULLET = re.compile(r"(?m)^ ?(?:[-*•]|\d{1,3}[.)]) ")
_SEPARATOR = r",\s|,(?!\d{3}\b)|;|\s&\s|\band\s|\n"
_THOUSANDS_COMMA = re.compile(r"(?<=\d),(?=\d{3}\b)")
_DECIMAL_COMMA = re.compile(r"[^,\[]*\d,\d\d?\b[^,]*")
_SPEAKS_OF_ORDER = caseless(
    r"""(?x) \b(?:
        sort\w* | rank\w* | (?:re)?arrange\w* | reorder\w* | revers\w* | backwards? | sequence | respectively
      | (?:alphabetic|chronologic|lexicographic)\w* | (?:asc|desc)ending | (?:in|de)creasing | a[ -]to[ -]z | a-z
      | top | bottom | first(?![ ]name) | last(?![ ]name) | (?:start|begin)\w*[ ](?:with|from)
      | (?:\w+est|most|least|high|low|old|new|left|small|large) (?:[ ]\w+){0,2} [ ]to
      # An order is also a purchase: "Who placed an order?", "What is in order 7?", "What was ordered by Ana?"
      | in(?:to)?[ ](?!an[ ])(?:\w+[ ]){0,2}order(?![ ]\#?\d) | ordering
      | order(?:ed)?[ ](?:by[ ](?-i:[a-z]+)|from|the|them|these|matters)
    )\b"""
)
_MAX_WORDS_PER_ITEM = 4


def match_item(answer: str, expected: str, *, question: str = "") -> Match:
    """Match one value: as a number with its unit if the expected value is one, and otherwise as text."""
    if quantity := as_quantity(expected):
        return match_quantity(answer, *quantity, question)
    return match_text(answer, expected, question=question)


def match_list(answer: str, expected: str, *, question: str = "") -> Match:
    """Match every expected item and no other, in any order."""
    return _compare(answer, split_items(expected), question)[0]


def match_likely_list(answer: str, expected: str, *, question: str = "") -> Match:
    """Match a value that only looks like a list. It may have an order, or be one thing, as "Paris, France" is."""
    wanted = split_items(expected)
    match, in_order = _compare(answer, wanted, question)
    are_numbers = all(map(as_quantity, wanted))
    if match.correct:
        order_may_matter = are_numbers or _SPEAKS_OF_ORDER.search(question)
        return unsure(match.extracted) if order_may_matter and not in_order else match
    if _DECIMAL_COMMA.fullmatch(expected):
        return unsure(match.extracted)
    is_surely_a_list = are_numbers or _json_items(expected)
    if is_surely_a_list or all(match_item(answer, item, question=question).is_wrong for item in wanted):
        return match
    return unsure(match.extracted)


def looks_like_list(expected: str) -> bool:
    if _json_items(expected):
        return True
    if expected.lstrip().startswith("{"):
        return False
    items = split_items(_THOUSANDS_COMMA.sub("", standard_dates(expected)))
    are_short = all(len(item.split()) <= _MAX_WORDS_PER_ITEM and any(map(str.isalnum, item)) for item in items)
    return len(items) > 1 and are_short


def split_items(text: str) -> list[str]:
    """Return the items of a list with no prose around it, such as an expected value."""
    items = _json_items(text)
    if items is not None:
        return items
    separator = next((mark for mark in (r"[;\n]", ", ") if re.search(mark, text.strip())), ",")
    return _trimmed(re.split(rf"(?:{separator})\s*(?:and )?", text))


def _compare(answer: str, wanted: list[str], question: str) -> tuple[Match, bool]:
    """Return the verdict where order is ignored, and whether the items came in the expected order."""
    found = _read_items(answer, wanted, question)
    written = ", ".join(found)
    unmatched = dict(enumerate(found))
    places = []
    missing = []
    for item in wanted:
        place = _place_of(item, unmatched, question)
        if place is None:
            missing.append(item)
        else:
            places.append(place)
            del unmatched[place]
    extras = list(unmatched.values())
    if not missing and not extras:
        return right(written), places == sorted(places)
    if missing:
        texts = extras if places else [answer]  # "Ana and Bo. The answer is complete." has them outside its items.
        is_wrong = any(all(match_item(text, item, question=question).is_wrong for text in texts) for item in missing)
    else:
        is_wrong = all(_is_one_more(extra, wanted) for extra in extras)
    return wrong(written) if is_wrong else unsure(written), False


def _place_of(item: str, found: dict[int, str], question: str) -> int | None:
    """Return the key of the found item that states the wanted one. Equal texts are tried first, since that is fast."""
    for place, candidate in found.items():
        if candidate == item:
            return place
    return next((place for place in found if match_item(found[place], item, question=question).correct), None)


def _is_one_more(extra: str, wanted: list[str]) -> bool:
    """Whether an extra is plainly one more item and no remark: a number among numbers, or a name among names."""
    if DOUBT.search(extra) or fold(extra) in map(fold, wanted):
        return False
    if as_quantity(extra):
        return any(map(as_quantity, wanted))
    return extra.istitle() and any(item.istitle() and len(item.split()) >= len(extra.split()) for item in wanted)


def _read_items(answer: str, wanted: list[str], question: str) -> list[str]:
    """Cut an answer at its separators, leaving any prose on. A `wanted` "Salt and Pepper" is not cut in two."""
    text = conclusion(answer)
    if items := _json_items(text):
        return items
    text = _BULLET.sub("", plain(text))
    heading, colon, rest = text.partition(":\n")
    if colon and repeats(words_of(heading), read_question(question)):
        text = rest
    separator = _SEPARATOR if " " in text else f",|{_SEPARATOR}"  # Without a space, "100,200" is two items.
    kept_whole = [re.escape(plain(item)) for item in sorted(wanted, key=len, reverse=True) if " " in plain(item)]
    pattern = caseless("|".join([*kept_whole, f"(?P<cut>{separator})"]))
    items = pattern.sub(lambda found: "\0" if found["cut"] else found[0], text).split("\0")
    return [item for item in _trimmed(items) if item in wanted or words_of(item)]  # "In all" has no words.


def _json_items(text: str) -> list[str] | None:
    """Return the items of a JSON array, each as text, or None if the text is no such array."""
    try:
        value = json.loads(text, parse_float=str, parse_int=str)  # As text, a decimal keeps its precision.
    except (ValueError, RecursionError):
        return None
    if not isinstance(value, list):
        return None
    return [item if isinstance(item, str) else json.dumps(item) for item in value]


def _trimmed(items: list[str]) -> list[str]:
    """Strip the space, brackets and quotes around each item, and drop the empty ones."""
    bare = [item.strip(" \t\r\n[]{}\"'") for item in items]
    return list(filter(None, bare))

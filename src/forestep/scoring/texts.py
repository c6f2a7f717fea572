"""Matching words, dates, yes or no, symbols and JSON objects."""

import contextlib
import json
import re
from typing import Any

from forestep.policy.answers.notation import caseless, fold, plain
from forestep.policy.answers.numerals import as_number, find_mentions
from forestep.policy.answers.statements import NEGATIONS, conclusion, reservations
from forestep.scoring.dates import has_date_or_time, may_share_a_day, standard_dates
from forestep.scoring.numbers import as_quantity, is_number, match_number, match_quantity
from forestep.scoring.phrases import holds, stated
from forestep.scoring.score import Match, right, unsure, wrong

_TIME_OF_DAY = re.compile(r"\d\d:\d\d(?::\d\d)?")
_TRUTH = {"yes": True, "true": True, "no": False, "false": False}
_YES_OR_NO = caseless(
    r"\b(?a:yes|true|no|false)\b(?= ?(?:[^\w\s?/]|\n|$)| (?:it|there|he|she|they|the|that|this|because|and)\b)"
)


def match_item(answer: str, expected: str, question: str) -> Match:
    """Match one value: as a number or a quantity if the expected value is one, and otherwise as text."""
    if is_number(expected):
        return match_number(answer, expected, question=question)
    if quantity := as_quantity(expected):
        return match_quantity(answer, *quantity, question)
    return match_text(answer, expected, question=question)


def match_text(answer: str, expected: str, *, question: str = "") -> Match:
    ending = conclusion(answer).text
    if not any(map(str.isalnum, expected)):
        return _match_symbols(ending, expected)
    text = plain(_unescaped(ending))
    if fold(expected) in (fold(text), fold(answer)):
        return right(text)
    if is_yes_or_no(expected):
        return _match_yes_or_no(text, _TRUTH[fold(expected)], question)
    wanted_object = _json_object(expected)
    found_object = _json_object(ending)
    if wanted_object is not None and found_object is not None:
        return _match_objects(found_object, wanted_object, text)
    match = _match_phrase(text, plain(expected), plain(question))
    if match.is_wrong and as_number(expected) and not re.search(r"\d", expected):  # A number in words.
        return match_number(answer, expected, question=question)
    return match


def is_yes_or_no(text: str) -> bool:
    return fold(text) in _TRUTH


def _match_phrase(text: str, phrase: str, question: str) -> Match:
    phrase = re.sub(r"^\((\w)\)$|^(?i:the|an?) (?=\w\w)", r"\1", phrase)
    words = text
    if has_date_or_time(phrase):
        phrase = standard_dates(phrase)
        words = standard_dates(text)
        question = standard_dates(question)
    if mention := stated(phrase, words, question):
        return right(mention)
    if holds(phrase, words, question):
        return unsure(text)
    times_differ = ":" in phrase and ":" in words and not holds(phrase.split()[-1], words, question)
    if may_share_a_day(phrase, words) and not times_differ:
        return unsure(text)
    if re.fullmatch("[A-Z]", phrase) and not re.search(r"\b[A-Za-z]\b", text):
        return unsure(text)  # It may describe an option that the question does not list in a known form.
    if _TIME_OF_DAY.fullmatch(phrase) and _may_be_unread_time(words):
        return unsure(text)
    return wrong(text)


def _may_be_unread_time(text: str) -> bool:
    """Whether a text has a number but no time that was understood, as "9h30" and "half past nine" have."""
    has_number = any(map(str.isdigit, text)) or bool(find_mentions(text))
    return has_number and not has_date_or_time(text)


def _match_yes_or_no(text: str, wanted: bool, question: str) -> Match:
    """Match a plain yes or no. A sentence without one, such as "It was paid.", is unsure."""
    said = list(_YES_OR_NO.finditer(text))
    meanings = {_TRUTH[word[0].lower()] for word in said}
    if len(meanings) != 1:
        return unsure(text) if text else wrong(None)
    word = said[0]
    opens = not any(map(str.isalnum, text[: word.start()]))
    is_plain = opens and not reservations(text, question) - NEGATIONS
    if not is_plain and not stated(word[0], text, ""):
        return unsure(text)
    return Match(meanings == {wanted}, word[0])


def _match_symbols(text: str, expected: str) -> Match:
    """Match symbols as they are written, ignoring space, since Markdown's marks may be among them."""
    wanted = "".join(expected.split())
    found = "".join(text.split())
    bare = found.removesuffix(".")
    if wanted in (found, bare, bare.strip("`\"'")) or bare == f"**{wanted}**":
        # A full stop, quote or bold mark that is also one of the symbols may be part of a longer run.
        is_longer_run = any(found.count(symbol) > wanted.count(symbol) for symbol in wanted)
        return unsure(text) if is_longer_run else right(text)
    if wanted in found and any(map(str.isalnum, found)):
        return unsure(text)
    return wrong(text)


def _match_objects(found: dict[str, Any], wanted: dict[str, Any], text: str) -> Match:
    if _sorted_json(found) == _sorted_json(wanted):
        return right(text)
    has_all_wanted = all(key in found and fold(str(found[key])) == fold(str(wanted[key])) for key in wanted)
    return unsure(text) if has_all_wanted or found == wanted else wrong(text)


def _sorted_json(value: Any) -> str:
    return json.dumps(value, sort_keys=True)


def _json_object(text: str) -> dict[str, Any] | None:
    with contextlib.suppress(ValueError, RecursionError):
        value = json.loads(text.strip().strip("`").removeprefix("json"))
        if isinstance(value, dict):
            return value
    return None


def _unescaped(text: str) -> str:
    """Turn JSON's escapes into letters, since a typed answer is JSON."""
    if "\\u" in text:
        with contextlib.suppress(ValueError, RecursionError):
            return json.dumps(json.loads(text), ensure_ascii=False)
    return text

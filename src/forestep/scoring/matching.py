"""Deciding whether an answer is the expected one. `docs/scoring.md` states each matcher's rule."""

import re
from dataclasses import dataclass
from fractions import Fraction
from typing import Protocol

from forestep.answers.formulas import bare_formula, has_balanced_braces, read_formula
from forestep.answers.lists import json_items, read_items, split_items
from forestep.answers.notation import fold, plain
from forestep.answers.numbers import read_number
from forestep.answers.numerals import Number, as_number
from forestep.answers.phrases import find_stated
from forestep.answers.statements import conclusion
from forestep.core.errors import UsageError, require
from forestep.scoring import math_worker

_LATEX = re.compile(r"(?<![\w:\\])\\[a-zA-Z]{2}|\d\\(?:pi|sqrt|frac)|\w\^[-\d{]|^\$.+\$$")
_DATE_WITH_COMMA = re.compile(r"(?:\w+, )?[A-Za-z.]+ \d{1,2}(?:st|nd|rd|th)?, \d{4}")
_MAX_WORDS_PER_ITEM = 4


@dataclass(frozen=True)
class Match:
    correct: bool
    extracted: str | None
    """What was compared with the expected value. None if the answer held nothing to compare."""


class Matcher(Protocol):
    def __call__(self, answer: str, expected: str, *, question: str = "") -> Match: ...


def check_expected(kind: str, expected: str) -> None:
    """Refuse an expected value that the matcher named `kind` cannot use, before any model is called."""
    if kind not in MATCHERS:
        raise UsageError(f"There is no scorer named {kind!r}. Choose from: {', '.join(MATCHERS)}.")
    if not expected.strip():
        raise UsageError("The expected answer is empty. Fill it in, or score with a function of your own.")
    if kind == "auto":
        kind = _kind_of(expected)
    if kind == "number":
        _expected_number(expected)
    elif kind == "math":
        require("math", "Comparing mathematical answers", "math_verify")
        if not has_balanced_braces(expected):
            raise UsageError(f"The expected answer {expected!r} is not LaTeX: its braces do not pair up.")
    elif kind == "list" and not split_items(expected):
        raise UsageError(f"The expected answer {expected!r} lists nothing. Use --scorer text.")


def match_auto(answer: str, expected: str, *, question: str = "") -> Match:
    return MATCHERS[_kind_of(expected)](answer, expected, question=question)


def _kind_of(expected: str) -> str:
    """The name of the matcher that suits an expected value."""
    number = as_number(expected)
    if number and re.search(r"\d", number.text):
        return "number"
    if _LATEX.search(expected):
        return "math"
    if _looks_like_list(expected):
        return "list"
    return "text"


def _looks_like_list(expected: str) -> bool:
    if json_items(expected):
        return True
    if _DATE_WITH_COMMA.fullmatch(expected.strip()):
        return False
    items = split_items(expected)
    return len(items) > 1 and all(len(item.split()) <= _MAX_WORDS_PER_ITEM for item in items)


def match_exact(answer: str, expected: str, *, question: str = "") -> Match:
    return Match(answer.strip() == expected.strip(), answer.strip() or None)


# Numbers


def match_number(answer: str, expected: str, *, question: str = "") -> Match:
    wanted = _expected_number(expected)
    found = read_number(answer, question)
    if found is None:
        return Match(False, None)
    readings = [found.value]
    if found.percent and not wanted.percent:
        readings.append(found.value / 100)
    elif wanted.percent and not found.percent:
        readings.append(found.value * 100)
    return Match(any(_rounds_to(value, wanted) for value in readings), found.text)


def _expected_number(expected: str) -> Number:
    if number := read_number(expected):
        return number
    raise UsageError(f"The expected answer {expected!r} is not one number. Use --scorer auto, text or math.")


def _rounds_to(value: Fraction, wanted: Number) -> bool:
    precision = wanted.precision
    if precision is None:
        return value == wanted.value
    rounded = (abs(value) + precision / 2) // precision * precision  # Halves round away from zero.
    if value < 0:
        rounded = -rounded
    return rounded == wanted.value


# Text


def match_text(answer: str, expected: str, *, question: str = "") -> Match:
    text = plain(conclusion(answer).text)
    if fold(expected) in (fold(text), fold(answer)):
        return Match(True, text or None)
    found = find_stated(expected, text, question)
    return Match(found is not None, found or text or None)


# Lists


def match_list(answer: str, expected: str, *, question: str = "") -> Match:
    wanted = split_items(expected)
    found = read_items(answer, wanted, question)
    return Match(_items_pair_up(found, wanted, question), ", ".join(found) or None)


def _items_pair_up(found: list[str], wanted: list[str], question: str) -> bool:
    """Whether each wanted item matches a found item of its own, and none is left over."""
    unclaimed = list(found)
    # Longest first, or "Ana" could claim "Ana Silva".
    for item in sorted(wanted, key=len, reverse=True):
        matcher = match_number if _kind_of(item) == "number" else match_text
        matches = [candidate for candidate in unclaimed if matcher(candidate, item, question=question).correct]
        if not matches:
            return False
        unclaimed.remove(min(matches, key=len))
    return not unclaimed


# Mathematics


def match_math(answer: str, expected: str, *, question: str = "") -> Match:
    if words := re.fullmatch(r"\\text\{\(?([^{}()]+)\)?\}", expected.strip()):
        return match_text(answer, words[1], question=question)
    formula = read_formula(answer, question)
    if formula is None:
        return Match(False, None)
    gold = bare_formula(expected)
    if formula == gold:
        return Match(True, formula)
    # A stray brace would close the box that math-verify is given, and hide the rest from it.
    if not has_balanced_braces(formula):
        return Match(False, formula)
    return Match(math_worker.equal(gold, formula), formula)


MATCHERS: dict[str, Matcher] = {
    "auto": match_auto,
    "number": match_number,
    "text": match_text,
    "list": match_list,
    "math": match_math,
    "exact": match_exact,
}

"""Deciding whether an answer is the expected one. `docs/scoring.md` states each matcher's rule."""

import json
import re
from dataclasses import dataclass
from fractions import Fraction
from itertools import accumulate
from typing import Protocol

from forestep.answers.numbers import Number, as_number, read_number
from forestep.answers.phrases import find_stated, pattern_of
from forestep.answers.statements import SENTENCE_END, asserts, conclusion, fold, plain
from forestep.core.errors import UsageError, require
from forestep.scoring import math_worker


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
    kind = _kind_of(expected) if kind == "auto" else kind
    if kind == "number":
        _expected_number(expected)
    elif kind == "math":
        require("math", "Comparing mathematical answers", "math_verify")
        if not _balanced(expected):
            raise UsageError(f"The expected answer {expected!r} is not LaTeX: its braces do not pair up.")
    elif kind == "list" and not _expected_items(expected):
        raise UsageError(f"The expected answer {expected!r} lists nothing. Use --scorer text.")


def match_auto(answer: str, expected: str, *, question: str = "") -> Match:
    return MATCHERS[_kind_of(expected)](answer, expected, question=question)


def _kind_of(expected: str) -> str:
    if (number := as_number(expected)) and re.search(r"\d", number.text):
        return "number"
    if re.search(r"(?<![\w:\\])\\[a-zA-Z]{2}|\d\\(?:pi|sqrt|frac)|\w\^[-\d{]|^\$.+\$$", expected):
        return "math"
    items = _expected_items(expected)
    if items and _json_items(expected):
        return "list"
    is_date = re.fullmatch(r"(?:\w+, )?[A-Za-z.]+ \d{1,2}(?:st|nd|rd|th)?, \d{4}", expected.strip())
    return "list" if len(items) > 1 and not is_date and all(len(item.split()) <= 4 for item in items) else "text"


def match_exact(answer: str, expected: str, *, question: str = "") -> Match:
    return Match(answer.strip() == expected.strip(), answer.strip() or None)


# Numbers


def match_number(answer: str, expected: str, *, question: str = "") -> Match:
    wanted, found = _expected_number(expected), read_number(answer, question)
    if found is None:
        return Match(False, None)
    readings = [found.value]
    if found.percent != wanted.percent:
        readings.append(found.value / 100 if found.percent else found.value * 100)
    return Match(any(_rounds_to(value, wanted) for value in readings), found.text)


def _expected_number(expected: str) -> Number:
    if number := read_number(expected):
        return number
    raise UsageError(f"The expected answer {expected!r} is not one number. Use --scorer auto, text or math.")


def _rounds_to(value: Fraction, wanted: Number) -> bool:
    if wanted.step is None:
        return value == wanted.value
    size = (abs(value) + wanted.step / 2) // wanted.step * wanted.step  # Halves round away from zero.
    return (-size if value < 0 else size) == wanted.value


# Text


def match_text(answer: str, expected: str, *, question: str = "") -> Match:
    text = plain(conclusion(answer).text)
    if fold(expected) in (fold(text), fold(answer)):
        return Match(True, text or None)
    found = find_stated(expected, text, question)
    return Match(found is not None, found or text or None)


# Lists

_BULLET = re.compile(r"(?m)^ ?(?:[-*•]|\d{1,3}[.)]) ")
_LEAD_IN = re.compile(r".*:\s|.*?\b(?:are|were|is|include)\s")
_ANSWER_SEPARATOR = rf",\s|,(?!\d{{3}}\b)|;|\s&\s|\band\s|{SENTENCE_END.pattern}"


def match_list(answer: str, expected: str, *, question: str = "") -> Match:
    wanted = _expected_items(expected)
    text = conclusion(answer).text
    found = _json_items(text) or _answer_items(_BULLET.sub("", plain(text)), wanted, question)
    unclaimed = list(found)
    # Longest first, or "Ana" could claim "Ana Silva".
    for item in sorted(wanted, key=len, reverse=True):
        matcher = match_number if _kind_of(item) == "number" else match_text
        claims = [other for other in unclaimed if matcher(other, item, question=question).correct]
        if not claims:
            return Match(False, ", ".join(found) or None)
        unclaimed.remove(min(claims, key=len))
    return Match(not unclaimed, ", ".join(found) or None)


def _json_items(text: str) -> list[str] | None:
    try:
        value = json.loads(text, parse_float=str, parse_int=str)  # As text, a decimal keeps its precision.
    except (ValueError, RecursionError):
        return None
    return [item if isinstance(item, str) else json.dumps(item) for item in value] if isinstance(value, list) else None


def _expected_items(expected: str) -> list[str]:
    if (items := _json_items(expected)) is not None:
        return items
    separator = r"[;\n]" if re.search(r"[;\n]", expected.strip()) else r", " if ", " in expected else ","
    return _trimmed(re.split(rf"(?:{separator})\s*(?:and )?", expected))


def _answer_items(text: str, wanted: list[str], question: str) -> list[str]:
    phrases = [pattern_of(plain(item)) for item in sorted(wanted, key=len, reverse=True)]
    lead = _LEAD_IN.match(text)
    if lead and asserts(text, lead.end(), lead.end(), question):
        is_introduction = lead[0].rstrip().endswith(":") or not re.search("|".join(phrases), lead[0], re.IGNORECASE)
        text = text[lead.end() :] if is_introduction else text
    # An expected item such as "Salt and Pepper" is stepped over, so that it is not cut in two.
    whole = [phrase for phrase in phrases if r"\s" in phrase]
    separator = _ANSWER_SEPARATOR if " " in text else rf",|{_ANSWER_SEPARATOR}"
    items, start = [], 0
    for found in re.finditer("|".join([*whole, rf"(?P<cut>{separator})"]), text, re.IGNORECASE):
        if found["cut"]:
            items.append(text[start : found.start()])
            start = found.end()
    return _trimmed([*items, text[start:]])


def _trimmed(items: list[str]) -> list[str]:
    return [bare for item in items if (bare := item.strip(" \t\r\n[]{}\"'"))]


# Mathematics

_PROSE = (
    r"(?<![\\\w])(?!(?:and|sqrt|sin|cos|tan|log|exp)\b)"
    r"(?:[A-Za-z]+'[a-z]+|[A-Za-z]{3,}|(?i:is|it|of|to|we|so|in|be|by|as|at|if|on|an|no|do|cm|km|kg)|I(?= [a-z]))\b"
)
# Delimited mathematics and braces are stepped over, since words in them belong to the formula.
_FORMULA_END = re.compile(rf"\$\$[^$]+\$\$|\$[^$\n]+\$|\{{[^{{}}]*\}}|(?P<cut>{_PROSE}|\.(?=\s|$)|:\s)")
_TO_LATEX = [
    (r"(?<=[\w)])\*\*(?=[\d(])", "^"),
    (r"(?<!\\)(?:\$|\\[()\[\]])|\*\*", ""),
    # "4 or 5" becomes the set of both, which is right only where both are expected.
    (r",?\s*(?:\\text\{\s*(?:or|and)\s*\}|\b(?:or|and)\b)", ","),
    (r"(?<![\\a-z])pi\b", r"\\pi"),
    ("\u2212", "-"),
    ("²", "^2"),
    ("³", "^3"),
]


def match_math(answer: str, expected: str, *, question: str = "") -> Match:
    if words := re.fullmatch(r"\\text\{\(?([^{}()]+)\)?\}", expected.strip()):
        return match_text(answer, words[1], question=question)
    formula = _read_formula(answer, question)
    if formula is None:
        return Match(False, None)
    gold = _bare_formula(expected)
    return Match(formula == gold or (_balanced(formula) and math_worker.equal(gold, formula)), formula)


def _read_formula(answer: str, question: str) -> str | None:
    """Left to find it in a sentence, math-verify would read "not 5" and "4 or 5" as 5."""
    ending = conclusion(answer)
    text = ending.text
    cuts = [found.span() for found in _FORMULA_END.finditer(text) if found["cut"]]
    if not cuts:
        return _bare_formula(text) or None
    spans = zip([0, *(end for _, end in cuts)], [*(start for start, _ in cuts), len(text)], strict=True)
    formulas = [(start, end) for start, end in spans if re.search(r"[\d\\$^]", text[start:end])]
    formulas = [
        span for span in formulas if _bare_formula(text[slice(*span)]) not in question or ending.declared
    ] or formulas
    if not formulas:
        return None
    start, end = formulas[0 if ending.declared else -1]
    formula = _bare_formula(text[start:end])
    if as_number(formula.strip(" ,()")):
        number = read_number(answer, question)
        return None if number is None else str(number.value) + r"\%" * number.percent
    start += len(text[start:end]) - len(text[start:end].lstrip())
    return formula if asserts(text, start, len(text[:end].rstrip()), question) else None


def _bare_formula(text: str) -> str:
    """LaTeX without its delimiters."""
    for pattern, replacement in _TO_LATEX:
        text = re.sub(pattern, replacement, text)
    return text.strip().removesuffix(",").strip()


def _balanced(formula: str) -> bool:
    """A stray brace would close the box that math-verify is given, and hide the rest from it."""
    depths = [0, *accumulate({"{": 1, "}": -1}.get(sign, 0) for sign in re.findall(r"\\.|[{}]", formula))]
    return min(depths) == depths[-1] == 0


MATCHERS: dict[str, Matcher] = {
    "auto": match_auto,
    "number": match_number,
    "text": match_text,
    "list": match_list,
    "math": match_math,
    "exact": match_exact,
}

"""Deciding whether an answer is the expected one: right, wrong or unsure. `docs/scoring.md` explains the three."""

import importlib.util
import json
import re
from collections.abc import Callable
from typing import Protocol

from forestep.core.errors import UsageError, require
from forestep.policy.answers.notation import plain
from forestep.policy.answers.numerals import as_number
from forestep.policy.answers.options import as_option, read_options
from forestep.policy.answers.statements import BOX, conclusion
from forestep.scoring.formulas import has_balanced_braces, match_math
from forestep.scoring.lists import looks_like_list, match_item, match_likely_list, match_list, split_items
from forestep.scoring.numbers import expected_number, match_number
from forestep.scoring.score import Match, right, unsure, wrong
from forestep.scoring.texts import as_json, is_stated, match_text

_LATEX = re.compile(r"(?<![\w:\\])\\[a-zA-Z]{2}|\d\\(?:pi|sqrt|frac)|\w\^[-\d{]|^\$(?=.*\w).+\$$")
_WORKED_RESULT = re.compile(r"(?<!#)####(?!#) *([^\n]*\w[^\n]*)$")
_READ_PROSE = ("auto", "number", "text", "list", "math")


class Matcher(Protocol):
    def __call__(self, answer: str, expected: str, *, question: str = "") -> Match: ...


def check_expected(kind: str, expected: str) -> None:
    """Refuse an expected value that the matcher named `kind` cannot use, before any model is called."""
    if kind not in MATCHERS:
        raise UsageError(f"There is no scorer named {kind!r}. Choose from: {', '.join(MATCHERS)}.")
    if not expected.strip():
        raise UsageError("The expected answer is empty. Fill it in, or score with a function of your own.")
    if kind == "number":
        expected_number(_result_of(expected))
    elif kind == "math":
        require("math", "Comparing mathematical answers", "math_verify")
        if not has_balanced_braces(expected):
            raise UsageError(f"The expected answer {expected!r} is not LaTeX: its braces do not pair up.")
    elif kind == "list" and not split_items(expected):
        raise UsageError(f"The expected answer {expected!r} lists nothing. Use --scorer text.")
    elif kind == "regex":
        try:
            re.compile(expected)
        except (re.error, OverflowError) as error:
            raise UsageError(f"The expected answer {expected!r} is not a regular expression: {error}.") from None


def _result_of(expected: str) -> str:
    """Return the result of an expected value that is a worked solution. Any other is its own result."""
    if worked := _WORKED_RESULT.search(expected.strip()):
        return worked[1]
    if BOX.search(expected):
        return conclusion(expected) or expected
    return expected


def match_auto(answer: str, expected: str, *, question: str = "") -> Match:
    """Match as a number, a formula, a list or a text, whichever the expected value looks like."""
    if as_number(expected):
        return match_number(answer, expected, question=question)
    if _LATEX.search(expected) and has_balanced_braces(expected):
        return _match_math_if_installed(answer, expected, question)
    if looks_like_list(expected):
        return match_likely_list(answer, expected, question=question)
    return match_item(answer, expected, question=question)


def _match_math_if_installed(answer: str, expected: str, question: str) -> Match:
    if importlib.util.find_spec("math_verify"):
        return match_math(answer, expected, question=question)
    if conclusion(answer).strip("$. ") == expected.strip("$. "):
        return right(expected)
    return unsure('Comparing formulas needs the math extra: pip install ".[math]".')


def _or_option(matcher: Matcher) -> Matcher:
    """Wrap a matcher so that an expected value that is one of the question's options is matched as an option."""

    def match(answer: str, expected: str, *, question: str = "") -> Match:
        options = read_options(question)
        letter = as_option(expected, options)
        if letter is None:
            return matcher(answer, expected, question=question)
        text = conclusion(answer)
        chosen = as_option(text, options) or _option_stated(text, options, question)
        return Match(chosen == letter, chosen) if chosen else unsure(text)

    return match


def _option_stated(text: str, options: dict[str, str], question: str) -> str | None:
    """Return the letter of the one option that a sentence states plainly, by its letter, its text or both."""
    stem = plain(question).rpartition(options["A"])[0]
    letters = [
        letter
        for letter, option in options.items()
        if match_item(text, option, question=stem).correct
        or any(is_stated(form, text, stem) for form in (letter, f"{letter}) {option}", f"{letter} {option}"))
    ]
    return letters[0] if len(letters) == 1 else None


def _for_prose(matcher: Matcher) -> Matcher:
    """Wrap a matcher that reads prose. An answer that is the expected text is right before any rule is asked."""

    def match(answer: str, expected: str, *, question: str = "") -> Match:
        result = _result_of(expected)
        if answer.strip() in (expected.strip(), result.strip()):
            return right(result.strip())
        if not isinstance(as_json(result), dict):
            answer = _declared_field(answer)
        if not answer.strip():
            return wrong(None)
        return matcher(answer, result, question=question)

    return match


def _declared_field(answer: str) -> str:
    """Return the field `answer` of a JSON object, and any other answer as it is."""
    match as_json(answer):
        case {"answer": value}:
            return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return answer


def declaring_only_field(typed_answer: str, kind: str, expected: str) -> str:
    """Rename a typed answer's only field to `answer`. The user chose that field to hold the answer."""
    fields = as_json(typed_answer)
    is_compared_whole = kind not in _READ_PROSE or isinstance(as_json(expected), dict)
    if is_compared_whole or not isinstance(fields, dict) or len(fields) != 1:
        return typed_answer
    (value,) = fields.values()
    return json.dumps({"answer": value}, ensure_ascii=False)


def _literal(test: Callable[[str, str], object]) -> Matcher:
    """Make a matcher that compares characters, and so is never unsure."""

    def match(answer: str, expected: str, *, question: str = "") -> Match:
        answer = answer.strip()
        return Match(answer == expected.strip() or bool(test(answer, expected)), answer or None)

    return match


MATCHERS: dict[str, Matcher] = {
    "auto": _for_prose(_or_option(match_auto)),
    "number": _for_prose(match_number),
    "text": _for_prose(_or_option(match_text)),
    "list": _for_prose(match_list),
    "math": _for_prose(match_math),
    "exact": _literal(str.__eq__),
    "equals": _literal(str.__eq__),
    "contains": _literal(lambda answer, expected: expected in answer),
    "icontains": _literal(lambda answer, expected: expected.casefold() in answer.casefold()),
    "starts-with": _literal(str.startswith),
    "regex": _literal(lambda answer, expected: re.search(expected, answer)),
}

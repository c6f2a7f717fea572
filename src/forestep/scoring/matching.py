"""Deciding whether an answer is the expected one: right, wrong or unsure. `docs/scoring.md` states each rule."""

import importlib.util
import re
from collections.abc import Callable
from typing import Protocol

from forestep.core.errors import UsageError, require
from forestep.policy.answers.notation import caseless, plain
from forestep.policy.answers.numerals import find_mentions
from forestep.policy.answers.options import as_option, named_options, read_options, split_label
from forestep.policy.answers.statements import BOX, SENTENCE_END, conclusion, reservations, without_declarations
from forestep.scoring.formulas import has_balanced_braces, match_math
from forestep.scoring.lists import looks_like_list, match_list, order_may_matter, split_items
from forestep.scoring.numbers import expected_number, is_number, match_number
from forestep.scoring.phrases import is_neutral, stated
from forestep.scoring.score import Match, right, unsure, wrong
from forestep.scoring.texts import is_yes_or_no, match_item, match_text

_LATEX = re.compile(r"(?<![\w:\\])\\[a-zA-Z]{2}|\d\\(?:pi|sqrt|frac)|\w\^[-\d{]|^\$(?=.*\w).+\$$")
_WORKED_RESULT = re.compile(r"(?<!#)####(?!#) *([^\n]*\w[^\n]*)$")
_CLAUSE_END = caseless(r"[,;]\s| \(| - |\s(?:and|because|since|with|who|which)\s")
_OPENING_MARKS = caseless(r"^[\W_]*(?:(?:the|an?) )?")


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
        return conclusion(expected).text or expected
    return expected


# Choosing by the expected value


def match_auto(answer: str, expected: str, *, question: str = "") -> Match:
    """Match as a number, a formula, a list or a text, whichever the expected value looks like."""
    if is_number(expected):
        return match_number(answer, expected, question=question)
    if _LATEX.search(expected) and has_balanced_braces(expected):
        return _match_math_if_installed(answer, expected, question)
    if looks_like_list(expected):
        return match_list(answer, expected, question=question, may_be_ordered=order_may_matter(expected, question))
    return match_item(answer, expected, question)


def _match_math_if_installed(answer: str, expected: str, question: str) -> Match:
    if importlib.util.find_spec("math_verify"):
        return match_math(answer, expected, question=question)
    if conclusion(answer).text.strip("$. ") == expected.strip("$. "):
        return right(expected)
    return unsure('Comparing formulas needs the math extra: pip install ".[math]".')


# Options


def _or_option(matcher: Matcher) -> Matcher:
    """Wrap a matcher so that an expected value that is one of the question's options is matched as an option."""

    def match(answer: str, expected: str, *, question: str = "") -> Match:
        options = read_options(question)
        if letter := as_option(expected, options):
            return _match_option(answer, letter, options, question)
        return matcher(answer, expected, question=question)

    return match


def _match_option(answer: str, letter: str, options: dict[str, str], question: str) -> Match:
    text = conclusion(answer).text
    if chosen := as_option(text, options):
        return Match(chosen == letter, chosen)
    label, rest = split_label(text)
    named = named_options(rest, options) | {label} & set(options)
    by_text = match_auto(answer, options[letter])
    if letter not in named:
        if not named:
            return by_text if by_text.correct else unsure(text)
        return unsure(text) if by_text.correct else wrong(", ".join(sorted(named)))
    if named != {letter}:
        return unsure(", ".join(sorted(named)))
    beside_option = re.sub(re.escape(options[letter].removesuffix(".")), " ", plain(text), flags=re.IGNORECASE)
    if label == letter and not reservations(beside_option, question):
        return right(letter)
    stem = plain(question).partition(options["A"])[0]
    if stated(letter, beside_option, stem) or stated(options[letter], plain(text), stem):
        return right(letter)
    return unsure(text)


# Telling "The answer is Ana" from "The answer is based on the table", which declares no value


def _may_answer_earlier(matcher: Matcher, answer: str, expected: str, question: str) -> bool:
    """Whether what follows "the answer is" may be a remark on an expected value that came before it."""
    ending = conclusion(answer)
    if not ending.declared:
        return False
    whole = without_declarations(answer)
    if not _is_rival_value(ending.text, expected, question):
        return not matcher(whole, expected, question=question).is_wrong
    # By its form alone, "obvious" in "The rug. The answer is obvious." is as good a value as "lamp".
    may_be_prose = ending.text[:1].islower()
    return may_be_prose and matcher(_first_sentence(whole), expected, question=question).correct


def _first_sentence(text: str) -> str:
    return SENTENCE_END.split(plain(text), maxsplit=1)[0]


def _is_rival_value(declared: str, expected: str, question: str) -> bool:
    """Whether a declared conclusion opens with a value of the expected one's kind, and not with a remark."""
    sentence = _first_sentence(declared)
    clause = _CLAUSE_END.split(sentence, maxsplit=1)[0]
    options = read_options(question)
    if as_option(expected, options):
        is_named = as_option(sentence, options) or named_options(sentence, options)
        return bool(is_named) and not reservations(clause, question)
    if is_yes_or_no(expected):
        return True  # Only a plain yes or no is ever wrong.
    if not any(map(str.isalnum, expected)):
        return not any(map(str.isalnum, sentence))
    if _is_numeric(expected):
        return _is_numeric(sentence)
    value = _OPENING_MARKS.sub("", clause)
    wanted = _OPENING_MARKS.sub("", expected)
    if not value[:1].isalpha() or (len(value) > 1 and is_neutral(value)) or reservations(value, question):
        return False
    is_short = len(value.split()) <= len(wanted.split()) + 1
    return is_short and (value[0].isupper() or not wanted[:1].isupper())


def _is_numeric(text: str) -> bool:
    return bool(re.search(r"[\d\\^]", text) or find_mentions(text))


# The table of matchers


def _for_prose(matcher: Matcher) -> Matcher:
    """Wrap a matcher that reads prose. An answer that is the expected text is right before any rule is asked."""

    def match(answer: str, expected: str, *, question: str = "") -> Match:
        result = _result_of(expected)
        if answer.strip() in (expected.strip(), result.strip()):
            return right(result.strip())
        if not answer.strip():
            return wrong(None)
        verdict = matcher(answer, result, question=question)
        if verdict.is_wrong and _may_answer_earlier(matcher, answer, result, question):
            return unsure(verdict.extracted)
        return verdict

    return match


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

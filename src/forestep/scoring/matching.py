"""Deciding whether an answer is the expected one: right, wrong or unsure. `docs/scoring.md` states each rule."""

import importlib.util
import re
from collections.abc import Callable
from typing import Protocol

from forestep.core.errors import UsageError, require
from forestep.policy.answers.notation import caseless, fold, plain
from forestep.policy.answers.numerals import as_number
from forestep.policy.answers.options import as_option, named_options, read_options, split_label
from forestep.policy.answers.statements import BOX, conclusion, reservations, without_declarations
from forestep.scoring.declarations import first_sentence, is_rival_value
from forestep.scoring.formulas import match_math
from forestep.scoring.match import Match, best, right, unsure, wrong
from forestep.scoring.numbers import as_quantity, expected_number, match_number, match_quantity
from forestep.scoring.reading.dates import standard_dates
from forestep.scoring.reading.formulas import has_balanced_braces
from forestep.scoring.reading.lists import json_items, read_items, split_items
from forestep.scoring.reading.phrases import is_neutral, stated
from forestep.scoring.texts import match_text

_LATEX = re.compile(r"(?<![\w:\\])\\[a-zA-Z]{2}|\d\\(?:pi|sqrt|frac)|\w\^[-\d{]|^\$(?=.*\w).+\$$")
_WORKED_RESULT = re.compile(r"(?<!#)####(?!#) *([^\n]*\w[^\n]*)$")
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
    """The result of an expected value that is a worked solution. Any other is its own result."""
    if worked := _WORKED_RESULT.search(expected.strip()):
        return worked[1]
    if BOX.search(expected):
        return conclusion(expected).text or expected
    return expected


# Choosing by the expected value


def match_auto(answer: str, expected: str, *, question: str = "") -> Match:
    if _is_number(expected):
        return match_number(answer, expected, question=question)
    if _LATEX.search(expected) and has_balanced_braces(expected):
        return _match_math_if_installed(answer, expected, question)
    if _looks_like_list(expected):
        return match_list(answer, expected, question=question, may_be_ordered=_may_be_ordered(expected, question))
    return _match_item(answer, expected, question)


def _match_item(answer: str, expected: str, question: str) -> Match:
    if _is_number(expected):
        return match_number(answer, expected, question=question)
    if quantity := as_quantity(expected):
        return match_quantity(answer, *quantity, question)
    return match_text(answer, expected, question=question)


def _match_math_if_installed(answer: str, expected: str, question: str) -> Match:
    if importlib.util.find_spec("math_verify"):
        return match_math(answer, expected, question=question)
    if conclusion(answer).text.strip("$. ") == expected.strip("$. "):
        return right(expected)
    return unsure('Comparing formulas needs the math extra: pip install ".[math]".')


def _is_number(expected: str) -> bool:
    number = as_number(expected)
    return number is not None and bool(re.search(r"\d", number.text))


def _may_be_ordered(expected: str, question: str) -> bool:
    """Numbers may be a sequence or a point whatever the question says. Names are a set unless it speaks of order."""
    are_numbers = all(_is_number(item) or as_quantity(item) for item in split_items(expected))
    return are_numbers or bool(_ASKS_FOR_ORDER.search(question))


def _looks_like_list(expected: str) -> bool:
    if json_items(expected):
        return True
    if expected.lstrip().startswith("{"):
        return False
    items = split_items(_THOUSANDS_COMMA.sub("", standard_dates(expected)))
    for item in items:
        if len(item.split()) > _MAX_WORDS_PER_ITEM or not any(map(str.isalnum, item)):
            return False
    return len(items) > 1


# Options


def _or_option(matcher: Matcher) -> Matcher:
    """The matcher, unless the expected value is one of the question's options."""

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


# Lists


def match_list(answer: str, expected: str, *, question: str = "", may_be_ordered: bool = False) -> Match:
    wanted = split_items(expected)
    found = read_items(answer, wanted)
    written = ", ".join(found)
    partners = _pair_up(found, wanted, question)
    if partners is None:
        is_missing_one = any(_lacks(answer, found, item, question) for item in wanted)
        return wrong(written) if is_missing_one else unsure(written)
    extras = [item for index, item in enumerate(found) if index not in partners and not _is_filler(item, wanted)]
    if extras:
        return wrong(written) if all(_is_like(item, wanted) for item in extras) else unsure(written)
    if partners != sorted(partners) and may_be_ordered:
        return unsure(written)
    return right(written)


def _pair_up(found: list[str], wanted: list[str], question: str) -> list[int] | None:
    """For each wanted item, the place of a found item of its own that matches it. None if one has no such item."""
    partners: list[int] = []
    for item in wanted:
        for index, candidate in enumerate(found):
            if index not in partners and _is_same_item(candidate, item, question):
                partners.append(index)
                break
        else:
            return None
    return partners


def _is_same_item(candidate: str, item: str, question: str) -> bool:
    return candidate == item or _match_item(candidate, item, question).correct


def _lacks(answer: str, found: list[str], item: str, question: str) -> bool:
    return best([_match_item(text, item, question) for text in [answer, *found]]).is_wrong


def _is_filler(extra: str, wanted: list[str]) -> bool:
    """Whether it is an opening such as "In all". In a list of such words, as of the letters A to D, none is."""
    return is_neutral(extra) and len(extra) > 1 and not any(map(is_neutral, wanted))


def _is_like(extra: str, wanted: list[str]) -> bool:
    """Whether it is plainly one more item, and not a remark: as short as the wanted ones, and of their kind."""
    if _is_number(extra):
        return any(map(_is_number, wanted))
    for item in wanted:
        if len(extra.split()) <= len(item.split()) and extra[:1].isupper() == item[:1].isupper():
            return fold(extra) not in map(fold, wanted)
    return False


# The table of matchers


def _reading(matcher: Matcher) -> Matcher:
    """A matcher that reads prose. No rule can fail an answer that is the expected one, since none is asked."""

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


def _may_answer_earlier(matcher: Matcher, answer: str, expected: str, question: str) -> bool:
    """Whether what follows "the answer is" may be a remark on an expected value that came before it."""
    ending = conclusion(answer)
    if not ending.declared:
        return False
    whole = without_declarations(answer)
    if not is_rival_value(ending.text, expected, question):
        return not matcher(whole, expected, question=question).is_wrong
    # By its form alone, "obvious" in "The rug. The answer is obvious." is as good a value as "lamp".
    may_be_prose = ending.text[:1].islower()
    return may_be_prose and matcher(first_sentence(whole), expected, question=question).correct


def _literal(test: Callable[[str, str], object]) -> Matcher:
    """A matcher of characters, which is never unsure."""

    def match(answer: str, expected: str, *, question: str = "") -> Match:
        answer = answer.strip()
        return Match(answer == expected.strip() or bool(test(answer, expected)), answer or None)

    return match


MATCHERS: dict[str, Matcher] = {
    "auto": _reading(_or_option(match_auto)),
    "number": _reading(match_number),
    "text": _reading(_or_option(match_text)),
    "list": _reading(match_list),
    "math": _reading(match_math),
    "exact": _literal(str.__eq__),
    "equals": _literal(str.__eq__),
    "contains": _literal(lambda answer, expected: expected in answer),
    "icontains": _literal(lambda answer, expected: expected.casefold() in answer.casefold()),
    "starts-with": _literal(str.startswith),
    "regex": _literal(lambda answer, expected: re.search(expected, answer)),
}

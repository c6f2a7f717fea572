"""Matching a number, with or without a unit."""

import re
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise

from forestep.core.errors import UsageError
from forestep.policy.answers.notation import caseless, plain
from forestep.policy.answers.numerals import SCALE_WORD, Number, numbers_in, units_in
from forestep.policy.answers.statements import conclusion
from forestep.scoring.question import read_question
from forestep.scoring.score import Match, right, unsure, wrong
from forestep.scoring.sentences import states
from forestep.scoring.words import NEGATIONS, Word, stems_of, words_of

_ASKS_IN_SCALE = caseless(rf"\b(?:how many|in) ({SCALE_WORD})s?\b")
_NAMES_SCALE = caseless(rf"\b(?:{SCALE_WORD}|cent|percent(?:age)?)s?\b")
_FACTORS = [Fraction(1, 12), *(Fraction(10) ** power for power in range(-12, 13))]
_UNIT = re.compile(r"(?:°|[^\W\d])[\w/^°]*(?: [a-z]+)?")
_UNREAD_NUMBER = caseless(
    r"\b(?:half|third|quarter|once|twice|single|only|both|pair|couple|first|second|true|false|yes|nothing|nobody|nil"
    rf"|free|empty|{SCALE_WORD}|an? (?:minute|hour|day|week|fortnight|month|year|decade))s?\b"
)


def as_quantity(expected: str) -> tuple[Number, list[Word]] | None:
    """Return the number and the unit, if any, of a value such as "1,200 kg". None if it is anything else."""
    words = words_of(expected)
    if not words or not words[0].number or not plain(expected).startswith(words[0].text):
        return None
    unit = plain(expected).removeprefix(words[0].text).removesuffix(".").strip()
    if unit and not (_UNIT.fullmatch(unit) and re.search(r"\d", words[0].text)):
        return None
    return words[0].number, words[1:]


def expected_number(expected: str) -> Number:
    numbers = numbers_in(plain(expected))
    if len(numbers) != 1:
        raise UsageError(f"The expected answer {expected!r} is not one number. Use --scorer auto, text or math.")
    return numbers[0]


def match_number(answer: str, expected: str, *, question: str = "") -> Match:
    """Match the number in an expected value. The answer may leave its unit out."""
    wanted, unit = as_quantity(expected) or (expected_number(expected), [])
    return match_quantity(answer, wanted, unit, question, needs_unit=False)


def match_quantity(answer: str, wanted: Number, unit: list[Word], question: str, *, needs_unit: bool = True) -> Match:
    """Match a number and its unit, which is never converted. Only a number that is plainly stated is right or wrong."""
    text = plain(conclusion(answer))
    if scale := _ASKS_IN_SCALE.search(question):  # To "How many dozen?", "7 dozen" is 7.
        text = text.replace(f" {scale[1].lower()}", "")
    words = _with_zero(words_of(text), question)
    found = _stated_number(words, unit, question, needs_unit)
    if found is None:
        written = ", ".join(dict.fromkeys(word.text for word in words if word.number))
        return unsure(written) if written or _may_hold_number(answer, wanted) else wrong(None)
    if not _is_in_asked_unit(found, wanted, question):
        return unsure(found.text)
    if _equals(found, wanted):
        return right(found.text)
    return unsure(found.text) if _may_mean(found, wanted, words, question) else wrong(found.text)


def _stated_number(words: list[Word], unit: list[Word], question: str, needs_unit: bool) -> Number | None:
    """Return the number that the words state plainly, in this unit. The question's own unit may be left out."""
    asked_unit = _unit_asked_in(question)
    spelled = [_unit_key(word) for word in unit] or list(asked_unit)
    goes_without_saying = not needs_unit or set(spelled) <= asked_unit | read_question(question).topic
    for index, word in enumerate(words):
        end = index + 1 + len(spelled)
        if [_unit_key(following) for following in words[index + 1 : end]] != spelled:
            if not goes_without_saying:
                continue
            end = index + 1
        if word.number and states(words, index, end, question):
            return word.number
    return None


def _unit_key(word: Word) -> str:
    """Return a unit without its plural. A short one keeps its case, since 5 MB is not 5 Mb."""
    return word.text if len(word.text) <= 2 else word.stem


def _unit_asked_in(question: str) -> set[str]:
    """Return the unit after the question's closing "in", or else the only one in the facts that it gives."""
    asked = read_question(question)
    if asked.counts_things:
        return set()
    if closing := re.search(r"\bin ([a-z]+)\?", question):
        return {_unit_key(Word(closing[1]))}
    following = [second for first, second in pairwise(words_of(question)) if first.number and second.text.isalpha()]
    units = {_unit_key(word) for word in following if not word.is_filler}
    return units - set(map(_unit_key, asked.words)) if len(units) == 1 else set()


def _with_zero(words: list[Word], question: str) -> list[Word]:
    """Read "none" and the "no" of "no orders" as 0, in reply to "How many orders?"."""
    asked = read_question(question)
    for index, word in enumerate(words):
        is_no_thing = word.key == "no" and stems_of(words[index + 1 : index + 3]) & asked.topic
        if asked.counts and (word.key == "none" or is_no_thing):
            return [*words[:index], Word(word.text, Number(word.text, Fraction(0), "", None)), *words[index + 1 :]]
    return words


def _is_in_asked_unit(found: Number, wanted: Number, question: str) -> bool:
    """Whether a number's currency or percent sign, if it has one, fits the expected value and the question."""
    asked = [wanted.unit] if wanted.unit else units_in(question)
    if not found.unit or found.unit in asked:
        return True
    if wanted.unit or read_question(question).counts_things:
        return False
    return found.unit == "%" or set(asked) <= {"%"}


def _equals(found: Number, wanted: Number) -> bool:
    values = [found.value]
    if (found.unit == "%") != (wanted.unit == "%"):
        values.append(found.value / 100 if found.unit == "%" else found.value * 100)
    if any(_rounded(value, wanted.precision) == wanted.value for value in values):
        return True
    # 0.30000000000000004 has more decimals than anyone means.
    is_float = any(number.precision and number.precision < Fraction(1, 10**6) for number in (found, wanted))
    return is_float and any(abs(value - wanted.value) <= abs(value) / 10**13 for value in values)


def _rounded(value: Fraction, precision: Fraction | None) -> Fraction:
    """Round to a multiple of `precision`, halves away from zero."""
    if precision is None:
        return value
    rounded = (abs(value) + precision / 2) // precision * precision
    return -rounded if value < 0 else rounded


def _may_mean(found: Number, wanted: Number, words: list[Word], question: str) -> bool:
    """Whether a number may be the wanted one rounded, scaled, or with its sign put into words or brackets."""
    if found.value and _equals(wanted, replace(found, precision=found.precision or Fraction(1))):
        return True
    if found.value == -wanted.value and len(words) > 1:
        return True
    may_be_scaled = _NAMES_SCALE.search(question) or re.search(r"[1-9]\d{0,2}\.\d{3}$", found.text)  # 1.200 is 1,200.
    return bool(may_be_scaled) and any(found.value * factor == wanted.value for factor in _FACTORS)


def _may_hold_number(answer: str, wanted: Number) -> bool:
    """Whether an answer has digits anywhere, or words that may stand for the wanted number."""
    words = words_of(answer)
    if wanted.value == 0 and any(word.key in NEGATIONS for word in words):
        return True
    return any(word.has_digits for word in words) or bool(_UNREAD_NUMBER.search(answer))

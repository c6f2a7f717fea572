"""Matching a number, with or without a unit."""

import re
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction

from forestep.core.errors import UsageError
from forestep.policy.answers.guessing import guess_number
from forestep.policy.answers.notation import caseless, plain
from forestep.policy.answers.numerals import SCALE_WORD, SCALES, Mention, Number, find_mentions
from forestep.policy.answers.statements import NEGATIONS, words_in
from forestep.scoring.match import Match, right, unsure, wrong
from forestep.scoring.reading.dates import has_date_or_time
from forestep.scoring.reading.results import Reading, read_result
from forestep.scoring.reading.units import (
    LENGTHS_AND_WEIGHTS,
    currencies_beside,
    currencies_in,
    is_cents,
    scale_of,
    suffix_of,
)

_FLOAT_NOISE = Fraction(1, 10**13)
_UNIT = re.compile(r" ?((?:°|[^\W\d])[\w/^°]*(?: [a-z]+)?)\.?")
_OTHER_GROUPING = re.compile(r"(?<![\d.])[1-9]\d{0,2}(?:['_.]\d{3})+(?!\d)")
_DECIMAL_COMMA = re.compile(r"(?<![\d,])(\d[\d.]*),(\d\d?)(?![\d,])")
_UNREAD_NUMBER = caseless(rf"\b(?:half|halves|thirds?|quarters?|fifths?|once|twice|single|pair|an? {SCALE_WORD})\b")


def match_number(answer: str, expected: str, *, question: str = "") -> Match:
    return _match_value(answer, expected_number(expected), expected, question)


def _match_value(answer: str, wanted: Number, expected: str, question: str) -> Match:
    reading = read_result(answer, question)
    if reading.result and _equals(reading.result, wanted):
        if _may_be_another_amount(reading, expected, question):
            return unsure(reading.result.text)
        return right(reading.result.text)
    written = ", ".join(dict.fromkeys(mention.number.text for mention in reading.mentions))
    if _may_mean(reading, wanted, question):
        return unsure(written)
    return wrong(reading.result.text if reading.result else written)


def expected_number(expected: str) -> Number:
    if number := guess_number(expected):
        return number
    raise UsageError(f"The expected answer {expected!r} is not one number. Use --scorer auto, text or math.")


def as_quantity(expected: str) -> tuple[Number, str] | None:
    """The number and the unit of a value such as "1,200 kg"."""
    text = plain(expected)
    mentions = find_mentions(text)
    if len(mentions) != 1 or mentions[0].start > 0 or has_date_or_time(text):
        return None
    number = mentions[0].number
    unit = _UNIT.fullmatch(text, mentions[0].end)
    if not unit or not re.search(r"\d", number.text):
        return None
    return number, unit[1]


def match_quantity(answer: str, number: Number, unit: str, question: str) -> Match:
    """Units are never converted, so beside another unit, or none, the same digits are unsure."""
    match = _match_value(answer, number, f"{number.text} {unit}", question)
    if not match.correct:
        is_converted = _digits(match.extracted or "") == _digits(number.text) and unit not in answer
        return unsure(match.extracted) if is_converted else match
    pattern = rf"{re.escape(match.extracted or '')} ?(?i:{re.escape(unit)})(?![\w/^])"
    quantity = re.search(pattern, plain(answer))
    return right(quantity[0]) if quantity else unsure(match.extracted)


def _may_be_another_amount(reading: Reading, expected: str, question: str) -> bool:
    """Whether the result has a scale or a currency that was not asked for, as in "12 grand", or "€50" for $50."""
    mention = next((mention for mention in reading.mentions if mention.number is reading.result), None)
    if mention is None:
        return False
    wanted_currencies = currencies_in(expected)
    if wanted_currencies and currencies_beside(mention, reading.text) - wanted_currencies:
        return True
    suffix = suffix_of(mention, reading.text)
    scale = scale_of(suffix)
    if scale is None or suffix in LENGTHS_AND_WEIGHTS or _names_scale(expected, scale):
        return False
    if is_cents(suffix):
        return bool(wanted_currencies) or (bool(currencies_in(question)) and not _names_scale(question, scale))
    return not _asks_in_scale(question, scale)


def _names_scale(text: str, scale: Fraction) -> bool:
    return scale in map(scale_of, re.findall(r"[^\W\d]+|¢", text))


def _asks_in_scale(question: str, scale: Fraction) -> bool:
    return scale in map(scale_of, re.findall(r"(?i)\b(?:how many|in) (\w+)", question))


def _digits(number: str) -> str:
    """The same for 2,340 and 2.34."""
    return re.sub(r"\D", "", number).strip("0")


def _equals(found: Number, wanted: Number) -> bool:
    values = [found.value]
    if found.percent and not wanted.percent:
        values.append(found.value / 100)
    elif wanted.percent and not found.percent:
        values.append(found.value * 100)
    if any(_rounds_to(value, wanted) for value in values):
        return True
    is_float = _has_float_noise(found) or _has_float_noise(wanted)
    return is_float and any(abs(value - wanted.value) <= abs(value) * _FLOAT_NOISE for value in values)


def _has_float_noise(number: Number) -> bool:
    """Whether it has more decimals than anyone means, as 0.30000000000000004 has."""
    return number.precision is not None and number.precision < Fraction(1, 10**6)


def _rounds_to(value: Fraction, wanted: Number) -> bool:
    precision = wanted.precision
    if precision is None:
        return value == wanted.value
    rounded = (abs(value) + precision / 2) // precision * precision  # Halves round away from zero.
    if value < 0:
        rounded = -rounded
    return rounded == wanted.value


def _may_mean(reading: Reading, wanted: Number, question: str) -> bool:
    """Whether any reading of any number in the answer is the wanted one, or the wanted one rounded."""
    numbers: list[Number] = []
    for mention in reading.mentions:
        numbers += _readings(mention, reading.text, question)
    for whole, decimals in _DECIMAL_COMMA.findall(reading.text):
        numbers += [mention.number for mention in find_mentions(f"{whole.replace('.', '')}.{decimals}")]
    for grouped in _OTHER_GROUPING.findall(reading.text):
        numbers += [mention.number for mention in find_mentions(re.sub(r"\D", "", grouped))]
    if any(_equals(number, wanted) or _equals(wanted, number) for number in numbers):
        return True
    words = words_in(reading.text)
    if wanted.value == 0 and words & (NEGATIONS | {"nothing", "nobody", "nil", "free", "false"}):
        return True
    if wanted.value == 1 and not reading.mentions and words & {"true", "yes"}:
        return True
    has_prose = any(word.isalpha() for word in words) or "(" in reading.text
    if wanted.value < 0 and has_prose and any(number.value == -wanted.value for number in numbers):
        return True  # "A loss of 5", or an accountant's (5).
    is_spelled_out = not any(word.isdigit() for word in words - words_in(question))
    return is_spelled_out and bool(_UNREAD_NUMBER.search(reading.text))


def _readings(mention: Mention, text: str, question: str) -> Iterator[Number]:
    """The number as written, and under a scale that it may have: "5m", "50 cents", or the question's "in millions"."""
    number = mention.number
    yield number
    if factor := scale_of(suffix_of(mention, text)):
        yield replace(number, value=number.value * factor, precision=None)
    if "cents" in words_in(question):
        yield replace(number, value=number.value * 100, precision=None)
    for scale in re.findall(SCALE_WORD, question.lower()):
        yield replace(number, value=number.value / SCALES[scale], precision=None)
        yield replace(number, value=number.value * SCALES[scale], precision=None)

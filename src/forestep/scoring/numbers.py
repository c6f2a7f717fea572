"""Matching a number, with or without a unit, a scale or a currency."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from math import prod

from forestep.core.errors import UsageError
from forestep.policy.answers.guessing import guess_number
from forestep.policy.answers.notation import caseless, plain
from forestep.policy.answers.numerals import SCALE_WORD, SCALES, Mention, Number, as_number, find_mentions
from forestep.policy.answers.statements import NEGATIONS, words_in
from forestep.scoring.dates import has_date_or_time
from forestep.scoring.score import Match, right, unsure, wrong
from forestep.scoring.stated_number import StatedNumber, read_stated_number

_FLOAT_NOISE = Fraction(1, 10**13)
_UNIT = re.compile(r" ?((?:°|[^\W\d])[\w/^°]*(?: [a-z]+)?)\.?")
_OTHER_GROUPING = re.compile(r"(?<![\d.])[1-9]\d{0,2}(?:['_.]\d{3})+(?!\d)")
_DECIMAL_COMMA = re.compile(r"(?<![\d,])(\d[\d.]*),(\d\d?)(?![\d,])")
_UNREAD_NUMBER = caseless(rf"\b(?:half|halves|thirds?|quarters?|fifths?|once|twice|single|pair|an? {SCALE_WORD})\b")
_SUFFIX = re.compile(r"[ -]?([^\W\d_]+|¢)")
_FACTORS = SCALES | {"thou": 10**3, "grand": 10**3, "lakh": 10**5, "lac": 10**5, "crore": 10**7, "cr": 10**7}
_FACTORS |= dict.fromkeys(["mil", "mill", "mln", "mio", "millionen", "millones"], 10**6)
_FACTORS |= dict.fromkeys(["bil", "bln", "mrd", "milliard", "milliarden"], 10**9)
_FACTORS |= dict.fromkeys(["tril", "trn", "tln"], 10**12)
_CENTS = frozenset({"¢", "c", "p", "cent", "cents", "penny", "pennies", "pence"})
_CURRENCY_NAMES = {"dollar": "$", "usd": "$", "euro": "€", "eur": "€", "pound": "£", "gbp": "£"}
_CURRENCY_NAMES |= {"yen": "¥", "jpy": "¥", "yuan": "¥", "rupee": "₹", "inr": "₹"}
_LENGTHS_AND_WEIGHTS = frozenset({"m", "mm", "t"})
"""Suffixes that are more often a unit than a scale."""


def match_number(answer: str, expected: str, *, question: str = "") -> Match:
    return _match_value(answer, expected_number(expected), expected, question)


def _match_value(answer: str, wanted: Number, expected: str, question: str) -> Match:
    stated = read_stated_number(answer, question)
    if stated.result and _equals(stated.result, wanted):
        if _may_be_another_amount(stated, expected, question):
            return unsure(stated.result.text)
        return right(stated.result.text)
    written = ", ".join(dict.fromkeys(mention.number.text for mention in stated.mentions))
    if _may_mean(stated, wanted, question):
        return unsure(written)
    return wrong(stated.result.text if stated.result else written)


def is_number(expected: str) -> bool:
    """Whether the whole text is one number, written with digits."""
    number = as_number(expected)
    return number is not None and bool(re.search(r"\d", number.text))


def expected_number(expected: str) -> Number:
    if number := guess_number(expected):
        return number
    raise UsageError(f"The expected answer {expected!r} is not one number. Use --scorer auto, text or math.")


def as_quantity(expected: str) -> tuple[Number, str] | None:
    """Return the number and the unit of a value such as "1,200 kg", or None if it is anything else."""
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
    """Match a number with its unit. Units are never converted, so with another or none the digits are unsure."""
    match = _match_value(answer, number, f"{number.text} {unit}", question)
    if not match.correct:
        is_converted = _digits(match.extracted or "") == _digits(number.text) and unit not in answer
        return unsure(match.extracted) if is_converted else match
    pattern = rf"{re.escape(match.extracted or '')} ?(?i:{re.escape(unit)})(?![\w/^])"
    quantity = re.search(pattern, plain(answer))
    return right(quantity[0]) if quantity else unsure(match.extracted)


def _may_be_another_amount(stated: StatedNumber, expected: str, question: str) -> bool:
    """Whether the result has a scale or a currency that was not asked for, as in "12 grand", or "€50" for $50."""
    mention = next((mention for mention in stated.mentions if mention.number is stated.result), None)
    if mention is None:
        return False
    wanted_currencies = _currencies_in(expected)
    if wanted_currencies and _currencies_beside(mention, stated.text) - wanted_currencies:
        return True
    suffix = _suffix_of(mention, stated.text)
    scale = _scale_of(suffix)
    if scale is None or suffix in _LENGTHS_AND_WEIGHTS or _names_scale(expected, scale):
        return False
    if _is_cents(suffix):
        return bool(wanted_currencies) or (bool(_currencies_in(question)) and not _names_scale(question, scale))
    return not _asks_in_scale(question, scale)


def _names_scale(text: str, scale: Fraction) -> bool:
    return scale in map(_scale_of, re.findall(r"[^\W\d]+|¢", text))


def _asks_in_scale(question: str, scale: Fraction) -> bool:
    return scale in map(_scale_of, re.findall(r"(?i)\b(?:how many|in) (\w+)", question))


def _digits(number: str) -> str:
    """Return a number's significant digits, which are the same for 2,340 and 2.34."""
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


def _may_mean(stated: StatedNumber, wanted: Number, question: str) -> bool:
    """Whether any reading of any number in the answer is the wanted one, or the wanted one rounded."""
    numbers: list[Number] = []
    for mention in stated.mentions:
        numbers += _readings(mention, stated.text, question)
    for whole, decimals in _DECIMAL_COMMA.findall(stated.text):
        numbers += [mention.number for mention in find_mentions(f"{whole.replace('.', '')}.{decimals}")]
    for grouped in _OTHER_GROUPING.findall(stated.text):
        numbers += [mention.number for mention in find_mentions(re.sub(r"\D", "", grouped))]
    if any(_equals(number, wanted) or _equals(wanted, number) for number in numbers):
        return True
    words = words_in(stated.text)
    if wanted.value == 0 and words & (NEGATIONS | {"nothing", "nobody", "nil", "free", "false"}):
        return True
    if wanted.value == 1 and not stated.mentions and words & {"true", "yes"}:
        return True
    has_prose = any(word.isalpha() for word in words) or "(" in stated.text
    if wanted.value < 0 and has_prose and any(number.value == -wanted.value for number in numbers):
        return True  # "A loss of 5", or an accountant's (5).
    is_spelled_out = not any(word.isdigit() for word in words - words_in(question))
    return is_spelled_out and bool(_UNREAD_NUMBER.search(stated.text))


def _readings(mention: Mention, text: str, question: str) -> Iterator[Number]:
    """Yield a number as written, and under each scale that it may have: "5m", "50 cents", "in millions"."""
    number = mention.number
    yield number
    if factor := _scale_of(_suffix_of(mention, text)):
        yield replace(number, value=number.value * factor, precision=None)
    if "cents" in words_in(question):
        yield replace(number, value=number.value * 100, precision=None)
    for scale in re.findall(SCALE_WORD, question.lower()):
        yield replace(number, value=number.value / SCALES[scale], precision=None)
        yield replace(number, value=number.value * SCALES[scale], precision=None)


# Scales and currencies beside a number


def _suffix_of(mention: Mention, text: str) -> str:
    """Return the word right after a number, or ""."""
    suffix = _SUFFIX.match(text, mention.end)
    return suffix[1] if suffix else ""


def _scale_of(suffix: str) -> Fraction | None:
    """Return the factor that a word may stand for, or None. Unicode knows those of signs such as 万."""
    if _is_cents(suffix):
        return Fraction(1, 100)
    word = suffix.casefold()
    if factor := _FACTORS.get(word) or _FACTORS.get(word.removesuffix("s")):
        return None if word == "ms" else Fraction(factor)
    factors = []
    for sign in suffix:
        if not sign.isnumeric():
            break
        factors.append(Fraction(unicodedata.numeric(sign)))
    return Fraction(prod(factors)) if factors else None


def _is_cents(word: str) -> bool:
    return word != "C" and word.casefold() in _CENTS


def _currencies_in(text: str) -> set[str]:
    """Return the sign of each currency that a text has, by sign or by name."""
    signs = {sign for sign in text if unicodedata.category(sign) == "Sc"}
    for word in re.findall(r"[a-z]+", text.casefold()):
        if sign := _CURRENCY_NAMES.get(word.removesuffix("s")):
            signs.add(sign)
    return signs


def _currencies_beside(mention: Mention, text: str) -> set[str]:
    """Return the signs of the currencies beside a number, as in "€50", "EUR 50", "50 €" and "50 euros"."""
    before = re.search(r"(?:\b[A-Z]{3}|\W)? ?$", text[max(0, mention.start - 5) : mention.start])
    after = re.match(r" ?(?:[A-Za-z]+|\W(?!\d))?", text[mention.end :])
    assert before and after
    return _currencies_in(f"{before[0]} {mention.number.text} {after[0]}")

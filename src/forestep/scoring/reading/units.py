"""What stands beside a number and may change its value: a scale that is not certain, or a currency."""

import re
import unicodedata
from fractions import Fraction
from math import prod

from forestep.policy.answers.numerals import SCALES, Mention

_SUFFIX = re.compile(r"[ -]?([^\W\d_]+|¢)")
_FACTORS = SCALES | {"thou": 10**3, "grand": 10**3, "lakh": 10**5, "lac": 10**5, "crore": 10**7, "cr": 10**7}
_FACTORS |= dict.fromkeys(["mil", "mill", "mln", "mio", "millionen", "millones"], 10**6)
_FACTORS |= dict.fromkeys(["bil", "bln", "mrd", "milliard", "milliarden"], 10**9)
_FACTORS |= dict.fromkeys(["tril", "trn", "tln"], 10**12)
_CENTS = frozenset({"¢", "c", "p", "cent", "cents", "penny", "pennies", "pence"})
_CURRENCY_NAMES = {"dollar": "$", "usd": "$", "euro": "€", "eur": "€", "pound": "£", "gbp": "£"}
_CURRENCY_NAMES |= {"yen": "¥", "jpy": "¥", "yuan": "¥", "rupee": "₹", "inr": "₹"}
LENGTHS_AND_WEIGHTS = frozenset({"m", "mm", "t"})
"""Suffixes that are more often a unit than a scale."""


def suffix_of(mention: Mention, text: str) -> str:
    """The word right after a number, or nothing."""
    suffix = _SUFFIX.match(text, mention.end)
    return suffix[1] if suffix else ""


def scale_of(suffix: str) -> Fraction | None:
    """The factor that a word may stand for. Unicode knows those of signs such as 万."""
    if is_cents(suffix):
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


def is_cents(word: str) -> bool:
    return word != "C" and word.casefold() in _CENTS


def currencies_in(text: str) -> set[str]:
    """The signs of the currencies that a text has, by sign or by name."""
    signs = {sign for sign in text if unicodedata.category(sign) == "Sc"}
    for word in re.findall(r"[a-z]+", text.casefold()):
        if sign := _CURRENCY_NAMES.get(word.removesuffix("s")):
            signs.add(sign)
    return signs


def currencies_beside(mention: Mention, text: str) -> set[str]:
    """Those of "€50", "EUR 50", "50 €" and "50 euros"."""
    before = re.search(r"(?:\b[A-Z]{3}|\W)? ?$", text[max(0, mention.start - 5) : mention.start])
    after = re.match(r" ?(?:[A-Za-z]+|\W(?!\d))?", text[mention.end :])
    assert before and after
    return currencies_in(f"{before[0]} {mention.number.text} {after[0]}")

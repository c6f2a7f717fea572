"""The ways to write a number: digits, fractions and English words."""

import re
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction

from forestep.policy.answers.notation import caseless, plain

_SMALL = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_WORDS = {word: value for value, word in enumerate(f"{_SMALL} seventeen eighteen nineteen".split())}
_WORDS |= {word: 10 * value for value, word in enumerate(_TENS.split(), start=2)}
SCALES = {"dozen": 12, "hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}
SCALES |= {"k": 10**3, "m": 10**6, "mn": 10**6, "mm": 10**6, "b": 10**9, "bn": 10**9, "t": 10**12, "tn": 10**12}
SCALE_WORD = "(?a:dozen|hundred|thousand|million|billion|trillion)"
_UNIT_WORD = "(?:one|two|three|four|five|six|seven|eight|nine)"
_BELOW_100 = rf"(?:(?:{'|'.join(_TENS.split())})[- ]{_UNIT_WORD}|{'|'.join(_WORDS)})\b"
_CURRENCY = "[$€£¥₹]"
_UNITS = {"dollar": "$", "usd": "$", "euro": "€", "eur": "€", "gbp": "£", "percent": "%", "per cent": "%"}
NUMBER = caseless(
    rf"""(?x)
    (?<![\w^/{{]) (?<!\w[-.:]) (?<!\^-) (?<!\d,(?=\d{{3}}))     # not the tail of a code, a date or a power
    (?P<minus> {_CURRENCY}?- | (?:minus|negative)[ ] )? \+? {_CURRENCY}?
    (?P<money> (?<={_CURRENCY}) | (?<={_CURRENCY}-) )?
    (?>
        (?:(?P<whole>\d{{1,300}})[ ])? (?P<numerator>\d{{1,300}})/(?P<denominator>[1-9]\d{{0,299}})
      | (?P<digits> (?:[1-9]\d{{0,2}}(?:[, ]\d{{3}}){{1,99}}(?!\d) | [1-9]\d{{0,299}} | 0) (?:\.\d{{1,300}})?
                  | \.\d{{1,300}} )
        (?:e(?P<power>[-+]?\d{{1,3}}))?
        (?P<scale> [ ]{SCALE_WORD}\b | (?a: (?-i: [kKMB] | [ ]?[bm]n ) ) \b
                 | (?(money) [ ]? (?a: mm | [bmt]n | [kmbt] ) \b | (?!) ) )?      # $5m is millions; 5 m is metres
      | (?! (?: (?<=the[ ]) | (?<=this[ ]) | (?<=that[ ]) | (?<=which[ ]) ) one\b )
        (?P<words> (?a: {_BELOW_100} (?:[ ]{SCALE_WORD}\b (?:[ ](?:and[ ])?{_BELOW_100})?){{0,6}} ) )
    )
    (?! \d | [.:/]\d | -\d+-\d | [a-z]*+(?:_|\d\w|[014-9]) )    # nor the head of one; cm2 is a unit
    (?: [ ]? (?: % | {_CURRENCY}(?!\d) | (?a: dollars? | usd | euros? | eur | gbp | per[ ]?cent )\b ) )?
    """
)


@dataclass(frozen=True)
class Number:
    text: str
    value: Fraction
    """The value as it is written, so 50 for "50%"."""
    unit: str
    """A percent sign, a currency's sign, or nothing."""
    precision: Fraction | None
    """The place of a decimal's last digit. Whole numbers and fractions are exact, and have none."""


def as_number(text: str) -> Number | None:
    """Return the number that the whole text is, or None. Codes such as 0044, dates and versions are no numbers."""
    found = NUMBER.fullmatch(plain(text).removesuffix("."))
    return read_number(found) if found else None


def numbers_in(text: str) -> list[Number]:
    return [read_number(found) for found in NUMBER.finditer(text)]


def units_in(text: str) -> list[str]:
    """Return the sign of each currency or percentage that a text has, by sign or by name."""
    found = re.findall(rf"{_CURRENCY}|%|(?<![a-z])(?:{'|'.join(_UNITS)})(?=s?\b|age)", text.lower())
    return [_UNITS.get(unit, unit) for unit in found]


def read_number(found: re.Match[str]) -> Number:
    """Return the number that `NUMBER` has matched."""
    precision = None
    if found["digits"]:
        value, precision = _from_digits(found)
    elif found["words"]:
        value = Fraction(_from_words(found["words"]))
    else:
        value = int(found["whole"] or 0) + Fraction(int(found["numerator"]), int(found["denominator"]))
    if found["minus"]:
        value = -value
    unit = next(iter(units_in(found[0])), "")
    return Number(found[0], value, unit, precision)


def _from_digits(found: re.Match[str]) -> tuple[Fraction, Fraction | None]:
    """Return the value and the precision of a number such as 1,200.5, 1.5e3 or 1.2 million."""
    digits = found["digits"].replace(",", "").replace(" ", "")
    scale_word = (found["scale"] or "").strip().casefold()
    scale = Fraction(10) ** int(found["power"] or 0) * SCALES.get(scale_word, 1)
    value = Fraction(Decimal(digits)) * scale
    decimal_places = len(digits.partition(".")[2])
    if not decimal_places:
        return value, None
    return value, scale / 10**decimal_places


def _from_words(words: str) -> int:
    total = 0
    group = 0  # What has been read since the last "thousand", "million" or "billion".
    for word in re.findall(r"\w+", words.casefold()):
        scale = SCALES.get(word, 1)
        group = (group + _WORDS.get(word, 0)) * scale
        if scale >= 1000:
            total += group
            group = 0
    return total + group

"""The numbers that a cell may stand for, with a decimal point and with a decimal comma."""

import re
from typing import NamedTuple

from forestep.tables.workbook import NumberCell

MARKS = ("decimal-point", "decimal-comma")
CURRENCY = re.compile(
    r"[A-Z]{0,2}[$\u00a2-\u00a5\u20a0-\u20c0]|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|SEK|NOK|DKK|PLN|kr\.?|z\u0142"
)
MEASURE = re.compile(
    rf"""{CURRENCY.pattern}|%|\u00b0[CF]?|UTC.+|[gmlLht]|[KMGT]i?B|[kM]Wh?
    |(?i:[kcm]m|[km]g|ml|lb|oz|ft|mi|ms|sec|min|hr|hour|day|week|month|year|pc|km/h|mph)""",
    re.VERBOSE,
)
"""The units that surely make a quantity. Other letters may make a code, as in `3 A` or `2XL`."""
_ACCOUNTING_ZERO = re.compile(rf"(?:{CURRENCY.pattern})\s*-|-\s*(?:{CURRENCY.pattern})")
_PLURAL = re.compile(r"(?<=[a-z]{2})s?\.?$")
_AMOUNT = re.compile(
    rf"""(?P<sign>[-\u2212(]|\+(?![\d ]{{7}}))?  # After a plus, many digits are a telephone number.
    (?:(?P<before>{CURRENCY.pattern})\s*(?P<late_sign>[-\u2212(])?)?
    (?P<digits>[.,]?[0-9](?:[0-9.,'\u2019\s]{{0,30}}[0-9])?)(?P<exponent>[eE][-+][0-9]{{1,3}})?
    (?![A-J]\Z)  # 12B is a seat or a flat.
    \s?(?P<after>%|{CURRENCY.pattern}|\u00b0?[^\W\d_]{{1,10}}(?:/[a-z]{{1,3}})?\.?|\u00b0)?(?P<closing>\))?""",
    re.VERBOSE,
)
_NUMERAL = re.compile(
    r"""(?P<whole>0|[1-9][0-9]{0,17}|[1-9][0-9]{0,2}(?:,[0-9]{2})*(?:[,'\u2019\s][0-9]{3}){1,5}|)
    (?P<fraction>(?:\.[0-9]+)?)""",
    re.VERBOSE,
)
_SWAP_MARKS = str.maketrans(".,", ",.")
_FROM_FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF20)}
_EXACT_DIGITS = 15


class Value(NamedTuple):
    """What a cell stands for under one reading."""

    text: str
    """As SQL writes it."""
    kind: str
    """`INTEGER`, `REAL` or `BOOLEAN`, or how a date or a time is written, such as `YYYY-MM-DD`."""
    unit: str = ""
    has_short_year: bool = False


def read_numbers(cell: str) -> dict[str, Value]:
    """Return a cell's number under each of the `MARKS` that can read it. The other mark then groups thousands."""
    amount = _AMOUNT.fullmatch("0" if _ACCOUNTING_ZERO.fullmatch(cell) else cell.translate(_FROM_FULL_WIDTH))
    if amount is None:
        return {}
    digits = amount["digits"]
    swapped = digits if isinstance(cell, NumberCell) else digits.translate(_SWAP_MARKS)
    values = {mark: _number(amount, written) for mark, written in zip(MARKS, (digits, swapped), strict=True)}
    return {mark: value for mark, value in values.items() if value}


def _number(amount: re.Match[str], digits: str) -> Value | None:
    """Return an amount's value, given its digits with a decimal point, or None if they are no number or too many."""
    numeral = _NUMERAL.fullmatch(digits)
    sign = amount["sign"] or amount["late_sign"] or "+"
    if numeral is None or (sign == "(") != bool(amount["closing"]):  # Accountants put a loss in brackets.
        return None
    whole = re.sub(r"\D", "", numeral["whole"])
    rest = numeral["fraction"] + (amount["exponent"] or "")
    if (rest and len(whole) > _EXACT_DIGITS) or (amount["exponent"] and whole != numeral["whole"]):
        return None
    unit = " ".join(filter(None, [amount["before"], amount["after"]]))
    return Value(("" if sign == "+" else "-") + whole + rest, "REAL" if rest else "INTEGER", _PLURAL.sub("", unit))

"""Deciding whether a CSV column holds numbers, as a person who reads it would."""

import re
from dataclasses import dataclass, field
from typing import Literal

Mark = Literal[".", ","]
"""A decimal mark. The other of the two marks thousands."""

_MISSING = {"na", "n/a", "n.a.", "#n/a", "nan", "null", "none", "nil", "missing", "?", ".", "\\n"}
_MISSING |= {"-", "--", "\u2013", "\u2014"}
_CURRENCY = r"[A-Z]{0,2}[$\u00a2-\u00a5\u20a0-\u20c0]|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|SEK|NOK|DKK|PLN|kr\.?|z\u0142"
_AMOUNT = re.compile(
    rf"""(?P<sign>[-\u2212(]|\+(?![\d ]{{7}}))?  # After a plus, many digits are a telephone number.
    (?:(?P<before>{_CURRENCY})\s*(?P<late_sign>[-\u2212(])?)?
    (?P<digits>[.,]?[0-9](?:[0-9.,'\u2019\s]{{0,30}}[0-9])?(?:[eE][-+][0-9]{{1,2}})?)
    \s?(?P<after>%|{_CURRENCY})?(?P<closing>\))?""",
    re.VERBOSE,
)
_NUMERAL = re.compile(
    r"""(?P<whole>0|[1-9][0-9]{0,17}|[1-9][0-9]{0,2}(?:,[0-9]{2})*(?:[,'\u2019\s][0-9]{3}){1,5}|)
    (?P<rest>(?:\.[0-9]+)?(?:[eE][-+][0-9]+)?)""",
    re.VERBOSE,
)
_SWAP_MARKS = str.maketrans(".,", ",.")
_MARKS: tuple[Mark, ...] = (".", ",")
_PLAIN_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,14}")
_PLAIN_DECIMAL = re.compile(r"-?[0-9]+\.[0-9]+")
_AS_ONES = str.maketrans("23456789", "11111111")
_MOST_FORMS = 1000
_EXACT_DIGITS = 15
_IDENTIFIER = re.compile(
    r"(?:^|[\W_])(?:id|ip|zip|postcode|code|sku|isbn|ean|phone|tel|mobile|fax|version|ver|release|firmware|section)\Z",
    re.IGNORECASE,
)
_QUANTITY = re.compile(r"price|cost|amount|total|fee|fine|rate|value|score|weight|length|size|tax", re.IGNORECASE)
_SHORT_DECIMAL = re.compile(r"[0-9]{1,2}\.(?:(?P<one>[0-9])|(?P<tens>[1-9]0)|[0-9]{2})")


@dataclass
class Column:
    """Evidence on a CSV column's type, gathered from the cells seen so far."""

    name: str
    is_filled: bool = False
    is_plain: bool = True
    """Whether every value is a bare integer."""
    numbers: int = 0
    others: int = 0
    other: str = ""
    """The first value that is no number."""
    units: set[str] = field(default_factory=set)
    types: dict[Mark, str] = field(default_factory=lambda: {".": "INTEGER", ",": "INTEGER"})
    """The SQL type under each decimal mark that can read every number."""
    depends_on_mark: str = ""
    """The first value that the two decimal marks read differently, such as `1.200`."""
    shapes: set[str | None] = field(default_factory=set)
    """Which groups of `_SHORT_DECIMAL` its values match, or `long`. Version numbers show in them."""
    _is_number: dict[str, bool] = field(default_factory=dict)
    """Caches the answer by a cell's form, in which only zeros differ from other digits. Few cells are parsed."""

    def see(self, cell: str) -> None:
        self.is_filled |= bool(cell)
        if not cell or cell.lower() in _MISSING:
            return
        form = cell.translate(_AS_ONES)
        if form not in self._is_number:
            if len(self._is_number) > _MOST_FORMS:
                self._is_number.clear()
            self._is_number[form] = bool(_PLAIN_INTEGER.fullmatch(cell)) or self._see_written(cell)
        if self._is_number[form]:
            self.numbers += 1
        else:
            self.others += 1
            self.other = self.other or cell

    def _see_written(self, cell: str) -> bool:
        """Note how a cell is written, and return whether it is a number."""
        amount = _AMOUNT.fullmatch(cell)
        readings = {mark: _read(amount, mark) for mark in _MARKS} if amount else {}
        if amount is None or not any(readings.values()):
            return False
        self.is_plain &= cell.removeprefix("-").isdigit()
        self.units.update(filter(None, [amount["before"], amount["after"]]))
        short = _SHORT_DECIMAL.fullmatch(cell)
        self.shapes.add(short.lastgroup if short else "long")
        for mark, reading in readings.items():
            if not reading:
                self.types.pop(mark, None)
            elif mark in self.types and not reading.removeprefix("-").isdigit():
                self.types[mark] = "REAL"
        if readings["."] != readings[","]:
            self.depends_on_mark = self.depends_on_mark or cell
        return True

    @property
    def is_text(self) -> bool:
        """Whether it is surely text. An identifier is a number only if that changes none of its characters."""
        is_identifier = _IDENTIFIER.search(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", self.name)) and not self.is_plain
        has_leading_zeros = self.other.isdigit()
        return bool(self.numbers < max(1, self.others) or is_identifier or has_leading_zeros)

    @property
    def certain_mark(self) -> Mark | None:
        """The decimal mark, if its own cells show it."""
        if self.is_text or self.others or len(self.types) != 1:
            return None
        return next(iter(self.types))

    def doubt(self, files_mark: Mark | None) -> str:
        """Return why the column cannot be read as numbers, though it looks like them, or nothing if it can."""
        if self.others:
            return f"not all of it is numbers, such as {self.other[:40]!r}"
        if len(self.units) > 1:
            return f"it mixes {' and '.join(sorted(self.units)[:3])}"
        if not self.types:
            return "it mixes decimal points and decimal commas"
        if {"one", "tens"} <= self.shapes and "long" not in self.shapes and not _QUANTITY.search(self.name):
            return "it may hold versions, in which 1.10 is not 1.1"
        if self.depends_on_mark and not (self.certain_mark or files_mark):
            return f"the mark in {self.depends_on_mark!r} may stand for decimals or for thousands"
        return ""


def as_number(cell: str, mark: Mark) -> str | None:
    """Return a cell of a numeric column as SQL writes numbers, or None for a missing value."""
    if _PLAIN_INTEGER.fullmatch(cell) or (mark == "." and _PLAIN_DECIMAL.fullmatch(cell)):
        return cell
    amount = _AMOUNT.fullmatch(cell)
    return _read(amount, mark) if amount else None


def _read(amount: re.Match[str], mark: Mark) -> str | None:
    digits = _NUMERAL.fullmatch(amount["digits"] if mark == "." else amount["digits"].translate(_SWAP_MARKS))
    sign = amount["sign"] or amount["late_sign"] or "+"
    if digits is None or (sign == "(") != bool(amount["closing"]):  # Accountants put a loss in brackets.
        return None
    whole = re.sub(r"\D", "", digits["whole"])
    if digits["rest"] and len(whole) > _EXACT_DIGITS:
        return None
    return ("" if sign == "+" else "-") + whole + digits["rest"]

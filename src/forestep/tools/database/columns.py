"""Deciding what a column of a CSV file or a sheet holds.

A reading is a way to understand a cell, such as `decimal-comma` or `day-first`. A column is converted if the readings
that fit all of its cells agree on them. If they disagree it is refused, and if none fits it stays as it was typed.
"""

import logging
import re
import unicodedata
from dataclasses import dataclass

from forestep.core.errors import UsageError
from forestep.tables.workbook import LIKELY_SERIAL, NumberCell
from forestep.tools.database import dates
from forestep.tools.database.engine import double_quote, quote_unless_plain
from forestep.tools.database.numbers import CURRENCY, MARKS, MEASURE, Value, read_numbers

log = logging.getLogger("forestep")

TYPES = ("text", *MARKS, *dates.ORDERS, "serial")
"""What a user may say that a column holds."""
_READINGS = (*MARKS, *dates.ORDERS, "serial", "time", "boolean")

_NO_VALUE = {"", "na", "n/a", "n.a.", "nan", "nat", "<na>", "null", "none", "nil", "missing", "?", ".", "\\n"}
_NO_VALUE |= {"-", "--", "\u2013", "\u2014", "#n/a", "#div/0!", "#value!", "#ref!", "#num!", "0000-00-00"}
_NO_VALUE |= {f"{word}{colon}" for word in ("total", "totals", "subtotal", "grand total", "sum") for colon in ("", ":")}
_BOOLEANS = dict.fromkeys(["true", "wahr", "vrai", "verdadero"], "1")
_BOOLEANS |= dict.fromkeys(["false", "falsch", "faux", "falso"], "0")
_VERSION_NAME = re.compile(r"(^|_)(version|ver|release|firmware|section)$")
_LABEL_NAME = re.compile(r"(^|_)(id|ip|zip|plz|(zip|post|bar)?code|sku|isbn|ean|phone|tel|mobile|fax)$")
_DATE_NAME = re.compile(r"(^|(?<!_to)_)(date|datetime|timestamp|fecha|dob|birthday)(_|$)|datum|ed_(at|on)$")
_QUANTITY_NAME = re.compile(r"(price|cost|amount|salary|total|fee|fine|rate|value|score|weight|length|size|tax)s?(_|$)")
_DAY_NUMBER = re.compile(r"([3-9][0-9]{3}|[1-7][0-9]{4})([.,][0-9]+)?|[0-9]{8}")
_INTEGER = re.compile(r"(0|-?[1-9][0-9]{0,17})(?:[.,]0{1,2})?")
_PLAIN_NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?")
_SIMPLE_AMOUNT = re.compile(r"-?[^\w\s.,]?[0-9,]{0,30}\.?[0-9,]{0,30}( ?[^\w\s.,])?")
_SQL_DATE = re.compile(r"[12]\d{3}-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])( ([01]\d|2[0-3])(:[0-5]\d){2})?", re.ASCII)
_SHAPE = re.compile(
    r"""\d\d?\.(?:(?P<one>\d)|(?P<tens>[12]0)|(?P<two>\d\d))  # 3.9 beside 3.10 may be a version.
    |(?P<code>\d\d?-\d\d?-\d\d|(?!.{8})\d\d?\.\d\d?\.\d\d)  # 10-11-12 and 5.4.18 need be no dates.""",
    re.VERBOSE,
)
_AS_ONES = str.maketrans("23456789", "11111111")
_MOST_REMEMBERED = 10_000
_SURELY_TEXT = 1000


@dataclass
class _Sample:
    """The first of a column's cells that are written alike, with its value under each reading that fits it."""

    row: int
    cell: str
    values: dict[str, Value]
    count: int = 0


class Column:
    """A column, which is shown every cell with `see`, then `decide`s on its type, and then `convert`s the cells.

    Args:
        source: Names the file or the sheet in messages.
        declared: One of `TYPES`. An order of dates may be followed by the first year of its century: `day-first:1950`.
    """

    def __init__(self, name: str, table: str, source: str, declared: str = "") -> None:
        self.name = name
        self.is_filled = False
        self.sql_type = "TEXT"
        self.notes: list[str] = []
        """What the model must know to query it."""
        self._table = table
        self._source = source
        self._declared, _, first_year = declared.partition(":")
        self._first_year = int(first_year or 0)
        words = fold(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))
        self._is_version = not declared and bool(_VERSION_NAME.search(words))
        self._is_label = self._is_version or (not declared and bool(_LABEL_NAME.search(words)))
        self._is_named_date = not declared and not self._is_label and bool(_DATE_NAME.search(words))
        self._is_quantity = bool(_QUANTITY_NAME.search(words))
        self._may_be_days = not (declared or self._is_label or self._is_quantity)
        self._samples: dict[object, _Sample] = {}
        self._sample_of_form: dict[str, _Sample] = {}
        self._lead_of_text = _SURELY_TEXT if declared == "text" else 0
        """By how many the cells that no reading fits outnumber the others. Once it is large, no more are parsed."""
        self._reading: str | None = None

    def see(self, cell: str, row: int) -> None:
        self.is_filled |= bool(cell)
        if self._lead_of_text >= _SURELY_TEXT or cell.lower() in _NO_VALUE:
            return
        self._may_be_days = self._may_be_days and bool(LIKELY_SERIAL.fullmatch(cell) or dates.COMPACT.fullmatch(cell))
        form = self._form(cell)
        if form not in self._sample_of_form:
            if len(self._sample_of_form) > _MOST_REMEMBERED:
                self._sample_of_form.clear()
            sample = _Sample(row, cell, self._read(cell))
            self._sample_of_form[form] = self._samples.setdefault(_traits(sample), sample)
        sample = self._sample_of_form[form]
        sample.count += 1
        self._lead_of_text += -1 if sample.values else 1

    def readings(self) -> list[str]:
        """Return the readings that fit every cell."""
        samples = self._samples.values()
        fitting = [name for name in _READINGS if samples and all(name in sample.values for sample in samples)]
        # Digits such as 20231230 or 45290 fit a date only where the column's name says that they are one.
        return [name for name in fitting if name not in MARKS] or fitting

    def decide(self, proven: set[str]) -> None:
        """Choose the type, warn of what is in doubt, and refuse values that have several readings.

        Args:
            proven: The readings that are the only one of some column in the same table.
        """
        readings = self.readings()
        readings = [name for name in readings if name in proven] or readings
        if not readings:
            self._explain_text()
        elif doubt := self._doubt(readings[0]):
            self._leave_as_text(*doubt)
        else:
            self._check_agreement(readings)
            self._adopt(readings[0])

    def convert(self, cell: str) -> str | None:
        """Return a cell as SQL writes its value, or None if it has none."""
        if self._reading is None:
            return (cell if cell.isascii() else unicodedata.normalize("NFC", cell).replace("\u00a0", " ")) or None
        if self._reading == "decimal-point" and not (self._is_label and "." in cell) and _PLAIN_NUMBER.fullmatch(cell):
            return cell
        if self._reading in dates.ORDERS and _SQL_DATE.fullmatch(cell):
            return cell
        return None if cell.lower() in _NO_VALUE else self._read(cell)[self._reading].text

    def _form(self, cell: str) -> str:
        """Return a text that is the same for cells that are surely read alike, so that few of them are parsed."""
        if isinstance(cell, NumberCell):
            return f"\0{cell}"
        digits_matter = self._is_named_date or self._declared not in ("", *MARKS)
        if (not digits_matter and _SIMPLE_AMOUNT.fullmatch(cell)) or _SQL_DATE.fullmatch(cell):
            return f"{cell.translate(_AS_ONES)}\0{_shape(cell)}"
        return cell

    def _read(self, cell: str) -> dict[str, Value]:
        """Return a cell's value under each reading that fits it."""
        if cell.lower() in _BOOLEANS and not self._declared:
            return {"boolean": Value(_BOOLEANS[cell.lower()], "BOOLEAN")}
        values = dates.read_dates(cell, self._first_year or dates.FIRST_YEAR) or read_numbers(cell)
        if self._declared or (self._is_named_date and _DAY_NUMBER.fullmatch(cell)):
            values = values | dates.read_day_number(cell)
            return {name: value for name, value in values.items() if self._declared in ("", name)}
        if self._is_label and not isinstance(cell, NumberCell):  # 2.0 is the id 2, but 1.10 is not the version 1.1.
            if (integer := _INTEGER.fullmatch(cell)) and (cell.isdigit() or not self._is_version):
                return dict.fromkeys(MARKS, Value(integer[1], "INTEGER"))
            return {name: value for name, value in values.items() if name in dates.ORDERS and not value.has_short_year}
        return values

    def _explain_text(self) -> None:
        """Say why a column that no reading fits is text, unless it plainly is."""
        samples = list(self._samples.values())
        if not samples:
            return
        commonest = max(samples, key=lambda sample: sample.count * bool(sample.values))
        odd = next((sample for sample in samples if not sample.values.keys() & commonest.values.keys()), samples[-1])
        typed = sum(sample.count for sample in samples if sample.values or dates.resembles_date(sample.cell))
        code = next((sample for sample in samples if sample.cell.isdigit() and not sample.values), None)
        if self._declared:
            raise UsageError(
                f"{self._about(odd)} cannot be read as {self._declared}. Correct it, or change the column's type."
            )
        if code:
            self.notes.append(f"{self._shown} is text, with digits such as {code.cell[:40]!r}.")
        elif not self._is_label and 2 * typed >= sum(sample.count for sample in samples):
            unlike = f"is not written like {commonest.cell[:40]!r}" if commonest.values else "is no date as YYYY-MM-DD"
            self._leave_as_text(odd, unlike)

    def _doubt(self, reading: str) -> tuple[_Sample, str] | None:
        """Return a cell and the reason why it keeps the column from being converted, if there is one."""
        by_unit: dict[str, _Sample] = {}
        for sample in self._samples.values():
            value = sample.values[reading]
            if value.unit or value.text.strip("0."):  # Zero needs no unit.
                by_unit.setdefault(value.kind if reading == "time" else value.unit, sample)  # 3:45 may be minutes.
        if any(map(CURRENCY.fullmatch, by_unit)):
            by_unit.pop("", None)
        if len(by_unit) > 1:
            first, second, *_ = by_unit.values()
            return second, f"is not written in the unit of {first.cell[:40]!r}"
        shapes = {_shape(sample.cell): sample for sample in self._samples.values() if not sample.cell.isdigit()}
        codes = [by_unit[unit] for unit in by_unit if unit and reading in MARKS and not MEASURE.fullmatch(unit)]
        if "code" in shapes and not self._is_named_date:
            codes.append(shapes["code"])
        if {"one", "tens"} <= shapes.keys() and None not in shapes and not self._is_quantity:
            codes.append(shapes["tens"])
        if codes and not self._declared:
            return codes[0], f"may be a code or a version (if not, give its type, as in {self._flag(reading)})"
        return None

    def _check_agreement(self, readings: list[str]) -> None:
        """Refuse a cell on which the readings disagree, or on whose century programs do."""
        first = readings[0]
        for sample in self._samples.values():
            texts = {name: sample.values[name].text for name in readings}
            if len(set(texts.values())) == 1 and not self._first_year and _has_unclear_century(sample.values[first]):
                years = (dates.FIRST_YEAR, dates.POSIX_FIRST_YEAR)
                texts = {f"{first}:{year}": dates.read_dates(sample.cell, year)[first].text for year in years}
            if len(set(texts.values())) == 1:
                continue
            choices = " or ".join(f"{text} ({name})" for name, text in texts.items())
            raise UsageError(
                f"{self._about(sample)} may be {choices}. Say which, as in {self._flag(next(iter(texts)))}, "
                "or under column_types in Python or an agent file. The type text keeps it as it is."
            )

    def _adopt(self, reading: str) -> None:
        """Take on a reading, with the type, the notes for the model and the warnings that follow from it."""
        self._reading = reading
        samples = list(self._samples.values())
        values = [sample.values[reading] for sample in samples]
        kinds = {value.kind for value in values}
        if reading in MARKS:
            self.sql_type = "REAL" if "REAL" in kinds else "INTEGER"
            if self._may_be_days and (days := dates.read_day_number(samples[0].cell)):
                other, day = days.popitem()
                self._warn(samples[0], f"is read as a number, though a spreadsheet may save {day.text} so", other)
                self.notes.append(f"If {self._shown} holds dates, {samples[0].cell} stands for {day.text}.")
        elif reading == "boolean":
            self.sql_type = "BOOLEAN"
            self.notes.append(f"{self._shown} is 1 for true and 0 for false.")
        elif any(value.text != sample.cell for sample, value in zip(samples, values, strict=True)) or len(kinds) > 1:
            self.notes.append(f"{self._shown} is written as {' or '.join(sorted(kinds))}.")
        self.notes += [f"{self._shown} is in {unit}." for unit in {value.unit for value in values} if unit]
        if reading == "serial" and not self._declared:
            self._warn(samples[0], f"is read as the date {values[0].text}", "decimal-point")
        short = next((sample for sample in samples if sample.values[reading].has_short_year), None)
        if short and not self._first_year:
            self._warn(short, f"is read as {short.values[reading].text}", f"{reading}:FIRST_YEAR")

    def _leave_as_text(self, sample: _Sample, reason: str) -> None:
        log.warning(
            "%s %s, so the column stays text, which may sort and add up wrongly. Correct it, or pass %s.",
            self._about(sample),
            reason,
            self._flag("text"),
        )
        self.notes.append(
            f"{self._shown} is text, with values such as {sample.cell[:40]!r}. "
            "Its sums, order and comparisons are wrong unless a query converts it."
        )

    def _warn(self, sample: _Sample, what: str, other_type: str) -> None:
        log.warning("%s %s. If that is wrong, pass %s.", self._about(sample), what, self._flag(other_type))

    def _about(self, sample: _Sample) -> str:
        return f"{self._source}, row {sample.row}: {sample.cell[:40]!r} in the column {self.name[:40]!r}"

    def _flag(self, column_type: str) -> str:
        return f"--column-type {fold(self._table)}.{fold(self.name)}={column_type}"

    @property
    def _shown(self) -> str:
        return f"{self._table}.{quote_unless_plain(self.name, double_quote)}"


def fold(name: str) -> str:
    """Return a name in lower case with `_` for its spaces and marks, so that it needs no quotes in a shell."""
    return re.sub(r"[\W_]+", "_", name).strip("_").casefold()


def _traits(sample: _Sample) -> object:
    """Return all that decides a column's type about a cell. One sample is kept of the cells that share it."""
    if not sample.values:
        return sample.cell.isdigit(), dates.resembles_date(sample.cell)
    texts = [value.text for value in sample.values.values()]
    by_reading = [
        (name, value.kind, value.unit, value.has_short_year, _has_unclear_century(value), texts.index(value.text))
        for name, value in sample.values.items()
    ]
    return *by_reading, texts[0] == sample.cell, bool(texts[0].strip("0.")), _shape(sample.cell)


def _shape(cell: str) -> str | None:
    """Return the name of the group in `_SHAPE` that a cell fits, if any."""
    match = _SHAPE.fullmatch(cell)
    return match.lastgroup if match else None


def _has_unclear_century(value: Value) -> bool:
    return value.has_short_year and value.text < str(dates.POSIX_FIRST_YEAR)

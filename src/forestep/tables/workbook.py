"""The rows of an xlsx workbook, with each cell as the text that was typed into it."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import datetime, time, timedelta
from decimal import Decimal
from pathlib import Path
from typing import Any

from forestep.core.errors import UsageError, explain
from forestep.tables.rows import MAX_CELLS, Row
from forestep.tables.text import unify_line_ends

LIKELY_SERIAL = re.compile(r"(3[6-9]|4[0-9]|5[01])[0-9]{3}([.,][0-9]{3,}|[.,]0)?")
"""A spreadsheet's count of days, which a date from 1998 to 2042 turns into when its cell loses its format."""

_STYLE_LITERAL = re.compile(r'"[^"]*"|\\.|\[[^]]*]')
_ZERO_PADDING = re.compile(r"0[0 -]*0")
_MERGED = re.compile(rb'mergeCell ref="([A-Z]{1,3})([0-9]{1,7}):[A-Z]{1,3}([0-9]{1,7})"')


class NumberCell(str):
    """The text of a cell that is stored as a number. Its point is a decimal point, whatever the workbook's language."""


class Sheet:
    """A worksheet, opened both for its results and for its formulas, which shows where a result was not saved."""

    def __init__(self, results: Any, formulas: Any, max_characters: int) -> None:
        self.title: str = results.title
        self.visible: bool = results.sheet_state == "visible"
        self._results = results
        self._formulas = formulas
        self._max_characters = max_characters

    def rows(self, source: str, *, check_formulas: bool = True, keep_errors: bool = False) -> Iterator[Row]:
        """Yield the rows that hold anything.

        Args:
            source: Names the sheet in errors.
            check_formulas: Refuse a formula that has no saved result, or that gives an error.
            keep_errors: Yield such an error as its text instead, such as `#N/A`.
        """
        formula_rows = _cell_rows(self._formulas)
        cell_count = 0
        character_count = 0
        for number, cells in enumerate(_cell_rows(self._results), 1):
            where = f"{source}, row {number}"
            if check_formulas:
                _check_formulas(cells, next(formula_rows), where, keep_errors)
            texts = [_cell_text(cell) for cell in cells]
            # A few bytes can name a far-off cell, or repeat a long text, so the size of the XML is no bound.
            cell_count += max(len(texts), 1)
            character_count += sum(map(len, texts))
            if cell_count > MAX_CELLS or character_count > self._max_characters:
                raise UsageError(
                    f"{where}: past the limit of {MAX_CELLS:,} cells or {self._max_characters:,} characters. "
                    "Copy the table, or a part of it, to a new workbook."
                )
            if any(texts):
                yield Row(number, texts)

    def merged_cells(self) -> Iterator[tuple[int, int, int]]:
        """Yield the index of each merged cell's first column, and the numbers of its first and last rows."""
        from openpyxl.utils import column_index_from_string

        with self._results._get_source() as xml:  # openpyxl lists them only for a sheet that it holds whole in memory.
            for letters, first, last in _MERGED.findall(xml.read()):
                yield column_index_from_string(letters.decode()) - 1, int(first), int(last)


@contextmanager
def open_sheets(data: bytes, path: Path, max_megabytes: int) -> Iterator[list[Sheet]]:
    """Open a workbook's sheets. They are parsed as they are read, so a failure in the block counts as damage."""
    import openpyxl

    limit = max_megabytes * 1_000_000
    try:
        if _unpacked_size(data) > limit:
            raise UsageError(f"{path} unpacks to more than the limit of {max_megabytes} MB. Save it as CSV.")
        with (
            warnings.catch_warnings(action="ignore"),  # About styles and extensions, which do not matter here.
            closing(openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)) as results,
            closing(openpyxl.load_workbook(io.BytesIO(data), read_only=True)) as formulas,
        ):
            yield [Sheet(sheet, formulas[sheet.title], limit) for sheet in results.worksheets]
    except UsageError:
        raise
    except Exception as error:  # A damaged workbook fails with whatever the zip, XML or openpyxl code runs into.
        raise UsageError(f"{path} cannot be read as xlsx ({explain(error)}). Save it again as xlsx or CSV.") from None


def _unpacked_size(data: bytes) -> int:
    """Add up the sizes that the archive declares. They can be trusted, since zipfile reads no further."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return sum(part.file_size for part in archive.infolist())


def _cell_rows(sheet: Any) -> Iterator[tuple[Any, ...]]:
    sheet.reset_dimensions()  # Some programs state a wrong size, which would cut rows off.
    yield from sheet.iter_rows()


def _check_formulas(results: tuple[Any, ...], formulas: tuple[Any, ...], where: str, keep_errors: bool) -> None:
    for result, formula in zip(results, formulas, strict=True):
        if formula.data_type != "f":
            continue
        if result.data_type == "e" and not keep_errors:
            raise UsageError(
                f"{where}: the formula in {formula.coordinate} gives {result.value}. Correct or remove it."
            )
        if result.value is None and result.data_type != "str":  # That type marks a result of "".
            raise UsageError(
                f"{where}: the formula in {formula.coordinate} has no saved result. "
                "Open the file in a spreadsheet program and save it, or type the value in."
            )


def _cell_text(cell: Any) -> str:
    value = cell.value
    match value:
        case None:
            return ""
        case str():
            return unify_line_ends(value.replace("_x000D_", "\r")).strip()  # Excel's escape for a carriage return.
        case bool():
            return str(value).upper()
        case int() | float():
            return _number_text(value, cell.number_format or "")
        case datetime():
            return value.date().isoformat() if value.time() == time() else value.isoformat()
        case timedelta():
            return _duration_text(value)
        case _:
            return str(value)


def _duration_text(duration: timedelta) -> str:
    sign = "-" if duration.days < 0 else ""
    minutes, seconds = divmod(round(abs(duration.total_seconds())), 60)
    hours, minutes = divmod(minutes, 60)
    return f"{sign}{hours}:{minutes:02}:{seconds:02}"


def _number_text(value: float, style: str) -> str:
    """Write a number with up to 15 digits, even those that its style rounds away. Further ones are noise."""
    number = Decimal(value if isinstance(value, int) else f"{value:.15g}")
    positive_style = style.partition(";")[0]
    if "%" in _STYLE_LITERAL.sub("", positive_style):
        return NumberCell(f"{number.scaleb(2):f}%")
    text = f"{number:f}"
    mask = re.sub(r'["\\]', "", positive_style)  # Such as 00000-0000, for a postal code.
    mask_digits = mask.count("0")
    if text.isdigit() and _ZERO_PADDING.fullmatch(mask) and len(text) <= mask_digits:
        return mask.replace("0", "{}").format(*text.zfill(mask_digits))
    return NumberCell(text)

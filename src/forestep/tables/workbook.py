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

_STYLE_LITERAL = re.compile(r'"[^"]*"|\\.|\[[^]]*]')
_ZERO_PADDING = re.compile(r"0[0 -]*0")


class Sheet:
    """A worksheet, opened both for its results and for its formulas, which shows where a result was not saved."""

    def __init__(self, results: Any, formulas: Any, max_characters: int) -> None:
        self.title: str = results.title
        self.visible: bool = results.sheet_state == "visible"
        self._results = results
        self._formulas = formulas
        self._max_characters = max_characters

    def rows(self, source: str, *, check_formulas: bool = True) -> Iterator[Row]:
        """Yield the rows that hold anything. `source` names the sheet in errors."""
        formula_rows = _cell_rows(self._formulas)
        cell_count = 0
        character_count = 0
        for number, cells in enumerate(_cell_rows(self._results), 1):
            where = f"{source}, row {number}"
            if check_formulas:
                _check_formulas(cells, next(formula_rows), where)
            texts = [_cell_text(cell) for cell in cells]
            # A few bytes can name a far-off cell, or repeat a long text, so the size of the XML is no bound.
            cell_count += max(len(texts), 1)
            character_count += sum(map(len, texts))
            if cell_count > MAX_CELLS or character_count > self._max_characters:
                raise UsageError(
                    f"{where}: past the limit of {MAX_CELLS:,} cells or {self._max_characters:,} characters. "
                    "Copy the tasks, or a part of them, to a new workbook."
                )
            if any(texts):
                yield Row(number, texts)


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


def _check_formulas(results: tuple[Any, ...], formulas: tuple[Any, ...], where: str) -> None:
    for result, formula in zip(results, formulas, strict=True):
        if formula.data_type != "f":
            continue
        if result.data_type == "e":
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
        return f"{number.scaleb(2):f}%"
    text = f"{number:f}"
    mask = re.sub(r'["\\]', "", positive_style)  # Such as 00000-0000, for a postal code.
    mask_digits = mask.count("0")
    if text.isdigit() and _ZERO_PADDING.fullmatch(mask) and len(text) <= mask_digits:
        return mask.replace("0", "{}").format(*text.zfill(mask_digits))
    return text

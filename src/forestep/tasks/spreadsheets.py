"""The records of an xlsx workbook, with each cell as the text that was typed into it."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing
from datetime import datetime, time, timedelta
from decimal import Decimal
from itertools import islice
from pathlib import Path
from typing import Any

from forestep.core.errors import UsageError, explain
from forestep.tables.delimited import Row
from forestep.tables.text import unify_line_ends
from forestep.tasks import table_records
from forestep.tasks.columns import Columns, Record, listing

_LITERAL = re.compile(r'"[^"]*"|\\.|\[[^]]*]')
_PADDED = re.compile(r"0[0 -]*0")


def read_workbook(data: bytes, path: Path, name: str | None, columns: Columns, max_megabytes: int) -> list[Record]:
    import openpyxl

    limit = max_megabytes * 1_000_000
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            # zipfile reads no more of a part than its declared size, so the declaration can be trusted.
            if sum(part.file_size for part in archive.infolist()) > limit:
                raise UsageError(f"{path} unpacks to more than the limit of {max_megabytes} MB. Save it as CSV.")
        with (
            warnings.catch_warnings(action="ignore"),  # About styles and extensions, which do not matter here.
            # openpyxl gives either formulas or their results, and a missing result shows only beside its formula.
            closing(openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)) as results,
            closing(openpyxl.load_workbook(io.BytesIO(data), read_only=True)) as formulas,
        ):
            sheet = _choose(results.worksheets, name, path, columns, limit)
            source = f"{path}, sheet {sheet.title!r}"
            return table_records.records(_rows(sheet, formulas[sheet.title], source, limit), source, columns)
    except UsageError:
        raise
    except Exception as error:  # A damaged workbook fails with whatever the zip, XML or openpyxl code runs into.
        raise UsageError(f"{path} cannot be read as xlsx ({explain(error)}). Save it again as xlsx or CSV.") from None


def _choose(sheets: list[Any], name: str | None, path: Path, columns: Columns, limit: int) -> Any:
    """The sheet that was named, or else the only visible one that has a question column."""
    if name is not None:
        for sheet in sheets:
            if sheet.title.strip().casefold() == name.strip().casefold():
                return sheet
        found = listing(sheet.title for sheet in sheets)
        raise UsageError(f"{path} has no sheet {name!r} (found: {found}). Name one with --sheet.")
    visible = [sheet for sheet in sheets if sheet.sheet_state == "visible"]
    tops = {sheet: list(islice(_rows(sheet, None, str(path), limit), table_records.HEADER_ROWS)) for sheet in visible}
    suited = [sheet for sheet, rows in tops.items() if table_records.find_header(rows, columns)]
    filled = [sheet for sheet, rows in tops.items() if rows]
    if len(suited) > 1:
        found = listing(sheet.title for sheet in suited)
        raise UsageError(f"{path} has tasks on several sheets ({found}). Name one with --sheet.")
    if not suited and len(filled) > 1:
        found = listing(sheet.title for sheet in filled)
        raise UsageError(f"{path} has no question column on any sheet ({found}). Name one with --question-column.")
    return (suited or filled or sheets)[0]


def _rows(sheet: Any, formulas: Any | None, source: str, limit: int) -> Iterator[Row]:
    """The rows that hold anything. Formulas are checked if the sheet's `formulas` are given."""
    sources = _cells(formulas) if formulas else None
    places = characters = 0
    for number, cells in enumerate(_cells(sheet), 1):
        if sources:
            _check_formulas(cells, next(sources), f"{source}, row {number}")
        texts = [_text(cell) for cell in cells]
        # A few bytes can name a far-off cell, or repeat a long text, so the size of the XML is no bound.
        places += len(texts) or 1
        characters += sum(map(len, texts))
        if places > table_records.MAX_CELLS or characters > limit:
            raise UsageError(
                f"{source}, row {number}: past the limit of {table_records.MAX_CELLS:,} cells or {limit:,} characters. "
                "Copy the tasks, or a part of them, to a new workbook."
            )
        if any(texts):
            yield Row(number, texts)


def _cells(sheet: Any) -> Iterator[tuple[Any, ...]]:
    sheet.reset_dimensions()  # Some programs state a wrong size, which would cut rows off.
    yield from sheet.iter_rows()


def _check_formulas(results: tuple[Any, ...], formulas: tuple[Any, ...], where: str) -> None:
    for result, cell in zip(results, formulas, strict=True):
        if cell.data_type != "f":
            continue
        if result.data_type == "e":
            raise UsageError(f"{where}: the formula in {cell.coordinate} gives {result.value}. Correct or remove it.")
        if result.value is None and result.data_type != "str":  # That type marks a result of "".
            raise UsageError(
                f"{where}: the formula in {cell.coordinate} has no saved result. "
                "Open the file in a spreadsheet program and save it, or type the value in."
            )


def _text(cell: Any) -> str:
    match value := cell.value:
        case None:
            return ""
        case str():
            return unify_line_ends(value.replace("_x000D_", "\r")).strip()  # Excel's escape for a carriage return.
        case bool():
            return str(value).upper()
        case int() | float():
            return _number(value, cell.number_format or "")
        case datetime():
            return value.date().isoformat() if value.time() == time() else value.isoformat()
        case timedelta():
            minutes, seconds = divmod(round(abs(value.total_seconds())), 60)
            return f"{'-' if value.days < 0 else ''}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
        case _:
            return str(value)


def _number(value: float, style: str) -> str:
    """All of a number's digits, even those that its style rounds away. Past 15 they are noise."""
    number = Decimal(value if isinstance(value, int) else f"{value:.15g}")
    style = style.partition(";")[0]
    if "%" in _LITERAL.sub("", style):
        return f"{number.scaleb(2):f}%"
    text = f"{number:f}"
    mask = re.sub(r'["\\]', "", style)
    if text.isdigit() and _PADDED.fullmatch(mask) and len(text) <= mask.count("0"):
        return mask.replace("0", "{}").format(*text.zfill(mask.count("0")))
    return text

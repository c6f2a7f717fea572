"""Choosing the sheet of a workbook that holds the tasks."""

from itertools import islice
from pathlib import Path

from forestep.core.errors import UsageError
from forestep.tables.rows import SEARCHED_ROWS, find_header
from forestep.tables.workbook import Sheet, open_sheets
from forestep.tasks.columns import Columns, list_names
from forestep.tasks.records import Record
from forestep.tasks.table_records import read_table


def read_workbook(
    data: bytes, path: Path, sheet_name: str | None, columns: Columns, max_megabytes: int
) -> list[Record]:
    with open_sheets(data, path, max_megabytes) as sheets:
        if sheet_name is None:
            sheet = _sheet_with_tasks(sheets, path, columns)
        else:
            sheet = _sheet_named(sheets, sheet_name, path)
        source = f"{path}, sheet {sheet.title!r}"
        return read_table(sheet.rows(source), source, columns)


def _sheet_named(sheets: list[Sheet], name: str, path: Path) -> Sheet:
    for sheet in sheets:
        if sheet.title.strip().casefold() == name.strip().casefold():
            return sheet
    raise UsageError(f"{path} has no sheet {name!r} (found: {_titles(sheets)}). Name one with --sheet.")


def _sheet_with_tasks(sheets: list[Sheet], path: Path, columns: Columns) -> Sheet:
    """The only visible sheet that has a question column. If none has, the sheet to report that about."""
    filled = []
    with_tasks = []
    for sheet in sheets:
        if not sheet.visible:
            continue
        first_rows = list(islice(sheet.rows(str(path), check_formulas=False), SEARCHED_ROWS))
        if first_rows:
            filled.append(sheet)
        if find_header(first_rows, columns.rank_header):
            with_tasks.append(sheet)
    if len(with_tasks) > 1:
        raise UsageError(f"{path} has tasks on several sheets ({_titles(with_tasks)}). Name one with --sheet.")
    if with_tasks:
        return with_tasks[0]
    if len(filled) > 1:
        raise UsageError(
            f"{path} has no question column on any sheet ({_titles(filled)}). Name one with --question-column."
        )
    return filled[0] if filled else sheets[0]


def _titles(sheets: list[Sheet]) -> str:
    return list_names(sheet.title for sheet in sheets)

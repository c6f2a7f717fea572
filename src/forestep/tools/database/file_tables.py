"""Loading CSV files and workbooks as SQLite tables. Rows are read once to type the columns, and once to fill them."""

import logging
import math
import re
import sqlite3
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path

from forestep.core.errors import UsageError
from forestep.tables import delimited
from forestep.tables.rows import NUMBER, Row, find_header
from forestep.tables.text import read_bytes
from forestep.tables.workbook import NumberCell, Sheet, open_sheets
from forestep.tools.database.columns import TYPES, Column, fold
from forestep.tools.database.dates import ORDERS, read_dates
from forestep.tools.database.engine import double_quote
from forestep.tools.database.numbers import read_numbers

log = logging.getLogger("forestep")

_WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")
SUFFIXES = (".csv", ".tsv", *_WORKBOOK_SUFFIXES)
MAX_MEGABYTES = 200

_TYPE = re.compile(rf"{'|'.join(TYPES)}|({'|'.join(ORDERS)}):[12][0-9]{{3}}")
_UNNAMED_SHEET = re.compile(r"sheet|[^\W\d]{4,}1", re.IGNORECASE)  # Sheet1, Tabelle1, Feuil1.
_TOTAL = re.compile(r"\b(sub)?totals?\b|^(sum|summe|gesamt|totale|totaal):?$", re.IGNORECASE)
_LISTED_TOTALS = 20
_YEAR = re.compile(r"(19|20)[0-9]{2}")
_SAMPLE_ROWS = 1000
_NO_SEPARATOR = "\x1f"


def load_files(
    connection: sqlite3.Connection, paths: Sequence[Path], encoding: str | None, column_types: Mapping[str, str]
) -> list[str]:
    """Make a table of each CSV file and each sheet, and return what the model must know about their columns."""
    for key, column_type in column_types.items():
        if not _TYPE.fullmatch(str(column_type)):
            raise UsageError(
                f"The type of the column {key} must be one of {', '.join(TYPES)}. "
                "Dates may add the first year that two digits can stand for, as in day-first:1950."
            )
    declared = {fold(key): column_type for key, column_type in column_types.items()}
    notes = []
    columns = []
    for table in _tables(paths, encoding):
        notes += table.load(connection, declared)
        columns += [f"{table.name}.{column.name}" for column in table.columns.values()]
    known = {fold(name) for column in columns for name in (column, column.partition(".")[2])}
    for key in column_types:
        if fold(key) not in known:
            raise UsageError(f"A type is given for {key}, which is no column. There are {', '.join(columns[:40])}.")
    return notes


class _Table:
    """The rows of a CSV file or a sheet, which can be read several times. `source` names them in messages."""

    def __init__(self, name: str, source: str, rows: Iterable[Row], separator: str | None = None) -> None:
        self.name = re.sub(r"\W+", "_", name)
        self.columns: dict[int, Column] = {}
        self._source = source
        self._rows = rows
        self._separator = separator
        self._totals: dict[int, Row] = {}
        """The rows that may add up others, by their rowid."""
        header = find_header(list(islice(rows, _SAMPLE_ROWS)))
        if header is None:
            raise UsageError(f"{source} is empty.")
        self._header = header
        if any(NUMBER.fullmatch(name) and not _YEAR.fullmatch(name) for name in header.cells):
            log.warning("%s, row %d is read as the header. If it is data, add a row of names.", source, header.number)

    def load(self, connection: sqlite3.Connection, declared: Mapping[str, str]) -> list[str]:
        """Make the table, and return the notes for the model. `declared` has the user's types, by folded name."""
        self._read_columns(declared)
        columns = self.columns.values()
        proven = {readings[0] for column in columns if len(readings := column.readings()) == 1}
        for column in columns:
            column.decide(proven)
        table = double_quote(self.name)
        definitions = ", ".join(f"{double_quote(column.name)} {column.sql_type}" for column in columns)
        rows = ([column.convert(row.cell(index)) for index, column in self.columns.items()] for row in self._body())
        try:
            connection.execute(f"CREATE TABLE {table} ({definitions})")
            connection.executemany(f"INSERT INTO {table} VALUES ({', '.join('?' * len(columns))})", rows)
        except sqlite3.Error as error:
            raise UsageError(f"Cannot load {self._source}: {error}.") from None
        return [note for column in columns for note in column.notes] + self._settle_totals(connection)

    def _read_columns(self, declared: Mapping[str, str]) -> None:
        """Show each column its cells, and keep the columns that have a name or a value."""
        width = len(self._header.cells) if self._separator else max(len(row.cells) for row in self._rows)
        columns = []
        for name in _distinct_names([self._header.cell(index) for index in range(width)]):
            column_type = declared.get(fold(f"{self.name}.{name}")) or declared.get(fold(name), "")
            columns.append(Column(name, self.name, self._source, column_type))
        for rowid, row in enumerate(self._body(), 1):
            if any(row.cells[width:]):
                raise UsageError(
                    f"{self._source}, row {row.number}: {len(row.cells)} cells under a header of {width}. "
                    f"Put quotes around cells that hold {self._separator!r}."
                )
            if _TOTAL.search(next(filter(None, row.cells))) or "Total" in row.cells or "TOTAL" in row.cells:
                self._totals[rowid] = row
            for column, cell in zip(columns, row.cells, strict=False):
                column.see(cell, row.number)
        self.columns = {at: column for at, column in enumerate(columns) if self._header.cell(at) or column.is_filled}

    def _settle_totals(self, connection: sqlite3.Connection) -> list[str]:
        """Delete the rows labelled as totals if they plainly are, and else warn: a company may have that name."""
        if not self._totals:
            return []
        first = next(iter(self._totals.values()))
        label = next(filter(_TOTAL.search, first.cells))[:40]
        where = f"{self._source}, row {first.number}"
        table = double_quote(self.name)
        if self._totals_add_up(connection.execute(f"SELECT * FROM {table} ORDER BY _rowid_")):
            connection.executemany(f"DELETE FROM {table} WHERE _rowid_ = ?", zip(self._totals))
            log.warning("%s: %r adds up other rows, so it is left out, and so is any row like it.", where, label)
            return [f"{self.name} leaves out the rows, such as {label!r}, that only added up its other rows."]
        log.warning("%s: if %r adds up other rows, remove it from the file, or sums count them twice.", where, label)
        note = f"{self.name} has rows labelled {label!r}, which may add up other rows."
        if len(self._totals) <= _LISTED_TOTALS:
            note += f" If they do, leave them out with WHERE _rowid_ NOT IN ({', '.join(map(str, self._totals))})."
        return [note]

    def _totals_add_up(self, rows: sqlite3.Cursor) -> bool:
        """Whether each holds just a label and the sums of its group or of all above, and no number follows them."""
        group = whole = zeros = [0.0] * len(self.columns)
        for rowid, row in enumerate(rows, 1):
            numbers = {at: value for at, value in enumerate(row) if isinstance(value, int | float)}
            if rowid not in self._totals:
                group = [total + numbers.get(at, 0) for at, total in enumerate(group)]
                whole = [total + numbers.get(at, 0) for at, total in enumerate(whole)]
                continue
            is_bare = rowid > 2 and any(numbers.values()) and self._totals[rowid].filled == len(numbers) + 1
            fits = [all(math.isclose(numbers[at], sums[at], rel_tol=1e-4) for at in numbers) for sums in (group, whole)]
            if not (is_bare and any(fits)):
                return False
            group = zeros
        return not any(group)

    def _body(self) -> Iterator[Row]:
        return (row for row in self._rows if row.number > self._header.number)


class _CsvRows:
    """A CSV file's text, which is split into rows anew on each pass, since they would take many times its memory."""

    def __init__(self, path: Path, encoding: str | None) -> None:
        self._path = path
        text = delimited.read_text(read_bytes(path, MAX_MEGABYTES), path, encoding)
        declared, self._text = delimited.declared_separator(text)
        self.separator = declared or delimited.likeliest_separator(self._text, path)
        if not declared and self._is_one_column():
            self.separator = _NO_SEPARATOR

    def __iter__(self) -> Iterator[Row]:
        return delimited.split_lines(self._text, self.separator, self._path)

    def _is_one_column(self) -> bool:
        """Whether a first row of one cell is the header of values such as `Silva, Ana` or `9,99`, and not a title."""
        rows = delimited.first_rows(self._text, self.separator, self._path, _SAMPLE_ROWS)
        if self.separator != "," or len(rows) < 2 or len(rows[0].cells) > 1:
            return False
        first_split = next((row for row in rows if len(row.cells) > 1), rows[0])
        has_bare_commas = re.search(r",(?! )", self._text)
        is_prose = not has_bare_commas and not any(NUMBER.fullmatch(row.cells[-1]) for row in rows)
        is_date = read_dates(", ".join(first_split.cells))
        return bool(read_numbers(",".join(first_split.cells)) or is_date or is_prose)


def _tables(paths: Sequence[Path], encoding: str | None) -> Iterator[_Table]:
    """Yield each file's tables. Sheets of one name in several files are told apart by their files' names."""
    workbooks = {path: _read_sheets(path) for path in paths if path.suffix.lower() in _WORKBOOK_SUFFIXES}
    titles = [fold(title) for path in paths for title in workbooks.get(path, [path.stem])]
    for path in paths:
        if path not in workbooks:
            rows = _CsvRows(path, encoding)
            yield _Table(path.stem, str(path), rows, rows.separator)
        for title, sheet_rows in workbooks.get(path, {}).items():
            name = f"{path.stem}_{title}" if titles.count(fold(title)) > 1 else title
            is_unnamed = len(workbooks[path]) == 1 and _UNNAMED_SHEET.fullmatch(title)
            yield _Table(path.stem if is_unnamed else name, f"{path}, sheet {title!r}", sheet_rows)


def _read_sheets(path: Path) -> dict[str, list[Row]]:
    """Return the rows of each visible sheet that holds anything, by its title."""
    with open_sheets(read_bytes(path, MAX_MEGABYTES), path, MAX_MEGABYTES) as sheets:
        filled = {sheet.title: rows for sheet in sheets if sheet.visible and (rows := _sheet_rows(sheet, path))}
    if not filled:
        raise UsageError(f"{path} is empty.")
    return filled


def _sheet_rows(sheet: Sheet, path: Path) -> list[Row]:
    """Return a sheet's rows. A merged cell is repeated in each row that it spans, unless it is a number to add up."""
    rows = list(sheet.rows(f"{path}, sheet {sheet.title!r}", keep_errors=True))
    numbers = [row.number for row in rows]
    for index, first, last in sheet.merged_cells():
        spanned = rows[bisect_left(numbers, first) : bisect_left(numbers, last + 1)]
        for row in spanned[1:]:
            if (cell := spanned[0].cell(index)) and not isinstance(cell, NumberCell):
                row.cells.extend([""] * (index + 1 - len(row.cells)))
                row.cells[index] = cell
    return rows


def _distinct_names(header: list[str]) -> list[str]:
    names: dict[str, str] = {}
    for number, name in enumerate(header, 1):
        name = name or f"column_{number}"
        while name.lower() in names:
            name = f"{name}_{number}"
        names[name.lower()] = name
    return list(names.values())

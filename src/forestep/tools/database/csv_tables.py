"""Loading CSV files as SQLite tables. A file is read once to choose its columns' types, and once to fill them."""

import logging
import re
import sqlite3
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from forestep.core.errors import UsageError
from forestep.tables import delimited
from forestep.tables.rows import NUMBER, Row, find_header
from forestep.tables.text import checked_encoding, lines_of
from forestep.tools.database.csv_columns import Column, Mark, as_number
from forestep.tools.database.engine import double_quote

log = logging.getLogger("forestep")

SUFFIXES = (".csv", ".tsv")
MAX_MEGABYTES = 200

_SAMPLE_LINES = 1000
_NO_SEPARATOR = "\x1f"
_TOTAL = re.compile(r"(grand )?(totals?|sum):?", re.IGNORECASE)


def load_csv(connection: sqlite3.Connection, path: Path, encoding: str | None) -> list[str]:
    """Make a table named after the file, and return what the model must know about its columns."""
    file = _CsvFile(path, encoding)
    table = re.sub(r"\W+", "_", path.stem)
    columns = file.columns()
    files_mark = _decimal_mark(list(columns.values()), file.separator)
    marks: dict[int, Mark] = {}
    definitions = []
    notes = []
    for index, column in columns.items():
        sql_type = "TEXT"
        if not column.is_text and (doubt := column.doubt(files_mark)):
            log.warning("%s: the column %r stays text, since %s.", path, column.name, doubt)
            notes.append(f"{table}.{column.name} is text, since {doubt}. Its sums, order and comparisons may be wrong.")
        elif not column.is_text:
            marks[index] = column.certain_mark or files_mark or "."
            sql_type = column.types[marks[index]]
            notes += [f"{table}.{column.name} is in {unit}." for unit in column.units]
        definitions.append(f"{double_quote(column.name)} {sql_type}")

    def values(row: Row) -> list[str | None]:
        return [as_number(row.cell(at), marks[at]) if at in marks else row.cell(at) or None for at in columns]

    quoted = double_quote(table)
    placeholders = ", ".join(["?"] * len(columns))
    try:
        connection.execute(f"CREATE TABLE {quoted} ({', '.join(definitions)})")
        connection.executemany(f"INSERT INTO {quoted} VALUES ({placeholders})", map(values, file.body()))
    except sqlite3.Error as error:
        raise UsageError(f"Cannot load {path}: {error}.") from None
    numeric = [double_quote(columns[index].name) for index in marks]
    if file.ends_in_total and _drop_total(connection, quoted, numeric):
        log.warning("%s: its last row only adds up the others, so it is left out.", path)
    elif file.ends_in_total:
        log.warning("%s: its last row may be a total, which sums would count again.", path)
        notes.append(f"The last row of {table} may be a total of the others.")
    return notes


def _drop_total(connection: sqlite3.Connection, table: str, numeric_columns: list[str]) -> bool:
    """Delete the last row if one of its numbers is the sum of those above it, and return whether it did."""
    adds_up = [f"abs(2 * {name} - (SELECT sum({name}) FROM {table})) < 0.01" for name in numeric_columns]
    is_last = f"rowid = (SELECT max(rowid) FROM {table})"
    return connection.execute(f"DELETE FROM {table} WHERE {is_last} AND ({' OR '.join(adds_up) or 0})").rowcount > 0


class _CsvFile:
    """A CSV file with its encoding, separator and header found. Its rows are read anew on each pass."""

    ends_in_total = False
    """Whether the last row is labelled as a total. `columns` sets it."""

    def __init__(self, path: Path, encoding: str | None) -> None:
        self._path = path
        self._encoding = checked_encoding(path, MAX_MEGABYTES, encoding)
        self._declared, sample = delimited.declared_separator("".join(islice(self._lines(), _SAMPLE_LINES)))
        self.separator = self._declared or delimited.likeliest_separator(sample, path)
        if not self._declared and _is_one_column(sample, self.separator, path):
            self.separator = _NO_SEPARATOR
        header = find_header(list(islice(self._rows(), _SAMPLE_LINES)))
        if header is None:
            raise UsageError(f"{path} is empty.")
        self._header = header

    def columns(self) -> dict[int, Column]:
        """Read the file, and return the columns that have a name or a value, by their index."""
        columns = [Column(name) for name in self._header.cells]
        row = self._header
        for row in self.body():
            if any(row.cells[len(columns) :]):
                raise UsageError(
                    f"{self._path}, row {row.number}: {len(row.cells)} cells under a header of {len(columns)}. "
                    f"Put quotes around cells that hold {self.separator!r}."
                )
            for column, cell in zip(columns, row.cells, strict=False):
                column.see(cell)
        self.ends_in_total = row is not self._header and bool(_TOTAL.fullmatch(next(filter(None, row.cells))))
        kept = {index: column for index, column in enumerate(columns) if column.name or column.is_filled}
        _make_names_distinct(list(kept.values()))
        return kept

    def body(self) -> Iterator[Row]:
        return (row for row in self._rows() if row.number > self._header.number)

    def _rows(self) -> Iterator[Row]:
        rows = delimited.split_lines(self._lines(), self.separator, self._path)
        return islice(rows, 1, None) if self._declared else rows

    def _lines(self) -> Iterator[str]:
        return delimited.unfenced(lines_of(self._path, self._encoding))


def _is_one_column(sample: str, separator: str, path: Path) -> bool:
    """Whether a first row of one cell is the header of values such as `Silva, Ana` or `9,99`, and not a title."""
    rows = delimited.first_rows(sample, separator, path, _SAMPLE_LINES)
    if separator != "," or len(rows) < 2 or len(rows[0].cells) > 1:
        return False
    first_split = next((row for row in rows if len(row.cells) > 1), rows[0])
    is_number = as_number(",".join(first_split.cells), ".") or as_number(",".join(first_split.cells), ",")
    is_prose = not re.search(r",(?! )", sample) and not any(NUMBER.fullmatch(row.cells[-1]) for row in rows)
    return bool(is_number or is_prose)


def _decimal_mark(columns: list[Column], separator: str) -> Mark | None:
    """Return the file's decimal mark, for columns whose own cells allow either, or None if it is in doubt.

    Semicolons settle nothing, since countries of both kinds use them.
    """
    shown = {column.certain_mark for column in columns} - {None}
    if shown:
        return shown.pop() if len(shown) == 1 else None
    return None if separator == ";" else "."


def _make_names_distinct(columns: list[Column]) -> None:
    taken = set()
    for number, column in enumerate(columns, 1):
        column.name = column.name or f"column_{number}"
        while column.name.lower() in taken:
            column.name = f"{column.name}_{number}"
        taken.add(column.name.lower())

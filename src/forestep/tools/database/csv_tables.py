"""Loading CSV files as SQLite tables."""

import re
import sqlite3
from dataclasses import dataclass
from pathlib import Path

from forestep.core.errors import UsageError
from forestep.tables import delimited
from forestep.tables.header import NUMBER, find_header
from forestep.tables.rows import Row
from forestep.tables.text import read_bytes
from forestep.tools.sql.sqlite import insert_rows
from forestep.tools.sql.text import double_quote

SUFFIXES = (".csv", ".tsv")
MAX_MEGABYTES = 200

_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,17}")
_DECIMAL_COMMA = re.compile(r"-?(0|[1-9][0-9]{0,14})(,([0-9]{1,2}|[0-9]{4,}))?")  # 1,234 might be a thousand.


@dataclass
class _Column:
    name: str
    sql_type: str
    values: list[str | None]


def load_csv(connection: sqlite3.Connection, path: Path, encoding: str | None) -> None:
    """Make a table named after the file."""
    columns = _read_columns(path, encoding)
    table = double_quote(re.sub(r"\W+", "_", path.stem))
    definitions = ", ".join(f"{double_quote(column.name)} {column.sql_type}" for column in columns)
    values = [column.values for column in columns]
    try:
        connection.execute(f"CREATE TABLE {table} ({definitions})")
        insert_rows(connection, table, len(columns), zip(*values, strict=True))
    except sqlite3.Error as error:
        raise UsageError(f"Cannot load {path}: {error}.") from None


def _read_columns(path: Path, encoding: str | None) -> list[_Column]:
    text = delimited.read_text(read_bytes(path, MAX_MEGABYTES), path, encoding)
    declared, text = delimited.declared_separator(text)
    separator = declared or delimited.likeliest_separator(text, path)
    rows = list(delimited.split_rows(text, separator, path))
    header = find_header(rows)
    if header is None:
        raise UsageError(f"{path} is empty.")
    body = rows[rows.index(header) + 1 :]
    _check_widths(body, len(header.cells), separator, path)
    columns = []
    for index, name in enumerate(header.cells):
        cells = [row.cell(index) for row in body]
        if name or any(cells):
            columns.append(_typed_column(name, cells, decimal_comma=separator == ";"))
    _make_names_distinct(columns)
    return columns


def _check_widths(body: list[Row], width: int, separator: str, path: Path) -> None:
    for row in body:
        if any(row.cells[width:]):
            raise UsageError(
                f"{path}, row {row.number}: {len(row.cells)} cells under a header of {width}. "
                f"Put quotes around cells that hold {separator!r}."
            )


def _typed_column(name: str, cells: list[str], *, decimal_comma: bool) -> _Column:
    """A column is numeric only if no cell would lose by it, so `0044` stays text."""
    if _all_match(_INTEGER, cells):
        sql_type = "INTEGER"
    elif _all_match(NUMBER, cells):
        sql_type = "REAL"
    elif decimal_comma and _all_match(_DECIMAL_COMMA, cells):
        sql_type = "REAL"
        cells = [cell.replace(",", ".") for cell in cells]
    else:
        sql_type = "TEXT"
    return _Column(name, sql_type, [cell or None for cell in cells])


def _all_match(pattern: re.Pattern[str], cells: list[str]) -> bool:
    """Whether some cells are filled, and all of those match."""
    return any(cells) and all(pattern.fullmatch(cell) for cell in cells if cell)


def _make_names_distinct(columns: list[_Column]) -> None:
    taken = set()
    for number, column in enumerate(columns, 1):
        column.name = column.name or f"column_{number}"
        while column.name.lower() in taken:
            column.name = f"{column.name}_{number}"
        taken.add(column.name.lower())

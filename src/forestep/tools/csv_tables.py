"""Loading CSV files as SQLite tables."""

import re
import sqlite3
from itertools import pairwise
from pathlib import Path

from forestep.core.errors import UsageError
from forestep.tables import delimited
from forestep.tables.text import read_bytes

SUFFIXES = (".csv", ".tsv")
MAX_MEGABYTES = 200

_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,17}")
_REAL = re.compile(r"-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?([eE][-+][0-9]{1,2})?")
_DECIMAL_COMMA = re.compile(r"-?(0|[1-9][0-9]{0,14})(,([0-9]{1,2}|[0-9]{4,}))?")  # 1,234 might be a thousand.


def quote(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def load_csv(connection: sqlite3.Connection, path: Path, encoding: str | None) -> None:
    """Make a table named after the file. A column is numeric only if no cell would lose by it, so `0044` stays text."""
    text = delimited.read_text(read_bytes(path, MAX_MEGABYTES), path, encoding)
    separator, text = delimited.declared_separator(text)
    separator = separator or delimited.likeliest_separator(text, path)
    rows = list(delimited.split_rows(text, separator, path))
    if not rows:
        raise UsageError(f"{path} is empty.")
    header, *body = rows[_header_place(rows) :]
    width = len(header.cells)
    for row in body:
        if any(row.cells[width:]):
            raise UsageError(
                f"{path}, row {row.number}: {len(row.cells)} cells under a header of {width}. "
                f"Put quotes around cells that hold {separator!r}."
            )
    columns = [[row.cells[place] if place < len(row.cells) else "" for row in body] for place in range(width)]
    kept = [(name, cells) for name, cells in zip(header.cells, columns, strict=True) if name or any(cells)]
    typed = [_typed(cells, decimal_comma=separator == ";") for _, cells in kept]
    names = _distinct([name for name, _ in kept])
    definition = ", ".join(f"{quote(name)} {kind}" for name, (kind, _) in zip(names, typed, strict=True))
    table = quote(re.sub(r"\W+", "_", path.stem))
    try:
        connection.execute(f"CREATE TABLE {table} ({definition})")
        values = zip(*([cell or None for cell in cells] for _, cells in typed), strict=True)
        connection.executemany(f"INSERT INTO {table} VALUES ({', '.join('?' * len(names))})", values)
    except sqlite3.Error as error:
        raise UsageError(f"Cannot load {path}: {error}.") from None


def _header_place(rows: list[delimited.Row]) -> int:
    """Skip what stands above a table: titles of one cell, narrower details set off by an empty row, group names."""
    filled = [sum(map(bool, row.cells)) for row in rows[:10]]
    first = next((place for place, count in enumerate(filled) if count > 1), 0)
    for place in range(first + 1, len(filled)):
        above, row = rows[place - 1], rows[place]
        wider = filled[place] > max(filled[:place]) and not any(map(_REAL.fullmatch, row.cells))
        set_off = row.number > above.number + 1
        # A group's name spans columns, which leaves gaps between names. An unnamed first or last column does not.
        grouped = place == first + 1 and any(not left and right for left, right in pairwise(above.cells[1:]))
        if wider and (set_off or grouped):
            return place
    return first


def _typed(cells: list[str], *, decimal_comma: bool) -> tuple[str, list[str]]:
    filled = [cell for cell in cells if cell]
    if filled and all(map(_INTEGER.fullmatch, filled)):
        return "INTEGER", cells
    if filled and all(map(_REAL.fullmatch, filled)):
        return "REAL", cells
    if filled and decimal_comma and all(map(_DECIMAL_COMMA.fullmatch, filled)):
        return "REAL", [cell.replace(",", ".") for cell in cells]
    return "TEXT", cells


def _distinct(names: list[str]) -> list[str]:
    taken: dict[str, str] = {}
    for place, name in enumerate(names, 1):
        name = name or f"column_{place}"
        while name.lower() in taken:
            name = f"{name}_{place}"
        taken[name.lower()] = name
    return list(taken.values())

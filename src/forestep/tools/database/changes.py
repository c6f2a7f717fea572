"""How two SQLite files differ, for the preview of a write."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from forestep.core.text import shorten
from forestep.tools.database.engine import double_quote, format_row
from forestep.tools.sql.sqlite import connect, set_deadline

_SHOWN_ROWS = 5
_MAX_ROW_CHARACTERS = 300


def describe_changes(old: Path, new: Path, seconds: float) -> str:
    with closing(connect(f"{old.as_uri()}?mode=ro", lock_timeout=seconds)) as connection:
        set_deadline(connection, seconds, check_every=1000)
        try:
            connection.execute("ATTACH ? AS changed", [f"{new.as_uri()}?mode=ro"])
            lines = list(_changes(connection))
        except sqlite3.Error as error:  # The statement itself worked.
            return f"The changes cannot be listed: {error}."
    return "\n".join(lines) or "No value differs from before."


def _changes(connection: sqlite3.Connection) -> Iterator[str]:
    old = _definitions(connection, "main")
    new = _definitions(connection, "changed")
    for table in old | new:
        if table not in new:
            yield f"The table {table} is gone."
        elif old.get(table) != new[table]:
            yield f"The table {table} is now: {new[table]}"
        else:
            yield from _rows_only_in(connection, table, "main", "changed", label="Old")
            yield from _rows_only_in(connection, table, "changed", "main", label="New")


def _definitions(connection: sqlite3.Connection, schema: str) -> dict[str, str]:
    query = f"SELECT name, sql FROM {schema}.sqlite_master WHERE type = 'table' AND name NOT GLOB 'sqlite_*'"
    return dict(connection.execute(query).fetchall())


def _rows_only_in(connection: sqlite3.Connection, table: str, schema: str, other: str, label: str) -> Iterator[str]:
    name = double_quote(table)
    query = f"SELECT * FROM {schema}.{name} EXCEPT SELECT * FROM {other}.{name} LIMIT {_SHOWN_ROWS + 1}"
    rows = connection.execute(query).fetchall()
    for row in rows[:_SHOWN_ROWS]:
        yield f"{label} row of {table}: {shorten(' | '.join(format_row(row)), _MAX_ROW_CHARACTERS)}"
    if len(rows) > _SHOWN_ROWS:
        yield f"There are more {label.lower()} rows of {table}."

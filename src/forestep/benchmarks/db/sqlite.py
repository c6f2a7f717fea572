"""Throwaway databases in memory."""

import sqlite3
from contextlib import closing

from forestep.benchmarks.db.engine import Engine, Rows, Scratch, StatementError, Table
from forestep.tools.database.engine import backtick
from forestep.tools.sql.sqlite import connect, insert_rows, missed_deadline, set_deadline

MAX_PAGES = 4096
"""Of 4 KB each."""
MAX_VALUE_BYTES = 32_000
"""The clock is not read inside a function such as `trim`, whose time grows with the square of this."""
_SCHEMA_PRAGMAS = {"table_info", "table_xinfo", "table_list"}


class SQLite(Engine):
    name = "SQLite"

    def open(self, table: Table, seconds: float) -> Scratch:
        return _InMemory(table, seconds)


class _InMemory(Scratch):
    def __init__(self, table: Table, seconds: float) -> None:
        self._seconds = seconds
        connection = connect(":memory:")
        connection.execute(table.definition("TEXT COLLATE NOCASE"))  # MySQL, too, compares text without case.
        insert_rows(connection, backtick(table.name), len(table.columns), table.rows)
        for schema in ("main", "temp"):
            connection.execute(f"PRAGMA {schema}.max_page_count = {MAX_PAGES}")
        connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, MAX_VALUE_BYTES)
        connection.set_authorizer(_authorize)
        self._connection = connection

    def run(self, statement: str, most_rows: int) -> Rows:
        set_deadline(self._connection, self._seconds, check_every=100)
        try:
            with self._connection, closing(self._connection.execute(statement)) as cursor:
                return cursor.fetchmany(most_rows)
        except (sqlite3.Error, ValueError) as error:
            if missed_deadline(error):
                raise StatementError.timed_out(self._seconds) from None
            raise StatementError(error) from None

    def close(self) -> None:
        self._connection.close()


def _authorize(action: int, subject: str | None, *details: str | None) -> int:
    """The permission rules. Any write is allowed, but ATTACH and VACUUM INTO reach files, and pragmas change limits."""
    changes_setting = action == sqlite3.SQLITE_PRAGMA and (subject or "").lower() not in _SCHEMA_PRAGMAS
    if changes_setting or action == sqlite3.SQLITE_ATTACH:
        return sqlite3.SQLITE_DENY
    return sqlite3.SQLITE_OK

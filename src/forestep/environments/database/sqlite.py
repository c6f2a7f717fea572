"""Throwaway databases in memory."""

import sqlite3
import time
from contextlib import closing

from forestep.environments.database.engine import Engine, Rows, Scratch, StatementError, Table, quote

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
        self._connection = connection = sqlite3.connect(":memory:", isolation_level=None)
        connection.text_factory = lambda data: data.decode(errors="replace")
        connection.execute(table.definition("TEXT COLLATE NOCASE"))  # MySQL, too, compares text without case.
        connection.executemany(
            f"INSERT INTO {quote(table.name)} VALUES ({', '.join('?' * len(table.columns))})", table.rows
        )
        for schema in ("main", "temp"):
            connection.execute(f"PRAGMA {schema}.max_page_count = {MAX_PAGES}")
        connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, MAX_VALUE_BYTES)
        connection.set_authorizer(_authorize)

    def run(self, statement: str, most_rows: int) -> Rows:
        deadline = time.monotonic() + self._seconds
        self._connection.set_progress_handler(lambda: time.monotonic() > deadline, 100)
        try:
            with self._connection, closing(self._connection.execute(statement)) as cursor:
                return cursor.fetchmany(most_rows)
        except (sqlite3.Error, ValueError) as error:
            if getattr(error, "sqlite_errorname", "") == "SQLITE_INTERRUPT":
                raise StatementError.overran(self._seconds) from None
            raise StatementError(error) from None

    def close(self) -> None:
        self._connection.close()


def _authorize(action: int, subject: str | None, *details: str | None) -> int:
    """ATTACH and VACUUM INTO reach files, and most pragmas change limits."""
    setting = action == sqlite3.SQLITE_PRAGMA and (subject or "").lower() not in _SCHEMA_PRAGMAS
    return sqlite3.SQLITE_DENY if setting or action == sqlite3.SQLITE_ATTACH else sqlite3.SQLITE_OK

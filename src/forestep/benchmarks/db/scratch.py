"""A task's table, and the throwaway database in memory that holds it."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Protocol

from forestep.tools.database.engine import backtick
from forestep.tools.database.sqlite_connection import SQLiteConnection, connect

MAX_PAGES = 4096
"""The most that a database in memory may hold, in pages of 4 KB."""
MAX_VALUE_BYTES = 32_000
"""The largest value. The clock is not read inside a function such as `trim`, whose time grows with its square."""
_SCHEMA_PRAGMAS = {"table_info", "table_xinfo", "table_list"}


@dataclass(frozen=True)
class TaskTable:
    """The one table of a task. Every column holds text."""

    name: str
    columns: Sequence[str]
    rows: Sequence[Sequence[str]]

    def definition(self, column_type: str) -> str:
        columns = ", ".join(f"{backtick(column)} {column_type}" for column in self.columns)
        return f"CREATE TABLE {backtick(self.name)} ({columns})"

    @property
    def selection(self) -> str:
        """The query that reads the whole table."""
        columns = ", ".join(map(backtick, self.columns))
        return f"SELECT {columns} FROM {backtick(self.name)}"


class ScratchDatabase(Protocol):
    """A connection to a database that is gone once it is closed.

    Unlike the `sql` tool's connections, it lasts for a whole trial, and so do temporary tables and variables.
    """

    def rows(self, statement: str) -> AbstractContextManager[Iterator[tuple[object, ...]]]:
        """Yield a statement's rows, which are read on demand, and commit. Raises `TimeoutError` or `ValueError`."""

    def close(self) -> None: ...


def in_memory(table: TaskTable, seconds: float) -> ScratchDatabase:
    """Make a SQLite database with the table in it, where no statement runs for longer than `seconds`."""
    driver = connect(":memory:", seconds)
    driver.execute(table.definition("TEXT COLLATE NOCASE"))  # MySQL, too, compares text without case.
    placeholders = ", ".join(["?"] * len(table.columns))
    driver.executemany(f"INSERT INTO {backtick(table.name)} VALUES ({placeholders})", table.rows)
    for schema in ("main", "temp"):
        driver.execute(f"PRAGMA {schema}.max_page_count = {MAX_PAGES}")
    connection = SQLiteConnection(driver, seconds, MAX_VALUE_BYTES, check_every=100)
    connection.restrict(_is_allowed)
    return connection


def _is_allowed(action: int, subject: str) -> bool:
    """Allow any write, but not ATTACH and VACUUM INTO, which reach files, nor a pragma that could change a limit."""
    if action == sqlite3.SQLITE_PRAGMA:
        return subject.lower() in _SCHEMA_PRAGMAS
    return action != sqlite3.SQLITE_ATTACH

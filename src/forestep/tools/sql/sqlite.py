"""Connecting to SQLite, filling a table, and stopping a statement in time."""

import sqlite3
import time
from collections.abc import Iterable, Sequence


def connect(uri: str, lock_timeout: float = 5.0) -> sqlite3.Connection:
    """Each statement is saved by itself, and damaged text in a cell does not fail the query."""
    connection = sqlite3.connect(uri, uri=True, isolation_level=None, timeout=lock_timeout)
    connection.text_factory = lambda data: data.decode(errors="replace")
    return connection


def insert_rows(
    connection: sqlite3.Connection, quoted_table: str, width: int, rows: Iterable[Sequence[str | None]]
) -> None:
    placeholders = ", ".join(["?"] * width)
    connection.executemany(f"INSERT INTO {quoted_table} VALUES ({placeholders})", rows)


def set_deadline(connection: sqlite3.Connection, seconds: float, *, check_every: int) -> None:
    """Stop whatever runs after so many seconds from now. `check_every` counts SQLite's own instructions."""
    deadline = time.monotonic() + seconds
    connection.set_progress_handler(lambda: time.monotonic() > deadline, check_every)


def missed_deadline(error: Exception) -> bool:
    return error_name(error) == "SQLITE_INTERRUPT"


def error_name(error: Exception) -> str:
    """Empty for an error that Python raised, and not SQLite."""
    return getattr(error, "sqlite_errorname", "")

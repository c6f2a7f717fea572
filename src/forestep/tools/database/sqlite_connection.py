"""A connection to SQLite with limits on time, size and permissions.

Run as a script, this file executes one of a model's statements in a process of its own, because SQLite cannot be
interrupted inside a function such as `instr`, and limits only a whole process's memory. To start quickly, it imports
nothing of Forestep's.
"""

import faulthandler
import marshal
import sqlite3
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from itertools import islice

Message = tuple[str, str | float | list[str] | tuple[str, str] | None]

MAX_VALUE_BYTES = 10_000_000
MAX_MEGABYTES = 200
SECONDS_OF_GRACE = 1

_CHECK_EVERY = 1000
_READS = {sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE}
_SCHEMA_PRAGMAS = {"table_info", "table_xinfo", "table_list", "index_list", "index_info", "foreign_key_list"}


def connect(uri: str, lock_timeout: float) -> sqlite3.Connection:
    """Open a database in which each statement is saved by itself, and damaged text does not fail a query."""
    connection = sqlite3.connect(uri, uri=True, isolation_level=None, timeout=lock_timeout)
    connection.text_factory = lambda data: data.decode(errors="replace")
    return connection


def set_deadline(connection: sqlite3.Connection, seconds: float, check_every: int = _CHECK_EVERY) -> None:
    """Stop whatever runs after so many seconds from now. `check_every` counts SQLite's own instructions."""
    deadline = time.monotonic() + seconds
    connection.set_progress_handler(lambda: time.monotonic() > deadline, check_every)


class SQLiteConnection:
    """A connection on which each statement is stopped after `timeout` seconds, and no value is larger than a limit."""

    def __init__(
        self,
        driver: sqlite3.Connection,
        timeout: float,
        max_value_bytes: int = MAX_VALUE_BYTES,
        check_every: int = _CHECK_EVERY,
    ) -> None:
        driver.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, max_value_bytes)
        self.driver = driver
        self._timeout = timeout
        self._check_every = check_every

    def restrict(self, is_allowed: Callable[[int, str], bool]) -> None:
        """Refuse a statement, before any of it runs, unless each of its actions is allowed on its subject."""

        def authorize(action: int, subject: str | None, *details: str | None) -> int:
            return sqlite3.SQLITE_OK if is_allowed(action, subject or "") else sqlite3.SQLITE_DENY

        self.driver.set_authorizer(authorize)

    @contextmanager
    def execute(self, statement: str) -> Iterator[sqlite3.Cursor]:
        """Yield the cursor of a statement, whose time limit covers reading the rows, and then commit."""
        set_deadline(self.driver, self._timeout, self._check_every)
        with self.driver, closing(self.driver.execute(statement)) as cursor:
            yield cursor

    @contextmanager
    def rows(self, statement: str) -> Iterator[Iterator[tuple[object, ...]]]:
        """Yield a statement's rows, which are read on demand, and commit. Raises `TimeoutError` or `ValueError`."""
        try:
            with self.execute(statement) as cursor:
                yield cursor
        except sqlite3.Error as error:
            if _error_name(error) == "SQLITE_INTERRUPT":
                raise TimeoutError(str(error)) from None
            raise ValueError(str(error)) from None

    def close(self) -> None:
        self.driver.close()


def _answer(uri: str, writable: bool, timeout: float, statement: str, max_rows: int) -> Iterator[Message]:
    """Yield the `columns` and each `value`, or else how many rows `changed`. Last comes `done`, or an `error`."""
    try:
        connection = SQLiteConnection(connect(uri, timeout), timeout)
        connection.driver.execute(f"PRAGMA hard_heap_limit = {MAX_MEGABYTES * 1_000_000}")
        connection.restrict(partial(_is_allowed, writable=writable))
        with closing(connection), connection.execute(statement) as cursor:
            if cursor.description is None:
                yield "changed", connection.driver.total_changes
            else:
                yield "columns", [column[0] for column in cursor.description]
            for row in islice(cursor, max_rows):
                for value in row:
                    yield "value", f"<{len(value)} bytes>" if isinstance(value, bytes) else value
    except MemoryError:
        yield "error", ("", f"the query needs more than {MAX_MEGABYTES} MB of memory")
    except (sqlite3.Error, ValueError) as error:
        yield "error", (_error_name(error), str(error))
    else:
        yield "done", None


def _error_name(error: Exception) -> str:
    """Return SQLite's name for an error, or nothing if Python raised it."""
    return getattr(error, "sqlite_errorname", "")


def _is_allowed(action: int, subject: str, writable: bool) -> bool:
    """Decide whether the `sql` tool permits one action of a statement."""
    if action == sqlite3.SQLITE_PRAGMA:
        return subject.lower() in _SCHEMA_PRAGMAS or subject == "data_version"  # Full-text search asks.
    if action in (sqlite3.SQLITE_ATTACH, sqlite3.SQLITE_TRANSACTION, sqlite3.SQLITE_SAVEPOINT):
        return False  # ATTACH and VACUUM INTO reach other files; a transaction would end with its statement.
    # Opening a virtual table such as json_each is announced as an update of the schema, though it is none.
    return writable or action in _READS or subject == "sqlite_master"


if __name__ == "__main__":
    uri, writable, timeout, statement, max_rows = marshal.load(sys.stdin.buffer)
    faulthandler.dump_traceback_later(timeout + SECONDS_OF_GRACE, exit=True)  # It works even inside C code.
    for message in _answer(uri, writable, timeout, statement, max_rows):
        marshal.dump(message, sys.stdout.buffer)

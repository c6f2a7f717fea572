"""One statement on a SQLite file. A model's runs in a process of its own, which is this file as a program.

SQLite cannot be interrupted inside a function such as `instr`, and it limits only a whole process's memory.
To start quickly, this imports nothing of Forestep's.
"""

import faulthandler
import marshal
import sqlite3
import sys
import time
from collections.abc import Iterator
from functools import partial

Message = tuple[str, str | float | list[str] | tuple[str, str] | None]

MAX_VALUE_BYTES = 10_000_000
MAX_MEGABYTES = 200
SECONDS_OF_GRACE = 1

_READS = {sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE}
_SCHEMA_PRAGMAS = {"table_info", "table_xinfo", "table_list", "index_list", "index_info", "foreign_key_list"}


def answer(uri: str, writable: bool, timeout: float, statement: str, max_rows: int) -> Iterator[Message]:
    """The `columns` and then each `value`, or else how many rows `changed`. Last comes `done`, or an `error`."""
    deadline = time.monotonic() + timeout
    try:
        connection = sqlite3.connect(uri, uri=True, isolation_level=None, timeout=timeout)
        connection.text_factory = lambda data: data.decode(errors="replace")
        connection.execute(f"PRAGMA hard_heap_limit = {MAX_MEGABYTES * 1_000_000}")
        connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, MAX_VALUE_BYTES)
        connection.set_progress_handler(lambda: time.monotonic() > deadline, 1000)
        connection.set_authorizer(partial(_authorize, writable))
        cursor = connection.execute(statement)
        if cursor.description is None:
            yield "changed", connection.total_changes
        else:
            yield "columns", [column[0] for column in cursor.description]
        for _, row in zip(range(max_rows), cursor, strict=False):
            for value in row:
                yield "value", f"<{len(value)} bytes>" if isinstance(value, bytes) else value
        cursor.close()
        connection.close()
    except MemoryError:
        yield "error", ("", f"the query needs more than {MAX_MEGABYTES} MB of memory")
    except (sqlite3.Error, ValueError) as error:
        yield "error", (getattr(error, "sqlite_errorname", ""), str(error))
    else:
        yield "done", None


def _authorize(writable: bool, action: int, subject: str | None, *details: str | None) -> int:
    return sqlite3.SQLITE_OK if _is_allowed(action, subject, writable) else sqlite3.SQLITE_DENY


def _is_allowed(action: int, subject: str | None, writable: bool) -> bool:
    """The permission rules. SQLite asks about each action of a statement before it runs any."""
    if action == sqlite3.SQLITE_PRAGMA:
        return (subject or "").lower() in _SCHEMA_PRAGMAS or subject == "data_version"  # Full-text search asks.
    if action in (sqlite3.SQLITE_ATTACH, sqlite3.SQLITE_TRANSACTION, sqlite3.SQLITE_SAVEPOINT):
        return False  # ATTACH and VACUUM INTO reach other files; a transaction would end with its statement.
    # Opening a virtual table such as json_each is announced as an update of the schema, though it is none.
    return writable or action in _READS or subject == "sqlite_master"


if __name__ == "__main__":
    uri, writable, timeout, statement, max_rows = marshal.load(sys.stdin.buffer)
    faulthandler.dump_traceback_later(timeout + SECONDS_OF_GRACE, exit=True)  # It needs no turn of Python's.
    for message in answer(uri, writable, timeout, statement, max_rows):
        marshal.dump(message, sys.stdout.buffer)

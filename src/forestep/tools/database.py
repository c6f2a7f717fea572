"""The `sql` tool, over a SQLite file or CSV files."""

import copy
import os
import re
import sqlite3
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any

from forestep.core.errors import UsageError
from forestep.core.text import shorten
from forestep.prompts import transcripts
from forestep.tools import csv_tables
from forestep.tools.csv_tables import quote
from forestep.tools.function import Tool

_MAX_VALUE_BYTES = 10_000_000
_MAX_CELL = 2000
_SAMPLE_ROWS = 2
_READS = {sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE}
_SCHEMA_PRAGMAS = {"table_info", "table_xinfo", "table_list", "index_list", "index_info", "foreign_key_list"}


class Database(Tool):
    """Lets an agent query one SQLite file, or CSV files and folders of them. The model is shown the tables.

    Args:
        writable: Allow changes. CSV files are loaded into a temporary database, and never changed themselves.
        max_rows: The most rows that one query shows.
        timeout: Seconds after which a query is stopped.
    """

    def __init__(
        self, *paths: str | os.PathLike[str], writable: bool = False, max_rows: int = 50, timeout: float = 10.0
    ) -> None:
        super().__init__(self.sql, read_only=not writable)
        self.examples = transcripts("database_examples")
        self.max_rows = max_rows
        self.timeout = timeout
        self.sources = [file for path in paths for file in _files(Path(path))]
        if not self.sources:
            raise UsageError("Database needs the path of a SQLite file, a CSV file or a folder of CSV files.")
        self.temporary = all(map(_is_csv, self.sources))
        if self.temporary:
            self._fill_temporary(self._load_csv)
        elif len(self.sources) == 1:
            self.file = self.sources[0].resolve()
        else:
            raise UsageError("Give one SQLite file, or any number of CSV files, but not a mixture.")
        try:
            self.instructions = self._describe()
        except sqlite3.Error as error:
            raise UsageError(
                f"Cannot open {self.sources[0]} as SQLite ({error}). A CSV file must end in .csv."
            ) from None

    def sql(self, query: str) -> str:
        """Run one SQLite statement on the database, and see its result."""
        deadline = time.monotonic() + self.timeout
        with closing(self._connect()) as connection:
            connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, _MAX_VALUE_BYTES)
            connection.set_progress_handler(lambda: time.monotonic() > deadline, 1000)
            connection.set_authorizer(self._authorize)
            try:
                cursor = connection.execute(query)
                rows = cursor.fetchmany(self.max_rows + 1)
            except sqlite3.Error as error:
                raise ValueError(self._reword(error)) from None
            if cursor.description is None:
                return f"Done. Rows changed: {connection.total_changes}."
            lines = [" | ".join(column[0] for column in cursor.description), *map(_line, rows[: self.max_rows])]
            cursor.close()
        if len(rows) > self.max_rows:
            lines.append(f"[only the first {self.max_rows} rows are shown]")
        return "\n".join(lines) if rows else "No rows."

    def copy(self) -> "Database":
        """The same tool on a temporary copy of the data."""
        twin = copy.copy(self)
        twin.function = twin.sql
        with closing(self._connect()) as source:
            twin._fill_temporary(source.backup)
        return twin

    def _connect(self) -> sqlite3.Connection:
        address = f"{self.file.as_uri()}?mode={'ro' if self.read_only else 'rw'}"
        connection = sqlite3.connect(address, uri=True, isolation_level=None, timeout=self.timeout)
        connection.text_factory = lambda data: data.decode(errors="replace")
        return connection

    def _authorize(self, action: int, subject: str | None, *details: str | None) -> int:
        if action == sqlite3.SQLITE_PRAGMA:
            allowed = (subject or "").lower() in _SCHEMA_PRAGMAS or subject == "data_version"  # Full-text search asks.
        elif action in (sqlite3.SQLITE_ATTACH, sqlite3.SQLITE_TRANSACTION, sqlite3.SQLITE_SAVEPOINT):
            allowed = False  # ATTACH and VACUUM INTO reach other files; a transaction would end with its statement.
        else:
            # Opening a virtual table such as json_each is announced as an update of the schema, though it is none.
            allowed = not self.read_only or action in _READS or subject == "sqlite_master"
        return sqlite3.SQLITE_OK if allowed else sqlite3.SQLITE_DENY

    def _reword(self, error: sqlite3.Error) -> str:
        name = getattr(error, "sqlite_errorname", "")
        if name == "SQLITE_INTERRUPT":
            return f"the query was stopped after {self.timeout:g} seconds"
        if name in ("SQLITE_AUTH", "SQLITE_READONLY") or "not authorized" in str(error):
            if self.read_only:
                return "the database is read-only, so only SELECT can run"
            return "each statement is saved by itself; transactions, settings and other files are not available"
        return str(error)

    def _fill_temporary(self, fill: Callable[[sqlite3.Connection], None]) -> None:
        folder = tempfile.TemporaryDirectory(prefix="forestep-")
        file = Path(folder.name, "database.sqlite")
        with closing(sqlite3.connect(file)) as connection, connection:
            fill(connection)
        self._folder, self.file = folder, file  # The folder goes when this object does.

    def _load_csv(self, connection: sqlite3.Connection) -> None:
        for source in self.sources:
            csv_tables.load_csv(connection, source)

    def _describe(self) -> str:
        lines = [f"The database is {'read-only' if self.read_only else 'writable'}. Its tables, with their first rows:"]
        listing = "SELECT name, type FROM sqlite_master WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*'"
        with closing(self._connect()) as connection:
            for table, kind in connection.execute(listing).fetchall():
                try:
                    lines += _describe_table(connection, table, samples=_SAMPLE_ROWS if kind == "table" else 0)
                except sqlite3.OperationalError:  # A broken view, or a table that needs an extension.
                    lines.append(f"{_bare(table)} (cannot be read)")
        return "\n".join(lines)


def _describe_table(connection: sqlite3.Connection, table: str, samples: int) -> list[str]:
    links = {
        column: f" REFERENCES {_bare(target)}" + (f"({_bare(key)})" if key else "")
        for _, _, target, column, key, *_ in connection.execute(f"PRAGMA foreign_key_list({quote(table)})")
    }
    columns = [
        f"{_bare(name)} {kind}".strip() + links.get(name, "")
        for _, name, kind, *_ in connection.execute(f"PRAGMA table_xinfo({quote(table)})")
    ]
    rows = connection.execute(f"SELECT * FROM {quote(table)} LIMIT {samples}")
    return [f"{_bare(table)}({', '.join(columns)})", *(f"  {' '.join(_line(row, 100).split())}" for row in rows)]


def _files(path: Path) -> list[Path]:
    if not path.exists():
        raise UsageError(f"There is no database at {path}.")
    files = sorted(filter(_is_csv, path.iterdir())) if path.is_dir() else [path]
    if not files:
        raise UsageError(f"The folder {path} holds no CSV files.")
    return files


def _is_csv(path: Path) -> bool:
    return path.suffix.lower() in csv_tables.SUFFIXES


def _bare(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z_]\w*", name) else quote(name)


def _line(row: tuple[Any, ...], limit: int = _MAX_CELL) -> str:
    return " | ".join(shorten(_cell(value), limit) for value in row)


def _cell(value: object) -> str:
    if isinstance(value, bytes):
        return f"<{len(value)} bytes>"
    if isinstance(value, float):
        return f"{value:.15g}"
    return "NULL" if value is None else str(value)

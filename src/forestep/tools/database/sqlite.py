"""The `sql` tool's engine for SQLite files, CSV files and workbooks."""

import hashlib
import marshal
import sqlite3
import sys
import tempfile
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen
from typing import IO, Any

from forestep.core.errors import SQLITE_DISK_FULL, Abort, UsageError, explain
from forestep.core.text import shorten
from forestep.tools.database import file_tables, sqlite_connection
from forestep.tools.database.engine import (
    NO_SESSION,
    READ_ONLY,
    ResultSet,
    SQLEngine,
    TableSchema,
    double_quote,
    format_row,
    quote_unless_plain,
)
from forestep.tools.database.sqlite_connection import SQLiteConnection, connect, set_deadline

MAX_TRAVELLING_MB = 500
_SHOWN_ROWS = 5
_MAX_ROW_CHARACTERS = 300
_SECONDS_FOR_LOCK = 10
_TEMPORARY_NAME = "database.sqlite"


class SQLite(SQLEngine):
    """A SQLite file, or CSV files and workbooks loaded into a temporary one.

    Pickling it takes its data along, and unpickling puts that in a temporary file.
    """

    name = "SQLite"
    _folder: tempfile.TemporaryDirectory[str] | None = None
    _is_copy = False
    _carried_fingerprint: dict[str, Any] | None = None

    def __init__(
        self,
        paths: Sequence[str],
        writable: bool,
        timeout: float,
        encoding: str | None,
        column_types: Mapping[str, str],
    ) -> None:
        super().__init__(writable, timeout)
        self._column_types = dict(column_types)
        self.sources = [file for path in paths for file in _files(Path(path))]
        if not self.sources:
            raise UsageError("Database needs a URL, or the path of a SQLite file, a CSV file, a workbook or a folder.")
        if all(map(_holds_tables, self.sources)):
            with closing(sqlite3.connect(self._move_to_temporary())) as connection, connection:
                self.notes += file_tables.load_files(connection, self.sources, encoding, column_types)
        elif len(self.sources) == 1:
            self.file = self.sources[0].resolve()
        else:
            raise UsageError("Give one SQLite file, or any number of CSV files and workbooks, but not a mixture.")

    @property
    def temporary(self) -> bool:
        return self._folder is not None

    def run(self, statement: str, max_rows: int) -> ResultSet | int:
        command = [sys.executable, "-I", "-S", sqlite_connection.__file__]
        started = time.monotonic()
        # In a session of its own, Ctrl-C does not stop a write of which the journal would then know nothing.
        with Popen(command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL, start_new_session=True) as process:
            assert process.stdin and process.stdout
            marshal.dump((self._uri, self.writable, self.timeout, str(statement), max_rows), process.stdin)
            process.stdin.close()
            try:
                return self._read_answer(process.stdout)
            except EOFError:
                is_late = time.monotonic() - started > self.timeout
                raise ValueError(self.timeout_message if is_late else "the query's process was ended") from None

    def _read_answer(self, output: IO[bytes]) -> ResultSet | int:
        """Read the process's messages, shortening each value as it comes, so long ones are never all in memory."""
        result: ResultSet | int = 0
        while True:
            match marshal.load(output), result:
                case ("changed", count), _:
                    result = count
                case ("columns", names), _:
                    result = ResultSet(names, [])
                case ("value", value), ResultSet(columns, rows):
                    if not rows or len(rows[-1]) == len(columns):
                        rows.append([])
                    rows[-1] += format_row([value])
                case ("error", (name, message)), _:
                    raise self._failure(name, message)
                case _:
                    return result

    def select(self, query: str) -> list[list[str]]:
        """Return the rows of one of our own queries, which need no process of their own."""
        with closing(SQLiteConnection(self._connect(), self.timeout)) as connection, connection.rows(query) as rows:
            return [format_row(row) for row in rows]

    def tables(self) -> list[TableSchema]:
        query = "SELECT name, type FROM sqlite_master WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*'"
        try:
            with closing(self._connect()) as connection:
                return [
                    TableSchema(_shown_name(name), double_quote(name), kind == "view", _columns(connection, name))
                    for name, kind in connection.execute(query).fetchall()
                ]
        except sqlite3.Error as error:
            raise ValueError(
                f"Cannot open {self.sources[0]} as SQLite ({error}). A CSV file must end in .csv, "
                "and a workbook must be saved as .xlsx"
            ) from None

    def contents(self) -> Iterator[tuple[str, list[str], list[tuple[Any, ...]]]]:
        """Yield each table's name, columns and rows, leaving out the tables that hold a virtual table's index."""
        with closing(self._connect()) as connection:
            listed = connection.execute("PRAGMA table_list").fetchall()
            indexes = {name for _, name, kind, *_ in listed if kind == "shadow"}
            for name in _definitions(connection, "main"):
                if name not in indexes and _columns(connection, name):
                    cursor = connection.execute(f"SELECT * FROM {double_quote(name)}")
                    yield name, [column[0] for column in cursor.description], cursor.fetchall()

    def fingerprint(self) -> dict[str, Any]:
        if self._carried_fingerprint:
            return self._carried_fingerprint
        if self.writable and not self.temporary:  # The agent's own writes must not make it another tool.
            return {"data": {source.name: None for source in self.sources}}
        data = {"data": {source.name: _file_digest(source) for source in self.sources}}
        return data | {"column types": self._column_types} if self._column_types else data

    def copy(self) -> "SQLite":
        duplicate = object.__new__(SQLite)  # copy.copy would go through __getstate__, and so through memory.
        vars(duplicate).update(vars(self))
        duplicate._is_copy = True
        duplicate._folder = _copy_to_temporary(self._uri, self.timeout)
        duplicate.file = Path(duplicate._folder.name, _TEMPORARY_NAME)
        return duplicate

    def delete_copy(self) -> None:
        if self._is_copy and self._folder:
            self._folder.cleanup()

    def changes_in(self, copy: "SQLite") -> str:
        """Describe how a copy differs from this database, for the preview of a write."""
        with closing(connect(f"{self.file.as_uri()}?mode=ro", self.timeout)) as connection:
            set_deadline(connection, self.timeout)
            try:
                connection.execute("ATTACH ? AS changed", [f"{copy.file.as_uri()}?mode=ro"])
                lines = list(_changes(connection))
            except sqlite3.Error as error:  # The statement itself worked.
                return f"The changes cannot be listed: {error}."
        return "\n".join(lines) or "No value differs from before."

    def content_digest(self) -> str:
        logs = [source.with_name(f"{source.name}-wal") for source in self.sources]
        files = [*self.sources, *(log for log in logs if log.is_file() and log.stat().st_size)]
        return " ".join(map(_file_digest, files))

    def __getstate__(self) -> tuple[dict[str, Any], bytes]:
        if self.file.stat().st_size > MAX_TRAVELLING_MB * 1_000_000:
            raise UsageError(
                f"{self.sources[0]} is too large to send to another machine: the limit is {MAX_TRAVELLING_MB} MB. "
                "Put its data on a PostgreSQL or MySQL server."
            )
        snapshot = self.copy()  # The file itself may lack changes that are still in its write-ahead log.
        fields = vars(self) | {"_folder": None, "_carried_fingerprint": self.fingerprint()}
        return fields, snapshot.file.read_bytes()

    def __setstate__(self, state: tuple[dict[str, Any], bytes]) -> None:
        fields, data = state
        vars(self).update(fields)
        self._move_to_temporary().write_bytes(data)

    def _move_to_temporary(self) -> Path:
        self._folder = tempfile.TemporaryDirectory(prefix="forestep-")  # The folder goes when this object does.
        self.file = Path(self._folder.name, _TEMPORARY_NAME)
        return self.file

    @property
    def _uri(self) -> str:
        return f"{self.file.as_uri()}?mode={'rw' if self.writable else 'ro'}"

    def _connect(self) -> sqlite3.Connection:
        return connect(self._uri, lock_timeout=self.timeout)

    def _failure(self, name: str, message: str) -> Exception:
        if self._is_copy and name in SQLITE_DISK_FULL:
            return _no_room(OSError(message))
        if name == "SQLITE_INTERRUPT":
            return ValueError(self.timeout_message)
        if name in ("SQLITE_AUTH", "SQLITE_READONLY") or "not authorized" in message:
            return ValueError(NO_SESSION if self.writable else READ_ONLY)
        return ValueError(message)


class SQLiteCopies:
    """One episode's copies of the SQLite files that its tools open themselves. Any thread may ask for one."""

    def __init__(self) -> None:
        self._folders: dict[Path, tempfile.TemporaryDirectory[str]] = {}
        self._copying = threading.Lock()

    def copy_of(self, path: Path) -> Path:
        """Return a file's copy, which is made on first use. A missing file gives an empty database, as in SQLite."""
        file = path.resolve()
        with self._copying:
            if file not in self._folders:
                if not file.parent.is_dir():
                    raise Abort(f"Cannot copy {file}: there is no such folder. On Ray, each node needs that file.")
                uri = f"{file.as_uri()}?mode=ro" if file.exists() else ":memory:"
                self._folders[file] = _copy_to_temporary(uri, _SECONDS_FOR_LOCK)
            return Path(self._folders[file].name, _TEMPORARY_NAME)

    def delete(self) -> None:
        for folder in list(self._folders.values()):  # A tool that timed out may still be adding one.
            folder.cleanup()


def _copy_to_temporary(uri: str, timeout: float) -> tempfile.TemporaryDirectory[str]:
    """Copy a database, with what is still in its write-ahead log, and return the new folder that holds it."""
    folder = None
    try:
        folder = tempfile.TemporaryDirectory(prefix="forestep-")
        file = Path(folder.name, _TEMPORARY_NAME)
        with closing(connect(uri, timeout)) as source, closing(sqlite3.connect(file)) as target:
            source.backup(target)
    except (OSError, sqlite3.Error) as error:
        if folder:
            folder.cleanup()
        if getattr(error, "sqlite_errorname", "") == "SQLITE_NOTADB":
            raise Abort(f"Cannot copy {uri.partition('?')[0]}: it is not a SQLite database.") from error
        raise _no_room(error) from error
    return folder


def _no_room(error: Exception) -> Abort:
    """Return the error that stops a run on a full disk, which must not be scored as the agent's failure."""
    return Abort(
        f"Cannot keep a temporary copy of the database ({explain(error)}). "
        "Free some space, or set TMPDIR to another disk, and run the same command again."
    )


def _columns(connection: sqlite3.Connection, table: str) -> list[str]:
    try:
        foreign_keys = connection.execute(f"PRAGMA foreign_key_list({double_quote(table)})").fetchall()
        columns = connection.execute(f"PRAGMA table_xinfo({double_quote(table)})").fetchall()
    except sqlite3.OperationalError:  # A broken view, or a table that needs an extension.
        return []
    references = {}
    for _, _, target_table, column, target_column, *_ in foreign_keys:
        references[column] = f" REFERENCES {_shown_name(target_table)}"
        if target_column:
            references[column] += f"({_shown_name(target_column)})"
    definitions = []
    for _, column, sql_type, *_ in columns:
        definition = f"{_shown_name(column)} {sql_type}".strip()
        definitions.append(definition + references.get(column, ""))
    return definitions


def _files(path: Path) -> list[Path]:
    if not path.exists():
        raise UsageError(f"There is no database at {path}.")
    if not path.is_dir():
        return [path]
    # Excel keeps ~$NAME beside an open workbook, and macOS writes ._NAME to other systems' disks.
    files = sorted(file for file in path.iterdir() if _holds_tables(file) and not file.name.startswith(("~$", "._")))
    if not files:
        raise UsageError(f"The folder {path} holds no CSV files or workbooks.")
    return files


def _holds_tables(path: Path) -> bool:
    return path.suffix.lower() in file_tables.SUFFIXES


def _shown_name(name: str) -> str:
    return quote_unless_plain(name, double_quote)


def _file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:8]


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
    """Return the CREATE statement of each table, by its name."""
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

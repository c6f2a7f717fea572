"""A SQLite file, or CSV files loaded into a temporary one."""

import hashlib
import sqlite3
import tempfile
import time
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from forestep.core.errors import UsageError
from forestep.tools import csv_tables
from forestep.tools.csv_tables import quote
from forestep.tools.database.engine import MAX_VALUE_BYTES, NO_SESSION, READ_ONLY, Engine, Rows, Table, cells, is_plain

MAX_TRAVELLING_MB = 500
_READS = {sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE}
_SCHEMA_PRAGMAS = {"table_info", "table_xinfo", "table_list", "index_list", "index_info", "foreign_key_list"}


class SQLite(Engine):
    """Pickling one takes its data along, and unpickling puts that in a temporary file."""

    name = "SQLite"
    _folder: tempfile.TemporaryDirectory[str] | None = None
    _carried_fingerprint: dict[str, Any] | None = None

    def __init__(self, paths: Sequence[str], writable: bool, timeout: float, encoding: str | None) -> None:
        super().__init__(writable, timeout)
        self.sources = [file for path in paths for file in _files(Path(path))]
        if not self.sources:
            raise UsageError("Database needs a URL, or the path of a SQLite file, a CSV file or a folder of CSV files.")
        if all(map(_is_csv, self.sources)):
            with closing(sqlite3.connect(self._move_to_temporary())) as connection, connection:
                for source in self.sources:
                    csv_tables.load_csv(connection, source, encoding)
        elif len(self.sources) == 1:
            self.file = self.sources[0].resolve()
        else:
            raise UsageError("Give one SQLite file, or any number of CSV files, but not a mixture.")

    @property
    def temporary(self) -> bool:
        return self._folder is not None

    def run(self, statement: str, most_rows: int) -> Rows | int:
        deadline = time.monotonic() + self.timeout
        with closing(self._connect()) as connection, closing(connection.cursor()) as cursor:
            connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, MAX_VALUE_BYTES)
            connection.set_progress_handler(lambda: time.monotonic() > deadline, 1000)
            connection.set_authorizer(self._authorize)
            try:
                rows = cursor.execute(statement).fetchmany(most_rows)
            except sqlite3.Error as error:
                raise ValueError(self._reword(error)) from None
            if cursor.description is None:
                return connection.total_changes
            return Rows([column[0] for column in cursor.description], list(map(cells, rows)))

    def tables(self) -> list[Table]:
        listing = "SELECT name, type FROM sqlite_master WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*'"
        try:
            with closing(self._connect()) as connection:
                return [
                    Table(_bare(name), quote(name), kind == "view", _columns(connection, name))
                    for name, kind in connection.execute(listing).fetchall()
                ]
        except sqlite3.Error as error:
            raise ValueError(
                f"Cannot open {self.sources[0]} as SQLite ({error}). A CSV file must end in .csv"
            ) from None

    def fingerprint(self) -> dict[str, Any]:
        changing = self.writable and not self.temporary  # The agent's own writes must not make it another tool.
        return self._carried_fingerprint or {
            "data": {source.name: None if changing else _file_digest(source) for source in self.sources}
        }

    def copy(self) -> "SQLite":
        twin = object.__new__(SQLite)  # copy.copy would go through __getstate__, and so through memory.
        vars(twin).update(vars(self))
        with closing(self._connect()) as source, closing(sqlite3.connect(twin._move_to_temporary())) as target:
            source.backup(target)
        return twin

    def __getstate__(self) -> tuple[dict[str, Any], bytes]:
        if self.file.stat().st_size > MAX_TRAVELLING_MB * 1_000_000:
            raise UsageError(
                f"{self.sources[0]} is too large to send to another machine: the limit is {MAX_TRAVELLING_MB} MB. "
                "Put its data on a PostgreSQL or MySQL server."
            )
        snapshot = self.copy()  # The file itself may lack changes that are still in its write-ahead log.
        return vars(self) | {"_folder": None, "_carried_fingerprint": self.fingerprint()}, snapshot.file.read_bytes()

    def __setstate__(self, state: tuple[dict[str, Any], bytes]) -> None:
        fields, data = state
        vars(self).update(fields)
        self._move_to_temporary().write_bytes(data)

    def _move_to_temporary(self) -> Path:
        self._folder = tempfile.TemporaryDirectory(prefix="forestep-")  # The folder goes when this object does.
        self.file = Path(self._folder.name, "database.sqlite")
        return self.file

    def _connect(self) -> sqlite3.Connection:
        address = f"{self.file.as_uri()}?mode={'rw' if self.writable else 'ro'}"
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
            allowed = self.writable or action in _READS or subject == "sqlite_master"
        return sqlite3.SQLITE_OK if allowed else sqlite3.SQLITE_DENY

    def _reword(self, error: sqlite3.Error) -> str:
        name = getattr(error, "sqlite_errorname", "")
        if name == "SQLITE_INTERRUPT":
            return self.overran
        if name in ("SQLITE_AUTH", "SQLITE_READONLY") or "not authorized" in str(error):
            return NO_SESSION if self.writable else READ_ONLY
        return str(error)


def _columns(connection: sqlite3.Connection, table: str) -> list[str]:
    try:
        links = {
            column: f" REFERENCES {_bare(target)}" + (f"({_bare(key)})" if key else "")
            for _, _, target, column, key, *_ in connection.execute(f"PRAGMA foreign_key_list({quote(table)})")
        }
        return [
            f"{_bare(name)} {kind}".strip() + links.get(name, "")
            for _, name, kind, *_ in connection.execute(f"PRAGMA table_xinfo({quote(table)})")
        ]
    except sqlite3.OperationalError:  # A broken view, or a table that needs an extension.
        return []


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
    return name if is_plain(name) else quote(name)


def _file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:8]

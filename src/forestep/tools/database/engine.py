"""What the `sql` tool needs from each kind of database, and the SQL that all kinds share."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

from forestep.core.errors import UsageError
from forestep.core.text import digest, shorten
from forestep.tools.database.sqlite_connection import MAX_VALUE_BYTES

READ_ONLY = "the database is read-only, so only SELECT can run"
NO_SESSION = "each statement is saved by itself; transactions, settings and other files are not available"
CONNECT_SECONDS = 10
_MAX_CELL_CHARACTERS = 2000
_MAX_CATALOGUE_ROWS = 1_000_000
_HOST = r"(?:\[[^\]@]*\]|[^:@/?#,]*)(?::\d{1,5})?"
_URL = re.compile(rf"\w+://(?:[^@/?#]*@)?{_HOST}(?:,{_HOST})*(?:[/?][^@#]*)?")
_NEEDS_SESSION = re.compile(r"\s*(BEGIN|START|COMMIT|END|ROLLBACK|ABORT|SAVEPOINT|RELEASE|SET|USE|LOCK)\b", re.I)
_QUERY = re.compile(r"[\s(]*(select|with|values|table|show|describe|explain|pragma)\b", re.IGNORECASE)
_CHANGE = re.compile(r"\b(insert|update|delete|merge|into)\b", re.IGNORECASE)


@dataclass(frozen=True)
class ResultSet:
    """The first rows of a query's result, as text."""

    columns: list[str]
    rows: list[list[str]]


@dataclass
class TableSchema:
    """A table or a view, as the model is shown it."""

    name: str
    """The name as the model should write it."""
    quoted: str
    is_view: bool
    columns: list[str] = field(default_factory=list)
    """Each column with its type and what it refers to. Empty if the table cannot be read."""


class SQLEngine(ABC):
    """Runs statements on one database.

    Each statement gets a connection of its own, so none can leave a setting or a transaction to the next.
    """

    name: str
    """The dialect of SQL."""

    def __init__(self, writable: bool, timeout: float) -> None:
        self.writable = writable
        self.timeout = timeout
        self.notes: list[str] = []
        """What the model must know about the data, beyond its tables."""

    def probe(self) -> None:
        """Learn what depends on a server's kind or version. It is called once, before anything else."""
        return

    @abstractmethod
    def run(self, statement: str, max_rows: int) -> ResultSet | int:
        """Return the first rows, or else how many were changed. A `ValueError` is addressed to the model."""

    @abstractmethod
    def tables(self) -> list[TableSchema]:
        """Return the tables and views, in a fixed order."""

    @abstractmethod
    def fingerprint(self) -> dict[str, Any]:
        """Return what tells this data from other data. It is stored with runs, so it holds no password."""

    def select(self, query: str) -> list[list[str]]:
        """Return the rows of one of our own queries."""
        result = self.run(query, _MAX_CATALOGUE_ROWS)
        return result.rows if isinstance(result, ResultSet) else []

    @property
    def timeout_message(self) -> str:
        return f"the query was stopped after {self.timeout:g} seconds"


class ServerEngine(SQLEngine):
    """A database on a server.

    It holds no connection, so it can be pickled. No message ever quotes the URL, which holds a password.
    """

    database: str
    address: str
    """The host and the port."""

    def __init__(self, url: str, writable: bool, timeout: float) -> None:
        super().__init__(writable, timeout)
        if not _URL.fullmatch(url):  # A driver would take part of the password for the host, and quote it.
            raise bad_url(url)
        self.url = url

    def run(self, statement: str, max_rows: int) -> ResultSet | int:
        if _NEEDS_SESSION.match(statement):  # No guard: it keeps the model from trusting a ROLLBACK that does nothing.
            raise ValueError(NO_SESSION if self.writable else READ_ONLY)
        if "\0" in statement:
            raise ValueError("the query contains a null character")
        return self.execute(statement.rstrip("; \t\r\n"), max_rows)

    @abstractmethod
    def execute(self, statement: str, max_rows: int) -> ResultSet | int:
        """Have the server run a statement, and enforce that it only reads unless `writable`."""

    def fingerprint(self) -> dict[str, Any]:
        return {"database": self.database, "place": digest(self.address)[:8]}

    def unreachable(self, cause: str) -> ValueError:
        return ValueError(f"Cannot connect to the {self.name} server at {self.address}: {cause}")


def bad_url(url: str) -> UsageError:
    return UsageError(
        f"Write the database as {url.partition(':')[0]}://USER:PASSWORD@HOST:PORT/NAME, "
        "with marks in the password percent-encoded (@ is %40)."
    )


def group_columns(rows: list[list[str]]) -> list[TableSchema]:
    """Build tables from rows of a table's name, that name quoted, the table's kind, and a column's definition."""
    tables: dict[str, TableSchema] = {}
    for name, quoted, kind, column in rows:
        tables.setdefault(name, TableSchema(name, quoted, kind == "view")).columns.append(column)
    return list(tables.values())


def format_row(row: Iterable[object]) -> list[str]:
    """Return a row's cells as the model is shown them. Raises `ValueError` for one that is too big."""
    return [shorten(_format_cell(value), _MAX_CELL_CHARACTERS) for value in row]


def _format_cell(value: object) -> str:
    if isinstance(value, str | bytes) and len(value) > MAX_VALUE_BYTES:
        raise ValueError(f"a value is too big: the limit is {MAX_VALUE_BYTES // 1_000_000} MB")
    if isinstance(value, bytes):
        return f"<{len(value)} bytes>"
    if isinstance(value, float):
        return f"{value:.15g}"
    return "NULL" if value is None else str(value)


def is_query(statement: str) -> bool:
    """Tell from its words whether a statement only reads. On a server, a function that it calls may still write."""
    return bool(_QUERY.match(statement)) and not _CHANGE.search(statement)


def double_quote(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def backtick(name: str) -> str:
    """Quote a name for MySQL or SQLite. Unlike double quotes, SQLite never mistakes backticks for a string."""
    return "`" + name.replace("`", "``") + "`"


def quote_unless_plain(name: str, quote: Callable[[str], str]) -> str:
    return name if re.fullmatch(r"[A-Za-z_]\w*", name) else quote(name)

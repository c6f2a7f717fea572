"""What the `sql` tool needs from each kind of database."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from forestep.core.text import shorten
from forestep.tools.database.sqlite_query import MAX_VALUE_BYTES
from forestep.tools.sql.text import stopped_message

READ_ONLY = "the database is read-only, so only SELECT can run"
NO_SESSION = "each statement is saved by itself; transactions, settings and other files are not available"
_MAX_CELL_CHARACTERS = 2000
_MAX_CATALOGUE_ROWS = 1_000_000


@dataclass(frozen=True)
class Rows:
    columns: list[str]
    rows: list[list[str]]


@dataclass
class Table:
    name: str
    """As the model should write it."""
    quoted: str
    is_view: bool
    columns: list[str] = field(default_factory=list)
    """Each with its type and what it refers to. Empty if the table cannot be read."""


class Engine(ABC):
    """Each statement gets a connection of its own, so none can leave a setting or a transaction to the next."""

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
    def run(self, statement: str, max_rows: int) -> Rows | int:
        """The first rows, or else how many were changed. A `ValueError` is addressed to the model."""

    @abstractmethod
    def tables(self) -> list[Table]:
        """The tables and views, in a fixed order."""

    @abstractmethod
    def fingerprint(self) -> dict[str, Any]:
        """What tells this data from other data. It is stored with runs, so it holds no password."""

    def select(self, query: str) -> list[list[str]]:
        result = self.run(query, _MAX_CATALOGUE_ROWS)
        return result.rows if isinstance(result, Rows) else []

    @property
    def timeout_message(self) -> str:
        return stopped_message("query", self.timeout)


def format_row(row: Iterable[object]) -> list[str]:
    return [shorten(_format_cell(value), _MAX_CELL_CHARACTERS) for value in row]


def _format_cell(value: object) -> str:
    if isinstance(value, str | bytes) and len(value) > MAX_VALUE_BYTES:
        raise ValueError(f"a value is too big: the limit is {MAX_VALUE_BYTES // 1_000_000} MB")
    if isinstance(value, bytes):
        return f"<{len(value)} bytes>"
    if isinstance(value, float):
        return f"{value:.15g}"
    return "NULL" if value is None else str(value)

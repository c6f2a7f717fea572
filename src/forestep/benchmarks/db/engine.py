"""What every database engine offers."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from forestep.tools.database.engine import backtick, stopped_message

Rows: TypeAlias = list[tuple[Any, ...]]


@dataclass(frozen=True)
class Table:
    """Every column holds text."""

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


class StatementError(Exception):
    """The database refused or stopped a statement. The message is for the model."""

    @classmethod
    def timed_out(cls, seconds: float) -> "StatementError":
        return cls(stopped_message("statement", seconds))


class Scratch(ABC):
    """A database that is gone once it is closed."""

    @abstractmethod
    def run(self, statement: str, most_rows: int) -> Rows:
        """Run one statement and commit. Raises `StatementError`."""

    @abstractmethod
    def close(self) -> None: ...


class Engine(ABC):
    name: str
    """The dialect of SQL, as the prompt and the reports name it."""

    @abstractmethod
    def open(self, table: Table, seconds: float) -> Scratch:
        """A new database with the table in it, where no statement runs for longer than `seconds`."""

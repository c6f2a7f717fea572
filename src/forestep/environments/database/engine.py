"""What every database engine offers."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

Rows: TypeAlias = list[tuple[Any, ...]]


@dataclass(frozen=True)
class Table:
    """Every column holds text."""

    name: str
    columns: Sequence[str]
    rows: Sequence[Sequence[str]]

    def definition(self, column_type: str) -> str:
        return f"CREATE TABLE {quote(self.name)} ({', '.join(f'{quote(it)} {column_type}' for it in self.columns)})"

    @property
    def selection(self) -> str:
        return f"SELECT {', '.join(map(quote, self.columns))} FROM {quote(self.name)}"


class StatementError(Exception):
    """The database refused or stopped a statement. The message is for the model."""

    @classmethod
    def overran(cls, seconds: float) -> "StatementError":
        return cls(f"the statement was stopped after {seconds:g} seconds")


class Scratch(ABC):
    """A database that is gone once it is closed."""

    @abstractmethod
    def run(self, statement: str, most_rows: int) -> Rows:
        """Run one statement and commit. Raises `StatementError`."""

    @abstractmethod
    def close(self) -> None: ...


class Engine(ABC):
    name: str
    """As the model and reports are told it."""

    @abstractmethod
    def open(self, table: Table, seconds: float) -> Scratch:
        """A new database with the table in it, where no statement runs for longer than `seconds`."""


def quote(name: str) -> str:
    """Both engines read backticks, and SQLite never mistakes a name in them for a string."""
    return "`" + name.replace("`", "``") + "`"

"""The `sql` tool, over a SQLite file, CSV files and workbooks, or a PostgreSQL or MySQL server."""

import copy
import os
import re
from collections.abc import Iterator, Mapping
from difflib import SequenceMatcher
from typing import Any

from forestep.core.environment import Observation
from forestep.core.errors import UsageError, require
from forestep.core.prompts import render, transcripts
from forestep.core.run_context import RunContext
from forestep.core.text import shorten
from forestep.tools.database.engine import SQLEngine, TableSchema, is_query
from forestep.tools.database.sqlite import SQLite
from forestep.tools.function import Tool

_MAX_TABLES = 200
_MAX_SAMPLED_TABLES = 50
_SAMPLE_ROWS = 2
_MAX_PREVIEWED_MB = 500
_SUGGESTED_NAMES = 3
# In the words of SQLite, PostgreSQL and MySQL.
_UNKNOWN_TABLE = re.compile(
    r"""no such table: (.+)|(?<!of )relation "(.+?)" does not exist|Table '(.+?)' doesn't exist"""
)
_UNKNOWN_COLUMN = re.compile(
    r"""(?:no such column:|no column named) (.+)|column (\S+) .*does not exist|Unknown column '(.+?)'"""
)
_COLUMN_NAME = re.compile(r'"[^"]+"|`[^`]+`|\S+')


class Database(Tool):
    """Lets an agent query a database. The model is shown the tables.

    Args:
        sources: One SQLite file, one `postgresql://` or `mysql://` URL, or CSV files, workbooks and folders of them.
        writable: Allow changes. CSV files and workbooks are loaded into a temporary database, and never change.
        max_rows: The most rows that one query shows.
        timeout: Seconds after which a query is stopped.
        encoding: Of the CSV files, such as cp1252. Needed if it is detected wrongly.
        column_types: How to read a `COLUMN` or `TABLE.COLUMN` of those files whose values could be read in two ways:
            `text`, `decimal-point`, `decimal-comma`, `day-first`, `month-first`, `year-first` or `serial`.
    """

    def __init__(
        self,
        *sources: str | os.PathLike[str],
        writable: bool = False,
        max_rows: int = 50,
        timeout: float = 10.0,
        encoding: str | None = None,
        column_types: Mapping[str, str] | None = None,
    ) -> None:
        super().__init__(self.sql, read_only=not writable)
        if max_rows < 1 or timeout <= 0:
            raise UsageError("A database's max_rows and timeout must be above 0.")
        self.max_rows = max_rows
        self.encoding = encoding
        self.column_types = dict(column_types or {})
        self.table_lines: list[str] = []
        """The tables and sample rows that the model is shown, without our wording around them."""
        names = [os.fspath(source) for source in sources]
        self.engine = _open_engine(names, writable, timeout, encoding, self.column_types)
        if column_types and not self.temporary:
            raise UsageError("Column types are for CSV files and workbooks. This database has its own: leave them out.")
        try:
            self.engine.probe()
            self.instructions = self._describe(self.engine.tables())
        except ValueError as error:
            raise UsageError(f"{str(error).rstrip('.')}.") from None
        self.description = f"Run one {self.engine.name} statement on the database, and see its result."
        self.examples = transcripts("tools/database/examples")

    @property
    def copyable(self) -> bool:
        """Whether `copy` works. It does not for a database on a server."""
        return isinstance(self.engine, SQLite)

    @property
    def temporary(self) -> bool:
        """Whether changes end with this object."""
        return isinstance(self.engine, SQLite) and self.engine.temporary

    def sql(self, query: str) -> str:
        """Run one statement, and give its result as text. Raises `ValueError` if it fails."""
        try:
            result = self.engine.run(query, self.max_rows + 1)
        except ValueError as error:
            if names := self._nearest_names(str(error)):
                raise ValueError(f"{str(error).rstrip('.')}. The nearest names are {', '.join(names)}") from None
            raise
        if isinstance(result, int):
            return f"Done. Rows changed: {result}."
        if not result.rows:
            return "No rows."
        lines = [" | ".join(row) for row in [result.columns, *result.rows[: self.max_rows]]]
        if len(result.rows) > self.max_rows:
            lines.append(f"[only the first {self.max_rows} rows are shown]")
        return "\n".join(lines)

    def is_write(self, args: dict[str, Any]) -> bool:
        return not (self.read_only or is_query(str(args.get("query", ""))))

    @property
    def has_preview(self) -> bool:
        return isinstance(self.engine, SQLite) and self.engine.file.stat().st_size <= _MAX_PREVIEWED_MB * 1_000_000

    async def preview(self, args: dict[str, Any], context: RunContext | None = None) -> str | Observation:
        return await self._call(self._sql_on_copy, args, context)

    def _sql_on_copy(self, query: str) -> str:
        trial = self.copy()
        assert isinstance(self.engine, SQLite) and isinstance(trial.engine, SQLite)
        try:
            result = trial.sql(query)
            changes = self.engine.changes_in(trial.engine)
        finally:
            trial.delete_copy()
        return f"{result}\n{changes}"

    def contents(self) -> Iterator[tuple[str, list[str], list[tuple[Any, ...]]]]:
        """Yield each table's name, columns and rows. A database on a server yields nothing."""
        if isinstance(self.engine, SQLite):
            yield from self.engine.contents()

    def copy(self) -> "Database":
        """Return the same tool on a temporary copy of the data."""
        if not isinstance(self.engine, SQLite):
            raise UsageError("A database on a server cannot be copied.")
        duplicate = copy.copy(self)
        duplicate.function = duplicate.sql
        duplicate.engine = self.engine.copy()
        return duplicate

    def delete_copy(self) -> None:
        """Delete the data of a database that `copy` made, without waiting for the garbage collector."""
        if isinstance(self.engine, SQLite):
            self.engine.delete_copy()

    def content_digest(self) -> str:
        """Return a digest of the files that the database was opened from, or nothing for a server."""
        return self.engine.content_digest() if isinstance(self.engine, SQLite) else ""

    def _nearest_names(self, error: str) -> list[str]:
        """Return the real names most like the unknown table or column that an error names, if it names one."""
        if unknown := _UNKNOWN_COLUMN.search(error):
            names = [name for table in self.engine.tables() for name in _columns_of(table)]
        elif unknown := _UNKNOWN_TABLE.search(error):
            names = [table.name for table in self.engine.tables()]
        else:
            return []
        written = _last_part("".join(unknown.groups(default=""))[:100])
        names.sort(key=lambda name: -SequenceMatcher(None, written, _last_part(name)).ratio())
        return names[:_SUGGESTED_NAMES]

    def _describe(self, tables: list[TableSchema]) -> str:
        sampled = len(tables) <= _MAX_SAMPLED_TABLES
        shown = []
        for table in tables[:_MAX_TABLES]:
            sample = self._first_rows(table) if sampled else []
            shown.append((table, sample))
            self.table_lines += [f"{table.name}({', '.join(table.columns)})", *sample]
        facts = {"sampled": sampled, "shown": shown, "total": len(tables), "notes": self.engine.notes}
        return render("tools/database/instructions", writable=not self.read_only, **facts)

    def _first_rows(self, table: TableSchema) -> list[str]:
        if table.is_view or not table.columns:
            return []
        try:
            rows = self.engine.select(f"SELECT * FROM {table.quoted} LIMIT {_SAMPLE_ROWS}")
        except (ValueError, TimeoutError):  # The account may be allowed only some of the columns.
            return []
        return [_one_line(row) for row in rows]


def _one_line(row: list[str]) -> str:
    line = " | ".join(shorten(cell, 100) for cell in row)
    return " ".join(line.split())


def is_url(source: str) -> bool:
    """Tell whether a source may hold a password, and so must not be taken for a path, which errors quote."""
    return bool(re.search(r"://|password=|:[^/\\]+@", source)) and not os.path.lexists(source)


def _open_engine(
    sources: list[str], writable: bool, timeout: float, encoding: str | None, column_types: Mapping[str, str]
) -> SQLEngine:
    if not any(map(is_url, sources)):
        return SQLite(sources, writable, timeout, encoding, column_types)
    if len(sources) > 1:
        raise UsageError("A database's URL cannot be given together with another database.")
    scheme, _, rest = sources[0].strip().partition("://")
    match scheme.lower().partition("+")[0]:  # SQLAlchemy's URLs name a driver after the plus.
        case "postgresql" | "postgres":
            require("postgres", "A PostgreSQL database", "psycopg")
            from forestep.tools.database.postgres import PostgreSQL

            return PostgreSQL(f"postgresql://{rest}", writable, timeout)
        case "mysql" | "mariadb":
            require("mysql", "A MySQL database", "pymysql")
            from forestep.tools.database.mysql import MySQL

            return MySQL(f"mysql://{rest}", writable, timeout)
    raise UsageError("A database's URL must begin with postgresql:// or mysql://. For a SQLite file, give its path.")


def _columns_of(table: TableSchema) -> list[str]:
    return [f"{table.name}.{_COLUMN_NAME.findall(column)[0]}" for column in table.columns]


def _last_part(name: str) -> str:
    return name.rpartition(".")[2].strip('"`').lower()

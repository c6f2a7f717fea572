"""The `sql` tool, over a SQLite file, CSV files, or a PostgreSQL or MySQL server."""

import copy
import os
import re
from collections.abc import Iterator
from typing import Any

from forestep.core.errors import UsageError, require
from forestep.core.prompts import render, transcripts
from forestep.core.text import shorten
from forestep.tools.database.changes import describe_changes
from forestep.tools.database.engine import SQLEngine, Table, is_query
from forestep.tools.database.near_names import is_about_a_name, with_near_names
from forestep.tools.database.sqlite import SQLite
from forestep.tools.function import Tool

_MAX_TABLES = 200
_MAX_SAMPLED_TABLES = 50
_SAMPLE_ROWS = 2
_MAX_PREVIEWED_MB = 500


class Database(Tool):
    """Lets an agent query a database. The model is shown the tables.

    Args:
        sources: One SQLite file, one `postgresql://` or `mysql://` URL, or CSV files and folders of them.
        writable: Allow changes. CSV files are loaded into a temporary database, and never changed themselves.
        max_rows: The most rows that one query shows.
        timeout: Seconds after which a query is stopped.
        encoding: Of the CSV files, such as cp1252. Needed if it is detected wrongly.
    """

    def __init__(
        self,
        *sources: str | os.PathLike[str],
        writable: bool = False,
        max_rows: int = 50,
        timeout: float = 10.0,
        encoding: str | None = None,
    ) -> None:
        super().__init__(self.sql, read_only=not writable)
        if max_rows < 1 or timeout <= 0:
            raise UsageError("A database's max_rows and timeout must be above 0.")
        self.max_rows = max_rows
        self.table_lines: list[str] = []
        """The tables and sample rows that the model is shown, without our wording around them."""
        self.engine = _open_engine([os.fspath(source) for source in sources], writable, timeout, encoding)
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
            if is_about_a_name(str(error)):
                raise ValueError(with_near_names(str(error), self.engine.tables())) from None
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

    async def preview(self, args: dict[str, Any]) -> str:
        return await self._call(self._sql_on_copy, args)

    def _sql_on_copy(self, query: str) -> str:
        trial = self.copy()
        assert isinstance(self.engine, SQLite) and isinstance(trial.engine, SQLite)
        try:
            result = trial.sql(query)
            changes = describe_changes(self.engine.file, trial.engine.file, self.engine.timeout)
        finally:
            trial.delete_copy()
        return f"{result}\n{changes}"

    def contents(self) -> Iterator[tuple[str, list[str], list[tuple[Any, ...]]]]:
        """Each table's name, columns and rows. Nothing for a database on a server."""
        if isinstance(self.engine, SQLite):
            yield from self.engine.contents()

    def copy(self) -> "Database":
        """The same tool on a temporary copy of the data."""
        if not isinstance(self.engine, SQLite):
            raise UsageError("A database on a server cannot be copied.")
        duplicate = copy.copy(self)
        duplicate.function = duplicate.sql
        duplicate.engine = self.engine.copy()
        return duplicate

    def delete_copy(self) -> None:
        """Free the disk of one that `copy` made, without waiting for it to be garbage."""
        if isinstance(self.engine, SQLite):
            self.engine.delete_copy()

    def content_digest(self) -> str:
        """Of the files that it was opened from. Empty for a database on a server."""
        return self.engine.content_digest() if isinstance(self.engine, SQLite) else ""

    def _describe(self, tables: list[Table]) -> str:
        sampled = len(tables) <= _MAX_SAMPLED_TABLES
        shown = []
        for table in tables[:_MAX_TABLES]:
            sample = self._first_rows(table) if sampled else []
            shown.append((table, sample))
            self.table_lines += [f"{table.name}({', '.join(table.columns)})", *sample]
        facts = {"sampled": sampled, "shown": shown, "total": len(tables), "notes": self.engine.notes}
        return render("tools/database/instructions", writable=not self.read_only, **facts)

    def _first_rows(self, table: Table) -> list[str]:
        if table.is_view or not table.columns:
            return []
        try:
            rows = self.engine.select(f"SELECT * FROM {table.quoted} LIMIT {_SAMPLE_ROWS}")
        except ValueError:  # The account may be allowed only some of the columns.
            return []
        return [_one_line(row) for row in rows]


def _one_line(row: list[str]) -> str:
    line = " | ".join(shorten(cell, 100) for cell in row)
    return " ".join(line.split())


def _is_url(source: str) -> bool:
    """Whatever may hold a password must not be taken for a path, since errors quote paths."""
    return bool(re.search(r"://|password=|:[^/\\]+@", source)) and not os.path.lexists(source)


def _open_engine(sources: list[str], writable: bool, timeout: float, encoding: str | None) -> SQLEngine:
    if not any(map(_is_url, sources)):
        return SQLite(sources, writable, timeout, encoding)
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

"""The `sql` tool's engine for PostgreSQL."""

import math
from itertools import islice
from typing import Any

import psycopg
from psycopg import errors
from psycopg.adapt import AdaptersMap
from psycopg.conninfo import conninfo_to_dict
from psycopg.types.bool import BoolLoader
from psycopg.types.string import ByteaLoader, TextLoader

from forestep.tools.database.engine import (
    CONNECT_SECONDS,
    READ_ONLY,
    ResultSet,
    ServerEngine,
    TableSchema,
    bad_url,
    format_row,
    group_columns,
)

_DECLARE = "DECLARE answer NO SCROLL CURSOR FOR "
_COLUMNS = """
SELECT t.oid::regclass, t.oid::regclass, CASE WHEN t.relkind IN ('v', 'f') THEN 'view' ELSE 'table' END,
    quote_ident(c.attname) || ' ' || format_type(c.atttypid, c.atttypmod) || coalesce((
        SELECT ' REFERENCES ' || k.confrelid::regclass || '(' || quote_ident(target.attname) || ')'
        FROM pg_constraint k JOIN pg_attribute target
            ON target.attrelid = k.confrelid AND target.attnum = k.confkey[array_position(k.conkey, c.attnum)]
        WHERE k.conrelid = t.oid AND k.contype = 'f' ORDER BY k.oid LIMIT 1), '')
FROM pg_class t JOIN pg_namespace s ON s.oid = t.relnamespace JOIN pg_attribute c ON c.attrelid = t.oid
WHERE t.relkind IN ('r', 'p', 'v', 'm', 'f') AND NOT t.relispartition AND c.attnum > 0 AND NOT c.attisdropped
    AND s.nspname !~ '^(pg_|information_schema$)'
    AND has_schema_privilege(s.oid, 'USAGE') AND has_column_privilege(t.oid, c.attnum, 'SELECT')
ORDER BY NOT pg_table_is_visible(t.oid), s.nspname, t.relname, c.attnum
"""


class PostgreSQL(ServerEngine):
    """A database on a PostgreSQL server.

    A query runs as a cursor, which the server allows only for a SELECT, in a read-only transaction. The transaction
    has run a query already, after which the server refuses to make it writable. It is never committed.
    Before version 16, `set_config` can clear that flag. Such a query fails, but a sequence that it moved stays moved.
    """

    name = "PostgreSQL"

    def __init__(self, url: str, writable: bool, timeout: float) -> None:
        super().__init__(url, writable, timeout)
        defaults: dict[str, Any] = {"connect_timeout": CONNECT_SECONDS, "application_name": "forestep"}
        try:
            self._login: dict[str, Any] = defaults | conninfo_to_dict(url) | {"client_encoding": "utf8"}
        except (psycopg.Error, ValueError):
            raise bad_url(url) from None
        self.database = self._login.get("dbname", "")
        self.address = f"{self._login.get('host', 'the default host')}:{self._login.get('port', 5432)}"

    def tables(self) -> list[TableSchema]:
        return group_columns(self.select(_COLUMNS))

    def execute(self, statement: str, max_rows: int) -> ResultSet | int:
        connection = self._connect()
        try:
            cursor = connection.cursor()
            self._begin(cursor)
            result = self._query(cursor, statement, max_rows)
            if self.writable:
                connection.commit()
            elif cursor.execute("SHOW transaction_read_only").fetchone() != ("on",):
                raise ValueError(READ_ONLY)  # Before version 16, set_config can reset it. Closing undoes any writes.
            return result
        except psycopg.Error as error:
            raise ValueError(self._reword(error)) from None
        finally:
            connection.close()

    def _begin(self, cursor: psycopg.Cursor[Any]) -> None:
        milliseconds = math.ceil(self.timeout * 1000)
        cursor.execute(f"SELECT set_config('statement_timeout', '{milliseconds}', true)")

    def _query(self, cursor: psycopg.Cursor[Any], statement: str, max_rows: int) -> ResultSet | int:
        # Asking for binary results, or preparing, selects the protocol in which the server refuses a second statement.
        try:
            cursor.execute(_DECLARE + statement, binary=True)
        except (errors.SyntaxError, errors.FeatureNotSupported, errors.InvalidCursorDefinition):
            cursor.connection.rollback()
            if not self.writable:
                self._check_syntax(cursor.connection, statement)
                raise ValueError(READ_ONLY) from None
            self._begin(cursor)
            cursor.execute(statement, prepare=True)
            if cursor.description is None:
                return max(cursor.rowcount, 0)
            return ResultSet(_column_names(cursor), [format_row(row) for row in islice(cursor, max_rows)])
        columns: list[str] = []
        rows = []
        for row in cursor.stream(f"FETCH {max_rows} FROM answer"):  # Only one uncut row is in memory at a time.
            if not columns:
                columns = _column_names(cursor)
            rows.append(format_row(row))
        return ResultSet(columns, rows)

    def _check_syntax(self, connection: psycopg.Connection[Any], statement: str) -> None:
        """Tell a mistyped query from a sound statement that is no query, without running it."""
        parsed = connection.pgconn.prepare(b"", statement.encode())
        if parsed.status == psycopg.pq.ExecStatus.FATAL_ERROR:
            raise errors.error_from_result(parsed)

    def _connect(self) -> psycopg.Connection[Any]:
        # Values stay in the server's own spelling: Python has no infinite date, and would misprint JSON and arrays.
        as_text = AdaptersMap(types=psycopg.postgres.types)
        as_text.register_loader(0, TextLoader)
        as_text.register_loader("bool", BoolLoader)
        as_text.register_loader("bytea", ByteaLoader)
        try:
            connection = psycopg.connect(**self._login, context=as_text)
        except psycopg.Error as error:
            first_line = str(error).partition("\n")[0]
            cause = first_line.rpartition("failed: ")[2]
            raise self.unreachable(cause) from None
        connection.read_only = not self.writable
        return connection

    def _reword(self, error: psycopg.Error) -> str:
        if isinstance(error, errors.QueryCanceled):
            return self.timeout_message
        if isinstance(error, errors.ReadOnlySqlTransaction):
            return READ_ONLY
        message = error.diag.message_primary or str(error)
        hint = error.diag.message_hint
        return f"{message}. {hint}" if hint else message


def _column_names(cursor: psycopg.Cursor[Any]) -> list[str]:
    return [column.name for column in cursor.description or ()]

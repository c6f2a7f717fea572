"""A database on a MySQL or MariaDB server."""

import re
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any
from urllib.parse import parse_qsl, unquote

import pymysql

from forestep.core.errors import UsageError
from forestep.tools.database.engine import (
    CONNECT_SECONDS,
    READ_ONLY,
    ResultSet,
    ServerEngine,
    Table,
    backtick,
    bad_url,
    format_row,
    group_columns,
    quote_unless_plain,
)
from forestep.tools.sql.mysql import deadline, dialect, error_message, offers_tls, read_url

_OPTIONS = ("ssl_ca", "ssl_cert", "ssl_key", "unix_socket")
_DESCRIBES = re.compile(r"\s*(SHOW\s.*|DESC(RIBE)?\s+[\w.`]+)", re.I | re.DOTALL)
_IN_READ_ONLY_TRANSACTION = 1792
_CANNOT_BE_PREPARED = 1295
_TABLES = "SELECT table_name, table_type FROM information_schema.tables WHERE table_schema = DATABASE()"
_COLUMNS = """SELECT table_name, column_name, column_type FROM information_schema.columns
WHERE table_schema = DATABASE() ORDER BY table_name, ordinal_position"""
_FOREIGN_KEYS = """SELECT table_name, column_name, referenced_table_name, referenced_column_name
FROM information_schema.key_column_usage WHERE table_schema = DATABASE() AND referenced_table_name IS NOT NULL"""


class MySQL(ServerEngine):
    """A query runs in a read-only transaction, once the server has agreed that it could stand as a subquery.

    The transaction alone would allow INTO OUTFILE and SET GLOBAL, and one of MariaDB's compound statements can end it.
    """

    name = "MySQL"

    def __init__(self, url: str, writable: bool, timeout: float) -> None:
        super().__init__(url, writable, timeout)
        self._login, parts = read_url(url, bad_url(url))
        self.address = self._login.address
        self.database = unquote(parts.path.strip("/"))
        if not self.database:
            raise bad_url(url)
        self._options = _read_options(parts.query)

    def probe(self) -> None:
        with closing(self._connect()) as connection:
            self.name = dialect(connection.get_server_info())
            if not offers_tls(connection) and "ssl_ca" not in self._options:
                self._login = replace(self._login, skip_tls=True)

    def tables(self) -> list[Table]:
        views = {name for name, kind in self.select(_TABLES) if kind == "VIEW"}
        references = {}
        for table, column, target_table, target_column in self.select(_FOREIGN_KEYS):
            references[table, column] = f" REFERENCES {_shown_name(target_table)}({_shown_name(target_column)})"
        columns = []
        for table, column, sql_type in self.select(_COLUMNS):
            kind = "view" if table in views else "table"
            definition = f"{_shown_name(column)} {sql_type}" + references.get((table, column), "")
            columns.append([_shown_name(table), backtick(table), kind, definition])
        return group_columns(columns)

    def execute(self, statement: str, max_rows: int) -> ResultSet | int:
        connection = self._connect()
        with deadline(self.timeout, partial(self._kill_query, connection), wait_for_kill=False) as timed_out:
            try:
                with closing(connection), connection.cursor(pymysql.cursors.SSCursor) as cursor:
                    result = self._query(cursor, statement, max_rows)
            except pymysql.Error as error:
                if not self.writable and error.args[0] in (_IN_READ_ONLY_TRANSACTION, _CANNOT_BE_PREPARED):
                    raise ValueError(READ_ONLY) from None
                if timed_out.is_set():
                    raise ValueError(self.timeout_message) from None
                raise ValueError(error_message(error)) from None
        if timed_out.is_set() and isinstance(result, ResultSet):  # Some functions return as usual when stopped.
            raise ValueError(self.timeout_message)
        return result

    def _query(self, cursor: Any, statement: str, max_rows: int) -> ResultSet | int:
        cursor.execute(f"SET sql_select_limit = {max_rows}")
        if not self.writable:
            _enforce_read_only(cursor, statement)
        changed: int = cursor.execute(statement)
        if cursor.description is None:
            return changed
        columns = [column[0] for column in cursor.description]
        return ResultSet(columns, [format_row(row) for row in islice(cursor, max_rows)])

    def _kill_query(self, connection: Any) -> None:
        with suppress(ValueError, pymysql.Error), closing(self._connect()) as other:
            other.cursor().execute("KILL QUERY %s", [connection.thread_id()])

    def _connect(self) -> Any:
        try:
            return self._login.with_default_password().connect(
                **self._options,
                database=self.database,
                conv=pymysql.converters.encoders,  # With no decoders, values stay in the server's own spelling.
                connect_timeout=CONNECT_SECONDS,
                read_timeout=self.timeout + CONNECT_SECONDS,
            )
        except (pymysql.Error, OSError, RuntimeError) as error:
            raise self.unreachable(error_message(error)) from None


def _enforce_read_only(cursor: Any, statement: str) -> None:
    """The permission rules."""
    cursor.execute("SET SESSION TRANSACTION READ ONLY")
    cursor.execute("START TRANSACTION READ ONLY")
    if not _DESCRIBES.fullmatch(statement):
        _require_query(cursor, statement)


def _require_query(cursor: Any, statement: str) -> None:
    """Preparing runs nothing. Text that parses both alone and in brackets cannot have closed those brackets early."""
    cursor.execute("PREPARE alone FROM %s", [statement])
    try:
        cursor.execute("PREPARE inside FROM %s", [f"SELECT EXISTS ({statement}\n)"])
    except pymysql.Error:
        raise ValueError(READ_ONLY) from None


def _read_options(query_string: str) -> dict[str, Any]:
    options: dict[str, Any] = {name.replace("-", "_"): value for name, value in parse_qsl(query_string)}
    options.pop("charset", None)  # Under some encodings, escaping a query for PREPARE would not be safe.
    if options.keys() - set(_OPTIONS):
        raise UsageError(f"The only options of a MySQL URL are {', '.join(_OPTIONS)}.")
    if "ssl_ca" in options:
        options |= {"ssl_verify_cert": True, "ssl_verify_identity": True}
    return options


def _shown_name(name: str) -> str:
    return quote_unless_plain(name, backtick)

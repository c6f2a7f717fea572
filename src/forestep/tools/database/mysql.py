"""Connecting to a MySQL or MariaDB server, and the `sql` tool's engine for one."""

import os
import re
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any
from urllib.parse import SplitResult, parse_qsl, unquote, urlsplit

import pymysql

from forestep.core.errors import UsageError
from forestep.tools.database.engine import (
    CONNECT_SECONDS,
    READ_ONLY,
    ResultSet,
    ServerEngine,
    TableSchema,
    backtick,
    bad_url,
    format_row,
    group_columns,
    quote_unless_plain,
)

_OPTIONS = ("ssl_ca", "ssl_cert", "ssl_key", "unix_socket")
_DESCRIBES = re.compile(r"\s*(SHOW\s.*|DESC(RIBE)?\s+[\w.`]+)", re.I | re.DOTALL)
_IN_READ_ONLY_TRANSACTION = 1792
_CANNOT_BE_PREPARED = 1295
_TABLES = "SELECT table_name, table_type FROM information_schema.tables WHERE table_schema = DATABASE()"
_COLUMNS = """SELECT table_name, column_name, column_type FROM information_schema.columns
WHERE table_schema = DATABASE() ORDER BY table_name, ordinal_position"""
_FOREIGN_KEYS = """SELECT table_name, column_name, referenced_table_name, referenced_column_name
FROM information_schema.key_column_usage WHERE table_schema = DATABASE() AND referenced_table_name IS NOT NULL"""


@dataclass(frozen=True)
class Login:
    """An account on a server."""

    host: str
    port: int
    user: str
    password: str = field(repr=False)
    skip_tls: bool = False
    """Preparing for TLS takes longer than most queries, so it is skipped once a server is known to have none."""

    @property
    def address(self) -> str:
        return f"{self.host}:{self.port}"

    def with_default_password(self) -> "Login":
        """Return this login with the password in `MYSQL_PWD`, if the URL gave none."""
        return replace(self, password=self.password or os.environ.get("MYSQL_PWD", ""))

    def connect(self, **options: Any) -> Any:
        return pymysql.connect(
            host=self.host,
            port=self.port,
            user=self.user,
            password=self.password.encode(),
            ssl_disabled=self.skip_tls,
            autocommit=True,
            **options,
        )


class MySQLConnection:
    """A connection on which each statement is stopped after `timeout` seconds.

    A statement can lift any limit on its own session, so it is stopped from outside: another thread calls `kill` with
    the connection's id.
    """

    def __init__(self, driver: Any, timeout: float, kill: Callable[[int], None]) -> None:
        self.driver = driver
        self._timeout = timeout
        self._kill = kill

    @contextmanager
    def cursor(self) -> Iterator[Any]:
        """Yield a cursor that streams rows. If the block overruns, close the connection and raise `TimeoutError`."""
        timed_out = threading.Event()

        def expire() -> None:
            timed_out.set()
            self._kill(self.driver.thread_id())

        timer = threading.Timer(self._timeout, expire)
        timer.daemon = True
        timer.start()
        try:
            with self.driver.cursor(pymysql.cursors.SSCursor) as cursor:
                yield cursor
        except pymysql.Error:
            if not timed_out.is_set():
                raise
        finally:
            timer.cancel()
            if not timed_out.is_set():
                timer.join()  # It may be just expiring, and must not kill the next statement instead.
            if timed_out.is_set():
                self.close()
        if timed_out.is_set():
            raise TimeoutError

    @contextmanager
    def rows(self, statement: str) -> Iterator[Iterator[tuple[object, ...]]]:
        """Yield a statement's rows, which are read on demand, and commit. Raises `TimeoutError` or `ValueError`."""
        try:
            with self.cursor() as cursor:
                cursor.execute(statement)
                yield iter(cursor.fetchone, None)
                cursor.close()
                self.driver.commit()
        except (pymysql.Error, RuntimeError, ValueError) as error:
            raise ValueError(error_message(error)) from None

    def close(self) -> None:
        if self.driver.open:
            self.driver.close()


class MySQL(ServerEngine):
    """A database on a MySQL or MariaDB server.

    A query runs in a read-only transaction, once the server has agreed that it could stand as a subquery. The
    transaction alone would allow INTO OUTFILE and SET GLOBAL, and one of MariaDB's compound statements can end it.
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

    def tables(self) -> list[TableSchema]:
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
        connection = MySQLConnection(self._connect(), self.timeout, self._kill_query)
        result = None
        try:
            with closing(connection), connection.cursor() as cursor:
                result = self._query(cursor, statement, max_rows)
        except pymysql.Error as error:
            if not self.writable and error.args[0] in (_IN_READ_ONLY_TRANSACTION, _CANNOT_BE_PREPARED):
                raise ValueError(READ_ONLY) from None
            raise ValueError(error_message(error)) from None
        except TimeoutError:
            # A write that ended has happened. Rows may be wrong, since some functions return as usual when stopped.
            if not isinstance(result, int):
                raise ValueError(self.timeout_message) from None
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

    def _kill_query(self, connection_id: int) -> None:
        with suppress(ValueError, pymysql.Error), closing(self._connect()) as other:
            other.cursor().execute("KILL QUERY %s", [connection_id])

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
    """Make the session read-only, and refuse a statement that neither describes nor queries."""
    cursor.execute("SET SESSION TRANSACTION READ ONLY")
    cursor.execute("START TRANSACTION READ ONLY")
    if not _DESCRIBES.fullmatch(statement):
        _require_query(cursor, statement)


def _require_query(cursor: Any, statement: str) -> None:
    """Refuse a statement that could not stand as a subquery.

    Preparing runs nothing. Text that parses both alone and in brackets cannot have closed those brackets early.
    """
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


def read_url(url: str, refusal: Exception) -> tuple[Login, SplitResult]:
    """Return a URL's login and all its parts, or raise `refusal`, since urllib's errors may quote the password."""
    try:
        parts = urlsplit(url)
        port = parts.port or 3306
    except ValueError:
        raise refusal from None
    if not parts.hostname or not parts.username:
        raise refusal
    return Login(parts.hostname, port, unquote(parts.username), unquote(parts.password or "")), parts


def offers_tls(connection: Any) -> bool:
    return bool(connection.server_capabilities & pymysql.constants.CLIENT.SSL)


def dialect(server_version: str) -> str:
    return "MariaDB" if "MariaDB" in server_version else "MySQL"


def error_message(error: Exception) -> str:
    return str(error.args[-1]) if error.args else type(error).__name__

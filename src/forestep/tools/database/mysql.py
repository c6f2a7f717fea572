"""A database on a MySQL or MariaDB server."""

import os
import re
import threading
from contextlib import closing, suppress
from itertools import islice
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

import pymysql

from forestep.core.errors import UsageError
from forestep.tools.database.engine import READ_ONLY, Rows, Table, cells, is_plain
from forestep.tools.database.server import CONNECT_SECONDS, Server, group_columns, unreadable

_OPTIONS = ("ssl_ca", "ssl_cert", "ssl_key", "unix_socket")
_DESCRIBES = re.compile(r"\s*(SHOW\s.*|DESC(RIBE)?\s+[\w.`]+)", re.I | re.DOTALL)
_IN_READ_ONLY_TRANSACTION, _CANNOT_BE_PREPARED = 1792, 1295
_TABLES = "SELECT table_name, table_type FROM information_schema.tables WHERE table_schema = DATABASE()"
_COLUMNS = """SELECT table_name, column_name, column_type FROM information_schema.columns
WHERE table_schema = DATABASE() ORDER BY table_name, ordinal_position"""
_LINKS = """SELECT table_name, column_name, referenced_table_name, referenced_column_name
FROM information_schema.key_column_usage WHERE table_schema = DATABASE() AND referenced_table_name IS NOT NULL"""


class MySQL(Server):
    """A query runs in a read-only transaction, once the server has agreed that it could stand as a subquery.

    The transaction alone would allow INTO OUTFILE and SET GLOBAL, and one of MariaDB's compound statements can end it.
    """

    name = "MySQL"

    def __init__(self, url: str, writable: bool, timeout: float) -> None:
        super().__init__(url, writable, timeout)
        try:
            parts = urlsplit(url)
            host, port = parts.hostname, parts.port or 3306
        except ValueError:
            raise unreadable(url) from None
        self.database, self.place = unquote(parts.path.strip("/")), f"{host}:{port}"
        if not (host and parts.username and self.database):
            raise unreadable(url)
        options = {name.replace("-", "_"): value for name, value in parse_qsl(parts.query)}
        options.pop("charset", None)  # Under some encodings, escaping a query for PREPARE would not be safe.
        if options.keys() - set(_OPTIONS):
            raise UsageError(f"The only options of a MySQL URL are {', '.join(_OPTIONS)}.")
        self._login: dict[str, Any] = {"host": host, "port": port, "user": unquote(parts.username), **options}
        self._password = unquote(parts.password or "")
        if "ssl_ca" in options:
            self._login |= {"ssl_verify_cert": True, "ssl_verify_identity": True}

    def meet(self) -> None:
        with closing(self._connect()) as connection:
            self.name = "MariaDB" if "MariaDB" in connection.get_server_info() else "MySQL"
            if not connection.server_capabilities & pymysql.constants.CLIENT.SSL and "ssl_ca" not in self._login:
                self._login["ssl_disabled"] = True  # Preparing for TLS takes longer than most queries.

    def tables(self) -> list[Table]:
        views = {name for name, kind in self.select(_TABLES) if kind == "VIEW"}
        links = {
            (table, column): f" REFERENCES {_bare(target)}({_bare(key)})"
            for table, column, target, key in self.select(_LINKS)
        }
        return group_columns(
            [
                [
                    _bare(table),
                    _quote(table),
                    "view" if table in views else "table",
                    f"{_bare(column)} {kind}{links.get((table, column), '')}",
                ]
                for table, column, kind in self.select(_COLUMNS)
            ]
        )

    def execute(self, statement: str, most_rows: int) -> Rows | int:
        connection, overran = self._connect(), threading.Event()

        def stop() -> None:
            """From outside, since a statement can lift any limit that is set on its own session."""
            overran.set()
            with suppress(ValueError, pymysql.Error), closing(self._connect()) as other:
                other.cursor().execute("KILL QUERY %s", [connection.thread_id()])

        watchdog = threading.Timer(self.timeout, stop)
        watchdog.daemon = True
        watchdog.start()
        try:
            with closing(connection), connection.cursor(pymysql.cursors.SSCursor) as cursor:
                found = self._query(cursor, statement, most_rows)
        except pymysql.Error as error:
            if not self.writable and error.args[0] in (_IN_READ_ONLY_TRANSACTION, _CANNOT_BE_PREPARED):
                raise ValueError(READ_ONLY) from None
            raise ValueError(self.overran if overran.is_set() else _message(error)) from None
        finally:
            watchdog.cancel()
        if overran.is_set() and isinstance(found, Rows):  # Some functions return as usual when they are stopped.
            raise ValueError(self.overran)
        return found

    def _query(self, cursor: Any, statement: str, most_rows: int) -> Rows | int:
        cursor.execute(f"SET sql_select_limit = {most_rows}")
        if not self.writable:
            cursor.execute("SET SESSION TRANSACTION READ ONLY")
            cursor.execute("START TRANSACTION READ ONLY")
            if not _DESCRIBES.fullmatch(statement):
                _require_query(cursor, statement)
        changed: int = cursor.execute(statement)
        if cursor.description is None:
            return changed
        return Rows([column[0] for column in cursor.description], list(map(cells, islice(cursor, most_rows))))

    def _connect(self) -> Any:
        try:
            return pymysql.connect(
                **self._login,
                password=(self._password or os.environ.get("MYSQL_PWD", "")).encode(),
                database=self.database,
                autocommit=True,
                conv=pymysql.converters.encoders,  # With no decoders, values stay in the server's own spelling.
                connect_timeout=CONNECT_SECONDS,
                read_timeout=self.timeout + CONNECT_SECONDS,
            )
        except (pymysql.Error, OSError, RuntimeError) as error:
            raise self.unreachable(_message(error)) from None


def _require_query(cursor: Any, statement: str) -> None:
    """Preparing runs nothing. Text that parses both alone and in brackets cannot have closed those brackets early."""
    cursor.execute("PREPARE alone FROM %s", [statement])
    try:
        cursor.execute("PREPARE inside FROM %s", [f"SELECT EXISTS ({statement}\n)"])
    except pymysql.Error:
        raise ValueError(READ_ONLY) from None


def _message(error: Exception) -> str:
    return str(error.args[-1]) if error.args else type(error).__name__


def _quote(name: str) -> str:
    return "`" + name.replace("`", "``") + "`"


def _bare(name: str) -> str:
    return name if is_plain(name) else _quote(name)

"""Throwaway databases on a MySQL or MariaDB server, each with a throwaway user who has rights nowhere else."""

import os
import secrets
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from typing import Any
from urllib.parse import unquote, urlsplit

import pymysql

from forestep.core.errors import Abort, UsageError
from forestep.environments.database.engine import Engine, Rows, Scratch, StatementError, Table, quote

_RIGHTS = "SELECT, INSERT, UPDATE, DELETE, CREATE, DROP, ALTER, INDEX, CREATE TEMPORARY TABLES, CREATE VIEW, SHOW VIEW"
"""Without FILE, and without events or routines, which could run on after their statement."""
_PATIENCE = 60


class MySQL(Engine):
    """Making one checks that the server can be reached. No message ever quotes the address: it holds a password."""

    def __init__(self, address: str) -> None:
        try:
            parts = urlsplit(address)
            self._host, self._port = parts.hostname, parts.port or 3306
            readable = parts.hostname and parts.username and not (parts.query or parts.fragment or "@" in parts.path)
        except ValueError:
            readable = False
        if not readable:
            raise UsageError(
                "Write the server as mysql://USER:PASSWORD@HOST:PORT, with marks in the password percent-encoded."
            )
        self._login = unquote(parts.username or ""), unquote(parts.password or "") or os.environ.get("MYSQL_PWD", "")
        self._lacks_tls = False
        try:
            with self.administering() as cursor:
                # Preparing for TLS takes longer than the rest of a task, so it is skipped where there is none.
                self._lacks_tls = not cursor.connection.server_capabilities & pymysql.constants.CLIENT.SSL
                cursor.execute("SELECT VERSION(), SUBSTRING_INDEX(USER(), '@', -1)")
                version, self.client_host = cursor.fetchone()
        except Abort as error:
            raise UsageError(str(error)) from None
        self.name = "MariaDB" if "MariaDB" in version else "MySQL"

    def open(self, table: Table, seconds: float) -> Scratch:
        return _OnServer(self, table, seconds)

    def connect(self, user: str, password: str, **options: Any) -> Any:
        login = {"host": self._host, "port": self._port, "user": user, "password": password.encode()}
        return pymysql.connect(**login, ssl_disabled=self._lacks_tls, autocommit=True, **options)

    @contextmanager
    def administering(self) -> Iterator[Any]:
        """A cursor of the user's own account. A failure here is not the model's, so it stops the run unscored."""
        try:
            with self.connect(*self._login, read_timeout=_PATIENCE) as connection, connection.cursor() as cursor:
                yield cursor
        except (pymysql.Error, RuntimeError) as error:
            raise Abort(
                f"Cannot use the server at {self._host}:{self._port} ({_message(error)}). "
                "It must be running, and the account must be able to create databases and users, and grant rights."
            ) from None


class _OnServer(Scratch):
    def __init__(self, server: MySQL, table: Table, seconds: float) -> None:
        self._server, self._table, self._seconds = server, table, seconds
        self._name = f"forestep{secrets.token_hex(8)}"  # GRANT would read an underscore as a wildcard.
        self._account = (self._name, server.client_host)
        self._connection: Any = None
        try:
            self._create()
        except Abort:
            with suppress(Abort):
                self.close()
            raise

    def _create(self) -> None:
        table = self._table
        with self._server.administering() as cursor:
            cursor.execute(f"CREATE DATABASE {self._name} CHARACTER SET utf8mb4")
            cursor.execute(f"USE {self._name}")
            cursor.execute(table.definition("TEXT"))
            if values := ", ".join(cursor.mogrify("%s", [tuple(row)]) for row in table.rows):
                cursor.execute(f"INSERT INTO {quote(table.name)} VALUES {values}")
            cursor.execute("CREATE USER %s@%s IDENTIFIED BY %s", (*self._account, _password()))
            cursor.execute(f"GRANT {_RIGHTS} ON {self._name}.* TO %s@%s", self._account)

    def run(self, statement: str, most_rows: int) -> Rows:
        connection, overran = self._connected(), threading.Event()

        def stop() -> None:
            """From outside, since a statement can lift any limit that is set on its own session."""
            overran.set()
            with suppress(Abort), self._server.administering() as cursor:
                cursor.execute("KILL CONNECTION %s", [connection.thread_id()])

        watchdog = threading.Timer(self._seconds, stop)
        watchdog.start()
        try:
            with closing(connection.cursor(pymysql.cursors.SSCursor)) as cursor:
                cursor.execute(statement)
                rows = [tuple(map(self._disguised, row)) for row in cursor.fetchmany(most_rows)]
            connection.commit()
        except (pymysql.Error, RuntimeError, ValueError) as error:
            if not overran.is_set():
                raise StatementError(self._disguised(_message(error))) from None
        finally:
            watchdog.cancel()
            watchdog.join()
        if overran.is_set():
            self._disconnect()
            raise StatementError.overran(self._seconds)
        return rows

    def close(self) -> None:
        self._disconnect()
        with self._server.administering() as cursor:
            cursor.execute(f"DROP DATABASE IF EXISTS {self._name}")
            cursor.execute("DROP USER IF EXISTS %s@%s", self._account)

    def _connected(self) -> Any:
        if not (self._connection and self._connection.open):
            with self._server.administering() as cursor:  # The model may have changed its own password.
                cursor.execute("ALTER USER %s@%s IDENTIFIED BY %s", (*self._account, password := _password()))
                self._connection = self._server.connect(self._name, password, read_timeout=self._seconds + _PATIENCE)
            with suppress(pymysql.OperationalError):  # It may also have dropped its database.
                self._connection.select_db(self._name)
        return self._connection

    def _disconnect(self) -> None:
        if self._connection and self._connection.open:
            self._connection.close()

    def _disguised(self, value: Any) -> Any:
        """A random name in an observation would keep a replay, or a resumed episode, from matching."""
        return value.replace(self._name, self._table.name) if isinstance(value, str) else value


def _password() -> str:
    return f"aA1-{secrets.token_hex(16)}"  # The opening satisfies servers that demand each kind of character.


def _message(error: Exception) -> str:
    return str(error.args[-1]) if error.args else type(error).__name__

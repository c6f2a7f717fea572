"""Throwaway databases on a MySQL or MariaDB server, each with a throwaway user who has rights nowhere else."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any

import pymysql

from forestep.benchmarks.db.scratch import ScratchDatabase, TaskTable
from forestep.core.errors import Abort, UsageError
from forestep.tools.database.engine import backtick
from forestep.tools.database.mysql import MySQLConnection, dialect, error_message, offers_tls, read_url

_RIGHTS = "SELECT, INSERT, UPDATE, DELETE, CREATE, DROP, ALTER, INDEX, CREATE TEMPORARY TABLES, CREATE VIEW, SHOW VIEW"
"""What the model may do. FILE is left out, and so are events and routines, which could outlast their statement."""
_REPLY_SECONDS = 60


class ScratchServer:
    """A server that has been reached with the user's account. No message quotes its URL, which holds a password."""

    def __init__(self, url: str) -> None:
        bad_url = UsageError(
            "Write the server as mysql://USER:PASSWORD@HOST:PORT, with marks in the password percent-encoded."
        )
        login, parts = read_url(url, bad_url)
        if parts.query or parts.fragment or "@" in parts.path:
            raise bad_url
        self.login = login.with_default_password()
        try:
            with self.admin_cursor() as cursor:
                self.login = replace(self.login, skip_tls=not offers_tls(cursor.connection))
                cursor.execute("SELECT VERSION(), SUBSTRING_INDEX(USER(), '@', -1)")
                version, self.client_host = cursor.fetchone()
        except Abort as error:
            raise UsageError(str(error)) from None
        self.dialect = dialect(version)

    def create(self, table: TaskTable, seconds: float) -> ScratchDatabase:
        """Make a database with the table in it, where no statement runs for longer than `seconds`."""
        return _OnServer(self, table, seconds)

    @contextmanager
    def admin_cursor(self) -> Iterator[Any]:
        """Yield a cursor of the user's own account. A failure is not the model's, so it stops the run unscored."""
        try:
            with self.login.connect(read_timeout=_REPLY_SECONDS) as connection, connection.cursor() as cursor:
                yield cursor
        except (pymysql.Error, RuntimeError) as error:
            raise Abort(
                f"Cannot use the server at {self.login.address} ({error_message(error)}). "
                "It must be running, and the account must be able to create databases and users, and grant rights."
            ) from None


class _OnServer:
    """A throwaway database, and the throwaway user as whom the model's statements run."""

    def __init__(self, server: ScratchServer, table: TaskTable, seconds: float) -> None:
        self._server = server
        self._table = table
        self._seconds = seconds
        self._name = f"forestep{secrets.token_hex(8)}"  # GRANT would read an underscore as a wildcard.
        self._account = (self._name, server.client_host)
        self._connection: MySQLConnection | None = None
        try:
            self._create()
        except Abort:
            with suppress(Abort):
                self.close()
            raise

    def _create(self) -> None:
        table = self._table
        with self._server.admin_cursor() as cursor:
            cursor.execute(f"CREATE DATABASE {self._name} CHARACTER SET utf8mb4")
            cursor.execute(f"USE {self._name}")
            cursor.execute(table.definition("TEXT"))
            if table.rows:
                values = ", ".join(cursor.mogrify("%s", [tuple(row)]) for row in table.rows)
                cursor.execute(f"INSERT INTO {backtick(table.name)} VALUES {values}")
            cursor.execute("CREATE USER %s@%s IDENTIFIED BY %s", (*self._account, _random_password()))
            cursor.execute(f"GRANT {_RIGHTS} ON {self._name}.* TO %s@%s", self._account)

    @contextmanager
    def rows(self, statement: str) -> Iterator[Iterator[tuple[object, ...]]]:
        if not (self._connection and self._connection.driver.open):
            self._connection = self._connect()
        try:
            with self._connection.rows(statement) as rows:
                yield (tuple(map(self._hide_random_name, row)) for row in rows)
        except ValueError as error:
            raise ValueError(self._hide_random_name(str(error))) from None

    def close(self) -> None:
        if self._connection:
            self._connection.close()
        with self._server.admin_cursor() as cursor:
            cursor.execute(f"DROP DATABASE IF EXISTS {self._name}")
            cursor.execute("DROP USER IF EXISTS %s@%s", self._account)

    def _kill(self, connection_id: int) -> None:
        with suppress(Abort), self._server.admin_cursor() as cursor:
            cursor.execute("KILL CONNECTION %s", [connection_id])

    def _connect(self) -> MySQLConnection:
        login = replace(self._server.login, user=self._name, password=_random_password())
        with self._server.admin_cursor() as cursor:  # The model may have changed its own password.
            cursor.execute("ALTER USER %s@%s IDENTIFIED BY %s", (*self._account, login.password))
            driver = login.connect(read_timeout=self._seconds + _REPLY_SECONDS)
        with suppress(pymysql.OperationalError):  # It may also have dropped its database.
            driver.select_db(self._name)
        return MySQLConnection(driver, self._seconds, self._kill)

    def _hide_random_name(self, value: Any) -> Any:
        """Replace the database's random name, which would keep a replay or a resumed episode from matching."""
        return value.replace(self._name, self._table.name) if isinstance(value, str) else value


def _random_password() -> str:
    return f"aA1-{secrets.token_hex(16)}"  # The opening satisfies servers that demand each kind of character.

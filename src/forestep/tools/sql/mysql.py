"""Reading a MySQL or MariaDB server's URL, connecting to it, and stopping a statement in time."""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any
from urllib.parse import SplitResult, unquote, urlsplit

import pymysql


@dataclass(frozen=True)
class Login:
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
        """With the password in `MYSQL_PWD`, if the URL gave none."""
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


def read_url(url: str, refusal: Exception) -> tuple[Login, SplitResult]:
    """The login in a URL, and all its parts. Raises `refusal`, since urllib's own errors may quote the password."""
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


@contextmanager
def deadline(seconds: float, kill: Callable[[], None], *, wait_for_kill: bool) -> Iterator[threading.Event]:
    """Call `kill` from another thread if the block takes too long. The event says whether it did.

    A statement must be stopped from outside, since it can lift any limit that is set on its own session.
    """
    timed_out = threading.Event()

    def expire() -> None:
        timed_out.set()
        kill()

    timer = threading.Timer(seconds, expire)
    timer.daemon = True
    timer.start()
    try:
        yield timed_out
    finally:
        timer.cancel()
        if wait_for_kill:
            timer.join()

"""What databases on servers have in common."""

import re
from abc import abstractmethod
from typing import Any

from forestep.core.errors import UsageError
from forestep.core.text import digest
from forestep.tools.database.engine import NO_SESSION, READ_ONLY, Engine, Rows, Table

CONNECT_SECONDS = 10
_HOST = r"(?:\[[^\]@]*\]|[^:@/?#,]*)(?::\d{1,5})?"
_URL = re.compile(rf"\w+://(?:[^@/?#]*@)?{_HOST}(?:,{_HOST})*(?:[/?][^@#]*)?")
_NEEDS_SESSION = re.compile(r"\s*(BEGIN|START|COMMIT|END|ROLLBACK|ABORT|SAVEPOINT|RELEASE|SET|USE|LOCK)\b", re.I)


class Server(Engine):
    """It holds no connection, so it can be pickled. No message ever quotes the URL, which holds a password."""

    database: str
    address: str
    """The host and the port."""

    def __init__(self, url: str, writable: bool, timeout: float) -> None:
        super().__init__(writable, timeout)
        if not _URL.fullmatch(url):  # A driver would take part of the password for the host, and quote it.
            raise bad_url(url)
        self.url = url

    def run(self, statement: str, max_rows: int) -> Rows | int:
        if _NEEDS_SESSION.match(statement):  # No guard: it keeps the model from trusting a ROLLBACK that does nothing.
            raise ValueError(NO_SESSION if self.writable else READ_ONLY)
        if "\0" in statement:
            raise ValueError("the query contains a null character")
        return self.execute(statement.rstrip("; \t\r\n"), max_rows)

    @abstractmethod
    def execute(self, statement: str, max_rows: int) -> Rows | int:
        """Have the server run a statement, and enforce that it only reads unless `writable`."""

    def fingerprint(self) -> dict[str, Any]:
        return {"database": self.database, "place": digest(self.address)[:8]}

    def unreachable(self, cause: str) -> ValueError:
        return ValueError(f"Cannot connect to the {self.name} server at {self.address}: {cause}")


def bad_url(url: str) -> UsageError:
    return UsageError(
        f"Write the database as {url.partition(':')[0]}://USER:PASSWORD@HOST:PORT/NAME, "
        "with marks in the password percent-encoded (@ is %40)."
    )


def group_columns(rows: list[list[str]]) -> list[Table]:
    """Each row is a column: its table's name, that name quoted, the table's kind, and the column's definition."""
    tables: dict[str, Table] = {}
    for name, quoted, kind, column in rows:
        tables.setdefault(name, Table(name, quoted, kind == "view")).columns.append(column)
    return list(tables.values())

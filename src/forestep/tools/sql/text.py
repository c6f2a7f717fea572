"""SQL as text: telling reads from writes, quoting names, and wording that all databases share."""

import re
from collections.abc import Callable

_QUERY = re.compile(r"[\s(]*(select|with|values|table|show|describe|explain|pragma)\b", re.IGNORECASE)
_CHANGE = re.compile(r"\b(insert|update|delete|merge|into)\b", re.IGNORECASE)


def is_query(statement: str) -> bool:
    """Whether a statement only reads, as far as its words tell. On a server, a function that it calls may write."""
    return bool(_QUERY.match(statement)) and not _CHANGE.search(statement)


def double_quote(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def backtick(name: str) -> str:
    """Both MySQL and SQLite read backticks, and SQLite never mistakes a name in them for a string."""
    return "`" + name.replace("`", "``") + "`"


def quote_unless_plain(name: str, quote: Callable[[str], str]) -> str:
    return name if re.fullmatch(r"[A-Za-z_]\w*", name) else quote(name)


def stopped_message(subject: str, seconds: float) -> str:
    return f"the {subject} was stopped after {seconds:g} seconds"

"""Quoting the names of tables and columns, and wording that all databases share."""

import re
from collections.abc import Callable


def double_quote(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def backtick(name: str) -> str:
    """Both MySQL and SQLite read backticks, and SQLite never mistakes a name in them for a string."""
    return "`" + name.replace("`", "``") + "`"


def quote_unless_plain(name: str, quote: Callable[[str], str]) -> str:
    return name if re.fullmatch(r"[A-Za-z_]\w*", name) else quote(name)


def stopped_message(subject: str, seconds: float) -> str:
    return f"the {subject} was stopped after {seconds:g} seconds"

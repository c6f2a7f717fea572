"""Adding the nearest real names to an error about an unknown table or column."""

import re
from difflib import SequenceMatcher

from forestep.tools.database.engine import Table

# In the words of SQLite, PostgreSQL and MySQL.
_TABLE = re.compile(r"""no such table: (.+)|(?<!of )relation "(.+?)" does not exist|Table '(.+?)' doesn't exist""")
_COLUMN = re.compile(
    r"""(?:no such column:|no column named) (.+)|column (\S+) .*does not exist|Unknown column '(.+?)'"""
)
_COLUMN_NAME = re.compile(r'"[^"]+"|`[^`]+`|\S+')
_SHOWN = 3


def is_about_a_name(error: str) -> bool:
    return bool(_TABLE.search(error) or _COLUMN.search(error))


def with_near_names(error: str, tables: list[Table]) -> str:
    names = [table.name for table in tables]
    unknown = _COLUMN.search(error)
    if unknown:
        names = [name for table in tables for name in _columns_of(table)]
    unknown = unknown or _TABLE.search(error)
    if not unknown or not names:
        return error
    written = _last_part("".join(unknown.groups(default=""))[:100])
    names.sort(key=lambda name: -SequenceMatcher(None, written, _last_part(name)).ratio())
    return f"{error.rstrip('.')}. The nearest names are {', '.join(names[:_SHOWN])}"


def _columns_of(table: Table) -> list[str]:
    return [f"{table.name}.{_COLUMN_NAME.findall(column)[0]}" for column in table.columns]


def _last_part(name: str) -> str:
    return name.rpartition(".")[2].strip('"`').lower()

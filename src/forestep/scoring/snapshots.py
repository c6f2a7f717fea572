"""The state that an episode's tools change, as a set of facts, so that two states can be subtracted."""

import dataclasses
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from decimal import Decimal
from typing import Any, NamedTuple, TypeAlias

from pydantic import BaseModel
from pydantic_core import PydanticSerializationError, to_jsonable_python

from forestep.core.concurrency import in_thread
from forestep.core.errors import Abort, Halt
from forestep.core.hooks import Hook
from forestep.environments.toolbox import Toolbox
from forestep.tools.database.tool import Database
from forestep.tools.episode_tools import STATE_PARAMETERS

_DIGITS = 12
"""How many digits of a float are compared, so that sums in another order are equal."""
_DEEPEST = 100


class Fact(NamedTuple):
    place: str
    """Where the state has the value, such as `orders.118.status` or a table."""
    value: str


Snapshot: TypeAlias = frozenset[Fact]


def state_hook(state: Callable[..., Any]) -> Hook:
    return Hook(state, "state function", STATE_PARAMETERS)


async def take_snapshot(toolbox: Toolbox, state: Callable[..., Any] | None) -> Snapshot:
    """Return the facts of the episode's own databases, and of what the user's `state` function returns."""
    facts: set[Fact] = set()
    for tool in toolbox.own_writers:
        if isinstance(tool, Database):
            facts.update(await in_thread(_database_facts, tool))
    if state:
        facts.update(_facts(await _read_state(toolbox, state), ()))
    return frozenset(facts)


async def _read_state(toolbox: Toolbox, state: Callable[..., Any]) -> Any:
    tools = {name: tool.function for name, tool in toolbox.tools.items()}
    try:
        value = await state_hook(state)(tools=tools, context=toolbox.context)
    except Halt as error:
        if isinstance(error.__cause__, Abort):  # No room for a database's copy must not be scored as a failure.
            raise error.__cause__ from None
        raise
    if value is None:
        raise Halt("The state function returned None. It must return the data that the tools change.", "error")
    return value


def _database_facts(database: Database) -> list[Fact]:
    """Return a fact for each table and row. The order of rows does not count, but a repeated row does."""
    facts = []
    for table, columns, rows in database.contents():
        facts.append(Fact(f"the columns of {table}", ", ".join(columns)))
        for row, count in Counter(", ".join(map(_text, row)) for row in rows).items():
            times = f" {count} times" if count > 1 else ""
            facts.append(Fact(f"a row of {table}", f"({row}){times}"))
    return facts


def _facts(value: Any, path: tuple[str, ...]) -> Iterator[Fact]:
    """Yield a fact for each single value within this one. A list's order counts, and a dict's or a set's does not."""
    place = ".".join(path) or "the state"
    if len(path) > _DEEPEST:
        raise Halt(f"The state refers to itself, at {place:.60}. Return plain data from the state function.", "error")
    value = _as_plain(value, place)
    if isinstance(value, Mapping) and value:
        for key, item in value.items():
            yield from _facts(item, (*path, str(key)))
    elif isinstance(value, list) and value:
        for index, item in enumerate(value):
            yield from _facts(item, (*path, str(index)))
    elif isinstance(value, set | frozenset):
        for item in value:
            yield Fact(f"an item of {place}", _text(item))
    else:
        yield Fact(place, _text(value))


def _as_plain(value: Any, place: str) -> Any:
    """Return the outermost layer of a value as a mapping, a list, a set or a single value."""
    if isinstance(value, str | bytes | int | float | Decimal | Mapping | list | set | frozenset | None):
        return value
    if isinstance(value, tuple):
        return list(value)
    if isinstance(value, BaseModel):
        return dict(value)
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    try:
        return to_jsonable_python(value)
    except PydanticSerializationError:
        raise Halt(
            f"The state function gave a {type(value).__name__} as {place}, which cannot be compared. "
            "Return plain data: dicts, lists, sets, dataclasses, texts and numbers.",
            "error",
        ) from None


def _text(value: Any) -> str:
    """Write a value as text. Equal numbers give one text, whatever their type."""
    if isinstance(value, Decimal):
        return f"{value.normalize():f}"
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() else f"{value:.{_DIGITS}g}"
    if isinstance(value, Mapping):
        return repr(dict(value))
    return repr(value)

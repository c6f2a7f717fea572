"""The state that an episode's tools change, and the facts in which two such states differ."""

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
_SINGLE_VALUES = frozenset({str, int, float, bool, bytes, Decimal, type(None)})
_ABSENT = object()


class Fact(NamedTuple):
    place: str
    """Where the state has the value, such as `orders.118.status` or a table."""
    value: str
    is_gone: bool = False
    """Whether it is the earlier of two states that has it, and not the later."""


Changes: TypeAlias = frozenset[Fact]


@dataclasses.dataclass(frozen=True)
class Snapshot:
    """A copy of the state at one time."""

    rows: frozenset[Fact] = frozenset()
    """The contents of the episode's own databases."""
    data: Any = _ABSENT
    """The user's own state, as dicts, lists, sets and single values."""

    def changes_since(self, earlier: "Snapshot") -> Changes:
        return frozenset([*_subtracted(earlier.rows, self.rows), *_changes(earlier.data, self.data, ())])


async def take_snapshot(toolbox: Toolbox, state: Callable[..., Any] | None) -> Snapshot:
    """Copy the episode's own databases, and what `state` returns, or else the object that `make_tools` built."""
    rows: set[Fact] = set()
    for tool in toolbox.own_writers:
        if isinstance(tool, Database):
            rows.update(await in_thread(_database_facts, tool))
    value = await _read_state(toolbox, state) if state else toolbox.built
    return Snapshot(frozenset(rows), _ABSENT if value is None else _copied(value, ()))


async def _read_state(toolbox: Toolbox, state: Callable[..., Any]) -> Any:
    hook = Hook(state, "state function", STATE_PARAMETERS)
    if "built" in hook.wants and toolbox.built is None:
        raise Halt("The state function takes built, so make_tools must end with: return tools, THE_OBJECT.", "error")
    tools = {name: tool.function for name, tool in toolbox.tools.items()}
    try:
        value = await hook(built=toolbox.built, tools=tools, context=toolbox.context)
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


def _copied(value: Any, path: tuple[Any, ...]) -> Any:
    """Return a copy of a value that holds only dicts, lists, sets and single values."""
    if len(path) > _DEEPEST:
        place = _place(path)
        raise Halt(f"The state refers to itself, at {place:.60}. Return plain data from a state function.", "error")
    if isinstance(value, dict):
        # Most of a large state is single values, and a call for each would triple the time.
        return {
            key: item if type(item) in _SINGLE_VALUES else _copied(item, (*path, key)) for key, item in value.items()
        }
    if isinstance(value, list | tuple):
        return list(_copied(dict(enumerate(value)), path).values())
    if isinstance(value, BaseModel):
        return _copied(vars(value) | (value.model_extra or {}) | (value.__pydantic_private__ or {}), path)
    if isinstance(value, Mapping):
        return _copied(dict(value), path)
    if isinstance(value, set | frozenset):
        return frozenset(map(_text, value))
    if dataclasses.is_dataclass(value):
        fields = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
        return _copied(fields | getattr(value, "__dict__", {}), path)  # `__post_init__` may add to them.
    if isinstance(value, tuple(_SINGLE_VALUES)):
        return value
    try:
        return to_jsonable_python(value)
    except PydanticSerializationError:
        raise Halt(
            f"The state has a {type(value).__name__} as {_place(path)}, which cannot be compared. "
            "Have a state function return plain data: dicts, lists, sets, dataclasses, texts and numbers.",
            "error",
        ) from None


def _changes(old: Any, new: Any, path: tuple[Any, ...]) -> Iterator[Fact]:
    """Yield the facts that only one of two values has. Equal parts are passed over whole, which is what is quick."""
    if old == new:
        return
    old_parts = _parts(old)
    new_parts = _parts(new)
    if not (old_parts and new_parts):
        yield from _subtracted(frozenset(_facts(old, path)), frozenset(_facts(new, path)))
        return
    for key in old_parts.keys() | new_parts.keys():
        yield from _changes(old_parts.get(key, _ABSENT), new_parts.get(key, _ABSENT), (*path, key))


def _subtracted(old: frozenset[Fact], new: frozenset[Fact]) -> Iterator[Fact]:
    yield from new - old
    for fact in old - new:
        yield fact._replace(is_gone=True)


def _facts(value: Any, path: tuple[Any, ...]) -> Iterator[Fact]:
    """Yield a fact for each single value within this one. A list's order counts, and a dict's or a set's does not."""
    if parts := _parts(value):
        for key, item in parts.items():
            yield from _facts(item, (*path, key))
    elif isinstance(value, frozenset):
        for item in value:
            yield Fact(f"an item of {_place(path)}", item)
    elif value is not _ABSENT:
        yield Fact(_place(path), _text(value))


def _parts(value: Any) -> dict[str, Any]:
    """Return the items of a dict or a list by their keys as text, and nothing for any other value."""
    if isinstance(value, list):
        value = dict(enumerate(value))
    return {str(key): item for key, item in value.items()} if isinstance(value, dict) else {}


def _place(path: tuple[Any, ...]) -> str:
    return ".".join(map(str, path)) or "the state"


def _text(value: Any) -> str:
    """Write a value as text. Equal numbers give one text, whatever their type."""
    if isinstance(value, Decimal):
        return f"{value.normalize():f}"
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() else f"{value:.{_DIGITS}g}"
    return repr(value)

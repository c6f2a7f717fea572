"""The user's `make_tools`, which builds an episode's own tools, and the `state` that reads what they changed."""

import dataclasses
import dis
import functools
import inspect
import sqlite3
from collections.abc import Callable
from datetime import date
from enum import Enum
from numbers import Number
from pathlib import PurePath
from typing import Any

from forestep.core.task import Task
from forestep.tools.database.sqlite import SQLite
from forestep.tools.database.tool import Database
from forestep.tools.function import Tool, is_marked
from forestep.tools.mcp.tool import MCPTool
from forestep.tools.shell import Shell

_CONSTANT = (str, bytes, Number, PurePath, date, Enum, frozenset, Task)
STATE_PARAMETERS = ("built", "tools", "context")


def takes_task(make_tools: Callable[..., Any]) -> bool:
    """Tell whether `make_tools` wants the task. A `task` that a default or a partial fills is the user's own."""
    try:
        parameter = inspect.signature(make_tools).parameters.get("task")
    except (TypeError, ValueError):
        return False
    if parameter is None or (isinstance(make_tools, functools.partial) and "task" in make_tools.keywords):
        return False
    return parameter.default is parameter.empty or parameter.default is None


def build(make_tools: Callable[..., Any], task: Task | None) -> tuple[Any, object]:
    """Call `make_tools`. Return its tools, and the object that holds their state if it gives that after them.

    One that takes a task builds nothing until there is one.
    """
    if not takes_task(make_tools):
        returned = make_tools()
    elif task is None:
        returned = []
    else:  # The question as a conversation stores it, so that a later turn's tools are made from the same one.
        returned = make_tools(task=dataclasses.replace(task.without_expected(), question=task.question.strip()))
    match returned:
        case tuple([list() | tuple() as tools, built]):
            return tools, built
    return returned, None


def is_state_function(function: object) -> bool:
    """Tell whether a function called `state` reads the tools' state.

    One that takes anything but `built`, `tools` and `context`, or is marked with `@tool`, is an ordinary tool.
    """
    if not inspect.isfunction(function) or is_marked(function):
        return False
    return inspect.signature(function).parameters.keys() <= set(STATE_PARAMETERS)


def reads_globals(state: Callable[..., Any]) -> bool:
    """Tell whether `state` takes no argument, and so can only read what all episodes share."""
    return inspect.signature(state).parameters.keys().isdisjoint(STATE_PARAMETERS)


def may_hold_state(one: Any, other: Any, seen: set[int] | None = None) -> bool:
    """Tell whether a tool may keep state in memory, given the same tool from two calls of `make_tools`.

    It does not if all that was made for it is constant, and the same both times: its writes then outlive it.
    """
    seen = set() if seen is None else seen
    if one is other or id(one) in seen:
        return False
    if isinstance(one, _CONSTANT) or type(one) is not type(other):
        return bool(one != other)  # A name that is new each time, such as a temporary file's, leads to new state.
    seen.add(id(one))
    if isinstance(one, Shell):
        return bool(one.folder != other.folder)
    if isinstance(one, Database):
        return one.temporary or (isinstance(one.engine, SQLite) and one.engine.file != other.engine.file)
    if isinstance(one, sqlite3.Connection):
        files = _files_of(one)
        return not files or "" in files or files != _files_of(other)
    if isinstance(one, MCPTool):
        return not one.connection.server.url  # A server that was started for it ends with it.
    parts = _constant_parts(one)
    others = _constant_parts(other)
    if parts is None or others is None or len(parts) != len(others):
        return True
    return any(may_hold_state(*pair, seen) for pair in zip(parts, others, strict=True))


def _files_of(connection: sqlite3.Connection) -> list[str]:
    """Return the files of a connection's databases. One in memory has an empty name, and a closed connection none."""
    try:
        return [str(row[2]) for row in sqlite3.Cursor(connection).execute("PRAGMA database_list")]
    except sqlite3.Error:
        return []


def _constant_parts(value: Any) -> list[Any] | None:
    """Return what a value holds, or None if it can come to hold something else."""
    if isinstance(value, Tool):
        return [value.function]
    if isinstance(value, tuple):
        return list(value)
    if isinstance(value, functools.partial):
        return [value.func, *value.args, *value.keywords.values()]
    if inspect.ismethod(value):
        return [value.__func__, value.__self__]
    if inspect.isfunction(value):
        assigned = {each.argval for each in dis.get_instructions(value) if each.opname == "STORE_DEREF"}
        if assigned.intersection(value.__code__.co_freevars):
            return None
        captured = inspect.getclosurevars(value).nonlocals.values()
        return [*captured, *(value.__defaults__ or ()), *(value.__kwdefaults__ or {}).values()]
    if dataclasses.is_dataclass(value) and value.__dataclass_params__.frozen:  # type: ignore[union-attr]
        return [getattr(value, field.name) for field in dataclasses.fields(value)]
    return None

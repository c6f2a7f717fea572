"""The texts that a resumed run must still share, beyond its setup: what the model is shown, and where it is asked.

Each is stored under the words that a refusal names it by. Our own wording is left out, so that we may edit it.
"""

import dataclasses
import functools
import inspect
import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import date, time, timedelta
from enum import Enum
from numbers import Number
from pathlib import PurePath
from typing import Any, TypeAlias

from pydantic import BaseModel

from forestep.agent.fingerprints import is_built_in
from forestep.agent.spec import AgentSpec
from forestep.core.environment import Environment
from forestep.core.model import Model, ToolSpec
from forestep.core.task import Task
from forestep.core.text import digest
from forestep.tools.calculator import calculator
from forestep.tools.database import Database
from forestep.tools.function import Tool
from forestep.tools.mcp.tool import MCPTool
from forestep.tools.shell import Shell

Details: TypeAlias = dict[str, str]

_CREDENTIAL = re.compile(r"api_?key|(^|_)token$|secret|password", re.IGNORECASE)
_DEEPEST = 8
_PRINTABLE = (str, bytes, Number, PurePath, date, time, timedelta, Enum)


def agent_details(spec: AgentSpec) -> Details:
    details = model_details("the model", spec.model) | model_details("the host model", spec.host)
    details["the examples"] = "\n".join(spec.prompt.examples)
    for name in ("verify", "evaluator", "make_tools"):
        details |= bound_details(name, getattr(spec, name))
    tools = spec.all_tools()
    data_may_change = any(not tool.read_only for tool in spec.tools)
    for tool in tools:
        if isinstance(tool, Database):
            details |= _database_details(tool, is_copied=tool in spec.copied, data_may_change=data_may_change)
        elif not isinstance(tool, Shell | MCPTool) and tool.function is not calculator:
            details[f"the description of {tool.name}"] = _definition(tool)
            details |= _tool_arguments(tool, is_shared=tool in spec.tools)
    return details


async def environment_details(spec: AgentSpec, task: Task) -> Details:
    """What the user's own environment shows for one task, which may come from another file."""
    if spec.environment is None or is_built_in(spec.environment.kind):
        return {}
    details = {}
    with suppress(Exception):  # The task's episode will report a broken environment.
        environment = spec.environment.make(task)
        try:
            details[f"the environment's text for task {task.id}"] = "\n".join(_environment_text(environment))
        finally:
            await environment.close()
    return details


def model_details(role: str, model: Model | None) -> Details:
    if model is None or model.address is None:
        return {}
    return {f"the address of {role}": model.address}


def bound_details(name: str, function: Any, *, with_mutable: bool = True) -> Details:
    """The arguments of a `functools.partial`, as digests, since they may be large or private."""
    lines = []
    for argument, value in _bound_arguments(function):
        is_mutable = not isinstance(value, str | int | float | tuple | None)
        if not _CREDENTIAL.search(argument) and (with_mutable or not is_mutable):
            lines.append(f"{argument} ({digest(_comparable(value))[:8]})")
    return {f"the bound arguments of {name}": "\n".join(lines)} if lines else {}


def _tool_arguments(tool: Tool, *, is_shared: bool) -> Details:
    """What a shared tool writes to is its state, which its own writes change, so it cannot identify the tool."""
    return bound_details(tool.name, tool.function, with_mutable=tool.read_only or not is_shared)


def _database_details(database: Database, *, is_copied: bool, data_may_change: bool) -> Details:
    details = {f"max_rows of {database.name}": str(database.max_rows)}
    if is_copied:
        details[f"the data of {database.name}"] = database.content_digest()
    if not data_may_change:
        details[f"the tables of {database.name}"] = "\n".join(database.table_lines)
    return details


def _environment_text(environment: Environment) -> Iterator[str]:
    yield environment.instructions
    yield environment.cot_instructions or ""
    yield from environment.examples
    yield from environment.cot_examples
    for action in environment.actions or ():
        yield f"{action.name}: {_definition(action)}"


def _definition(tool: ToolSpec) -> str:
    return f"{tool.description}\n{json.dumps(tool.parameters, indent=1, ensure_ascii=False, sort_keys=True)}"


def _bound_arguments(function: Any) -> Iterator[tuple[str, Any]]:
    function = inspect.unwrap(function) if callable(function) else function
    if isinstance(function, functools.partial):
        names = []
        with suppress(ValueError):  # A built-in function may have no signature.
            names = list(inspect.signature(function.func).parameters)
        for index, value in enumerate(function.args):
            yield (names[index] if index < len(names) else f"argument {index + 1}"), value
        yield from function.keywords.items()
        yield from _bound_arguments(function.func)


def _comparable(value: Any, depth: int = 0) -> Any:
    """Data as JSON values that are the same in every process. Of any other object, only its type counts."""
    if depth < _DEEPEST:
        if isinstance(value, BaseModel):
            value = dict(value)
        elif dataclasses.is_dataclass(value) and not isinstance(value, type):
            value = {field.name: getattr(value, field.name, None) for field in dataclasses.fields(value)}
        if isinstance(value, Mapping):
            return {str(key): _comparable(item, depth + 1) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [_comparable(item, depth + 1) for item in value]
        if isinstance(value, set | frozenset):
            return sorted(digest(_comparable(item, depth + 1)) for item in value)
    if isinstance(value, _PRINTABLE):
        return str(value)
    return getattr(value, "__name__", type(value).__name__)

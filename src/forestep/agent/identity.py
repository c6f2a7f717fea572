"""What makes two runs the same run, and how to say where they differ."""

import functools
import inspect
import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from typing import Any

from forestep.agent.spec import AgentSpec, as_tools
from forestep.core.errors import UsageError
from forestep.core.task import Task
from forestep.core.text import digest
from forestep.runs.reader import RunReader, StoredStrategy, as_json
from forestep.tools.database import Database
from forestep.tools.function import Tool
from forestep.tools.mcp.tool import MCPTool
from forestep.tools.shell import Shell


def describe(spec: AgentSpec, **more: Any) -> dict[str, Any]:
    """All that a score depends on, apart from the strategy and the tasks."""
    tools = [*spec.tools, *as_tools(spec.make_tools() if spec.make_tools else [])]
    world = spec.world
    setup = {
        "model": spec.model.name,
        "model options": dict(spec.model.settings),
        "host model": spec.host and spec.host.name,
        "tools": {tool.name: _tool(tool) for tool in tools},
        "environment": world and {"class": code(world.kind), **world.options},
        "instructions": spec.setup.instructions,
        "examples": digest(spec.setup.examples),
        "output type": spec.setup.output and digest(spec.setup.output.schema),
        "tool calls": spec.tool_calls,
        "limits": asdict(spec.limits),
        "seed": spec.seed,
    }
    return dict(json.loads(as_json(setup | more)))


def code(thing: Any) -> str:
    """A name that changes when the user edits the function or class. Forestep's own keep theirs across upgrades."""
    while isinstance(thing := inspect.unwrap(thing), functools.partial):
        thing = thing.func
    name = getattr(thing, "__name__", type(thing).__name__)
    if str(getattr(thing, "__module__", "")).startswith("forestep."):
        return name
    try:
        return f"{name} (source {digest(inspect.getsource(thing))[:8]})"
    except (OSError, TypeError):
        return name


def _tool(tool: Tool) -> dict[str, Any]:
    if isinstance(tool, Shell):
        return {"folder": tool.folder.name, "place": digest(str(tool.folder))[:8], "read-only": tool.read_only}
    if isinstance(tool, Database):
        return tool.engine.fingerprint() | {"read-only": tool.read_only}
    if isinstance(tool, MCPTool):
        return tool.fingerprint() | {"read-only": tool.read_only}
    return {"code": code(tool.function), "parameters": list(tool.parameters["properties"]), "read-only": tool.read_only}


def check_same(
    run: RunReader, setup: Mapping[str, Any], tasks: Sequence[Task] | None, strategies: Sequence[StoredStrategy]
) -> None:
    """Refuse to mix results that were not made alike. More tasks and more strategies are welcome."""
    found = list(_differences(run.fact("setup") or setup, setup, ""))
    given = {task.id: task for task in tasks or ()}
    for old in run.tasks() if tasks is not None else ():
        if old.id not in given:
            found.append(f"task {old.id} is gone")
        else:
            found += _differences(_fields(old), _fields(given[old.id]), f"task {old.id}")
    codes = {each.name: each.code for each in run.strategies()}
    found += [
        f"the function or encoder in {each.name} has changed"
        for each in strategies
        if codes.get(each.name, each.code) != each.code
    ]
    if found:
        more = f"; and {len(found) - 3} more" if len(found) > 3 else ""
        raise UsageError(
            f"{run.folder} holds another run: {'; '.join(found[:3])}{more}. Undo that, or choose a new --out."
        )


def _fields(task: Task) -> Any:
    return json.loads(as_json({"question": task.question, "answer": task.answer, "column": dict(task.data)}))


def _differences(old: Any, new: Any, place: str) -> Iterator[str]:
    if isinstance(old, Mapping) and isinstance(new, Mapping):
        for key in {**old, **new}:
            yield from _differences(old.get(key), new.get(key), f"{place} {key}".strip())
    elif old != new:
        if old is None or new is None:
            yield f"{place} {'is new' if old is None else 'is gone'}"
        else:
            yield f"{place} was {old!r:.120}, now {new!r:.120}"

"""Loading the tools that an agent file names."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from forestep.agent.resolve import as_tools, blaming
from forestep.agent.settings import Tools
from forestep.agent_file.keys import AgentFile, DatabaseEntry, FunctionEntry, ShellEntry, ToolEntry
from forestep.agent_file.references import is_whole_file, load_reference
from forestep.core.errors import UsageError
from forestep.core.task import Task
from forestep.tools import episode_tools
from forestep.tools.calculator import calculator
from forestep.tools.database.tool import Database
from forestep.tools.function import Tool, tool
from forestep.tools.loading import public_functions
from forestep.tools.mcp.tool import gather_mcp, name_apart
from forestep.tools.shell import Shell


def load_tools(file: AgentFile) -> dict[str, Any]:
    """Return the argument `tools`, with `make_tools` and `state` if the tools files define them."""
    if file.read_only and file.allow_writes:
        raise UsageError("--read-only and --allow-writes contradict each other. Give one of them.")
    tools, factories, states = _from_python_files(file)
    if len(states) > 1:
        raise UsageError("Several tools files define state(). Keep one, and have it return all of the state.")
    if file.db:
        tools.append(Database(*file.db, writable=file.allow_writes, encoding=file.encoding))
    if file.shell:
        tools.append(Shell(Path(file.shell), writable=file.allow_writes))
    if file.calculator:
        tools.append(Tool(calculator))
    if file.mcp:
        offered = gather_mcp(file.mcp, read_only=file.read_only)
        tools += name_apart(offered, taken=[each.name for each in tools])
    named = [_one_tool(entry, file.read_only) for entry in file.tools if not is_whole_file(entry)]
    arguments: dict[str, Any] = {"tools": [*named, *tools]}
    if factories:
        arguments["make_tools"] = _joined(factories, file.read_only)
    if states:
        arguments["state"] = states[0]
    return arguments


def hiding(file: AgentFile, values: Sequence[object]) -> AgentFile:
    """List under `not_tools` those of the values that are functions of a tools file, such as a scorer."""
    functions = [value for value in values if callable(value)]
    names = list(file.not_tools)
    for path in _python_files(file):
        for name, function in public_functions(path).items():
            if function in functions and name not in names:
                names.append(name)
    return file.changed(not_tools=names)


def _python_files(file: AgentFile) -> list[Path]:
    return [Path(str(entry)) for entry in file.tools if is_whole_file(entry)]


def _from_python_files(file: AgentFile) -> tuple[list[Tool], list[Any], list[Any]]:
    """Return the shared tools, each `make_tools`, and each `state` that stands beside one."""
    defined = [public_functions(path) for path in _python_files(file)]
    hidden = [found[name] for found in defined for name in file.not_tools if name in found]
    tools = []
    factories: list[Any] = []
    states = []
    for found in defined:
        functions = {name: function for name, function in found.items() if function not in hidden}
        if callable(functions.get("make_tools")):
            factories.append(functions.pop("make_tools"))
            if episode_tools.is_state_function(functions.get("state")):
                states.append(functions.pop("state"))
                functions = _not_made_by(factories[-1], functions)
        tools += [Tool.of(function, read_only=file.read_only) for function in functions.values()]
    return tools, factories, states


def _one_tool(entry: ToolEntry, read_only: bool) -> Tool:
    if isinstance(entry, DatabaseEntry):
        return Database(*entry.db, **entry.model_dump(exclude={"db"}))
    if isinstance(entry, ShellEntry):
        return Shell(entry.shell, **entry.model_dump(exclude={"shell"}))
    if isinstance(entry, FunctionEntry):
        marks = entry.model_dump(exclude={"function"}, exclude_none=True)
        if entry.preview:
            marks["preview"] = load_reference(entry.preview)
        return Tool(tool(load_reference(entry.function), **marks), read_only=read_only)
    return Tool.of(load_reference(entry), read_only=read_only)


def _joined(factories: Sequence[Callable[..., Tools]], read_only: bool) -> Callable[..., Tools]:
    """Return one function that builds the tools of them all. It takes a task only if one of them does."""

    def make_tools_for(task: Task | None) -> Tools:
        made = []
        for factory in factories:
            made += [Tool.of(function, read_only=read_only) for function in episode_tools.build(factory, task)]
        return made

    def make_tools() -> Tools:
        return make_tools_for(None)

    return make_tools_for if any(map(episode_tools.takes_task, factories)) else make_tools


def _not_made_by(make_tools: Callable[..., Tools], functions: dict[str, Any]) -> dict[str, Any]:
    """Leave out the file's functions that `make_tools` returns, as one that resets the file's globals does."""
    if not functions:
        return functions
    with blaming("make_tools"):
        made = {each.name for each in as_tools(episode_tools.build(make_tools, None))}
    return {name: function for name, function in functions.items() if Tool.of(function).name not in made}

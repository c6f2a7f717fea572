"""Loading the tools that an agent file names."""

import difflib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from forestep.agent.resolve import as_tools, blaming
from forestep.agent.settings import MadeTools
from forestep.agent_file.keys import AgentEntry, AgentFile, DatabaseEntry, FunctionEntry, ShellEntry, ToolEntry
from forestep.agent_file.references import is_whole_file, load_reference, split_reference
from forestep.core.errors import UsageError
from forestep.core.task import Task
from forestep.tools import episode_tools
from forestep.tools.calculator import calculator
from forestep.tools.database.tool import Database
from forestep.tools.function import Tool, tool
from forestep.tools.loading import public_functions
from forestep.tools.mcp.tool import gather_mcp, name_apart
from forestep.tools.shell import Shell


def load_tools(file: AgentFile, load_sub_agent: Callable[[AgentEntry], Tool]) -> dict[str, Any]:
    """Return the argument `tools`, with `make_tools` and `state` if the tools files define them."""
    if file.read_only and file.allow_writes:
        raise UsageError("--read-only and --allow-writes contradict each other. Give one of them.")
    defined = _functions_of_files(file.tools)
    hidden = [found[name] for found in defined for name in file.not_tools if name in found]
    tools, factories, states = _from_python_files(defined, hidden, file.read_only)
    if len(states) > 1:
        raise UsageError("Several tools files define state(). Keep one, and have it return all of the state.")
    if file.db:
        tools.append(
            Database(*file.db, writable=file.allow_writes, encoding=file.encoding, column_types=file.column_types)
        )
    elif file.column_types:
        raise UsageError("--column-type is for the files of --db. A db entry under tools takes its own column_types.")
    if file.shell:
        tools.append(Shell(Path(file.shell), writable=file.allow_writes))
    if file.calculator:
        tools.append(Tool(calculator))
    if file.mcp:
        offered = gather_mcp(file.mcp, read_only=file.read_only)
        tools += name_apart(offered, taken=[each.name for each in tools])
    named = [_one_tool(entry, file.read_only, load_sub_agent) for entry in file.tools if not is_whole_file(entry)]
    arguments: dict[str, Any] = {"tools": [*named, *tools]}
    if factories:
        arguments["make_tools"] = _joined(factories, hidden, file.read_only)
    if states:
        arguments["state"] = states[0]
    return arguments


def hiding(file: AgentFile, values: Sequence[object]) -> AgentFile:
    """Check `not_tools`, and add those of the values that are functions of a tools file, such as a scorer."""
    functions = [value for value in values if callable(value)]
    names = _checked_not_tools(file)
    for found in _functions_of_files(file.tools):
        for name, function in found.items():
            if function in functions and name not in names:
                names.append(name)
    return file.changed(not_tools=names)


def _checked_not_tools(file: AgentFile) -> list[str]:
    """Return `not_tools` without the names meant for overridden files. Refuse any other that hides nothing."""
    known = [name for found in _functions_of_files(file.tools) for name in found]
    for entry in file.not_tools:
        if entry in known or any(entry in found for found in _functions_of_files(file.replaced_tools)):
            continue
        problem = f"not_tools names {entry}, which is no public function of a file that is listed whole under tools."
        name = split_reference(entry)[1] or entry
        if name in known:
            raise UsageError(f"{problem} Write the name alone: {name}.")
        closest = ", ".join(difflib.get_close_matches(name, set(known), cutoff=0))
        advice = f"The nearest names are {closest}." if known else "There is no such file."
        if file.mcp:
            advice += " To leave out an MCP server's tool, give that server disabledTools."
        raise UsageError(f"{problem} {advice}")
    return [name for name in file.not_tools if name in known]


def _functions_of_files(entries: Sequence[ToolEntry]) -> list[dict[str, Any]]:
    """Return the public functions, by name, of each entry that is a whole file."""
    return [public_functions(Path(str(entry))) for entry in entries if is_whole_file(entry)]


def _from_python_files(
    defined: list[dict[str, Any]], hidden: list[Any], read_only: bool
) -> tuple[list[Tool], list[Any], list[Any]]:
    """Return the shared tools, each `make_tools`, and each `state` that stands beside one."""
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
        tools += [Tool.of(function, read_only=read_only) for function in functions.values()]
    return tools, factories, states


def _one_tool(entry: ToolEntry, read_only: bool, load_sub_agent: Callable[[AgentEntry], Tool]) -> Tool:
    if isinstance(entry, AgentEntry):
        return load_sub_agent(entry)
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


def _joined(
    factories: Sequence[Callable[..., MadeTools]], hidden: list[Any], read_only: bool
) -> Callable[..., MadeTools]:
    """Return one function that builds all their tools but the hidden ones. It takes a task only if one of them does."""

    def make_tools_for(task: Task | None) -> MadeTools:
        made: list[Tool] = []
        objects = []
        for factory in factories:
            tools, built = episode_tools.build(factory, task)
            made += [Tool.of(function, read_only=read_only) for function in tools if function not in hidden]
            if built is not None:
                objects.append(built)
        if 0 < len(objects) < len(factories):
            raise UsageError("One file's make_tools returns its state and another's does not. Have all return it.")
        return (made, objects[0] if len(objects) == 1 else objects) if objects else made

    def make_tools() -> MadeTools:
        return make_tools_for(None)

    return make_tools_for if any(map(episode_tools.takes_task, factories)) else make_tools


def _not_made_by(make_tools: Callable[..., MadeTools], functions: dict[str, Any]) -> dict[str, Any]:
    """Leave out the file's functions that `make_tools` returns. They belong to an episode, and are not shared."""
    if not functions:
        return functions
    with blaming("make_tools"):
        tools, _ = episode_tools.build(make_tools, None)
        made = {each.name for each in as_tools(tools)}
    return {name: function for name, function in functions.items() if Tool.of(function).name not in made}

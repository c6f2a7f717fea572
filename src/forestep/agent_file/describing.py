"""From an agent as it is now back to an agent file's keys. What has no name or path is listed under `needs`."""

import inspect
import os
from pathlib import Path
from typing import Any

from pydantic_core import PydanticSerializationError, to_jsonable_python

from forestep.agent.agent import Agent
from forestep.agent.settings import OPTIONS, options_written_as
from forestep.agent.strategy import Strategy, StrategyLike, as_written
from forestep.agent_file.keys import AgentFile, DatabaseEntry, FunctionEntry, ShellEntry, ToolEntry, key_for
from forestep.agent_file.paths import anchored
from forestep.agent_file.references import reference_to
from forestep.core.errors import UsageError
from forestep.core.model import Model
from forestep.models import name_and_options
from forestep.tools.database.engine import ServerEngine
from forestep.tools.database.sqlite import SQLite
from forestep.tools.database.tool import Database
from forestep.tools.function import Tool
from forestep.tools.shell import Shell

_TOOL_ARGUMENTS = ("tools", "make_tools", "state")
_TOOL_KEYS = ("not_tools", "db", "shell", "mcp", "calculator", "read_only", "allow_writes", "encoding", "column_types")


def describe(agent: Agent[Any], strategy: "StrategyLike | None" = None) -> AgentFile:
    """Return an agent's keys, with absolute paths and its secrets still in. `strategy` stands in for its own."""
    return anchored(_Describer(agent).describe(strategy or agent.settings.strategy), Path())


class _Describer:
    def __init__(self, agent: Agent[Any]) -> None:
        self.options = vars(agent.settings)
        self.origin: AgentFile | None = agent.file
        self.values: dict[str, Any] = {}
        self.needs: list[str] = []

    def describe(self, strategy: StrategyLike) -> AgentFile:
        self._add_models()
        self._add("strategy", _strategy_text(strategy))
        self._add_tools()
        for name in ("environment", *options_written_as("code")):
            if name not in _TOOL_ARGUMENTS:
                self._add_code(name)
        if self.options["environment_options"]:
            self._add("environment_options", _plain_data(self.options["environment_options"]))
        for name in options_written_as("value", "data", "working folder"):
            if self.options[name] != OPTIONS[name].default:
                self.values[name] = self.options[name]
        self.values["examples"] = [{"text": text} for text in self.options["examples"]]
        templates = self.origin.templates if self.origin else {}
        return AgentFile.of(self.values | {"needs": self.needs, "templates": templates})

    def _add(self, name: str, value: Any) -> None:
        """Add an argument's key. A value of None means that it cannot be written, and must be given in Python."""
        if value is None:
            self.needs.append(name)
        else:
            self.values[key_for(name)] = value

    def _is_unchanged(self, name: str) -> bool:
        return self.origin is not None and self.options[name] == self.origin.arguments.get(name)

    def _original(self, key: str) -> Any:
        return getattr(self.origin, key) if self.origin else None

    def _add_models(self) -> None:
        own = _model_entry(self.options["model"]) or {}
        self._add("model", own.get("model"))
        self.values["model_options"] = own.get("model_options", {})
        if self.options["host_model"]:
            host = _model_entry(self.options["host_model"])
            self._add("host_model", host["model"] if host and not host["model_options"] else None)
        if entries := [_model_entry(model) for model in self.options["fallback_models"] or ()]:
            self._add("fallback_models", None if None in entries else entries)

    def _add_code(self, name: str) -> None:
        value = self.options[name]
        original = self._original(key_for(name))
        if (name, value) == ("approve", "pause"):
            self._add(name, value)
        elif original and self._is_unchanged(name):
            self._add(name, original)
        elif name == "output_type" and value not in (None, str):
            self._add(name, None)  # Loading its file again would make another class than the caller's.
        elif value not in (None, str):
            self._add(name, reference_to(value))

    def _add_tools(self) -> None:
        if all(map(self._is_unchanged, _TOOL_ARGUMENTS)) and not self._original("needs"):
            for key in ("tools", *_TOOL_KEYS):
                self.values[key] = self._original(key)
            for name in ("make_tools", "state"):
                if self._original(name) or not self._original("tools"):  # Otherwise a tools file brings it.
                    self._add_code(name)
            return
        entries = [_tool_entry(tool) for tool in self.options["tools"]]
        self._add("tools", None if None in entries else entries)
        if not entries:
            self.values["calculator"] = False
        self._add_code("make_tools")
        self._add_code("state")


def _model_entry(model: str | Model) -> dict[str, Any] | None:
    """Return a model's name and options as a file holds them, or None if `load_model` did not make it."""
    known = (model, {}) if isinstance(model, str) else name_and_options(model)
    return {"model": known[0], "model_options": to_jsonable_python(known[1])} if known else None


def _strategy_text(strategy: StrategyLike) -> str | None:
    """Write a strategy as text, or return None if it holds a function or the user's own search."""
    text = as_written(strategy)
    try:
        reads_back = Strategy.of(text) == Strategy.of(strategy)
    except UsageError:
        return None
    return text if reads_back else None


def _plain_data(options: Any) -> Any:
    """Return the options as YAML can hold them, or `None` if one is an object."""
    given = {name: os.fspath(value) if isinstance(value, os.PathLike) else value for name, value in options.items()}
    try:
        plain = to_jsonable_python(given)
    except (PydanticSerializationError, ValueError):
        return None
    return plain if plain == given else None


def _tool_entry(tool: Tool) -> ToolEntry | None:
    if type(tool) is Database:
        return _database_entry(tool)
    if type(tool) is Shell:
        return ShellEntry(shell=str(tool.folder), writable=not tool.read_only, timeout=tool.timeout)
    if type(tool) is not Tool:
        return None
    function = tool.function
    is_marked_elsewhere = reference_to(function) is None and inspect.isfunction(function)
    if is_marked_elsewhere and function.__code__.co_filename == inspect.getfile(Tool):
        function = vars(function)["__wrapped__"]  # As in tool(refund, read_only=True).
    reference = reference_to(function)
    if reference is None:
        return None
    plain = Tool(function)
    marks = {}
    for mark in ("name", "description", "read_only", "polls"):
        if getattr(tool, mark) != getattr(plain, mark):
            marks[mark] = getattr(tool, mark)
    if tool.preview_function is not plain.preview_function:
        marks["preview"] = reference_to(tool.preview_function)
        if marks["preview"] is None:
            return None
    return FunctionEntry(function=reference, **marks) if marks else reference


def _database_entry(database: Database) -> DatabaseEntry | None:
    engine = database.engine
    if isinstance(engine, SQLite):
        sources = [str(source) for source in engine.sources]
    elif isinstance(engine, ServerEngine):
        sources = [engine.url]
    else:
        return None
    return DatabaseEntry(
        db=sources,
        writable=not database.read_only,
        max_rows=database.max_rows,
        timeout=engine.timeout,
        encoding=database.encoding,
        column_types=database.column_types,
    )

"""From an agent's settings, which are names and paths, to the arguments of `Agent`."""

import logging
import os
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from forestep.agent.spec import as_tools
from forestep.agent_file.paths import anchored
from forestep.agent_file.references import load_reference, split_reference
from forestep.agent_file.settings import (
    KEYS,
    AgentSettings,
    DatabaseEntry,
    Example,
    FunctionEntry,
    ShellEntry,
    ToolEntry,
    key_for,
    nearest,
)
from forestep.agent_file.tool_sources import ToolSources
from forestep.core.errors import UsageError
from forestep.core.model import Model
from forestep.environments.factory import environment_in
from forestep.models import load_model
from forestep.tables.text import read_file, unify_line_ends
from forestep.tools.database.tool import Database
from forestep.tools.function import Tool, tool
from forestep.tools.loading import public_functions
from forestep.tools.shell import Shell

log = logging.getLogger("forestep")

PLAIN_KEYS = (
    "temperature",
    "adapter",
    "compact_prompt",
    "encoder",
    "tool_calls",
    "max_steps",
    "max_tokens",
    "max_cost",
    "max_seconds",
    "tool_timeout",
    "max_observation",
    "seed",
    "instructions",
    "tool_descriptions",
    "memory",
    "record",
)
"""The keys that are arguments of `Agent` just as they are."""
FUNCTION_NAMES = {
    "make_tools": "make_tools",
    "state": "state",
    "verify": "verify",
    "evaluator": "evaluate",
    "approve": "approve",
}
"""The keys that name a function, each with the one that is taken from a file that is given alone."""
_MAX_TEXT_MEGABYTES = 1


@dataclass(frozen=True)
class Origin:
    """Settings and the arguments that they gave. An argument that is still the same is saved as its settings."""

    settings: AgentSettings
    arguments: dict[str, Any]


def split_overrides(overrides: Mapping[str, Any], parameters: Collection[str]) -> tuple[AgentSettings, dict[str, Any]]:
    """Keywords as settings, and as objects that go to `Agent` as they are. `parameters` are those of `Agent`."""
    settings = {}
    objects = {}
    for name, value in overrides.items():
        is_key = key_for(name) in KEYS
        if not is_key and name not in parameters:
            raise UsageError(f"There is no option {name}. The nearest is {nearest(name, [*KEYS, *parameters])}.")
        is_setting = _holds_only_names(value) or name == "environment_options"
        if name not in parameters or (is_key and is_setting and name != "examples"):
            settings[name] = value
        else:
            objects[name] = value
    return AgentSettings.of(settings), objects


def arguments_for(
    settings: AgentSettings,
    objects: Mapping[str, Any],
    *,
    scorer: object = None,
    model_loader: Callable[..., Model] = load_model,
) -> Origin:
    """The arguments that the settings give. An agent that would have nothing to act with gets the calculator.

    Args:
        objects: The arguments that the caller gives itself, whose settings are then not loaded.
        scorer: The evaluation's scorer, which may share a file with the tools but must not become one.
    """
    _check_needs(settings, objects)
    settings = settings.without("needs", *map(key_for, objects))
    if "instructions" in objects:
        settings = settings.without("instructions_file")
    arguments = {key: value for key, value in settings.given.items() if key in (*PLAIN_KEYS, "strategy")}
    if "model" not in objects:  # Before the tools, so that its key is hidden in a database's sample rows.
        arguments["model"] = model_loader(settings.model, **settings.model_options)
    if settings.host_model:
        arguments["host_model"] = model_loader(settings.host_model)
    arguments |= _texts(settings)
    arguments |= _code(settings)

    acts_otherwise = objects.keys() & {"tools", "make_tools", "environment"} or settings.env or settings.make_tools
    if settings.calculator is None and not acts_otherwise and not _names_tools(settings):
        settings = settings.changed(calculator=True)
    checks = [scorer, *arguments.values(), *objects.values()]
    settings = _without_as_tools(settings, [check for check in checks if callable(check)])
    tools = {name: value for name, value in _tools(settings).items() if value is not None}
    arguments = tools | arguments
    if "tools" in objects:
        arguments["tools"] = [*as_tools(objects["tools"]), *arguments["tools"]]
        settings = settings.changed(needs=["tools"])
    return Origin(anchored(settings, Path()), dict(objects) | arguments)


def _holds_only_names(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return bool(value) and all(map(_holds_only_names, value))
    return isinstance(value, str | os.PathLike)


def _check_needs(settings: AgentSettings, objects: Mapping[str, Any]) -> None:
    if settings.approve is True and "approve" not in objects:
        raise UsageError(
            "approve: true asks at the terminal, in forestep run. Here, pass a function or 'pause' as approve=."
        )
    missing = [name for name in settings.needs if name not in objects and key_for(name) not in settings.given]
    if missing:
        keywords = ", ".join(f"{name}=..." for name in missing)
        raise UsageError(
            f"The agent file needs {' and '.join(missing)}, which could not be written in it. "
            f"Load it with Agent.from_file(FILE, {keywords})."
        )


def _texts(settings: AgentSettings) -> dict[str, Any]:
    if settings.instructions and settings.instructions_file:
        raise UsageError("Give --instructions or --instructions-file, not both.")
    if os.path.isfile(settings.instructions):  # noqa: PTH113 (Path.is_file raises for a text too long to be a name.)
        log.warning("--instructions takes the text itself, not a file. For the contents, use --instructions-file.")
    texts: dict[str, Any] = {}
    if settings.instructions_file:
        text = read_file(Path(settings.instructions_file), _MAX_TEXT_MEGABYTES, settings.encoding)
        texts["instructions"] = unify_line_ends(text).strip()
    if settings.examples:
        texts["examples"] = [_example_text(example, settings.encoding) for example in settings.examples]
    return texts


def _example_text(example: Example, encoding: str | None) -> str:
    if example.file is None:
        return example.text
    return read_file(Path(example.file), _MAX_TEXT_MEGABYTES, encoding)


def _code(settings: AgentSettings) -> dict[str, Any]:
    code = {}
    for key, default_name in FUNCTION_NAMES.items():
        reference = getattr(settings, key)
        if (key, reference) == ("approve", "pause"):
            code[key] = reference
        elif isinstance(reference, str):
            code[key] = load_reference(reference, default_name)
    if settings.output_type:
        code["output_type"] = load_reference(settings.output_type)
    if settings.env and _is_whole_file(settings.env):
        code["environment"] = environment_in(Path(settings.env))
    elif settings.env:
        code["environment"] = load_reference(settings.env)
    if settings.env_options:
        code["environment_options"] = settings.env_options
    return code


def _names_tools(settings: AgentSettings) -> bool:
    return bool(settings.tools or settings.db or settings.shell or settings.mcp)


def _is_whole_file(entry: ToolEntry) -> bool:
    return isinstance(entry, str) and split_reference(entry)[1] is None


def _tool_files(settings: AgentSettings) -> list[Path]:
    return [Path(str(entry)) for entry in settings.tools if _is_whole_file(entry)]


def _without_as_tools(settings: AgentSettings, functions: list[Any]) -> AgentSettings:
    """The settings with those of the functions that stand in a tools file listed under `not_tools`."""
    names = list(settings.not_tools)
    for file in _tool_files(settings):
        for name, function in public_functions(file).items():
            if function in functions and name not in names:
                names.append(name)
    return settings.changed(not_tools=names)


def _tools(settings: AgentSettings) -> dict[str, Any]:
    files = _tool_files(settings)
    hidden: list[object] = []
    for file in files:
        hidden += [function for name, function in public_functions(file).items() if name in settings.not_tools]
    sources = ToolSources(
        tools=files,
        db=settings.db,
        shell=Path(settings.shell) if settings.shell else None,
        mcp=settings.mcp,  # type: ignore[arg-type]
        calculator=bool(settings.calculator),
        read_only=settings.read_only,
        allow_writes=settings.allow_writes,
        encoding=settings.encoding,
    )
    loaded = sources.load(hidden=hidden)
    named = [_one_tool(entry, settings.read_only) for entry in settings.tools if not _is_whole_file(entry)]
    return {"tools": [*named, *loaded.tools], "make_tools": loaded.make_tools, "state": loaded.state}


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

"""From an agent file's keys, which are names and paths, to an `Agent`."""

import inspect
import os
import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from forestep.agent.agent import Agent
from forestep.agent.resolve import as_tools
from forestep.agent.settings import OPTIONS, options_written_as
from forestep.agent_file.keys import KEYS, AgentEntry, AgentFile, ExampleEntry, key_for, nearest
from forestep.agent_file.paths import anchored
from forestep.agent_file.reading import read_agent_file
from forestep.agent_file.references import is_whole_file, load_reference
from forestep.agent_file.tools import hiding, load_tools
from forestep.core.errors import UsageError
from forestep.core.model import Model
from forestep.environments.factory import environment_in
from forestep.models import load_model
from forestep.tables.text import read_file, unify_line_ends
from forestep.tools.function import Tool

_MAX_TEXT_MEGABYTES = 1


def load_agent_file(kind: type[Agent[Any]], path: Path, overrides: Mapping[str, Any]) -> Agent[Any]:
    """Load an agent. An override is read as the file's key if it holds only names, and otherwise goes to `Agent`."""
    parameters = inspect.signature(kind).parameters
    keys = {}
    objects = {}
    for name, value in overrides.items():
        is_key = key_for(name) in KEYS
        if not is_key and name not in parameters:
            raise UsageError(f"There is no option {name}. The nearest is {nearest(name, [*KEYS, *parameters])}.")
        is_text = _holds_only_names(value) or name == "environment_options"
        if name not in parameters or (is_key and is_text and name != "examples"):
            keys[name] = value
        else:
            objects[name] = value
    changes = AgentFile.of(keys)
    return agent_from(load_arguments(read_agent_file(path).overridden_by(changes), objects), kind)


def agent_from(file: AgentFile, kind: type[Agent[Any]] = Agent) -> Agent[Any]:
    """Make the agent of a file whose arguments are loaded."""
    agent = kind(**file.arguments)
    agent.file = file
    return agent


def load_arguments(
    file: AgentFile,
    objects: Mapping[str, Any],
    *,
    scorer: Sequence[object] = (),
    model_loader: Callable[..., Model] = load_model,
    within: tuple[Path, ...] = (),
) -> AgentFile:
    """Return the file with its `arguments` loaded. An agent that would have nothing to act with gets the calculator.

    Args:
        objects: The arguments that the caller gives itself, whose keys are then not loaded.
        scorer: The evaluation's scorers, which may share a file with the tools but must not become tools.
        within: The files of the sub-agents that are being loaded, around this one.
    """
    _check_needs(file, objects)
    if "tools" in objects:
        file = file.overridden_by(AgentFile(tools=[]))
    file = file.without("needs", *map(key_for, objects))
    if "instructions" in objects:
        file = file.without("instructions_file")
    as_given = [*options_written_as("value", "data", "working folder"), "strategy"]
    arguments = {key: value for key, value in file.given.items() if key in as_given}
    if "model" not in objects:  # Before the tools, so that its key is hidden in a database's sample rows.
        arguments["model"] = model_loader(file.model, **file.model_options)
    if file.host_model:
        arguments["host_model"] = model_loader(file.host_model)
    if "fallback_models" in file.given:
        arguments["fallback_models"] = [model_loader(each.model, **each.model_options) for each in file.fallback_models]
    arguments |= _texts(file)
    arguments |= _code(file)

    can_act = {*objects, *arguments} & {"tools", "make_tools", "environment"}
    if file.calculator is None and not (can_act or file.tools or file.db or file.shell or file.mcp):
        file = file.changed(calculator=True)
    model = objects["model"] if "model" in objects else arguments["model"]
    file = hiding(file, [*scorer, *arguments.values(), *objects.values()])
    arguments = load_tools(file, partial(_load_sub_agent, model_loader, within, model, file.read_only)) | arguments
    if "tools" in objects:
        arguments["tools"] = [*as_tools(objects["tools"]), *arguments["tools"]]
        file = file.changed(needs=["tools"])
    return anchored(file, Path()).changed(arguments=dict(objects) | arguments)


def _load_sub_agent(
    model_loader: Callable[..., Model], within: tuple[Path, ...], model: Model, read_only: bool, entry: AgentEntry
) -> Tool:
    """Load a sub-agent's file. It takes `read_only` from the outer agent, and its `model` unless it names one."""
    path = Path(entry.agent).resolve()
    if path in within:
        raise UsageError(f"{path.name} is among its own tools, or those of its sub-agents. Take it out there.")
    file = read_agent_file(path)
    if file.approve is True:  # The outer agent knows whom to ask.
        file = file.changed(approve="pause")
    if read_only:
        file = file.overridden_by(AgentFile(read_only=True))
    objects = {} if file.model or file.model_options else {"model": model}
    agent = agent_from(load_arguments(file, objects, model_loader=model_loader, within=(*within, path)))
    return agent.as_tool(entry.name or re.sub(r"[^\w-]", "_", path.stem), entry.description)


def _holds_only_names(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return bool(value) and all(map(_holds_only_names, value))
    return isinstance(value, str | os.PathLike)


def _check_needs(file: AgentFile, objects: Mapping[str, Any]) -> None:
    if file.approve is True and "approve" not in objects:
        raise UsageError(
            "approve: true asks at the terminal, in forestep run. Here, pass a function or 'pause' as approve=."
        )
    missing = [name for name in file.needs if name not in objects and key_for(name) not in file.given]
    if missing:
        keywords = ", ".join(f"{name}=..." for name in missing)
        raise UsageError(
            f"The agent file needs {' and '.join(missing)}, which could not be written in it. "
            f"Load it with Agent.from_file(FILE, {keywords})."
        )


def _texts(file: AgentFile) -> dict[str, Any]:
    instructions = file.given.get("instructions", "")
    if instructions and file.instructions_file:
        raise UsageError("Give --instructions or --instructions-file, not both.")
    if os.path.isfile(instructions):  # noqa: PTH113 (Path.is_file raises for a text too long to be a name.)
        raise UsageError(
            f"The instructions are only the name of a file. For its text, use --instructions-file {instructions}, "
            "or the key instructions_file."
        )
    texts: dict[str, Any] = {}
    if file.instructions_file:
        text = read_file(Path(file.instructions_file), _MAX_TEXT_MEGABYTES, file.encoding)
        texts["instructions"] = unify_line_ends(text).strip()
    if file.examples:
        texts["examples"] = [_example_text(example, file.encoding) for example in file.examples]
    return texts


def _example_text(example: ExampleEntry, encoding: str | None) -> str:
    if example.file is None:
        return example.text
    return read_file(Path(example.file), _MAX_TEXT_MEGABYTES, encoding)


def _code(file: AgentFile) -> dict[str, Any]:
    """Import the functions and classes that the file names."""
    code = {}
    for name in options_written_as("code"):
        reference = getattr(file, name)
        if (name, reference) == ("approve", "pause"):
            code[name] = reference
        elif isinstance(reference, str) and (name, reference) != ("output_type", ""):
            code[name] = load_reference(reference, OPTIONS[name].function)
    if file.env:
        code["environment"] = environment_in(Path(file.env)) if is_whole_file(file.env) else load_reference(file.env)
    if file.env_options:
        code["environment_options"] = file.env_options
    return code

"""How a stored run knows an agent again. Edits to the user's code and texts count, and edits to ours do not."""

import inspect
import json
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict
from typing import Any

from forestep.agent.bound_arguments import BoundArguments
from forestep.agent.resolve import AgentTool, ResolvedAgent
from forestep.agent.settings import OPTIONS, options_written_as
from forestep.agent.strategy import as_written
from forestep.core.model import Model, ToolSpec
from forestep.core.task import Task
from forestep.core.text import digest
from forestep.core.usage import Limits
from forestep.environments.factory import EnvironmentFactory
from forestep.runs.identity import Label, mark_defaults
from forestep.runs.records import StoredStrategy
from forestep.runs.variants import AgentIdentity
from forestep.tools.calculator import calculator
from forestep.tools.database.tool import Database
from forestep.tools.function import Tool
from forestep.tools.mcp.tool import MCPTool
from forestep.tools.shell import Shell
from forestep.tools.signatures import is_built_in, origin_of


def identify(agent: ResolvedAgent, privileges: Iterable[str] = (), *, with_data: bool = True) -> AgentIdentity:
    """Describe all that the agent's results depend on.

    Args:
        privileges: What the agent is told that a shipped one would not know.
        with_data: Include its databases' contents and its mutable arguments. They change while a shipped agent works.
    """
    setup = _setup(agent)
    details = _details(agent) | BoundArguments.of_agent(agent).details(only_constants=not with_data)
    if not with_data:
        for name, tool in setup["tools"].items():
            details.pop(f"the tables of {name}", None)
            if "data" in tool:
                tool["data"] = dict.fromkeys(tool["data"])
    privileges = list(privileges)
    for sub_agent in agent.sub_agents:
        copied = [tool for tool in (*agent.copied, *agent.copied_inside) if tool in sub_agent.agent.shared_writers]
        inner = identify(sub_agent.agent.with_own_copies(copied), with_data=with_data)
        strategy = {"strategy": inner.strategy.name, "the strategy's code": inner.strategy.code}
        setup["tools"][sub_agent.name] |= strategy | dict(inner.setup)
        details |= {f"{name} in {sub_agent.name}": text for name, text in inner.details.items()}
        privileges += inner.strategy.privileges
    return AgentIdentity(_strategy(agent, privileges), setup, details)


async def environment_details(agent: ResolvedAgent, task: Task) -> dict[str, str]:
    """Make the user's own environment for one task, to read the texts that it may take from other files."""
    if agent.environment is None or is_built_in(agent.environment.kind):
        return {}
    details = {}
    with suppress(Exception):  # The task's episode will report a broken environment.
        world = agent.environment.make(task)
        try:
            texts = [world.instructions, world.cot_instructions or "", *world.examples, *world.cot_examples]
            texts += [f"{action.name}: {_definition(action)}" for action in world.actions or ()]
            details[f"the environment's text for task {task.id}"] = "\n".join(texts)
        finally:
            await world.close()
    return details


def model_details(role: str, model: Model | None) -> dict[str, str]:
    """Return the address at which a model is asked, if it has one."""
    if model is None or model.address is None:
        return {}
    return {f"the address of {role}": model.address}


def code_fingerprint(code: Any) -> str:
    """Return the name of a function or class, with a digest of its source if it is the user's."""
    code = origin_of(code)
    name = getattr(code, "__name__", type(code).__name__)
    if is_built_in(code):
        return name
    try:
        return f"{name} (source {digest(inspect.getsource(code))[:8]})"
    except (OSError, TypeError):
        return name


def _strategy(agent: ResolvedAgent, privileges: Iterable[str]) -> StoredStrategy:
    search = agent.strategy.search
    functions = [value for _, value in search if callable(value)]
    fingerprints = [code_fingerprint(code) for code in [type(search), *functions] if not is_built_in(code)]
    privileges = [*privileges, *agent.model.privileges]
    if agent.prompt.memory:
        privileges += agent.prompt.memory.privileges
    encoders = agent.strategy.encoders.values()
    fingerprints += [encoder.weights_sha256 for encoder in encoders]
    if any(encoder.gold for encoder in encoders):
        privileges.append("encoder trained on gold solutions")
    code = digest(fingerprints) if fingerprints else ""
    written = as_written(agent.settings.strategy)
    return StoredStrategy(str(agent.strategy), search.uses_oracle, privileges, code, written)


def _setup(agent: ResolvedAgent) -> dict[str, Any]:
    """Describe what a stored run must match in full.

    Any key beyond the first ones is there only when its option is set, so that runs from before it still match.
    """
    settings = agent.settings
    limits = asdict(agent.limits)
    setup = {
        "model": agent.model.name,
        "model options": mark_defaults(agent.model.settings, type(agent.model)),
        "host model": agent.host.name if agent.host else None,
        "tools": {tool.name: _tool_fingerprint(tool) for tool in agent.all_tools()},
        "environment": _environment_fingerprint(agent.environment) if agent.environment else None,
        "instructions": settings.instructions,
        "examples": digest(agent.prompt.examples),
        "output type": digest(agent.prompt.output.schema) if agent.prompt.output else None,
        "tool calls": settings.tool_calls,
        "limits": mark_defaults(limits, Limits),
        "seed": settings.seed,
    }
    for name in options_written_as("value"):
        value = getattr(settings, name)
        default = OPTIONS[name].default
        is_unset = value == default or (default is None and not value)
        if name not in limits and not is_unset and OPTIONS[name].changes_results:
            setup.setdefault(name.replace("_", " "), value)
    if agent.prompt.memory:
        setup["memory"] = agent.prompt.memory.digest
    if settings.state:
        setup["state"] = code_fingerprint(settings.state)
    return setup


def _details(agent: ResolvedAgent) -> dict[str, str]:
    """Return texts that must match where a stored run has them, each under the words that a refusal names it by."""
    details = model_details("the model", agent.model) | model_details("the host model", agent.host)
    details["the examples"] = "\n".join(agent.prompt.examples)
    data_may_change = any(not tool.read_only for tool in agent.tools)
    for tool in agent.all_tools():
        if isinstance(tool, Database):
            details[f"max_rows of {tool.name}"] = str(tool.max_rows)
            if tool in agent.copied:
                details[f"the data of {tool.name}"] = tool.content_digest()
            if not data_may_change:
                details[f"the tables of {tool.name}"] = "\n".join(tool.table_lines)
        elif not isinstance(tool, Shell | MCPTool | AgentTool) and tool.function is not calculator:
            details[f"the description of {tool.name}"] = _definition(tool.outline)
            details[f"the notes of {tool.name}"] = _notes(tool)
    return details


def _tool_fingerprint(tool: Tool) -> dict[str, Any]:
    fingerprint: dict[str, Any]
    if isinstance(tool, Shell):
        fingerprint = {"folder": tool.folder.name, "place": digest(str(tool.folder))[:8]}
    elif isinstance(tool, Database):
        fingerprint = tool.engine.fingerprint()
    elif isinstance(tool, MCPTool):
        fingerprint = tool.fingerprint()
    elif isinstance(tool, AgentTool):
        fingerprint = {"description": tool.description}
    else:
        fingerprint = {"code": code_fingerprint(tool.function), "parameters": list(tool.parameters["properties"])}
        if tool.preview_function:
            fingerprint["preview"] = code_fingerprint(tool.preview_function)
    return fingerprint | {"read-only": tool.read_only} | ({"polls": True} if tool.polls else {})


def _environment_fingerprint(factory: EnvironmentFactory) -> dict[str, Any]:
    if is_built_in(factory.kind):
        return {"class": Label(factory.kind.__name__), **mark_defaults(factory.options, factory.kind)}
    return {"class": code_fingerprint(factory.kind), **factory.options}


def _definition(tool: ToolSpec) -> str:
    return f"{tool.description}\n{json.dumps(tool.parameters, indent=1, ensure_ascii=False, sort_keys=True)}"


def _notes(tool: Tool) -> str:
    """Return the lines of a tool's description that its outline lacks. Earlier releases stored only the outline."""
    outlined = set(map(str.strip, tool.outline.description.splitlines()))
    return "\n".join(line for line in tool.description.splitlines() if line.strip() not in {"", *outlined})

"""The agents that a command line names: agent files or Python objects, with the flags laid over them."""

import inspect
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from forestep.agent.agent import Agent
from forestep.agent_file.keys import AgentFile
from forestep.agent_file.loading import agent_from, load_arguments
from forestep.agent_file.reading import read_agent_file
from forestep.agent_file.references import load_reference, split_reference
from forestep.core.errors import ForestepError, UsageError, explain
from forestep.core.model import Model
from forestep.models import load_model, name_and_options
from forestep.tools.calculator import calculator
from forestep.tools.database.tool import Database
from forestep.tools.function import Tool
from forestep.tools.mcp.tool import MCPTool
from forestep.tools.shell import Shell


class ModelCache:
    """Loads each model once, so that the agents of one command share its weights and connections."""

    def __init__(self) -> None:
        self._models: dict[tuple[str, str], Model] = {}

    def load(self, name: str | None, /, **options: Any) -> Model:
        key = (name or "", repr(sorted(options.items())))
        if key not in self._models:
            self._models[key] = load_model(name, **options)
        return self._models[key]


@dataclass(frozen=True)
class AgentSource:
    """One agent that the command line names, whose model and tools are not loaded yet."""

    settings: AgentFile
    reference: str | None = None
    """What `--agent` said."""
    built: Agent[Any] | None = None
    """An agent from Python, over which the settings are laid."""
    function: Callable[..., Any] | None = None
    """A plain function from a question to an answer, which only an evaluation takes."""

    @property
    def label(self) -> str | None:
        """The name that a report shows: the reference, relative to the current folder if it is inside."""
        if self.reference is None:
            return None
        return self.reference.removeprefix(f"{Path.cwd()}{os.sep}")

    @property
    def has_environment(self) -> bool:
        return bool(self.settings.env or (self.built and self.built.resolved.environment))

    def overridden_by(self, values: Mapping[str, Any]) -> "AgentSource":
        return replace(self, settings=self.settings.overridden_by(AgentFile.of(values)))

    def without(self, *keys: str) -> "AgentSource":
        return replace(self, settings=self.settings.without(*keys))

    def on_benchmark(self) -> "AgentSource":
        """Fit the agent to a benchmark, which takes the environment's options. No calculator is added."""
        settings = self.settings.changed(calculator=bool(self.settings.calculator))
        return replace(self, settings=settings if settings.env else settings.without("env_options"))

    def load(self, models: ModelCache, *, scorer: Sequence[object] = (), ask: str | None = None) -> Agent[Any]:
        """Load the agent. `ask` stands for `approve: true`. `scorer` may be in a tools file, and is no tool."""
        if self.function:
            raise UsageError(f"{self.reference} is a plain function, which only eval takes. Name an Agent.")
        objects = {"approve": ask} if self.settings.approve is True else {}
        if self.built:
            return self._changed_agent(self.built, objects, models, scorer)
        file = load_arguments(self.settings, objects, scorer=scorer, model_loader=models.load)
        return agent_from(file.changed(approve=True) if objects else file)

    def _changed_agent(
        self, agent: Agent[Any], objects: dict[str, Any], models: ModelCache, scorer: Sequence[object]
    ) -> Agent[Any]:
        settings = self.settings.changed(calculator=bool(self.settings.calculator))
        model = load_model(agent.settings.model)
        known = name_and_options(model)
        if not settings.model and not settings.model_options:
            objects = objects | {"model": model}
        elif known:
            settings = AgentFile(model=known[0], model_options=known[1]).overridden_by(settings)
        elif not settings.model:
            raise UsageError(f"--model-option cannot change the model of {self.reference}. Give --model too.")
        arguments = load_arguments(settings, objects, scorer=scorer, model_loader=models.load).arguments
        kept = [tool for tool in agent.resolved.tools if not getattr(settings, _key_of(tool))]
        return agent.replace(**(arguments | {"tools": [*kept, *arguments["tools"]]}))


def read_sources(references: Sequence[str], models: Sequence[str], flags: AgentFile) -> list[AgentSource]:
    """Return each agent with each model. With no reference, the flags alone describe the agent."""
    named = [_read_source(reference) for reference in references] or [AgentSource(AgentFile())]
    overrides = [AgentFile.of(flags.given | {"model": model}) for model in models] or [flags]
    sources = []
    for source in named:
        if source.function:
            sources.append(replace(source, settings=flags))
            continue
        for override in overrides:
            sources.append(replace(source, settings=source.settings.overridden_by(override)))
    return sources


def _read_source(reference: str) -> AgentSource:
    place, name = split_reference(reference)
    if name is None and not place.endswith(".py"):
        return AgentSource(read_agent_file(Path(reference)), reference)
    value = load_reference(reference)
    if callable(value) and not _requires_arguments(value):
        value = _call_factory(value, reference)
        if not isinstance(value, Agent):
            raise UsageError(f"{reference} takes no question, so it must return an Agent, not {type(value).__name__}.")
    if isinstance(value, Agent):
        return AgentSource(AgentFile(), reference, built=value)
    if not callable(value):
        raise UsageError(f"{reference} must be an Agent or a function, not {type(value).__name__}.")
    return AgentSource(AgentFile(), reference, function=value)


def _requires_arguments(function: Callable[..., Any]) -> bool:
    """Whether a function needs arguments. `*args` counts, since that is how a decorator hides a question."""
    try:
        signature = inspect.signature(function)
        signature.bind()
    except (TypeError, ValueError):
        return True
    return any(parameter.kind is parameter.VAR_POSITIONAL for parameter in signature.parameters.values())


def _call_factory(factory: Callable[[], Any], reference: str) -> Any:
    try:
        return factory()
    except ForestepError:
        raise
    except Exception as error:
        raise UsageError(f"{reference} failed: {explain(error)}") from None


def _key_of(tool: Tool) -> str:
    """Return the key, or flag, that replaces a tool of this kind."""
    if isinstance(tool, Database):
        return "db"
    if isinstance(tool, Shell):
        return "shell"
    if isinstance(tool, MCPTool):
        return "mcp"
    return "calculator" if tool.function is calculator else "tools"

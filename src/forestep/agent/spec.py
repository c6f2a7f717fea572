"""All that an agent is made of, as the user gave it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, TypeAlias

from forestep.agent.fingerprints import code_fingerprint, environment_fingerprint, tool_fingerprint
from forestep.agent.strategy import StrategyLike
from forestep.core.approval import Approver
from forestep.core.environment import Environment
from forestep.core.errors import Abort, UsageError, explain, is_disk_full
from forestep.core.model import Model
from forestep.core.options import Temperature
from forestep.core.secrets import keep_environment_secrets
from forestep.core.task import Task
from forestep.core.text import digest
from forestep.core.usage import Limits
from forestep.environments.factory import EnvironmentFactory
from forestep.environments.toolbox import Toolbox
from forestep.environments.with_tools import EnvironmentWithTools
from forestep.policy.prompter import ToolCalls
from forestep.policy.setup import PromptSetup
from forestep.runs.identity import mark_defaults
from forestep.runs.journal import Journal
from forestep.tools import episode_tools
from forestep.tools.database.tool import Database
from forestep.tools.function import Tool

Tools: TypeAlias = Iterable[Tool | Callable[..., Any]]


def as_tools(tools: Tools) -> list[Tool]:
    if isinstance(tools, str) or not isinstance(tools, Iterable):
        raise UsageError(f"tools must be a list of functions, not {tools!r}.")
    return [Tool.of(tool) for tool in tools]


@dataclass(frozen=True)
class AgentSpec:
    """The fields are `Agent`'s arguments. It can be pickled, to reach another process."""

    model: Model
    host: Model | None
    strategy: StrategyLike
    """As it was written. Its open options are only decided where it runs, since a benchmark has its own defaults."""
    tools: Sequence[Tool]
    make_tools: Callable[..., Tools] | None
    environment: EnvironmentFactory | None
    prompt: PromptSetup
    limits: Limits
    approve: Approver | None
    verify: Callable[..., Any] | None
    evaluator: Callable[..., Any] | None
    encoder: Path | None
    tool_calls: ToolCalls
    seed: int
    temperature: Temperature | None = None
    """The agent's own, or else its model's."""
    state: Callable[..., Any] | None = None
    copied: Sequence[Database] = ()
    """Each episode gets its own copy of these. A resumed one rebuilds it by making its calls again."""
    sample_task: Task | None = None
    """A `make_tools` that takes a task builds this one's tools, to describe the agent before it runs."""

    @property
    def has_tools(self) -> bool:
        return bool(self.tools or self.make_tools or self.copied)

    def describe(self) -> dict[str, Any]:
        """All that a result depends on, apart from the strategy and the task. A stored run keeps it as its setup."""
        return {
            "model": self.model.name,
            "model options": mark_defaults(self.model.settings, type(self.model)),
            "host model": self.host.name if self.host else None,
            "tools": {tool.name: tool_fingerprint(tool) for tool in self.all_tools()},
            "environment": environment_fingerprint(self.environment) if self.environment else None,
            "instructions": self.prompt.instructions,
            "examples": digest(self.prompt.examples),
            "output type": digest(self.prompt.output.schema) if self.prompt.output else None,
            "tool calls": self.tool_calls,
            "limits": mark_defaults(asdict(self.limits), Limits),
            "seed": self.seed,
            **self._later_options(),
        }

    def _later_options(self) -> dict[str, Any]:
        """Each is described only when it is set, so that runs from before it existed still match."""
        options = {
            "temperature": self.temperature or None,
            "memory": self.prompt.memory.digest if self.prompt.memory else None,
            "tool descriptions": dict(self.prompt.tool_descriptions) or None,
            "compact prompt": self.prompt.compact or None,
            "state": code_fingerprint(self.state) if self.state else None,
        }
        return {name: value for name, value in options.items() if value is not None}

    def all_tools(self) -> list[Tool]:
        return [*self.tools, *self._private_tools(self.sample_task), *self.copied]

    def make_environment(self, task: Task, journal: Journal) -> Environment:
        """A fresh one, which never sees the expected answer."""
        keep_environment_secrets()
        if self.environment is None:
            return self.make_toolbox(task, journal)
        with blaming(self.environment.kind.__name__):
            world = self.environment.make(task)
        return EnvironmentWithTools(world, self.make_toolbox(task, journal)) if self.has_tools else world

    def make_toolbox(self, task: Task | None, journal: Journal) -> Toolbox:
        private = self._private_tools(task)
        copies = [database.copy() for database in self.copied]
        blind = task.without_expected() if task else Task("", "")
        return Toolbox(blind, self.tools, private, self.limits, self.approve, journal, copies)

    def with_own_copies(self, databases: Sequence[Database]) -> "AgentSpec":
        shared = [tool for tool in self.tools if tool not in databases]
        return replace(self, tools=shared, copied=[*self.copied, *databases])

    def _private_tools(self, task: Task | None) -> list[Tool]:
        if self.make_tools is None:
            return []
        with blaming("make_tools"):
            return as_tools(episode_tools.build(self.make_tools, task))


@contextmanager
def blaming(maker: str) -> Iterator[None]:
    """Name the user's code in any error of the block."""
    try:
        yield
    except Abort:
        raise
    except Exception as error:
        if is_disk_full(error):
            raise Abort(f"{maker} failed: {explain(error)}. Free some space, and run it again.") from error
        raise UsageError(f"{maker} failed: {explain(error)}") from error

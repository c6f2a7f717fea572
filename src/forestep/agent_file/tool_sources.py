"""An agent's tools from names and paths."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from forestep.agent.spec import Tools, as_tools, blaming
from forestep.core.errors import UsageError
from forestep.core.task import Task
from forestep.tools import episode_tools
from forestep.tools.calculator import calculator
from forestep.tools.database.tool import Database
from forestep.tools.function import Tool
from forestep.tools.loading import public_functions
from forestep.tools.mcp import gather_mcp, name_apart
from forestep.tools.shell import Shell


@dataclass(frozen=True)
class LoadedTools:
    """The fields are `Agent`'s arguments."""

    tools: list[Tool]
    make_tools: Callable[..., Tools] | None = None
    state: Callable[..., Any] | None = None


@dataclass(frozen=True)
class ToolSources:
    """Where an agent's tools come from. The fields are named after the flags."""

    tools: Sequence[Path] = ()
    db: Sequence[str] = ()
    shell: Path | None = None
    mcp: Sequence[str] = ()
    calculator: bool = False
    read_only: bool = False
    allow_writes: bool = False
    encoding: str | None = None

    @property
    def is_empty(self) -> bool:
        return not (self.tools or self.db or self.shell or self.mcp)

    def load(self, hidden: Sequence[object] = ()) -> LoadedTools:
        """The shared tools, and one function for the files' `make_tools`. `hidden` functions are not for the model."""
        if self.read_only and self.allow_writes:
            raise UsageError("--read-only and --allow-writes contradict each other. Give one of them.")
        tools, factories, states = self._from_files(hidden)
        if len(states) > 1:
            raise UsageError("Several tools files define state(). Keep one, and have it return all of the state.")
        if self.db:
            tools.append(Database(*self.db, writable=self.allow_writes, encoding=self.encoding))
        if self.shell:
            tools.append(Shell(self.shell, writable=self.allow_writes))
        if self.calculator:
            tools.append(Tool(calculator))
        if self.mcp:
            offered = gather_mcp(self.mcp, read_only=self.read_only)
            tools += name_apart(offered, taken=[tool.name for tool in tools])

        return LoadedTools(tools, self._joined(factories), states[0] if states else None)

    def _from_files(self, hidden: Sequence[object]) -> tuple[list[Tool], list[Any], list[Any]]:
        """The shared tools, each `make_tools`, and each `state` that stands beside one."""
        tools = []
        factories: list[Any] = []
        states = []
        for file in self.tools:
            functions = {name: found for name, found in public_functions(file).items() if found not in hidden}
            if callable(functions.get("make_tools")):
                factories.append(functions.pop("make_tools"))
                if episode_tools.is_state_function(functions.get("state")):
                    states.append(functions.pop("state"))
                    functions = _not_made_by(factories[-1], functions)
            tools += [Tool.of(function, read_only=self.read_only) for function in functions.values()]
        return tools, factories, states

    def _joined(self, factories: Sequence[Callable[..., Tools]]) -> Callable[..., Tools] | None:
        """One function that builds the tools of them all. It takes a task only if one of them does."""

        def make_tools_for(task: Task | None) -> Tools:
            made = []
            for factory in factories:
                made += [Tool.of(function, read_only=self.read_only) for function in episode_tools.build(factory, task)]
            return made

        def make_tools() -> Tools:
            return make_tools_for(None)

        if not factories:
            return None
        return make_tools_for if any(map(episode_tools.takes_task, factories)) else make_tools


def _not_made_by(make_tools: Callable[..., Tools], functions: dict[str, Any]) -> dict[str, Any]:
    """A `make_tools` that resets its file's globals returns the file's own functions, which are then not shared."""
    if not functions:
        return functions
    with blaming("make_tools"):
        made = {tool.name for tool in as_tools(episode_tools.build(make_tools, None))}
    return {name: function for name, function in functions.items() if Tool.of(function).name not in made}

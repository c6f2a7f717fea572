"""An agent from names and paths, as the command line gives them."""

import logging
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from forestep.agent.agent import Agent
from forestep.agent.spec import Tools
from forestep.core.errors import UsageError
from forestep.environments.factory import environment_in
from forestep.models import load_model
from forestep.tables.text import read_file
from forestep.tools.calculator import calculator
from forestep.tools.database import Database
from forestep.tools.function import Tool
from forestep.tools.loading import function_in, public_functions
from forestep.tools.mcp import gather_mcp, name_apart
from forestep.tools.shell import Shell

log = logging.getLogger("forestep")
_MAX_EXAMPLE_MEGABYTES = 1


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

    def load(self, hidden: Sequence[object] = ()) -> tuple[list[Tool], Callable[[], Tools] | None]:
        """The shared tools, and one function for the files' `make_tools`. `hidden` functions are not for the model."""
        if self.read_only and self.allow_writes:
            raise UsageError("--read-only and --allow-writes contradict each other. Give one of them.")
        tools, factories = self._from_files(hidden)
        if self.db:
            tools.append(Database(*self.db, writable=self.allow_writes, encoding=self.encoding))
        if self.shell:
            tools.append(Shell(self.shell, writable=self.allow_writes))
        if self.calculator:
            tools.append(Tool(calculator))
        if self.mcp:
            offered = gather_mcp(self.mcp, read_only=self.read_only)
            tools += name_apart(offered, taken=[tool.name for tool in tools])

        def make_tools() -> Tools:
            made = []
            for factory in factories:
                made += [Tool.of(function, read_only=self.read_only) for function in factory()]
            return made

        return tools, make_tools if factories else None

    def _from_files(self, hidden: Sequence[object]) -> tuple[list[Tool], list[Callable[[], Tools]]]:
        tools = []
        factories = []
        for file in self.tools:
            for name, function in public_functions(file).items():
                if function in hidden:
                    continue
                if name == "make_tools" and callable(function):
                    factories.append(function)
                else:
                    tools.append(Tool.of(function, read_only=self.read_only))
        return tools, factories


def load_agent(
    model: str | None,
    model_options: Mapping[str, Any],
    sources: ToolSources,
    *,
    env: Path | None = None,
    verify: Path | None = None,
    evaluator: Path | None = None,
    examples: Sequence[Path] = (),
    instructions: str = "",
    scorer: object = None,
    on_benchmark: bool = False,
    **options: Any,
) -> Agent[Any]:
    """An agent that would have nothing to act with gets the calculator.

    Args:
        scorer: The evaluation's scorer, which may share a file with the tools but must not become one.
        on_benchmark: A benchmark will bring the environment.
        options: Passed to `Agent` as they are.
    """
    if os.path.isfile(instructions):  # noqa: PTH113 (Path.is_file raises for a text that is too long to be a name.)
        log.warning(
            '--instructions takes the text itself, not a file. For the contents, write "$(cat %s)".', instructions
        )
    verify_function = function_in(verify, "verify") if verify else None
    evaluate_function = function_in(evaluator, "evaluate") if evaluator else None
    if sources.is_empty and not env and not on_benchmark:
        sources = replace(sources, calculator=True)
    loaded_model = load_model(model, **model_options)  # First, so that its key is hidden in a database's sample rows.
    tools, make_tools = sources.load(hidden=[scorer, verify_function, evaluate_function])
    return Agent(
        loaded_model,
        tools,
        make_tools=make_tools,
        environment=environment_in(env) if env else None,
        verify=verify_function,
        evaluator=evaluate_function,
        instructions=instructions,
        examples=[read_file(file, _MAX_EXAMPLE_MEGABYTES, sources.encoding) for file in examples],
        **options,
    )

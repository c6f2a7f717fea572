"""The world made of the user's tools."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import Self, TypeAlias

from forestep.core.concurrency import call_user
from forestep.core.environment import Environment, Observation
from forestep.core.errors import UsageError, explain
from forestep.core.graph import Call
from forestep.core.usage import Limits
from forestep.tools.function import Tool

Approver: TypeAlias = Callable[[Call], bool | str | Awaitable[bool | str]]
"""Returns `True` to let a call run. `False` refuses it, and so does a string, which the model gets as the reason."""


def check_names(tools: Sequence[Tool]) -> None:
    names = [tool.name for tool in tools]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise UsageError(f'Two tools are called {repeated[0]}. Rename one: tool(function, name="...").')


class Toolbox(Environment):
    def __init__(self, tools: Sequence[Tool], limits: Limits, approve: Approver | None = None) -> None:
        self.actions = tools
        self.instructions = "\n\n".join(tool.instructions for tool in tools if tool.instructions)
        self.examples = [example for tool in tools for example in tool.examples]
        self._tools = {tool.name: tool for tool in tools}
        self._limits = limits
        self._approve = approve

    async def reset(self) -> Observation:
        return Observation("")

    async def step(self, action: Call) -> Observation:
        tool = self._tools[action.tool]
        if self._approve and not tool.read_only and (verdict := await call_user(self._approve, action)) is not True:
            reason = f" Their reason: {verdict}" if verdict and isinstance(verdict, str) else ""
            return Observation(f"The user refused this call, so it did not run.{reason}", failed=True)
        return await self._run(tool, action)

    async def fork(self) -> Self:
        return self

    async def _run(self, tool: Tool, action: Call) -> Observation:
        failed = True
        try:
            async with asyncio.timeout(self._limits.tool_timeout) as clock:
                text = await tool.run(action.args) or "(no output)"
            failed = False
        except Exception as error:
            if clock.expired():
                doubt = "" if tool.read_only else " It may still take effect."
                text = f"Error: {tool.name} timed out after {self._limits.tool_timeout:g} seconds.{doubt}"
            else:
                text = f"Error: {explain(error).removeprefix('ValueError: ')}"
        return Observation(text, failed=failed)

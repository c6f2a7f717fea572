"""The world made of the user's tools."""

import asyncio
import copy
from collections import Counter, defaultdict
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from typing import Self

from forestep.core import tracing
from forestep.core.environment import AskApproval, Environment, Observation
from forestep.core.errors import Abort, UsageError, explain_plainly
from forestep.core.graph import ERROR_LABEL, Call
from forestep.core.task import Task
from forestep.core.text import NO_OUTPUT, digest, sanitize, shorten
from forestep.core.usage import Limits
from forestep.runs.journal import Journal, PromptInputs
from forestep.tools.database.tool import Database
from forestep.tools.function import Tool

_UNFINISHED = "This call began before an interruption, so it may or may not have taken effect. It will not run again."


class Toolbox(Environment):
    """Runs tools. Calls to the `shared` ones go through the journal, so that a resumed episode never repeats a write.

    `private` tools keep their state inside the episode, and are simply run again to rebuild it. So are the `copies`
    of databases, which are deleted when the episode ends.
    """

    knows_success = False
    may_replace_answer = False
    cot_instructions = ""

    def __init__(
        self,
        task: Task,
        shared: Sequence[Tool],
        private: Sequence[Tool],
        limits: Limits,
        journal: Journal,
        copies: Sequence[Database] = (),
    ) -> None:
        super().__init__(task)
        tools = [*shared, *private, *copies]
        self.actions = tools
        self.tools: dict[str, Tool] = {}
        self.examples: list[str] = []
        for tool in tools:
            if tool.name in self.tools:
                raise UsageError(f'Two tools are called {tool.name}. Rename one: tool(function, name="...").')
            self.tools[tool.name] = tool
            self.examples += tool.examples
        self.instructions = sanitize("\n\n".join(tool.instructions for tool in tools if tool.instructions))
        self.resettable = all(tool.read_only for tool in tools)
        self.unfinished: dict[str, Call] = {}
        """Writes that an earlier process began, and whose outcome nobody knows."""
        self.own_writers = [tool for tool in [*private, *copies] if not tool.read_only and not _is_on_server(tool)]
        """The tools whose writes stay inside this episode."""
        self.after_write: Callable[[Call, bool], Awaitable[None]] | None = None
        """Called after each call that may have written, with whether it failed."""
        self.ask_approval: AskApproval = _approve_all
        """Asked by `step`, so that code which calls that directly cannot pass the agent's approver by."""
        self._shared = shared
        self._copies = copies
        self._limits = limits
        self._journal = journal
        self._times_called: Counter[str] = Counter()
        self._seen: frozenset[tuple[str, bool]] = frozenset()
        """The results that the agent has seen. While tools only read, that is all the state there is."""
        self._results: dict[str, Observation] | None = None
        self._unguarded_writers = {tool.name for tool in shared if not tool.read_only}
        self._locks: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    def on_tree_search(self) -> None:
        """Make equal calls only once from now on, whichever fork asks."""
        self._results = {}

    async def on_follow_up(self) -> Observation:
        return await self.reset()

    def is_undone_by_reset(self, action: Call) -> bool:
        return False

    async def reset(self) -> Observation:
        if self._unguarded_writers:
            current = PromptInputs(self.instructions, self.examples)
            inputs = self._journal.expect_writes(self._unguarded_writers, current)
            self.instructions = inputs.instructions
            self.examples = inputs.examples
            self._unguarded_writers = set()
        self._seen = frozenset()
        return Observation("", state=self._seen)

    async def fork(self) -> Self:
        return copy.copy(self)

    async def close(self) -> None:
        for database in self._copies:
            database.delete_copy()

    async def step(self, action: Call) -> Observation:
        return await self.step_if_approved(action, self.ask_approval)

    async def step_if_approved(self, action: Call, ask_approval: AskApproval) -> Observation:
        """Run a call, unless its result is saved. A refusal is saved too, so that a replay asks nobody again."""
        if self._results is None:
            result = await self._call(action, ask_approval)
        else:
            result = await self._call_once(action, ask_approval, self._results)
        if self.after_write and self.is_write(action):
            await self.after_write(action, result.failed)
        self._seen |= {(action.key, result.failed)}
        return replace(result, state=self._seen)

    def is_write(self, action: Call) -> bool:
        return self.tools[action.tool].is_write(action.args)

    def only_reads(self, action: Call) -> bool:
        tool = self.tools[action.tool]
        return tool.read_only or not (self.is_write(action) or _is_on_server(tool))

    async def preview(self, action: Call) -> Observation | None:
        """Run the tool's preview, if it has one. Nothing changes, so it is neither saved nor approved."""
        tool = self.tools[action.tool]
        if not tool.has_preview:
            return None
        return await self._observe(tool.preview(action.args), f"The preview of {tool.name}", may_write=False)

    async def _call_once(self, action: Call, ask_approval: AskApproval, results: dict[str, Observation]) -> Observation:
        """Reuse the result of an equal call. A failure is not reused, since the next try may work."""
        async with self._locks[action.key]:
            if action.key in results:
                return results[action.key]
            result = await self._call(action, ask_approval)
            if not result.failed:
                results[action.key] = result
            return result

    async def _call(self, action: Call, ask_approval: AskApproval) -> Observation:
        tool = self.tools[action.tool]
        if tool not in self._shared:
            return await ask_approval(action) or await self._run(tool, action)
        self._times_called[action.key] += 1
        key = digest(action.key, self._times_called[action.key])
        saved = self._journal.result(key)
        if saved is not None:
            return saved
        if action.key in self.unfinished or self._journal.was_begun(key):
            self.unfinished[action.key] = action
            return Observation(_UNFINISHED, failed=True)
        self._journal.check_replay()
        result = await ask_approval(action)
        if result is None:
            if not tool.read_only:
                await self._journal.begin(key, action)
            result = await self._run(tool, action)
        self._journal.save_result(key, action, result)
        if not tool.read_only:
            await self._journal.after_write()
        return result

    async def _run(self, tool: Tool, action: Call) -> Observation:
        with tracing.tool_span(action) as span:
            result = await self._observe(tool.run(action.args), tool.name, may_write=not tool.read_only)
            tracing.note_observation(span, result.text, failed=result.failed)
        return result

    async def _observe(self, running: Awaitable[str], name: str, *, may_write: bool) -> Observation:
        """Await a tool within the time limit. Any error but `Abort` becomes a failed result, for the model."""
        failed = True
        try:
            async with asyncio.timeout(self._limits.tool_timeout) as clock:
                text = await running or NO_OUTPUT
            failed = False
        except Abort:
            raise
        except Exception as error:
            if clock.expired():
                doubt = " It may still take effect." if may_write else ""
                text = f"{ERROR_LABEL}{name} timed out after {self._limits.tool_timeout:g} seconds.{doubt}"
            else:
                text = ERROR_LABEL + explain_plainly(error)
        return Observation(shorten(sanitize(text), self._limits.max_observation), failed=failed)


async def _approve_all(action: Call) -> None:
    return None


def _is_on_server(tool: Tool) -> bool:
    return isinstance(tool, Database) and not tool.copyable

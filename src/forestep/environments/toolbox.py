"""The world made of the user's tools."""

import asyncio
import copy
import logging
import secrets
from collections import Counter, defaultdict
from collections.abc import Awaitable, Callable, Coroutine, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NoReturn, Self, TypeAlias

from forestep.core import tracing
from forestep.core.concurrency import LastingTask, to_the_end
from forestep.core.environment import AskApproval, Environment, Observation
from forestep.core.errors import Abort, UsageError, explain_plainly, leaves_outcome_unknown
from forestep.core.graph import ERROR_LABEL, Call
from forestep.core.run_context import RunContext
from forestep.core.task import Task
from forestep.core.text import NO_OUTPUT, as_kept, digest, sanitize, shorten
from forestep.core.usage import Limits, Usage, collecting_usage
from forestep.runs.journal import Journal, PromptInputs, call_key
from forestep.tools.database.sqlite import SQLiteCopies
from forestep.tools.database.tool import Database
from forestep.tools.function import Tool
from forestep.tools.shell import SandboxTool, Workspaces, with_file_tools

log = logging.getLogger("forestep")

UNFINISHED = "This call began before an interruption, so it may or may not have taken effect. It will not run again."
_IN_DOUBT = "The same call was made before, and may or may not have taken effect. It will not run again."
_SECONDS_FOR_LATE_WRITES = 10

Delegate: TypeAlias = Callable[[Call, str], Awaitable[Observation]]
"""Runs a sub-agent for a call, which has this key in the journal."""


class Toolbox(Environment):
    """Runs tools. Calls to the `shared` ones go through the journal, so that a resumed episode never repeats a write.

    `private` tools keep their state inside an evaluation's episode, and are simply run again to rebuild it. So are the
    `copies` of databases, which are deleted when the episode ends. Unless it `is_live`, `RunContext.database` gives
    copies too.

    A write that has begun is never cancelled, and one whose outcome is unknown is never repeated.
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
        *,
        built: object = None,
        is_live: bool = False,
    ) -> None:
        super().__init__(task)
        taken = [tool.name for tool in (*shared, *private, *copies)]
        shared = with_file_tools(shared, taken)
        private = with_file_tools(private, taken)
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
        """The writes of this episode whose outcome nobody knows."""
        self.own_writers = [tool for tool in [*private, *copies] if not tool.read_only and not _is_on_server(tool)]
        """The tools whose writes stay inside this episode."""
        self.built = built
        """The object in which the private tools keep their state, if `make_tools` gave it."""
        self.after_write: Callable[[Call, bool], Awaitable[None]] | None = None
        """Called after each call that may have written, with whether it failed."""
        self.ask_approval: AskApproval = _approve_all
        """Asked by `step`, so that code which calls that directly cannot pass the agent's approver by."""
        self.sub_agents: dict[str, Delegate] = {}
        """By the tool's name. Such a call is neither approved nor saved, since the sub-agent's own calls are."""
        self.count_usage: Callable[[str, Usage], None] = lambda key, usage: None
        """Told what agents used inside the call with this key. For a replayed call it must know that itself."""
        self.copies = copies
        self._workspaces = Workspaces()
        self._files = SQLiteCopies()
        self.context = RunContext(task.data, copy_of=None if is_live else self._files.copy_of)
        self._run_id = secrets.token_hex(12)
        self._in_doubt: set[str] = set()
        self._as_run: dict[str, Call] = {}
        """The calls that an approver has just corrected, by their keys before that."""
        self._late_writes: dict[LastingTask[str | Observation], str] = {}
        self._shared = shared
        self._limits = limits
        self._journal = journal
        self._times_called: Counter[str] = Counter()
        self._seen: frozenset[tuple[object, ...]] = frozenset()
        """The results that the agent has seen. While tools only read, that is all the state there is."""
        self._results: dict[str, Observation] | None = None
        self._unguarded_writers = {tool.name for tool in shared if not tool.read_only}
        self._locks: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    def join(self, run_id: str, session: str | None, earlier: Iterable[Call]) -> None:
        """Name the run and its session for the tools, and take in the calls of the conversation's earlier turns."""
        self._run_id = run_id
        self.context = replace(self.context, session=session)
        for call in earlier:
            if call.unsure and call.tool in self.tools:
                self._in_doubt.update(self._spellings(call))

    def work_for(self, outer: "Toolbox") -> None:
        """Become a sub-agent's tools. They get the outer episode's copies, and neither repeats the other's doubts."""
        self.context = outer.context
        self.unfinished = outer.unfinished
        outer._in_doubt |= self._in_doubt
        self._in_doubt = outer._in_doubt

    def add_sub_agent(self, tool: Tool, delegate: Delegate) -> None:
        self.sub_agents[tool.name] = delegate
        if not tool.read_only:
            self._unguarded_writers.add(tool.name)

    def runs_beside_others(self, action: Call) -> bool:
        """Say whether a call may run at the same time as others. A shell's commands build on each other."""
        tool = self.tools.get(action.tool)
        return tool is not None and tool.read_only and not isinstance(tool, SandboxTool)

    def is_in_doubt(self, action: Call) -> bool:
        """Say whether a call repeats a write whose outcome is unknown."""
        if not self._in_doubt or action.tool not in self.tools:
            return False
        return not self._in_doubt.isdisjoint(self._spellings(action))

    def on_tree_search(self) -> None:
        """Make equal calls only once from now on, whichever fork asks."""
        self._results = {}
        self._workspaces.are_kept = False  # What no state holds, such as a job, would pass from branch to branch.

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
        await self._workspaces.close()
        return Observation("", state=self._seen)

    async def fork(self) -> Self:
        return copy.copy(self)

    async def close(self) -> None:
        """Give the writes that timed out some more time, since the process may be about to end."""
        if self._late_writes:
            _, running = await to_the_end(asyncio.wait(self._late_writes, timeout=_SECONDS_FOR_LATE_WRITES))
            for write in running:
                write.let_go()
                log.warning("%s is still running, and is cut short if the process ends.", self._late_writes[write])
        await self._workspaces.close()
        for database in self.copies:
            database.delete_copy()
        self._files.delete()

    async def step(self, action: Call) -> Observation:
        return await self.step_if_approved(action, self.ask_approval)

    async def step_if_approved(self, action: Call, ask_approval: AskApproval) -> Observation:
        """Run a call, unless its result is saved. A refusal is saved too, so that a replay asks nobody again."""
        name = action.key + (action.shell_state or "")
        if self._results is None or action.polls:
            result = await self._call(action, ask_approval)
        else:
            result = await self._call_once(name, action, ask_approval, self._results)
        if self.after_write and self.is_write(action):
            await self.after_write(self._as_run.pop(action.key, action), result.failed)
        self._seen |= {(name, result.failed, len(self._seen) if action.polls else None)}  # Time passes with a poll.
        return replace(result, state=self._seen)

    def is_write(self, action: Call) -> bool:
        """Say whether a call may change something. A faulty one beside good ones may name no tool."""
        return action.tool in self.tools and self.tools[action.tool].is_write(action.args)

    def only_reads(self, action: Call) -> bool:
        tool = self.tools[action.tool]
        return tool.read_only or not (self.is_write(action) or _is_on_server(tool))

    async def preview(self, action: Call) -> Observation | None:
        """Run the tool's preview, if it has one. Nothing changes, so it is neither saved nor approved."""
        tool = self.tools[action.tool]
        if not tool.has_preview:
            return None
        return await self._observe(tool.preview(action.args, self.context), f"The preview of {tool.name}")

    async def _call_once(
        self, name: str, action: Call, ask_approval: AskApproval, results: dict[str, Observation]
    ) -> Observation:
        """Reuse the result of an equal call. A failure is not reused, since the next try may work."""
        async with self._locks[name]:
            if name in results:
                return results[name]
            result = await self._call(action, ask_approval)
            if not result.failed:
                results[name] = result
            return result

    async def _call(self, action: Call, ask_approval: AskApproval) -> Observation:
        self._times_called[action.key] += 1
        key = self._journal.scope + call_key(action, self._times_called[action.key])
        if delegate := self.sub_agents.get(action.tool):
            return await delegate(action, key)
        is_shared = self.tools[action.tool] in self._shared
        result = None
        if is_shared:
            result = self._saved_result(key)
        if result is None and self.is_in_doubt(action):
            return Observation(_IN_DOUBT, failed=True)
        if result is None:
            result = await self._call_afresh(action, key, self._journal if is_shared else Journal(), ask_approval)
        if result.unsure:
            self.unfinished[action.key] = action
            self._in_doubt.update(self._spellings(action))
        return result

    def _saved_result(self, key: str) -> Observation | None:
        result = self._journal.result(key)
        if result is None:
            return Observation(UNFINISHED, failed=True, unsure=True) if self._journal.was_begun(key) else None
        self.count_usage(key, Usage())
        state = self._journal.result(f"{key}/shell")
        return replace(result, shell_state=state.text) if state else result

    async def _call_afresh(self, action: Call, key: str, journal: Journal, ask_approval: AskApproval) -> Observation:
        """Run a call if it is approved, and save its result. From when a write is saved as begun, nothing stops it."""
        journal.check_replay()
        approved = await ask_approval(action)
        may_write = isinstance(approved, Call) and not self.only_reads(approved)

        async def run_and_save() -> Observation:
            result = approved if isinstance(approved, Observation) else await self._run(approved, key)
            ran = approved if isinstance(approved, Call) else action
            if ran.args != action.args:
                self._as_run[action.key] = ran
                self._in_doubt.update(self._spellings(ran) if result.unsure else ())
                result = replace(result, text=f"An operator approved it as {ran}, and that ran.\n{result.text}")
            # Now, since the run may be saved or cancelled before its caller does that.
            result.note_on(action, self._limits.max_observation)
            if result.shell_state is not None:
                journal.save_note(f"{key}/shell", result.shell_state)
            journal.save_result(key, ran, result)
            if may_write:
                await journal.after_write()
            return result

        if isinstance(approved, Observation) or not may_write:
            return await run_and_save()
        action.unsure = True  # So it stands in the saved run, should the process die now.
        try:
            await journal.begin(key, approved)
        except BaseException:
            action.unsure = False
            raise
        return await to_the_end(run_and_save())

    async def _run(self, action: Call, key: str) -> Observation:
        tool = self.tools[action.tool]
        context = replace(self.context, call_id=digest(self._run_id, key))
        if context.copy_of and tool in self._shared and not tool.read_only:
            context = replace(context, copy_of=partial(_refuse_copy, tool))
        if isinstance(tool, SandboxTool):
            running: Coroutine[Any, Any, str | Observation] = self._workspaces.run(tool, action)
        else:
            running = tool.run(action.args, context)
        with tracing.tool_span(action) as span, collecting_usage() as used:
            if self.only_reads(action):
                result = await self._observe(running, action.tool)
            else:
                write = LastingTask(running)
                result = await self._observe(asyncio.shield(write), action.tool, may_write=True)
                if not write.done():
                    self._late_writes[write] = str(action)
            tracing.note_observation(span, shorten(result.text, self._limits.max_observation), failed=result.failed)
        self.count_usage(key, sum(used, Usage()))
        return result

    async def _observe(
        self, running: Awaitable[str | Observation], name: str, *, may_write: bool = False
    ) -> Observation:
        """Await a tool within the time limit. Any error but `Abort` becomes a failed result, for the model."""
        try:
            async with asyncio.timeout(self._limits.tool_timeout) as clock:
                returned = await running or NO_OUTPUT
            result = Observation(returned) if isinstance(returned, str) else returned
        except Abort:
            raise
        except Exception as error:
            if clock.expired():
                text = f"{ERROR_LABEL}{name} timed out after {self._limits.tool_timeout:g} seconds."
            else:
                text = ERROR_LABEL + explain_plainly(error)
            is_unsure = may_write and leaves_outcome_unknown(error)
            if is_unsure:
                text += " It may still take effect." if clock.expired() else "\nIt may have taken effect all the same."
            result = Observation(text, failed=True, unsure=is_unsure)
        return replace(result, text=as_kept(result.text))

    def _spellings(self, action: Call) -> list[str]:
        """Return a call's key, and its key with defaults filled in, which equal calls share."""
        keys = [action.key]
        with suppress(ValueError):
            keys.append(Call(action.tool, self.tools[action.tool].real_values(action.args)).key)
        return keys


def _refuse_copy(tool: Tool, path: Path) -> NoReturn:
    """Keep a shared writer from an episode's copy. Its calls never run twice, so a resumed copy would lack them."""
    raise Abort(
        f"{tool.name} may write, and asks for an episode's own copy of {path.name}, but all episodes share this tool. "
        "Return it from make_tools(), or if it only reads, declare that with @tool(read_only=True)."
    )


async def _approve_all(action: Call) -> Call:
    return action


def _is_on_server(tool: Tool) -> bool:
    return isinstance(tool, Database) and not tool.copyable

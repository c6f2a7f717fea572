"""Scoring what an episode read and changed against a task's `expected_calls`."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from typing import Any

from forestep.core.environment import Environment, action_named
from forestep.core.errors import explain_plainly
from forestep.core.graph import COMMAND, ERROR_LABEL, Call, Step
from forestep.core.model import ToolSpec
from forestep.core.task import EffectOnly, Shortfall
from forestep.core.text import sanitize
from forestep.environments.toolbox import Toolbox
from forestep.environments.with_tools import toolbox_in
from forestep.scoring.score import Score
from forestep.scoring.snapshots import Changes, Snapshot, take_snapshot
from forestep.tools.database.tool import Database
from forestep.tools.function import Tool

_MAX_LISTED = 5
_MAX_CHARACTERS = 300


@dataclass(frozen=True)
class Write:
    """A call that changed something, or was expected to."""

    call: Call
    arguments: dict[str, Any]
    """The arguments as the tool gets them, so that `"7"` equals 7 and a default equals its value."""
    changed: Changes | None = None
    """The facts that the call added or removed, or None if its tool's state cannot be read."""

    @classmethod
    def of(cls, action: ToolSpec | None, call: Call, changed: Changes | None = None) -> "Write":
        arguments = action.arguments(call.args) if isinstance(action, Tool) else call.args
        return cls(call, arguments, changed)

    def is_like(self, other: "Write") -> bool:
        return self.call.tool == other.call.tool and self.arguments == other.arguments


@dataclass(frozen=True)
class Read:
    """An expected call that changes nothing, such as the look-up that a policy demands before a refund."""

    call: Write
    writes_before: int
    """How many of the expected writes are listed before it."""


class Ledger:
    """The writes made in one environment, and the state that they led to."""

    def __init__(self, environment: Environment, state: Callable[..., Any] | None) -> None:
        self.writes: list[Write] = []
        self.reads: list[Read] = []
        self.faults: list[str] = []
        """Each replayed call that failed, with its error. Those of which only the effect counts are `tolerated`."""
        self.tolerated: list[str] = []
        self.start = Snapshot()
        self.changes: Changes = frozenset()
        """How the state now differs from the start."""
        self._environment = environment
        self._toolbox = toolbox_in(environment)
        self._state = state

    async def open(self) -> None:
        """Read the state, and from now on note every write."""
        if self._toolbox:
            self.start = await take_snapshot(self._toolbox, self._state)
            self._toolbox.after_write = partial(self._note, self._toolbox)

    async def replay(self, calls: Sequence[Call]) -> None:
        """Run the calls to the episode's own tools. Any other call would reach the real world, so it is only noted."""
        for call in calls:
            written = len(self.writes)
            try:
                checked = await self._replay(call)
            except ValueError as error:
                failures = self.tolerated if isinstance(call, EffectOnly) else self.faults
                failures.append(f"{call}: {explain_plainly(error).rstrip('.')}")
                continue
            if len(self.writes) == written and not isinstance(call, EffectOnly):
                self.reads.append(Read(checked, written))

    async def update(self) -> None:
        """Read the state again. A tool that is wrongly declared read-only may have changed it without a write."""
        if self._toolbox:
            now = await take_snapshot(self._toolbox, self._state)
            self.changes = now.changes_since(self.start)

    @property
    def compares_actions(self) -> bool:
        """Whether the environment's own actions count as writes. Beside tools, only if a write is one of them."""
        return self._toolbox is None or not all(self._is_tool(write.call) for write in self.writes)

    def actions_on(self, path: Sequence[Step]) -> list[Write]:
        """Return the environment's own actions as writes. Unlike a tool's, they count only on the chosen path."""
        writes = []
        for made in chain.from_iterable(map(self.calls_in, path)):
            action = action_named(self._environment, made.call.tool)
            if not (made.call.failed or self._is_tool(made.call) or (action and action.read_only)):
                writes.append(made)
        return writes

    def calls_in(self, step: Step) -> list[Write]:
        """Return a step's calls that ran."""
        calls = []
        for call in step.calls:
            if call.observation is not None and not (call.refused or call.rereads):
                with suppress(ValueError):  # Its arguments were unfit, so it did not run.
                    calls.append(Write.of(action_named(self._environment, call.tool), call))
        return calls

    async def _replay(self, call: Call) -> Write:
        action = action_named(self._environment, call.tool)
        if action is None:
            if self._environment.actions is None and call.tool == COMMAND:
                self.writes.append(Write.of(None, call))
                return self.writes[-1]
            names = ", ".join(action.name for action in self._environment.actions or ()) or "none"
            raise ValueError(f"the agent has no tool called {call.tool} (its tools: {names})")
        call = replace(call, args=action.check(call.args))
        if self._toolbox and action in self._toolbox.own_writers:
            result = await self._toolbox.step(call)
            if result.failed:
                raise ValueError(result.text.removeprefix(ERROR_LABEL))
        elif _is_write(action, call):
            self.writes.append(Write.of(action, call))
        return Write.of(action, call)

    async def _note(self, toolbox: Toolbox, call: Call, failed: bool) -> None:
        tool = toolbox.tools[call.tool]
        can_be_read = self._state is not None or toolbox.built is not None or isinstance(tool, Database)
        if not (can_be_read and tool in toolbox.own_writers):
            if not failed:
                self.writes.append(Write.of(tool, call))
            return
        before = self.changes
        await self.update()
        if self.changes != before:  # Even a call that failed may have changed something first.
            self.writes.append(Write.of(tool, call, before ^ self.changes))

    def _is_tool(self, call: Call) -> bool:
        return self._toolbox is not None and call.tool in self._toolbox.tools


def _is_write(action: ToolSpec, call: Call) -> bool:
    return action.is_write(call.args) if isinstance(action, Tool) else not action.read_only


def compare(expected: Ledger, writes: Sequence[Write], changes: Changes) -> Score:
    """Score an episode's writes and its end state. Where a tool's state can be read, the route to it does not count."""
    wrong_facts = expected.changes ^ changes
    not_made = _unmatched(expected.writes, writes)
    not_expected = _unmatched(writes, expected.writes)
    missing = _to_blame(not_made, wrong_facts & expected.changes)
    extra = _to_blame(not_expected, wrong_facts & changes)
    if not (missing or extra):  # One write may have undone another.
        missing = _to_blame(not_made, wrong_facts)
        extra = _to_blame(not_expected, wrong_facts)
    if missing or extra:
        reason = " ".join([*_listed("Missing write", missing), *_listed("Extra write", extra)])
        return Score(0.0, reason, shortfall=Shortfall("writes", _tools_of(missing), _tools_of(extra)))
    if wrong_facts:
        return Score(0.0, _explain_state(changes, expected.changes), shortfall=Shortfall("state"))
    return Score(1.0)


def compare_reads(expected: Ledger, steps: Sequence[Sequence[Write]]) -> Score:
    """Check that each expected read was made, and seen before at least one of the writes that are listed after it."""
    missing = []
    late = []
    for read in expected.reads:
        later_writes = expected.writes[read.writes_before :]
        before_its_result: list[Write] = []
        for calls in steps:
            before_its_result += calls
            if any(call.is_like(read.call) for call in calls):
                if later_writes and not _unmatched(later_writes, before_its_result):
                    late.append(read.call)
                break
        else:
            missing.append(read.call)
    if not (missing or late):
        return Score(1.0)
    reason = " ".join([*_listed("Missing call", missing), *_listed("Called only after the write", late)])
    return Score(0.0, reason, shortfall=Shortfall("reads", _tools_of([*missing, *late])))


def _unmatched(writes: Sequence[Write], others: Sequence[Write]) -> list[Write]:
    """Return the writes that none of the others is like. Each of the others matches at most one."""
    left = list(others)
    unmatched = []
    for write in writes:
        for index, other in enumerate(left):
            if write.is_like(other):
                del left[index]
                break
        else:
            unmatched.append(write)
    return unmatched


def _to_blame(writes: Sequence[Write], facts: Changes) -> list[Write]:
    """Return the writes that touched these facts, or whose effect cannot be read."""
    return [write for write in writes if write.changed is None or write.changed & facts]


def _tools_of(writes: Sequence[Write]) -> tuple[str, ...]:
    """Name each tool once. A plain-text command goes by its first word."""
    names = [(write.call.command or write.call.tool).partition(" ")[0] for write in writes]
    return tuple(dict.fromkeys(map(sanitize, names)))


def _explain_state(changes: Changes, expected: Changes) -> str:
    """Describe a wrong state that no write accounts for."""
    only_in_episode = frozenset(fact for fact in changes ^ expected if (fact in changes) != fact.is_gone)
    found = _describe(only_in_episode)
    wanted = _describe((changes ^ expected) - only_in_episode)
    return (
        f"Wrong state: found {found}, expected {wanted}. "
        "The order of the writes may matter, or the state may hold a time or a random id."
    )


def _listed(label: str, writes: Sequence[Write]) -> list[str]:
    sentences = [f"{label}: {_cut(str(write.call))}." for write in writes[:_MAX_LISTED]]
    if len(writes) > _MAX_LISTED:
        sentences.append(f"And {len(writes) - _MAX_LISTED} more.")
    return sentences


def _describe(facts: Changes) -> str:
    if not facts:
        return "nothing"
    fact = min(facts)
    return _cut(f"{fact.value} as {fact.place}")


def _cut(text: str) -> str:
    """Return the start of a text, on one line."""
    text = text.replace("\n", " ")
    return text if len(text) <= _MAX_CHARACTERS else f"{text[:_MAX_CHARACTERS]}..."

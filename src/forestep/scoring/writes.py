"""Scoring what an episode changed against a task's `expected_calls`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from forestep.core.environment import Environment, action_named
from forestep.core.errors import UsageError, explain_plainly
from forestep.core.graph import COMMAND, ERROR_LABEL, Call, Step
from forestep.core.model import ToolSpec
from forestep.core.task import Shortfall
from forestep.core.text import sanitize
from forestep.environments.toolbox import Toolbox
from forestep.environments.with_tools import toolbox_in
from forestep.scoring.score import Score
from forestep.scoring.snapshots import Snapshot, take_snapshot
from forestep.tools.database.tool import Database
from forestep.tools.function import Tool

MISSING = "Missing write: "
EXTRA = "Extra write: "
OTHER_STATE = "Wrong state: "

_MAX_LISTED = 5
_MAX_CHARACTERS = 300


@dataclass(frozen=True)
class Write:
    """A call that changed something, or was expected to."""

    call: Call
    arguments: dict[str, Any]
    """The arguments as the tool gets them, so that `"7"` equals 7 and a default equals its value."""
    changed: Snapshot | None = None
    """The facts that the call added or removed, or None if its tool's state cannot be read."""

    @classmethod
    def of(cls, action: ToolSpec | None, call: Call, changed: Snapshot | None = None) -> "Write":
        arguments = action.arguments(call.args) if isinstance(action, Tool) else call.args
        return cls(call, arguments, changed)

    def is_like(self, other: "Write") -> bool:
        return self.call.tool == other.call.tool and self.arguments == other.arguments


class Ledger:
    """The writes made in one environment, and the state that they led to."""

    def __init__(self, environment: Environment, state: Callable[..., Any] | None) -> None:
        self.writes: list[Write] = []
        self.start: Snapshot = frozenset()
        self.now: Snapshot = frozenset()
        self._environment = environment
        self._toolbox = toolbox_in(environment)
        self._state = state

    async def open(self) -> None:
        """Read the state, and from now on note every write."""
        if self._toolbox:
            self.start = self.now = await take_snapshot(self._toolbox, self._state)
            self._toolbox.after_write = partial(self._note, self._toolbox)

    async def replay(self, calls: Sequence[Call]) -> None:
        """Run the calls to the episode's own tools. Any other call would reach the real world, so it is only noted."""
        for call in calls:
            try:
                await self._replay(call)
            except ValueError as error:
                raise UsageError(f"its expected call {call} fails: {explain_plainly(error).rstrip('.')}") from None
        await self.update()

    async def update(self) -> None:
        """Read the state again. A tool that is wrongly declared read-only may have changed it without a write."""
        if self._toolbox:
            self.now = await take_snapshot(self._toolbox, self._state)

    @property
    def compares_actions(self) -> bool:
        """Whether the environment's own actions count as writes. Beside tools, only if a write is one of them."""
        return self._toolbox is None or not all(self._is_tool(write.call) for write in self.writes)

    def actions_on(self, path: Sequence[Step]) -> list[Write]:
        """Return the environment's own actions as writes. Unlike a tool's, they count only on the chosen path."""
        writes = []
        for step in path:
            for call in step.calls:
                action = action_named(self._environment, call.tool)
                only_reads = action and action.read_only
                if call.observation is not None and not (call.failed or self._is_tool(call) or only_reads):
                    writes.append(Write.of(action, call))
        return writes

    async def _replay(self, call: Call) -> None:
        action = action_named(self._environment, call.tool)
        if action is None:
            if self._environment.actions is None and call.tool == COMMAND:
                self.writes.append(Write.of(None, call))
                return
            names = ", ".join(action.name for action in self._environment.actions or ()) or "none"
            raise ValueError(f"the agent has no tool called {call.tool} (its tools: {names})")
        call = replace(call, args=action.check(call.args))
        if self._toolbox and action in self._toolbox.own_writers:
            result = await self._toolbox.step(call)
            if result.failed:
                raise ValueError(result.text.removeprefix(ERROR_LABEL))
        elif _is_write(action, call):
            self.writes.append(Write.of(action, call))

    async def _note(self, toolbox: Toolbox, call: Call, failed: bool) -> None:
        tool = toolbox.tools[call.tool]
        has_state = tool in toolbox.own_writers and (self._state is not None or isinstance(tool, Database))
        if not has_state:
            if not failed:
                self.writes.append(Write.of(tool, call))
            return
        before = self.now
        await self.update()
        if self.now != before:  # Even a call that failed may have changed something first.
            self.writes.append(Write.of(tool, call, before ^ self.now))

    def _is_tool(self, call: Call) -> bool:
        return self._toolbox is not None and call.tool in self._toolbox.tools


def _is_write(action: ToolSpec, call: Call) -> bool:
    return action.is_write(call.args) if isinstance(action, Tool) else not action.read_only


def compare(expected: Ledger, writes: Sequence[Write], state: Snapshot) -> Score:
    """Score an episode's writes and its end state. Where a tool's state can be read, the route to it does not count."""
    wrong_facts = expected.now ^ state
    not_made = _unmatched(expected.writes, writes)
    not_expected = _unmatched(writes, expected.writes)
    missing = _to_blame(not_made, wrong_facts & (expected.start ^ expected.now))
    extra = _to_blame(not_expected, wrong_facts & (expected.start ^ state))
    if not (missing or extra):  # One write may have undone another.
        missing = _to_blame(not_made, wrong_facts)
        extra = _to_blame(not_expected, wrong_facts)
    if missing or extra:
        reason = " ".join([*_listed(MISSING, missing), *_listed(EXTRA, extra)])
        return Score(0.0, reason, shortfall=Shortfall("writes", _tools_of(missing), _tools_of(extra)))
    if wrong_facts:
        return Score(0.0, _explain_state(state, expected.now), shortfall=Shortfall("state"))
    return Score(1.0)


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


def _to_blame(writes: Sequence[Write], facts: Snapshot) -> list[Write]:
    """Return the writes that touched these facts, or whose effect cannot be read."""
    return [write for write in writes if write.changed is None or write.changed & facts]


def _tools_of(writes: Sequence[Write]) -> tuple[str, ...]:
    """Name each tool once. A plain-text command goes by its first word."""
    names = [(write.call.command or write.call.tool).partition(" ")[0] for write in writes]
    return tuple(dict.fromkeys(map(sanitize, names)))


def _explain_state(state: Snapshot, expected: Snapshot) -> str:
    """Describe a wrong state that no write accounts for."""
    found = _describe(state - expected)
    wanted = _describe(expected - state)
    return (
        f"{OTHER_STATE}found {found}, expected {wanted}. "
        "The order of the writes may matter, or the state may hold a time or a random id."
    )


def _listed(label: str, writes: Sequence[Write]) -> list[str]:
    sentences = [f"{label}{_cut(str(write.call))}." for write in writes[:_MAX_LISTED]]
    if len(writes) > _MAX_LISTED:
        sentences.append(f"And {len(writes) - _MAX_LISTED} more.")
    return sentences


def _describe(facts: Snapshot) -> str:
    if not facts:
        return "nothing"
    fact = min(facts)
    return _cut(f"{fact.value} as {fact.place}")


def _cut(text: str) -> str:
    return text if len(text) <= _MAX_CHARACTERS else f"{text[:_MAX_CHARACTERS]}..."

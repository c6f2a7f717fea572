"""A task's `expected_calls`, replayed on fresh tools, to hold an episode against."""

import asyncio
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace

from forestep.agent.spec import AgentSpec
from forestep.core.concurrency import in_thread
from forestep.core.environment import Environment
from forestep.core.errors import Halt, UsageError
from forestep.core.graph import Step
from forestep.core.task import Task
from forestep.runs.journal import Journal
from forestep.scoring.score import Score
from forestep.scoring.writes import Ledger, compare
from forestep.search.episode import Episode
from forestep.tools.episode_tools import reads_globals

_globals_in_use = threading.Lock()
_SECONDS_BETWEEN_TRIES = 0.01


@asynccontextmanager
async def sole_use_of_state(spec: AgentSpec) -> AsyncIterator[None]:
    """Tools that keep their state in a module's globals serve one episode at a time, in the whole process."""
    if spec.state is None or not reads_globals(spec.state):
        yield
        return
    while not _globals_in_use.acquire(blocking=False):  # noqa: ASYNC110 (An asyncio lock would serve only one loop.)
        await asyncio.sleep(_SECONDS_BETWEEN_TRIES)
    try:
        yield
    finally:
        _globals_in_use.release()


async def replay_expected(spec: AgentSpec, task: Task) -> Ledger:
    """Raises `UsageError` if a call fails. Nobody is asked to approve one."""
    environment = await in_thread(replace(spec, approve=None).make_environment, task, Journal())
    try:
        ledger = Ledger(environment, spec.state)
        await ledger.open()
        await ledger.replay(task.expected_calls or ())
    except (UsageError, Halt) as error:
        raise UsageError(f"Task {task.id} cannot be scored: {str(error).rstrip('.')}.") from None
    finally:
        await environment.close()
    return ledger


@dataclass(frozen=True)
class StateCheck:
    expected: Ledger
    actual: Ledger

    @classmethod
    async def watch(cls, spec: AgentSpec, environment: Environment, expected: Ledger) -> "StateCheck":
        actual = Ledger(environment, spec.state)
        await actual.open()
        if actual.start != expected.start:
            place = min(actual.start ^ expected.start).place
            raise UsageError(
                f"Fresh tools do not always begin in the same state: {place} differs. "
                "Have make_tools reset all of it, and leave times and random ids out of what state returns."
            )
        return cls(expected, actual)

    async def score(self, episode: Episode, last: Step) -> Score:
        await self.actual.update()
        writes = list(self.actual.writes)
        if self.expected.compares_actions:
            # An environment is reset between trials, but never in a conversation.
            lasting = episode.trial(last) if episode.root.parent is None else episode.graph.path(last)
            writes += self.actual.actions_on(lasting)
        return compare(self.expected, writes, self.actual.now)

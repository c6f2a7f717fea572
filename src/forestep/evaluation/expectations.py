"""A task's `expected_calls`, replayed on fresh tools, to hold an episode against."""

import asyncio
import threading
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from dataclasses import dataclass

from forestep.agent.resolve import ResolvedAgent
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
async def sole_use_of_state(agent: ResolvedAgent) -> AsyncIterator[None]:
    """Let one episode at a time, in the whole process, use tools that keep their state in a module's globals."""
    if agent.settings.state is None or not reads_globals(agent.settings.state):
        yield
        return
    while not _globals_in_use.acquire(blocking=False):  # noqa: ASYNC110 (An asyncio lock would serve only one loop.)
        await asyncio.sleep(_SECONDS_BETWEEN_TRIES)
    try:
        yield
    finally:
        _globals_in_use.release()


async def replay_expected(agent: ResolvedAgent, task: Task) -> Ledger:
    """Make the task's expected calls on fresh tools, with no approval. Raise `UsageError` if one fails."""
    environment = await in_thread(agent.make_environment, task, Journal())
    try:
        ledger = Ledger(environment, agent.settings.state)
        await ledger.open()
        await ledger.replay(task.expected_calls or ())
    except (UsageError, Halt) as error:
        raise UsageError(f"Task {task.id} cannot be scored: {str(error).rstrip('.')}.") from None
    finally:
        await environment.close()
    return ledger


async def score_of_doing_nothing(agents: Iterable[ResolvedAgent], task: Task) -> float | None:
    """Return what an agent that changes nothing would score. Raise `UsageError` if none can replay the task's calls."""
    errors = []
    for agent in agents:
        try:
            async with sole_use_of_state(agent):
                expected = await replay_expected(agent, task)
        except UsageError as error:
            errors.append(error)
            continue
        return 0.0 if task.answer is not None else compare(expected, [], expected.start).value
    raise errors[0]


@dataclass(frozen=True)
class StateCheck:
    """Compares what an episode changes with what the expected calls changed."""

    expected: Ledger
    actual: Ledger

    @classmethod
    async def watch(cls, agent: ResolvedAgent, environment: Environment, expected: Ledger) -> "StateCheck":
        actual = Ledger(environment, agent.settings.state)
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

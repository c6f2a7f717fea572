"""A task's `expected_calls`, replayed on fresh tools, to hold an episode against."""

import asyncio
import logging
import threading
from collections.abc import AsyncIterator, Callable, Collection, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass

from forestep.agent.resolve import ResolvedAgent
from forestep.core.concurrency import in_thread
from forestep.core.environment import Environment
from forestep.core.errors import Halt, UsageError
from forestep.core.graph import Step
from forestep.core.task import Task
from forestep.runs.journal import Journal
from forestep.scoring.score import NO_REPLY, Score
from forestep.scoring.writes import Ledger, compare, compare_reads
from forestep.search.episode import Episode
from forestep.tools.episode_tools import reads_globals

log = logging.getLogger("forestep")

_globals_in_use = threading.Lock()
_SECONDS_BETWEEN_TRIES = 0.01
_FAULTS = "These expected calls fail. Correct them, or remove their tasks:"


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


async def _replayed(agent: ResolvedAgent, task: Task) -> Ledger:
    """Make the task's expected calls on fresh tools, with no approval."""
    environment = await in_thread(agent.make_environment, task, Journal())
    try:
        ledger = Ledger(environment, agent.settings.state)
        await ledger.open()
        await ledger.replay(task.expected_calls or ())
    except Halt as error:
        raise UsageError(f"Task {task.id} cannot be scored: {str(error).rstrip('.')}.") from None
    finally:
        await environment.close()
    return ledger


async def expected_of(agent: ResolvedAgent, task: Task) -> Ledger:
    """Return what the task's expected calls lead to. Raise `UsageError` if one fails that must not."""
    expected = await _replayed(agent, task)
    if expected.faults:
        raise UsageError(_FAULTS + _lines(task, expected.faults))
    return expected


async def check_expected_calls(
    agents: Collection[ResolvedAgent], tasks: Sequence[Task], on_progress: Callable[[int, int], object]
) -> dict[str, float]:
    """Replay the tasks' expected calls, and return what an agent that does nothing would score on each.

    Raises one `UsageError` that lists every call that fails. A task is sound if any of the agents can make its calls.
    """
    scores = {}
    faults = tolerated = ""
    for done, task in enumerate(tasks, 1):
        for agent in agents:
            async with sole_use_of_state(agent):
                expected = await _replayed(agent, task)
            if not expected.faults:
                break
        faults += _lines(task, expected.faults)
        tolerated += _lines(task, expected.tolerated)
        needs_more = expected.reads or task.answer is not None or task.must_say or task.assertions
        scores[task.id] = 0.0 if needs_more else compare(expected, [], frozenset()).value or 0.0
        on_progress(done, len(tasks))
    if faults:
        raise UsageError(_FAULTS + faults)
    if tolerated:
        log.warning("These expected calls fail. Only their effect counts, so they ask for no change:%s", tolerated)
    return scores


def _lines(task: Task, failures: Sequence[str]) -> str:
    return "".join(f"\n  Task {task.id}: {failure}." for failure in failures)


@dataclass(frozen=True)
class StateCheck:
    """Compares what an episode changes with what the expected calls changed."""

    expected: Ledger
    actual: Ledger

    @classmethod
    async def watch(cls, agent: ResolvedAgent, environment: Environment, expected: Ledger) -> "StateCheck":
        actual = Ledger(environment, agent.settings.state)
        await actual.open()
        if differences := actual.start.changes_since(expected.start):
            place = min(differences).place
            raise UsageError(
                f"Fresh tools do not always begin in the same state: {place} differs. "
                "Have make_tools reset all of it, and leave times and random ids out of what state returns."
            )
        return cls(expected, actual)

    async def score(self, episode: Episode, last: Step) -> Score:
        """Score the writes, then the reads. An episode that broke down fails, since it has neither done nor refused."""
        await self.actual.update()
        writes = list(self.actual.writes)
        if self.expected.compares_actions:
            # An environment is reset between trials, but never in a conversation.
            lasting = episode.trial(last) if episode.root.parent is None else episode.graph.path(last)
            writes += self.actual.actions_on(lasting)
        score = compare(self.expected, writes, self.actual.changes)
        if score.value == 1:
            score = compare_reads(self.expected, [self.actual.calls_in(step) for step in episode.graph.path(last)])
        return NO_REPLY if score.value == 1 and last.ending != "answered" else score

"""One unscored question, which can be recorded in a run and resumed from it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from forestep.agent.attempt import Attempt
from forestep.agent.resolve import ResolvedAgent
from forestep.agent.spec import AgentSpec
from forestep.core.errors import Halt, UsageError
from forestep.core.events import Listener
from forestep.core.graph import Step
from forestep.core.result import Result
from forestep.core.task import Task
from forestep.core.text import digest, scrub
from forestep.runs.identity import check_same
from forestep.runs.journal import Journal
from forestep.runs.records import episode_id
from forestep.runs.stored_journal import StoredJournal
from forestep.runs.writer import RunWriter
from forestep.tools.database import Database


class Question:
    """`Agent.run` and `forestep run` both ask through this. `open_question` makes one."""

    def __init__(
        self, agent: ResolvedAgent, task: Task, journal: Journal, earlier: list[Step], on_event: Listener | None
    ) -> None:
        self._task = task
        self._journal = journal
        environment = agent.spec.make_environment(task, journal)
        self._attempt = Attempt(
            agent, task.question, environment, journal, seed=agent.spec.seed, on_event=on_event, earlier=earlier
        )

    async def solve(self) -> Result[Any]:
        async with self._attempt:
            result = await self._attempt.run()
        return self._saved(result)

    def interrupted(self) -> Result[Any]:
        """The result so far, after `solve` was cancelled."""
        return self._saved(self._attempt.result(Halt("Interrupted.", "interrupted")))

    def _saved(self, result: Result[Any]) -> Result[Any]:
        self._journal.finish(self._attempt.outcome(result, self._task.id, repeat=0), result.graph, result.last)
        return result


@contextmanager
def open_question(
    agent: ResolvedAgent,
    text: str,
    *,
    out: Path | None = None,
    previous: Result[Any] | None = None,
    on_event: Listener | None = None,
) -> Iterator[Question]:
    """With `out`, the question is entered in the run in that folder, and asking it again replays what was saved."""
    earlier = previous.graph.path(previous.last) if previous else []
    task = _as_task(text, earlier)
    if out is None:
        yield Question(agent, task, Journal(), earlier, on_event)
        return
    setup = agent.spec.describe()
    strategies = [agent.stored_strategy()]
    with RunWriter(out) as run:
        check_same(run, setup, None, strategies)
        run.plan(setup, [task], strategies, repeats=1)
        journal = StoredJournal(run, episode_id(str(agent.strategy), task.id, 0))
        # A temporary database does not outlive the process, so a resumed question must rebuild its own.
        spec = agent.spec.with_own_copies(temporary_databases(agent.spec))
        yield Question(replace(agent, spec=spec), task, journal, earlier, on_event)


def temporary_databases(spec: AgentSpec) -> list[Database]:
    """Those that the agent may change, but whose changes are not kept."""
    return [tool for tool in spec.tools if isinstance(tool, Database) and tool.temporary and not tool.read_only]


def _as_task(text: str, earlier: list[Step]) -> Task:
    """The same words in another conversation are another task."""
    if not isinstance(text, str) or not text.strip():
        raise UsageError("The question must be text, and not empty.")
    text = scrub(text)
    conversation = [(step.text, step.answer) for step in earlier]
    return Task(digest(text, *conversation)[:8], text)

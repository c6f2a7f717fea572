"""One episode of an evaluation: a session whose examiner plays the user and scores the result."""

from collections.abc import AsyncIterator, Collection, Iterable
from contextlib import AsyncExitStack
from dataclasses import dataclass, replace
from typing import Any

from forestep.agent.resolve import ResolvedAgent
from forestep.agent.running import conversation_seed, run_session
from forestep.agent.session import Session
from forestep.core.environment import Environment
from forestep.core.graph import Step, exchanges
from forestep.core.model import Message, Model
from forestep.core.result import Result
from forestep.core.task import Task
from forestep.core.text import digest
from forestep.evaluation.conversations import FixedUser, SimulatedUser, most_turns
from forestep.evaluation.expectations import StateCheck, expected_of, sole_use_of_state
from forestep.models.session import ModelSession
from forestep.runs.journal import Journal
from forestep.runs.records import Outcome, episode_id
from forestep.scoring.rubric import EXPECTED_CALLS, Rubric, total, with_scores
from forestep.scoring.score import Score
from forestep.scoring.writes import Ledger
from forestep.search.episode import Episode


@dataclass(frozen=True)
class Exam:
    """How all of an evaluation's episodes are scored and spoken to."""

    rubric: Rubric
    judge: Model
    user_model: Model | None = None
    """Plays the user of the tasks that have a brief. It is `None` if no task has one."""
    max_turns: int | None = None
    """The most messages that a user sends, the question included."""

    def models(self, agents: Iterable[ResolvedAgent]) -> list[Model]:
        """Return the models that these agents, their sub-agents and the exam may ask."""
        models = []
        for agent in (each for outer in agents for each in outer.all_agents):
            if agent.strategy.search.uses_model:
                models += [model for model in (agent.model, agent.host) if model]
        if self.rubric.asks_judge:
            models.append(self.judge)
        if self.user_model:
            models.append(self.user_model)
        return models

    async def load(self, agents: Collection[ResolvedAgent], stack: AsyncExitStack) -> None:
        """Load the models before any episode's clock starts, and refuse an encoder that is not theirs."""
        for model in self.models(agents):
            await stack.enter_async_context(model)
        for agent in agents:
            await agent.strategy.check_encoders(agent.model)


@dataclass(frozen=True)
class Job:
    """An episode that is yet to run."""

    variant: str
    task: Task
    repeat: int

    @property
    def id(self) -> str:
        return episode_id(self.variant, self.task.id, self.repeat)


async def run_job(agent: ResolvedAgent, exam: Exam, job: Job, journal: Journal) -> Outcome:
    """Run and score one episode, and save its outcome in the journal."""
    seed = int(digest(agent.settings.seed, job.task.id, job.repeat), 16)
    if agent.environment is None:  # An environment's tasks may all have the same question.
        seed = conversation_seed(agent, job.task, job.repeat)
    async with sole_use_of_state(agent), AsyncExitStack() as closing:
        judge = ModelSession(exam.judge, journal.hear, journal)
        user = ModelSession(exam.user_model or agent.model, journal.hear, journal, seed=seed)
        closing.push_async_callback(judge.close)
        closing.push_async_callback(user.close)
        examiner = _Examiner(agent, exam, job, judge, user, replayed=set(journal.saved.replies))
        await run_session(agent, Session(job.task, name=job.id, seed=seed, examiner=examiner), journal)
    assert journal.outcome
    return journal.outcome


class _Examiner:
    """The `Examiner` of one job. It scores each path only once, for the outcome and for `feedback=oracle`."""

    def __init__(
        self, agent: ResolvedAgent, exam: Exam, job: Job, judge: ModelSession, user: ModelSession, replayed: set[str]
    ) -> None:
        self._agent = agent
        self._exam = exam
        self._job = job
        self._task = task = job.task
        self._judge = judge
        self._user_calls = user
        self._user = SimulatedUser(task.user, user, replayed) if task.user else FixedUser(task.turns or ())
        self._most_turns = most_turns(task, exam.max_turns)
        self._out_of_turns = False
        self._expected: Ledger | None = None
        self._state_check: StateCheck | None = None
        self._known: dict[tuple[Step, str], Score] = {}
        self._scores: dict[str, Score] = {}
        """The results of the checks of the chosen path, by name."""

    async def prepare(self) -> None:
        if self._task.expected_calls is not None:
            self._expected = await expected_of(self._agent, self._task)

    async def watch(self, environment: Environment) -> None:
        if self._expected:
            self._state_check = await StateCheck.watch(self._agent, environment, self._expected)

    async def is_right(self, episode: Episode, leaf: Step) -> bool:
        scores = {name: score async for name, score in self._check(episode, leaf)}
        return total(scores).value == 1

    async def reply(self, result: Result[Any]) -> Message | None:
        """Ask the user, unless the turn gave no answer, the environment ended it, or the turns are used up."""
        awaits_reply = result.status == "answered" and result.error is None and result.last.kind == "answer"
        path = result.graph.path(result.last)
        if not awaits_reply or self._user.is_done(path):
            return None
        sent = len(exchanges(path))
        self._out_of_turns = sent >= self._most_turns
        text = None if self._out_of_turns else await self._user.reply(path)
        files = self._task.later_files[sent - 1] if sent <= len(self._task.later_files) else ()
        return None if text is None else Message("user", text, files=tuple(files))

    async def score(self, episode: Episode, result: Result[Any]) -> None:
        if result.status not in ("service_error", "error"):
            async for name, score in self._check(episode, result.last):
                self._scores[name] = score

    def completed(self, outcome: Outcome) -> Outcome:
        outcome = with_scores(outcome, self._scores)
        if outcome.is_error:  # What was found before a scorer broke stays, since the state cannot be read again.
            score = None if outcome.is_spoilt else 0.0
            outcome = replace(outcome, score=score, extracted=None, unsure=False)
        warning = outcome.warning
        if self._out_of_turns and not warning:
            warning = f"The conversation was stopped at its limit of turns ({self._most_turns})."
        if outcome.score != 1:
            warning = warning or self._user.warning
        return replace(
            outcome,
            variant=self._job.variant,
            repeat=self._job.repeat,
            out_of_turns=self._out_of_turns,
            warning=warning,
            usage=outcome.usage + self._judge.usage,
            user_usage=self._user_calls.usage,
        )

    async def _check(self, episode: Episode, leaf: Step) -> AsyncIterator[tuple[str, Score]]:
        """Make each of the task's checks on a path. The state is read first, since a scorer may call tools."""
        if self._state_check:
            yield EXPECTED_CALLS, await self._state_check.score(episode, leaf)
        for name, scorer in self._exam.rubric.checks_of(self._task).items():
            if (leaf, name) not in self._known:
                self._known[leaf, name] = await scorer.score(self._task, episode, leaf, self._judge)
            yield name, self._known[leaf, name]

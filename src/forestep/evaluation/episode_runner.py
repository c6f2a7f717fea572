"""One episode of an evaluation, from its start to its scored and stored outcome."""

from collections.abc import Mapping
from contextlib import AsyncExitStack
from dataclasses import dataclass, replace
from typing import Any

from forestep.agent.attempt import Attempt
from forestep.agent.resolve import ResolvedAgent
from forestep.core.concurrency import in_thread
from forestep.core.errors import Abort, Halt, ServiceError, UsageError, explain
from forestep.core.graph import Graph, Step
from forestep.core.model import Model
from forestep.core.result import Result
from forestep.core.task import Task
from forestep.core.text import digest, sanitize, scrub
from forestep.core.usage import Usage
from forestep.evaluation.conversations import converse, most_turns
from forestep.evaluation.expectations import StateCheck, replay_expected, sole_use_of_state
from forestep.evaluation.users import FixedUser, SimulatedUser
from forestep.models.session import ModelSession
from forestep.runs.journal import Journal
from forestep.runs.records import Outcome, episode_id
from forestep.scoring.score import Score
from forestep.scoring.scorers import Scorer
from forestep.scoring.writes import compare
from forestep.search.episode import Episode


@dataclass(frozen=True)
class Job:
    variant: str
    task: Task
    repeat: int

    @property
    def id(self) -> str:
        return episode_id(self.variant, self.task.id, self.repeat)


class _Grader:
    """Scores one episode's paths, each only once, for the outcome and for `feedback=oracle`."""

    def __init__(self, scorer: Scorer, task: Task, judge: ModelSession) -> None:
        self.judge = judge
        self.state_check: StateCheck | None = None
        self._scorer = scorer
        self._task = task
        self._scores: dict[Step, Score] = {}

    async def score(self, episode: Episode, leaf: Step) -> Score:
        """With `expected_calls`, the state must be right, and so must an answer or the environment's verdict."""
        if self.state_check:
            state = await self.state_check.score(episode, leaf)
            if state.value != 1 or (self._task.answer is None and leaf.success is None):
                return state
        if leaf not in self._scores:
            self._scores[leaf] = await self._scorer.score(self._task, episode, leaf, self.judge)
        return self._scores[leaf]

    async def is_right(self, episode: Episode, leaf: Step) -> bool:
        score = await self.score(episode, leaf)
        return score.value == 1


@dataclass(frozen=True)
class EpisodeRunner:
    """All that it takes to run and score jobs, in this process or another."""

    agents: Mapping[str, ResolvedAgent]
    """By variant."""
    scorer: Scorer
    judge: Model
    user_model: Model | None = None
    """Plays the user of the tasks that have a brief. It is `None` if no task has one."""
    max_turns: int | None = None
    """The most messages that a user sends, the question included."""

    @property
    def models(self) -> list[Model]:
        """Those that are sure to be asked."""
        models = []
        for agent in self.agents.values():
            if agent.strategy.search.uses_model:
                models += [model for model in (agent.spec.model, agent.spec.host) if model]
        if self.scorer.calls:
            models.append(self.judge)
        if self.user_model:
            models.append(self.user_model)
        return models

    async def open(self, stack: AsyncExitStack) -> None:
        """Load the models before any episode's clock starts, and refuse an encoder that is not theirs."""
        for model in self.models:
            await stack.enter_async_context(model)
        for agent in self.agents.values():
            await agent.strategy.check_encoders(agent.spec.model)

    async def score_of_doing_nothing(self, task: Task) -> float | None:
        """What an agent that changes nothing would score, or None where that cannot be told. No model is called.

        Raises `UsageError` if no agent can replay the task's expected calls.
        """
        if not self._checks_state(task):
            return None
        errors = []
        for agent in self.agents.values():
            try:
                async with sole_use_of_state(agent.spec):
                    expected = await replay_expected(agent.spec, task)
            except UsageError as error:
                errors.append(error)
                continue
            return 0.0 if task.answer is not None else compare(expected, [], expected.start).value
        raise errors[0]

    async def run(self, job: Job, journal: Journal) -> Outcome:
        """Whatever goes wrong in the user's code ends this episode alone, as an error that is kept and counted."""
        async with sole_use_of_state(self.agents[job.variant].spec):
            return await self._run(job, journal)

    async def _run(self, job: Job, journal: Journal) -> Outcome:
        agent = self.agents[job.variant]
        task = job.task
        seed = int(digest(agent.spec.seed, task.id, job.repeat), 16)
        grader = _Grader(self.scorer, task, ModelSession(self.judge, journal.hear, journal))
        user_session = ModelSession(self.user_model or agent.spec.model, journal.hear, journal, seed=seed)
        user = SimulatedUser(task.user, user_session) if task.user else FixedUser(task.turns or ())
        attempt = None
        max_turns = most_turns(task, self.max_turns)
        out_of_turns = False
        score = Score(0.0)
        try:
            expected = await replay_expected(agent.spec, task) if self._checks_state(task) else None
            environment = await in_thread(agent.spec.make_environment, task, journal)
            attempt = Attempt(agent, task.question, environment, journal, seed=seed, oracle=grader.is_right)
            async with attempt:
                if expected:
                    grader.state_check = await StateCheck.watch(agent.spec, environment, expected)
                result, out_of_turns = await converse(attempt, user, max_turns)
                if result.status not in ("service_error", "error"):
                    score = await grader.score(attempt.episode, result.last)
        except Abort:
            raise
        except (Exception, SystemExit) as error:
            halt = _as_halt(error)
            result = attempt.result(halt) if attempt else _never_started(job, agent, halt)
            score = Score(0.0)
        finally:
            await grader.judge.close()
            await user_session.close()

        warning = f"The conversation was stopped at its limit of turns ({max_turns})." if out_of_turns else None
        make_outcome = attempt.outcome if attempt else Outcome.of
        outcome = make_outcome(result, task.id, job.repeat)
        outcome = replace(
            outcome,
            variant=job.variant,
            score=score.value,
            reason=score.reason and sanitize(score.reason),
            extracted=score.extracted and sanitize(score.extracted),
            unsure=score.unsure,
            shortfall=score.shortfall,
            out_of_turns=out_of_turns,
            warning=score.warning or outcome.warning or warning,
            usage=outcome.usage + grader.judge.usage,
            user_usage=user_session.usage,
        )
        journal.finish(outcome, result.graph, result.last)
        return outcome

    def _checks_state(self, task: Task) -> bool:
        return task.expected_calls is not None and self.scorer.heeds_expected_calls


def _as_halt(error: BaseException) -> Halt:
    code = error.code if isinstance(error, Halt) else None
    return Halt(scrub(explain(error)), "service_error" if isinstance(error, ServiceError) else "error", code)


def _never_started(job: Job, agent: ResolvedAgent, halt: Halt) -> Result[Any]:
    """The result of an episode whose environment could not even be made."""
    graph = Graph()
    root = graph.add(Step("task", text=job.task.question), None)
    return Result(None, halt.status, str(halt), Usage(), 0.0, str(agent.strategy), graph, root)

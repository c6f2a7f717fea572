"""One episode of an evaluation, from its start to its scored and stored outcome."""

from collections.abc import Mapping
from contextlib import AsyncExitStack
from dataclasses import dataclass, replace
from typing import Any

from forestep.agent.attempt import Attempt
from forestep.agent.resolve import ResolvedAgent
from forestep.core.concurrency import in_thread
from forestep.core.errors import Abort, Halt, ServiceError, explain
from forestep.core.graph import Graph, Step
from forestep.core.model import Model
from forestep.core.result import Result
from forestep.core.task import Task
from forestep.core.text import digest, sanitize, scrub
from forestep.core.usage import Usage
from forestep.episode import Episode
from forestep.models.session import ModelSession
from forestep.runs.journal import Journal
from forestep.runs.records import Outcome, episode_id
from forestep.scoring.scorers import Score, Scorer

MAX_TURNS = 10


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
        self._scorer = scorer
        self._task = task
        self._scores: dict[Step, Score] = {}

    async def score(self, episode: Episode, leaf: Step) -> Score:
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
    """Plays the user of the tasks that have a brief."""
    max_turns: int = MAX_TURNS
    """The most messages that a simulated user sends, the first one included."""

    @property
    def models(self) -> list[Model]:
        """Those that are sure to be asked."""
        models = []
        for agent in self.agents.values():
            if agent.strategy.search.uses_model:
                models += [model for model in (agent.spec.model, agent.spec.host) if model]
        if self.scorer.calls:
            models.append(self.judge)
        return models

    async def open(self, stack: AsyncExitStack) -> None:
        """Load the models before any episode's clock starts, and refuse an encoder that is not theirs."""
        for model in self.models:
            await stack.enter_async_context(model)
        for agent in self.agents.values():
            if agent.strategy.context:
                await agent.strategy.context.check(agent.spec.model)

    async def score_of_doing_nothing(self, task: Task) -> float | None:
        """What an agent that changes nothing would score, or None where that cannot be told. No model is called."""
        return None

    async def run(self, job: Job, journal: Journal) -> Outcome:
        """Whatever goes wrong in the user's code ends this episode alone, as an error that is kept and counted."""
        agent = self.agents[job.variant]
        seed = int(digest(agent.spec.seed, job.task.id, job.repeat), 16)
        grader = _Grader(self.scorer, job.task, ModelSession(self.judge, journal.hear, journal))
        attempt = None
        score = Score(0.0)
        try:
            environment = await in_thread(agent.spec.make_environment, job.task, journal)
            attempt = Attempt(agent, job.task.question, environment, journal, seed=seed, oracle=grader.is_right)
            async with attempt:
                result = await attempt.run()
                if result.status not in ("service_error", "error"):
                    score = await grader.score(attempt.episode, result.last)
        except Abort:
            raise
        except (Exception, SystemExit) as error:
            halt = Halt(scrub(explain(error)), "service_error" if isinstance(error, ServiceError) else "error")
            result = attempt.result(halt) if attempt else _never_started(job, agent, halt)
            score = Score(0.0)
        finally:
            await grader.judge.close()

        if attempt:
            outcome = attempt.outcome(result, job.task.id, job.repeat)
        else:
            outcome = Outcome.of(result, job.task.id, job.repeat)
        outcome = replace(
            outcome,
            variant=job.variant,
            score=score.value,
            reason=score.reason and sanitize(score.reason),
            extracted=score.extracted and sanitize(score.extracted),
            unsure=score.unsure,
            warning=score.warning or outcome.warning,
            usage=outcome.usage + grader.judge.usage,
        )
        journal.finish(outcome, result.graph, result.last)
        return outcome


def _never_started(job: Job, agent: ResolvedAgent, halt: Halt) -> Result[Any]:
    """The result of an episode whose environment could not even be made."""
    graph = Graph()
    root = graph.add(Step("task", text=job.task.question), None)
    return Result(None, halt.status, str(halt), Usage(), 0.0, str(agent.strategy), graph, root)

"""One episode, from start to stored outcome."""

from collections.abc import Mapping
from contextlib import AsyncExitStack
from dataclasses import dataclass, replace
from typing import Any

from forestep.agent.spec import AgentSpec
from forestep.core.concurrency import in_thread
from forestep.core.errors import Abort, Halt, ServiceError, explain
from forestep.core.graph import Graph, Step
from forestep.core.model import Model
from forestep.core.result import Result
from forestep.core.task import Task
from forestep.core.text import digest, scrub
from forestep.core.usage import Usage
from forestep.environments.toolbox import Toolbox
from forestep.episode import Episode
from forestep.models.session import ModelSession
from forestep.runs.episode_journal import EpisodeJournal
from forestep.runs.reader import Outcome, episode_id
from forestep.scoring.scorers import Judge, Score, Scorer


@dataclass(frozen=True)
class Job:
    strategy: str
    task: Task
    repeat: int

    @property
    def id(self) -> str:
        return episode_id(self.strategy, self.task.id, self.repeat)


@dataclass(frozen=True)
class EpisodeRunner:
    """All that it takes to play and score jobs, in this process or another."""

    specs: Mapping[str, AgentSpec]
    scorer: Scorer
    judge: Model

    @property
    def models(self) -> list[Model]:
        """Those that are sure to be asked."""
        asking = [each for each in self.specs.values() if each.uses_model][:1]
        own = [model for each in asking for model in (each.model, each.host) if model]
        return [*own, *([self.judge] if isinstance(self.scorer, Judge) else [])]

    async def open(self, stack: AsyncExitStack) -> None:
        """Load the models before any episode's clock starts, and refuse an encoder that is not theirs."""
        for model in self.models:
            await stack.enter_async_context(model)
        for each in self.specs.values():
            if each.strategy.context:
                await each.strategy.context.check(each.model)

    async def play(self, job: Job, journal: EpisodeJournal) -> Outcome:
        return await _run_episode(self.specs[job.strategy], job.task, job.repeat, self.scorer, self.judge, journal)


async def _run_episode(
    spec: AgentSpec, task: Task, repeat: int, scorer: Scorer, judge: Model, journal: EpisodeJournal
) -> Outcome:
    """Whatever goes wrong in the user's code ends this episode alone, as an error that is kept and counted."""
    strategy = str(spec.strategy)
    spec = replace(spec, seed=int(digest(spec.seed, task.id, repeat), 16))
    grader = ModelSession(judge, journal.hear, journal)
    scores: dict[Step, Score] = {}

    async def score(episode: Episode, step: Step) -> Score:
        if step not in scores:
            scores[step] = await scorer.score(task, episode, step, grader)
        return scores[step]

    async def oracle(episode: Episode, step: Step) -> bool:
        return (await score(episode, step)).value == 1

    episode, result, mark = None, None, Score(0.0)
    try:
        environment = await in_thread(spec.environment, task, journal)
        async with (episode := spec.episode(task, environment, journal.hear, journal, oracle=oracle)):
            result = await spec.play(episode)
            if result.status not in ("service_error", "error"):
                mark = await score(episode, result.last)
    except Abort:
        raise
    except (Exception, SystemExit) as error:
        halt = Halt(scrub(explain(error)), "service_error" if isinstance(error, ServiceError) else "error")
        result = spec.conclude(episode, halt) if episode else _stillborn(task, strategy, halt)
        mark = Score(0.0)
    finally:
        await grader.close()
    return save(journal, replace(result, usage=result.usage + grader.usage), episode, task, repeat, mark)


def save(
    journal: EpisodeJournal, result: Result[Any], episode: Episode | None, task: Task, repeat: int, score: Score | None
) -> Outcome:
    toolbox = episode.environment if episode else None
    unfinished = "; ".join(map(str, toolbox.unfinished.values())) if isinstance(toolbox, Toolbox) else ""
    outcome = Outcome(
        strategy=result.strategy,
        task=task.id,
        repeat=repeat,
        status=result.status,
        score=score.value if score else None,
        answer=result.last.answer,
        extracted=score.extracted if score else None,
        error=result.error,
        unfinished_writes=unfinished or None,
        warning=(score.warning if score else None) or (episode.warning if episode else None),
        last_call_failed=any([call.failed for step in result.steps for call in step.calls][-1:]),
        usage=result.usage,
        seconds=result.seconds,
    )
    journal.finish(outcome, result.graph, result.last)
    return outcome


def _stillborn(task: Task, strategy: str, halt: Halt) -> Result[Any]:
    """The result of an episode whose environment could not even be made."""
    graph = Graph()
    root = graph.add(Step("task", text=task.question), None)
    return Result(None, halt.status, str(halt), Usage(), 0.0, strategy, graph, root)

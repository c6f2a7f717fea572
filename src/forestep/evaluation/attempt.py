"""One episode, from start to stored outcome."""

from dataclasses import replace
from typing import Any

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
from forestep.evaluation.scorers import Score, Scorer
from forestep.evaluation.store import Store, StoredJournal
from forestep.evaluation.stored import Outcome, episode_id
from forestep.models.caller import Caller
from forestep.recipe import Recipe


async def run_episode(recipe: Recipe, task: Task, repeat: int, scorer: Scorer, judge: Model, store: Store) -> Outcome:
    """Whatever goes wrong in the user's code ends this episode alone, as an error that is kept and counted."""
    strategy = str(recipe.strategy)
    journal = store.journal(episode_id(strategy, task.id, repeat))
    recipe = replace(recipe, seed=int(digest(recipe.seed, task.id, repeat), 16))
    grader = Caller(judge, journal.hear, journal)
    scores: dict[Step, Score] = {}

    async def score(episode: Episode, step: Step) -> Score:
        if step not in scores:
            scores[step] = await scorer.score(task, episode, step, grader)
        return scores[step]

    async def oracle(episode: Episode, step: Step) -> bool:
        return (await score(episode, step)).value == 1

    episode, result, mark = None, None, Score(0.0)
    try:
        environment = await in_thread(recipe.environment, task, journal)
        async with (episode := recipe.episode(task, environment, journal.hear, journal, oracle=oracle)):
            result = await recipe.play(episode)
            if result.status not in ("service_error", "error"):
                mark = await score(episode, result.last)
    except Abort:
        raise
    except (Exception, SystemExit) as error:
        halt = Halt(scrub(explain(error)), "service_error" if isinstance(error, ServiceError) else "error")
        result = recipe.conclude(episode, halt) if episode else _stillborn(task, strategy, halt)
        mark = Score(0.0)
    finally:
        await grader.close()
    return save(journal, replace(result, usage=result.usage + grader.usage), episode, task, repeat, mark)


def save(
    journal: StoredJournal, result: Result[Any], episode: Episode | None, task: Task, repeat: int, score: Score | None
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

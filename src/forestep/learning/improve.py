"""`improve`: make an agent better from its own runs, and prove it on tasks that it has not seen."""

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from forestep.agent.agent import Agent
from forestep.agent.strategy import StrategyLike
from forestep.benchmarks.benchmark import benchmark_named
from forestep.benchmarks.suite import Suite
from forestep.core.concurrency import blocking, in_thread
from forestep.core.errors import UsageError
from forestep.core.model import Model
from forestep.evaluation.suites import Tasks, names_benchmark, open_suite, unwrapped
from forestep.evaluation.workers import RunOptions
from forestep.learning.improvement import Improvement
from forestep.learning.loop import ImprovementLoop
from forestep.learning.plan import ImprovementPlan, Recipe, choose_methods, load_teacher
from forestep.learning.stages import Display
from forestep.models import load_model
from forestep.runs.writer import Budget
from forestep.scoring.rubric import Scorers


async def improve(
    agent: Agent[Any],
    tasks: Tasks,
    *,
    out: str | os.PathLike[str],
    methods: str | Sequence[str] | None = None,
    teacher: str | Model | None = None,
    test: Tasks | None = None,
    from_run: str | os.PathLike[str] | None = None,
    train_strategy: "StrategyLike | None" = None,
    repeats: int = 1,
    rounds: int = 0,
    limit: int | None = None,
    max_validation: int | None = None,
    max_test: int | None = None,
    export: str | os.PathLike[str] | None = None,
    scorer: Scorers = None,
    judge_model: str | Model | None = None,
    user_model: str | Model | None = None,
    max_turns: int | None = None,
    concurrency: int = 8,
    token_budget: int | None = None,
    max_cost: float | None = None,
    ray: str | None = None,
    allow_writes: bool = False,
    split: str | None = None,
    data: str | os.PathLike[str] | None = None,
    environment_options: Mapping[str, Any] | None = None,
    on_progress: Callable[[str], object] | None = None,
) -> Improvement:
    """Learn from training tasks, choose on validation tasks, and keep the change only if the test tasks show a gain.

    A spent budget or a failed service raises `ForestepError`, and the same call resumes. The arguments that are not
    described here are `evaluate`'s.

    Args:
        out: The folder for `agent.yaml`, what was learned, and the stored runs.
        methods: Such as `examples,weights:epochs=2`. By default `examples,instructions`, or none with `export`.
        teacher: A model that plays the training tasks and writes instructions, or `gold` for a benchmark's own.
        test: Test tasks, or a benchmark's split. By default 30% of `tasks` are kept back.
        from_run: Learn from this run's episodes of the training tasks, and do not run them again.
        train_strategy: For the training tasks alone, such as a search.
        repeats: Episodes for each training task. They are sampled, even if the agent is not.
        rounds: For `weights`: how often the tuned agent plays the training tasks again, and learns from that.
        limit: Use only the first of `tasks`.
        max_validation: The most validation tasks. The others are trained on.
        max_test: The most test tasks.
        export: A JSON Lines file for the successful episodes, in OpenAI's chat format for fine-tuning.
        split: A benchmark's split to learn from. By default `train`, or else `dev`.
        on_progress: Called with a line of text at each stage.
    """
    if not isinstance(agent, Agent):
        raise UsageError(f"improve takes an Agent, not a {type(agent).__name__}.")
    recipe = Recipe(
        methods=choose_methods(methods, agent, exports=bool(export)),
        teacher=load_teacher(teacher),
        from_run=Path(from_run) if from_run else None,
        train_strategy=train_strategy,
        repeats=repeats,
        rounds=rounds,
        limit=limit,
        max_validation=max_validation,
        max_test=max_test,
        export=Path(export) if export else None,
        allow_writes=allow_writes,
        scoring={
            "scorer": scorer,
            "judge": load_model(judge_model) if judge_model else None,
            "user_model": load_model(user_model) if user_model else None,
            "max_turns": max_turns,
        },
    )

    def open_tasks(named: Tasks, split: str | None) -> Suite:
        return open_suite(named, Path(data) if data else None, split, agent.settings.seed, environment_options)

    suite, test_suite = await in_thread(open_suites, open_tasks, tasks, split, test)
    plan = ImprovementPlan(agent, suite, test_suite, Path(out), recipe)
    options = RunOptions(concurrency, Budget(token_budget, max_cost), ray)
    return await ImprovementLoop(plan, options, Display(on_progress) if on_progress else Display()).run()


improve_sync = blocking(improve)


def open_suites(
    open_tasks: Callable[[Any, str | None], Suite], tasks: Tasks, split: str | None, test: Tasks | None
) -> tuple[Suite, Suite | None]:
    """Open the tasks to learn from, and the test tasks if they are named. `open_tasks` takes tasks and a split."""
    tasks = unwrapped(tasks)
    if not names_benchmark(tasks):
        return open_tasks(tasks, split), None if test is None else open_tasks(test, None)
    splits = benchmark_named(str(tasks)).splits
    for_learning = [name for name in ("train", "dev") if name in splits]
    suite = open_tasks(tasks, split or [*for_learning, *splits][0])
    return suite, None if test is None else open_tasks(tasks, str(test))

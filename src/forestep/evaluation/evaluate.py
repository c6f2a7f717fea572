"""`evaluate`: which strategy solves most of these tasks, and at what cost?"""

import os
import tempfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

from forestep.agent.agent import Agent, recipe_of
from forestep.agent.strategy import StrategyLike, sweep
from forestep.agent.strategy import split as split_strategies
from forestep.benchmarks import BENCHMARKS, benchmark_named
from forestep.benchmarks.planning import load_folder
from forestep.core.concurrency import blocking, in_thread
from forestep.core.errors import UsageError
from forestep.core.model import Model
from forestep.core.part import Part
from forestep.core.task import Task
from forestep.evaluation.evaluation import Evaluation, RunOptions
from forestep.models import load_model
from forestep.report.report import Report, load_report
from forestep.runs.reader import Outcome
from forestep.runs.writer import Budget
from forestep.tasks.files import read_tasks, tasks_from
from forestep.tasks.suite import Suite

Tasks: TypeAlias = str | os.PathLike[str] | Iterable[Task | Mapping[str, Any] | tuple[str, Any]]


async def evaluate(
    agent: Agent[Any],
    tasks: Tasks,
    strategies: str | Part | Sequence[StrategyLike] | None = None,
    *,
    out: str | os.PathLike[str] | None = None,
    scorer: str | Callable[..., Any] | None = None,
    judge_model: str | Model | None = None,
    limit: int | None = None,
    repeats: int = 1,
    concurrency: int = 8,
    token_budget: int | None = None,
    max_cost: float | None = None,
    ray: str | None = None,
    allow_writes: bool = False,
    split: str | None = None,
    data: str | os.PathLike[str] | None = None,
    environment_options: Mapping[str, Any] | None = None,
    on_episode: Callable[[Outcome], object] | None = None,
) -> Report:
    """Run an agent with each strategy on each task, and compare them.

    Args:
        tasks: A task file, a PDDL folder, a benchmark's name, or `Task`s, dicts or (question, answer) pairs.
        strategies: A list, or one string with commas. By default the agent's own.
        out: The run's folder. The same call again resumes it. Without one, nothing is kept.
        scorer: A built-in scorer's name, `judge`, or a function.
        judge_model: The model for `scorer="judge"`. By default the agent's.
        limit: Use only the first tasks.
        repeats: Episodes for each strategy and task.
        token_budget: Stop when the whole run has used this many tokens.
        max_cost: Stop when it has cost this many dollars.
        ray: A Ray cluster's address, to spread the episodes over. `concurrency` then counts for each actor.
        allow_writes: Let episodes call tools that may change the outside world.
        split: A benchmark's split.
        data: A folder of benchmark data, in place of the downloaded cache.
        environment_options: Options for a benchmark's environment.
        on_episode: Called with each episode's outcome as it finishes.
    """
    spec = recipe_of(agent)
    suite = await in_thread(open_suite, tasks, Path(data) if data else None, split, spec.seed, environment_options)
    evaluation = Evaluation(
        spec,
        suite,
        listed(strategies or [spec.strategy]),
        scorer=scorer,
        judge=load_model(judge_model) if judge_model else None,
        limit=limit,
        repeats=repeats,
        allow_writes=allow_writes,
    )
    with tempfile.TemporaryDirectory(prefix="forestep-") as scratch:
        folder = Path(out or scratch)
        report = on_episode or (lambda outcome: None)
        stopped = await evaluation.run(
            folder, RunOptions(concurrency, Budget(token_budget, max_cost), ray), on_episode=report
        )
        return replace(await in_thread(load_report, folder), stopped=stopped)


evaluate_sync = blocking(evaluate)


def listed(strategies: str | Part | Sequence[StrategyLike]) -> list[StrategyLike]:
    found: list[StrategyLike] = []
    for each in [strategies] if isinstance(strategies, str | Part) else strategies:
        texts = split_strategies(each, ",") if isinstance(each, str) else []
        found += [one for text in texts for one in sweep(text)] or [each]
    return found


def open_suite(
    tasks: Tasks,
    data: Path | None,
    split: str | None,
    seed: int,
    options: Mapping[str, Any] | None,
    **columns: str | None,
) -> Suite:
    if isinstance(tasks, str) and tasks in BENCHMARKS and not Path(tasks).is_file():
        return benchmark_named(tasks).suite(data, split, seed, options or {})
    if isinstance(tasks, str | os.PathLike) and Path(tasks).is_dir() and not split:
        return load_folder(Path(tasks), options or {})
    if split or options:
        raise UsageError("A split and environment options belong to a benchmark. These tasks have none.")
    if not isinstance(tasks, str | os.PathLike):
        return Suite(tasks_from(tasks))
    if not Path(tasks).exists():
        raise UsageError(f"{tasks} is neither a file nor a benchmark. The benchmarks are: {', '.join(BENCHMARKS)}.")
    return Suite(read_tasks(tasks, **columns))

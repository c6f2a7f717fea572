"""`evaluate`: which strategy solves most of these tasks, and at what cost?"""

import os
import tempfile
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

from forestep.agent.agent import Agent
from forestep.agent.strategy import StrategyLike, listed
from forestep.core.concurrency import blocking, in_thread
from forestep.core.errors import UsageError
from forestep.core.model import Model
from forestep.core.part import Part
from forestep.evaluation.evaluation import Evaluation
from forestep.evaluation.suites import Tasks, open_suite
from forestep.evaluation.workers import RunOptions
from forestep.models import load_model
from forestep.report.report import Report, load_report
from forestep.runs.records import Outcome
from forestep.runs.writer import Budget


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
        judge_model: Decides the answers that the scorer is unsure of. With `scorer="judge"` it decides all, and is by
            default the agent's.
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
    if not isinstance(agent, Agent):
        raise UsageError(f"evaluate takes an Agent, not a {type(agent).__name__}. Write Agent(model, tools).")
    data_folder = Path(data) if data else None
    suite = await in_thread(open_suite, tasks, data_folder, split, agent.spec.seed, environment_options)
    evaluation = Evaluation(
        agent.spec,
        suite,
        listed(strategies) if strategies else [agent.spec.strategy],
        scorer=scorer,
        judge=load_model(judge_model) if judge_model else None,
        limit=limit,
        repeats=repeats,
        allow_writes=allow_writes,
    )
    with nullcontext(out) if out else tempfile.TemporaryDirectory(prefix="forestep-") as name:
        folder = Path(name)
        options = RunOptions(concurrency, Budget(token_budget, max_cost), ray)
        stopped = await evaluation.run(
            folder, options, is_kept=bool(out), on_episode=on_episode or (lambda outcome: None)
        )
        return replace(await in_thread(load_report, folder), stopped=stopped)


evaluate_sync = blocking(evaluate)

"""`evaluate`: which agent or strategy solves most of these tasks, and at what cost?"""

import os
import tempfile
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

from forestep.agent.strategy import StrategyLike, listed
from forestep.core.concurrency import blocking, in_thread
from forestep.core.configurable import Configurable
from forestep.core.model import Model
from forestep.evaluation.evaluation import Evaluation
from forestep.evaluation.suites import Tasks, open_suite
from forestep.evaluation.variants import Agents, crossed, first_agent
from forestep.evaluation.winner import save_winner, withdraw_outdated_winner
from forestep.evaluation.workers import RunOptions
from forestep.models import load_model
from forestep.report.report import Report, load_report
from forestep.runs.records import Outcome
from forestep.runs.writer import Budget
from forestep.scoring.rubric import Scorers


async def evaluate(
    agent: Agents,
    tasks: Tasks,
    strategies: str | Configurable | Sequence[StrategyLike] | None = None,
    *,
    out: str | os.PathLike[str] | None = None,
    scorer: Scorers = None,
    judge_model: str | Model | None = None,
    user_model: str | Model | None = None,
    max_turns: int | None = None,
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
    """Run each agent with each strategy on each task, and compare them.

    Args:
        agent: An agent, a list of them, or a dict of them by name. A function from a question to an answer, sync or
            async, may stand for any. In a conversation it also takes `history`.
        tasks: A task file or a list of them, a PDDL folder, a benchmark's name, or `Task`s, dicts or
            (question, answer) pairs.
        strategies: A list, or one string with commas. By default each agent's own.
        out: The run's folder. The same call again resumes it, and an edited agent joins it as a new variant.
            The winner is written there as `agent.yaml`. Without a folder, nothing is kept.
        scorer: A built-in scorer's name, `judge`, a function, or a list of these. An episode must pass them all, and
            its task's `expected_calls`, `must_say` and `assertions`.
        judge_model: Decides the answers that the scorer is unsure of. For `scorer="judge"` and for `assertions`,
            it is by default the first agent's model.
        user_model: Plays the user of the tasks that have a `user` brief. By default the first agent's model.
        max_turns: The most messages that a user sends in one conversation, the question included.
        limit: Use only the first tasks.
        repeats: Episodes for each variant and task.
        token_budget: Stop when the whole run has used this many tokens.
        max_cost: Stop when it has cost this many dollars.
        ray: A Ray cluster's address, to spread the episodes over. `concurrency` then counts for each actor.
        allow_writes: Let episodes call tools that may change the outside world.
        split: A benchmark's split.
        data: A folder of benchmark data, in place of the downloaded cache.
        environment_options: Options for a benchmark's environment.
        on_episode: Called with each episode's outcome as it finishes.
    """
    variants = crossed(agent, listed(strategies) if strategies else ())
    first = first_agent(variants)
    data_folder = Path(data) if data else None
    suite = await in_thread(
        open_suite, tasks, data_folder, split, first.settings.seed if first else 0, environment_options
    )
    evaluation = Evaluation(
        variants,
        suite,
        scorer=scorer,
        judge=load_model(judge_model) if judge_model else None,
        user_model=load_model(user_model) if user_model else None,
        max_turns=max_turns,
        limit=limit,
        repeats=repeats,
        allow_writes=allow_writes,
    )
    with nullcontext(out) if out else tempfile.TemporaryDirectory(prefix="forestep-") as name:
        folder = Path(name)
        options = RunOptions(concurrency, Budget(token_budget, max_cost), ray)
        if out:
            await in_thread(withdraw_outdated_winner, folder)
        stopped = await evaluation.run(
            folder, options, is_kept=bool(out), on_episode=on_episode or (lambda outcome: None)
        )
        report = replace(await in_thread(load_report, folder), stopped=stopped)
        if out:
            await in_thread(lambda: save_winner(report, evaluation.keys(folder), folder))
        return report


evaluate_sync = blocking(evaluate)

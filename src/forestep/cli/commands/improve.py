"""`forestep improve`: make an agent better from its own runs."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from forestep.benchmarks.suite import Suite
from forestep.cli import options
from forestep.cli.display import terminal
from forestep.cli.display.estimates import show_estimates
from forestep.cli.display.progress import Progress
from forestep.cli.flags import AgentFlags, TaskFlags, with_flag_groups
from forestep.core.concurrency import run_sync
from forestep.evaluation.suites import Tasks
from forestep.evaluation.workers import RunOptions
from forestep.learning.improve import open_suites
from forestep.learning.improvement import Improvement
from forestep.learning.loop import ImprovementLoop
from forestep.learning.plan import (
    DEFAULT_METHODS,
    METHODS,
    ImprovementPlan,
    Recipe,
    before_training,
    choose_methods,
    load_teacher,
)
from forestep.learning.stages import Display, OnEpisode, OnStart
from forestep.report import wording
from forestep.report.compare.costs import MeanUsage
from forestep.report.wording import counted, fixed_and_broke, percent
from forestep.runs.writer import Budget


@with_flag_groups
def improve(
    tasks: options.Tasks,
    out: Annotated[Path, Option(metavar="DIR", help="For agent.yaml, what was learned, and the stored runs.")],
    agent_flags: AgentFlags,
    task_flags: TaskFlags,
    methods: Annotated[
        str | None, Option(metavar="A,B", help=f"Of {', '.join(METHODS)}. By default {DEFAULT_METHODS}.")
    ] = None,
    teacher: Annotated[
        str | None, Option(metavar="MODEL|gold", help="Plays the training tasks, and writes instructions.")
    ] = None,
    test: Annotated[
        str | None, Option(metavar="TASKS|SPLIT", help="The test tasks. By default 30% of TASKS are kept back.")
    ] = None,
    from_run: Annotated[
        Path | None, Option("--from", metavar="RUN", help="Learn from this run's episodes of the training tasks.")
    ] = None,
    train_strategy: Annotated[
        str | None, Option(metavar="STRATEGY", help="For the training tasks alone, such as a search.")
    ] = None,
    repeats: Annotated[int, Option(metavar="N", help="Sampled episodes for each training task.")] = 1,
    rounds: Annotated[
        int, Option(metavar="N", help="How often a tuned agent plays the training tasks again, and learns from that.")
    ] = 0,
    limit: options.Limit = None,
    max_validation: Annotated[int | None, Option(metavar="N", help="The most validation tasks.")] = None,
    max_test: Annotated[int | None, Option(metavar="N", help="The most test tasks.")] = None,
    export: Annotated[
        Path | None, Option(metavar="FILE.jsonl", help="Write the successful episodes as chats to fine-tune on.")
    ] = None,
    scorer: options.Scorer = None,
    judge_model: options.JudgeModel = None,
    user_model: options.UserModel = None,
    max_turns: options.MaxTurns = None,
    concurrency: options.Concurrency = 8,
    token_budget: options.TokenBudget = None,
    max_cost: options.MaxCost = None,
    ray: options.Cluster = None,
    dry_run: options.DryRun = False,
    as_json: options.Json = False,
) -> None:
    """Make an agent better from its own runs, and prove it on unseen tasks. The same command again resumes."""
    print_json = terminal.reserve_stdout() if as_json else None
    run_options = RunOptions(concurrency, Budget(token_budget, max_cost), ray)

    def open_tasks(named: Tasks, split: str | None) -> Suite:
        return replace(task_flags, split=split).open(named, agent_flags)

    suite, test_suite = open_suites(open_tasks, tasks, task_flags.split, test)
    score = options.scorers_from(scorer)
    if methods and agent_flags.strategy:
        agent_flags.strategy = [before_training(agent_flags.strategy[-1], methods)]
    agent = agent_flags.load(suite, score)
    recipe = Recipe(
        methods=choose_methods(methods, agent, exports=bool(export)),
        teacher=load_teacher(teacher),
        from_run=from_run,
        train_strategy=train_strategy,
        repeats=repeats,
        rounds=rounds,
        limit=limit,
        max_validation=max_validation,
        max_test=max_test,
        export=export,
        allow_writes=agent_flags.allows_writes,
        scoring={
            "scorer": score,
            "judge": agent_flags.models.load(judge_model) if judge_model else None,
            "user_model": agent_flags.models.load(user_model) if user_model else None,
            "max_turns": max_turns,
        },
    )
    plan = ImprovementPlan(agent, suite, test_suite, out, recipe)
    if dry_run:
        _say(f"There are {plan.splits}.")
        show_estimates(plan.estimate(), print_json)
        return

    try:
        improvement = run_sync(ImprovementLoop(plan, run_options, _Terminal(_say)).run())
    except KeyboardInterrupt:
        terminal.remark(f"Interrupted. What was finished is in {out}; the same command resumes.")
        raise typer.Exit(130) from None
    if print_json:
        print_json(improvement.to_dict())
    else:
        _show(improvement)


class _Terminal(Display):
    @contextmanager
    def episodes(self, names: dict[str, str]) -> Iterator[tuple[OnStart, OnEpisode]]:
        with Progress(names) as progress:
            yield progress.start, progress.advance


def _say(line: str) -> None:
    terminal.err.print(terminal.plain(line), soft_wrap=True)


def _show(improvement: Improvement) -> None:
    if improvement.adopted:
        verdict = terminal.plain(f"\nAdopted {improvement.method}: {improvement.reason}.", "bold green")
    else:
        verdict = terminal.plain(f"\nKept the original: {improvement.reason}.", "bold")
    terminal.out.print(verdict, soft_wrap=True)
    for line in _details(improvement):
        terminal.show(line)


def _details(improvement: Improvement) -> Iterator[str]:
    yield ""
    yield from _test_figures(improvement)
    if improvement.teacher_score is not None:
        yield f"The teacher itself scores {percent(improvement.teacher_score)} on the test tasks."
    if improvement.method:
        yield ""
        yield f"What {improvement.method} changes:"
        for change in improvement.changes:
            yield "  " + change.replace("\n", "\n    ")
        yield f"  It learned from {improvement.learned_from}."
        for privilege in improvement.privileges:
            yield f"  Reports mark it: {privilege}."
        scores = [f"{name} {percent(score)}" for name, score in improvement.validation.items()]
        yield f"\nOn the validation tasks: {', '.join(scores)}."
    usage = improvement.usage
    yield f"All this took {counted(usage.calls, 'model call')} and {usage.tokens:,} tokens{_price(usage.dollars)}."
    yield f"The {'improved' if improvement.adopted else 'original'} agent is in {improvement.file}."
    if improvement.candidate_file:
        yield f"The candidate that was not adopted is in {improvement.candidate_file}."
    if improvement.test_run:
        yield f"To read the test episodes: forestep view {improvement.test_run}"


def _test_figures(improvement: Improvement) -> Iterator[str]:
    before = improvement.before
    after = improvement.after
    if before is None or after is None or improvement.interval is None:
        yield "With no candidate, the agent was not run on the test tasks."
        return
    low, high = (f"{100 * end:+.1f}" for end in improvement.interval)
    yield f"On {counted(improvement.test_tasks, 'test task')}:"
    yield f"  before  {percent(before):>6}  {_per_task(improvement.cost_before)}"
    yield f"  after   {percent(after):>6}  {_per_task(improvement.cost_after)}"
    yield f"  {100 * (after - before):+.1f} points (95% interval {low} to {high}, p = {improvement.p_value:.2g})"
    yield f"  {fixed_and_broke(improvement.fixed, improvement.broken)}"


def _per_task(cost: MeanUsage) -> str:
    return f"{cost.tokens:,.0f} tokens a task{_price(cost.dollars)}"


def _price(dollars: float | None) -> str:
    return f" ({wording.dollars(dollars)})" if dollars else ""

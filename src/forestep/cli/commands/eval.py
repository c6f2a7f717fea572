"""`forestep eval`: compare agents, models and strategies on a set of tasks."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from forestep.agent.strategy import listed
from forestep.benchmarks.suite import Suite
from forestep.cli import gate, options
from forestep.cli.display import terminal
from forestep.cli.display.estimates import show_estimates
from forestep.cli.display.progress import CHECKED, counting, run_with_progress
from forestep.cli.flags import AgentFlags, TaskFlags, fitted_to, with_flag_groups
from forestep.core.concurrency import run_sync
from forestep.core.errors import UsageError
from forestep.evaluation.evaluation import Evaluation
from forestep.evaluation.variants import Variant
from forestep.evaluation.winner import save_winner, withdraw_outdated_winner
from forestep.evaluation.workers import RunOptions
from forestep.report.report import load_report
from forestep.runs.writer import Budget

DEFAULT_STRATEGIES = "react,preact"


@with_flag_groups
def evaluate(
    tasks: options.Tasks,
    agent_flags: AgentFlags,
    task_flags: TaskFlags,
    out: Annotated[Path | None, Option(metavar="DIR", help="The run's folder. By default one under runs/.")] = None,
    scorer: options.Scorer = None,
    judge_model: options.JudgeModel = None,
    user_model: options.UserModel = None,
    max_turns: options.MaxTurns = None,
    limit: options.Limit = None,
    repeats: Annotated[int, Option(metavar="N", help="Episodes for each variant and task.")] = 1,
    concurrency: options.Concurrency = 8,
    token_budget: options.TokenBudget = None,
    max_cost: options.MaxCost = None,
    ray: options.Cluster = None,
    dry_run: options.DryRun = False,
    min_score: gate.MinScore = None,
    baseline: gate.Baseline = None,
    max_broken: gate.MaxBroken = None,
    by: gate.By = None,
    markdown: gate.Markdown = None,
    junit: gate.JUnit = None,
    csv: options.Csv = None,
    as_json: options.Json = False,
) -> None:
    """Compare agents, models and strategies on a set of tasks. The same command again resumes.

    --agent, --model and --strategy repeat, and each combination is a variant. With neither --agent nor --strategy,
    react and preact are compared. --agent app.py:NAME may also name a function from a question to an answer.
    """
    print_json = terminal.reserve_stdout() if as_json else None
    if csv and (csv.is_dir() or not csv.parent.is_dir()):
        raise UsageError(f"Cannot write {csv}: it must be a file in a folder that exists.")
    review = gate.Review.from_flags(
        min_score=min_score,
        baseline=baseline,
        max_broken=max_broken,
        by=by,
        markdown=markdown,
        junit=junit,
        as_json=as_json,
    )
    run_options = RunOptions(concurrency, Budget(token_budget, max_cost), ray)
    suite = task_flags.open(tasks, agent_flags)
    score = options.scorers_from(scorer)
    evaluation = Evaluation(
        _variants(agent_flags, suite, score),
        suite,
        scorer=score,
        judge=agent_flags.models.load(judge_model) if judge_model else None,
        user_model=agent_flags.models.load(user_model) if user_model else None,
        max_turns=max_turns,
        limit=limit,
        repeats=repeats,
        allow_writes=agent_flags.allows_writes,
    )
    folder = out or evaluation.default_folder(Path("runs"), Path(tasks[0]).stem if len(tasks) == 1 else "tasks")
    review.check_plan(folder, evaluation.keys(folder), evaluation.tasks)
    if dry_run:
        with counting(CHECKED) as show_progress:
            run_sync(evaluation.check_expected_calls(show_progress))
        show_estimates(evaluation.estimate(folder), print_json)
        return

    withdraw_outdated_winner(folder)
    stopped = run_with_progress(evaluation, folder, run_options)
    report = replace(load_report(folder), stopped=stopped)
    variants = evaluation.keys(folder)
    winner = save_winner(report, variants, folder)
    passed = review.deliver(report, print_json)
    if winner and passed:
        terminal.err.print(terminal.plain(f"\nThe winner's agent file is {winner}", "dim"), soft_wrap=True)
    if csv:
        report.to_csv(csv)
    outcomes = [outcome for outcome in report.episodes if outcome.variant in variants]
    if stopped or any(not outcome.is_final for outcome in outcomes):
        raise typer.Exit(1)
    if all(outcome.is_error or outcome.score is None for outcome in outcomes):
        terminal.complain("No episode could be scored. The warnings say why.")
        raise typer.Exit(1)
    if not passed:
        raise typer.Exit(gate.GATE_FAILED)


def _variants(flags: AgentFlags, suite: Suite, scorer: Sequence[object]) -> list[Variant]:
    """Return each agent with each model and each strategy. A function has neither, so it appears once."""
    strategies = listed(flags.strategy or ([] if flags.agent else DEFAULT_STRATEGIES))
    variants = []
    for source in flags.sources:
        if source.function:
            variants.append(Variant(source.function, source=source.label))
            continue
        agent = fitted_to(suite, source).load(flags.models, scorer=scorer)
        if not strategies:
            variants.append(Variant(agent, source=source.label))
        for strategy in strategies:
            variants.append(Variant(agent, strategy, source=source.label))
    return variants

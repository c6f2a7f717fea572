"""`forestep eval`: compare strategies on a set of tasks."""

from collections.abc import Callable
from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

from forestep.agent.loading import load_agent
from forestep.agent.strategy import listed
from forestep.agent.tool_sources import ToolSources
from forestep.cli import options, tables, terminal
from forestep.cli.progress import run_with_progress
from forestep.core.errors import UsageError
from forestep.core.usage import total_dollars
from forestep.evaluation.estimates import Estimate
from forestep.evaluation.evaluation import Evaluation
from forestep.evaluation.suites import open_suite
from forestep.evaluation.variants import crossed
from forestep.evaluation.workers import RunOptions
from forestep.models import load_model
from forestep.report.report import load_report
from forestep.runs.writer import Budget
from forestep.scoring import scorers


def evaluate(
    tasks: options.Tasks,
    strategy: Annotated[
        list[str] | None, Option("--strategy", "-s", metavar="A,B", help="Repeatable. By default react,preact.")
    ] = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="The run's folder. By default one under runs/.")] = None,
    model: options.ModelName = None,
    model_option: options.ModelOptions = None,
    tools: options.ToolFiles = None,
    db: options.Databases = None,
    shell: options.ShellFolder = None,
    mcp: options.Servers = None,
    calculator: options.Calculator = False,
    read_only: options.ReadOnly = False,
    allow_writes: Annotated[
        bool, Option("--allow-writes", help="Allow tools that write. Each episode gets its own copy of a --db file.")
    ] = False,
    env: options.EnvironmentFile = None,
    env_option: options.EnvironmentOptions = None,
    host_model: options.HostModel = None,
    verify: options.VerifyFile = None,
    encoder: options.EncoderFolder = None,
    evaluator: options.EvaluatorFile = None,
    scorer: Annotated[
        str | None,
        Option(metavar="NAME|FILE.py", help=f"{', '.join(scorers.NAMES)}, or a file with score()."),
    ] = None,
    judge_model: Annotated[
        str | None, Option(metavar="PROVIDER:NAME", help="Decides unsure answers, or all with --scorer judge.")
    ] = None,
    question_column: options.QuestionColumn = None,
    answer_column: options.AnswerColumn = None,
    id_column: options.IdColumn = None,
    sheet: options.Sheet = None,
    encoding: options.Encoding = None,
    split: options.Split = None,
    data: options.Data = None,
    limit: options.Limit = None,
    repeats: Annotated[int, Option(metavar="N", help="Episodes for each strategy and task.")] = 1,
    concurrency: Annotated[int, Option(metavar="N", help="Episodes at once.")] = 8,
    token_budget: Annotated[int | None, Option(metavar="N", help="Stop when the whole run has used this many.")] = None,
    max_cost: Annotated[float | None, Option(metavar="DOLLARS", help="Stop when the whole run has cost this.")] = None,
    ray: options.Cluster = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Estimate the calls and the cost; run nothing.")] = False,
    instructions: options.Instructions = "",
    example: options.ExampleFiles = None,
    tool_calls: options.ToolCallStyle = "auto",
    max_steps: options.MaxSteps = None,
    max_tokens: options.MaxTokens = None,
    max_seconds: options.MaxSeconds = None,
    tool_timeout: options.ToolTimeout = 60,
    seed: options.Seed = 0,
    csv: options.Csv = None,
    as_json: options.Json = False,
) -> None:
    """Compare strategies on a set of tasks. The same command again resumes."""
    print_json = terminal.reserve_stdout() if as_json else None
    if csv and (csv.is_dir() or not csv.parent.is_dir()):
        raise UsageError(f"Cannot write {csv}: it must be a file in a folder that exists.")
    run_options = RunOptions(concurrency, Budget(token_budget, max_cost), ray)
    environment_options = options.pairs(env_option, "--env-option")
    if tasks == "db" and db:  # The benchmark brings its own tables, so this only says where to put them.
        environment_options["server"] = db[-1]
        db = None
    suite = open_suite(
        tasks,
        data,
        split,
        seed,
        None if env else environment_options,
        question_column=question_column,
        answer_column=answer_column,
        id_column=id_column,
        sheet=sheet,
        encoding=encoding,
    )
    score = options.scorer_from(scorer)
    agent = load_agent(
        model,
        options.pairs(model_option, "--model-option"),
        ToolSources(tools or (), db or (), shell, mcp or (), calculator, read_only, allow_writes, encoding),
        env=env,
        environment_options=environment_options if env else None,
        host_model=host_model,
        verify=verify,
        encoder=encoder,
        evaluator=evaluator,
        scorer=score,
        on_benchmark=suite.world is not None,
        instructions=instructions,
        examples=example or (),
        tool_calls=tool_calls,
        max_steps=max_steps,
        max_tokens=max_tokens,
        max_seconds=max_seconds,
        tool_timeout=tool_timeout,
        seed=seed,
    )
    evaluation = Evaluation(
        crossed(agent, listed(strategy or "react,preact")),
        suite,
        scorer=score,
        judge=load_model(judge_model) if judge_model else None,
        limit=limit,
        repeats=repeats,
        allow_writes=allow_writes,
    )
    folder = out or evaluation.default_folder(Path("runs"), Path(tasks).stem)
    if dry_run:
        _show_estimates(evaluation.estimate(folder), print_json)
        return

    stopped = run_with_progress(evaluation, folder, run_options)
    report = replace(load_report(folder), stopped=stopped)
    if print_json:
        print_json(report.to_dict())
    else:
        tables.show_report(report)
    if csv:
        report.to_csv(csv)
    keys = evaluation.keys(folder)
    outcomes = [outcome for outcome in report.episodes if outcome.variant in keys]
    if stopped or any(not outcome.is_final for outcome in outcomes):
        raise typer.Exit(1)
    if all(outcome.is_error or outcome.score is None for outcome in outcomes):
        terminal.complain("No episode could be scored. The warnings say why.")
        raise typer.Exit(1)


def _show_estimates(estimates: list[Estimate], print_json: Callable[[Any], None] | None) -> None:
    total = Estimate(
        strategy="In all",
        episodes=sum(estimate.episodes for estimate in estimates),
        most_calls=sum(estimate.most_calls for estimate in estimates),
        dollars=total_dollars(estimate.dollars for estimate in estimates),
        measured=all(estimate.measured for estimate in estimates),
    )
    if print_json:
        figures = {"episodes": total.episodes, "most_calls": total.most_calls, "dollars": total.dollars}
        print_json(figures | {"strategies": [asdict(estimate) for estimate in estimates]})
        return
    for estimate in estimates:
        name = estimate.name
        terminal.out.print(terminal.plain(_describe(name, estimate)), soft_wrap=True)
        if name != estimate.strategy:
            terminal.out.print(terminal.plain(f"  = {estimate.strategy}", "dim"), soft_wrap=True)
    terminal.out.print(terminal.plain(_describe(total.strategy, total)), soft_wrap=True)


def _describe(name: str, estimate: Estimate) -> str:
    line = f"{name}: {estimate.episodes:,} episodes to run, at most {estimate.most_calls:,} model calls"
    if estimate.assumes_branching:
        line += ", if the environment lists no more actions than there are samples"
    if estimate.dollars is None:
        line += "; cost unknown"
    elif estimate.dollars:
        basis = "going by the episodes so far" if estimate.measured else "if all those calls are made"
        line += f"; about {tables.dollars(estimate.dollars)} {basis}"
    return line

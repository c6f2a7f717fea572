"""`forestep eval`: compare strategies on a set of tasks."""

from collections.abc import Callable
from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

from forestep.agent.agent import Agent, recipe_of
from forestep.cli import options, tables, terminal
from forestep.cli.progress import run_with_progress
from forestep.core.errors import UsageError
from forestep.core.text import digest
from forestep.environments.factory import environment_in
from forestep.evaluation.estimates import Estimate
from forestep.evaluation.evaluate import listed, open_suite
from forestep.evaluation.evaluation import Evaluation, RunOptions
from forestep.models import load_model
from forestep.report.report import load_report
from forestep.runs.writer import Budget
from forestep.tools.loading import function_in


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
        Option(metavar="NAME|FILE.py", help="auto, number, text, list, exact, math, judge, or a file with score()."),
    ] = None,
    judge_model: Annotated[str | None, Option(metavar="PROVIDER:NAME", help="The model for --scorer judge.")] = None,
    question_column: options.QuestionColumn = None,
    answer_column: options.AnswerColumn = None,
    id_column: options.IdColumn = None,
    sheet: options.Sheet = None,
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
    world_options = options.pairs(env_option, "--env-option")
    if tasks == "db" and db:  # The benchmark brings its own tables, so this only says where to put them.
        world_options["server"], db = db[-1], None
    columns = {"question_column": question_column, "answer_column": answer_column, "id_column": id_column}
    suite = open_suite(tasks, data, split, seed, None if env else world_options, sheet=sheet, **columns)
    score: str | Callable[..., Any] | None = scorer
    if scorer and scorer.endswith(".py"):
        score = function_in(Path(scorer), "score")
    verifier = function_in(verify, "verify") if verify else None
    valuer = function_in(evaluator, "evaluate") if evaluator else None
    shared, make_tools = options.gather_tools(
        tools,
        db,
        shell=shell,
        servers=mcp,
        with_calculator=calculator or not (tools or db or shell or mcp or env or suite.world),
        read_only=read_only,
        writable=allow_writes,
        hidden=[score, verifier, valuer],
    )
    agent = Agent(
        load_model(model, **options.pairs(model_option, "--model-option")),
        shared,
        make_tools=make_tools,
        environment=environment_in(env) if env else None,
        environment_options=world_options if env else None,
        host_model=host_model,
        verify=verifier,
        encoder=encoder,
        evaluator=valuer,
        instructions=instructions,
        examples=options.read_examples(example),
        tool_calls=tool_calls,
        max_steps=max_steps,
        max_tokens=max_tokens,
        max_seconds=max_seconds,
        tool_timeout=tool_timeout,
        seed=seed,
    )
    evaluation = Evaluation(
        recipe_of(agent),
        suite,
        listed(strategy or "react,preact"),
        scorer=score,
        judge=load_model(judge_model) if judge_model else None,
        limit=limit,
        repeats=repeats,
        allow_writes=allow_writes,
    )
    folder = out or Path("runs", f"{Path(tasks).stem}-{digest(evaluation.setup)[:6]}")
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
    failed = any(each.status == "service_error" and each.strategy in evaluation.specs for each in report.episodes)
    raise typer.Exit(1 if stopped or failed else 0)


def _show_estimates(estimates: list[Estimate], print_json: Callable[[Any], None] | None) -> None:
    episodes, calls = sum(each.episodes for each in estimates), sum(each.most_calls for each in estimates)
    prices = [each.dollars for each in estimates]
    dollars = None if None in prices else sum(price or 0.0 for price in prices)
    if print_json:
        strategies = [asdict(each) for each in estimates]
        print_json({"episodes": episodes, "most_calls": calls, "dollars": dollars, "strategies": strategies})
        return
    for each in [*estimates, Estimate("In all", episodes, calls, dollars, all(it.measured for it in estimates))]:
        line = f"{each.strategy}: {each.episodes:,} episodes to run, at most {each.most_calls:,} model calls"
        line += ", if the environment lists no more actions than there are samples" * each.assumes_branching
        basis = "going by the episodes so far" if each.measured else "if all those calls are made"
        line += f"; about {tables.dollars(each.dollars)} {basis}" if each.dollars else ""
        terminal.out.print(terminal.plain(line + "; cost unknown" * (each.dollars is None)), soft_wrap=True)

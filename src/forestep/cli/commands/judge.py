"""`forestep judge`: score the planning in stored runs."""

import functools
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Option

from forestep.benchmarks.benchmark import benchmark_named
from forestep.benchmarks.suite import Suite
from forestep.cli import options
from forestep.cli.display import tables, terminal
from forestep.cli.display.progress import counting, resumable
from forestep.core.concurrency import run_sync
from forestep.core.errors import UsageError
from forestep.core.task import Task
from forestep.models import load_model
from forestep.report.judging.judge import judge_runs
from forestep.report.judging.questions import Solutions
from forestep.report.judging.scores import SCALES
from forestep.report.report import load_report
from forestep.runs.reader import RunReader

_WITH_SOLUTIONS = ("household", "blocksworld")


def judge(
    folders: options.Runs,
    model: options.ModelName = None,
    model_option: options.ModelOptions = None,
    metrics: Annotated[
        str, Option(metavar="A,B", help="With surprise alone, no model is asked.")
    ] = "diversity,direction,surprise",
    data: options.Data = None,
    limit: options.Limit = None,
    concurrency: Annotated[int, Option(metavar="N", help="Questions at once.")] = 8,
    env_file: options.EnvFile = None,
    as_json: options.Json = False,
) -> None:
    """Score the diversity and direction of stored runs' planning. The same command again resumes."""
    print_json = terminal.reserve_stdout() if as_json else None
    wanted = {name.strip() for name in metrics.split(",")}
    unknown = wanted - {*SCALES, "surprise"}
    if unknown:
        raise UsageError(f"There is no metric called {min(unknown)!r}. Choose from {', '.join(SCALES)}, surprise.")
    report = load_report(*folders)  # Also refuses a folder that holds no run, before anything is written in it.
    without_reference = 0
    if wanted & set(SCALES):
        judge_model = load_model(model, **options.pairs(model_option, "--model-option"))
        ask = functools.partial(judge_runs, solutions=benchmark_solutions(data), limit=limit, concurrency=concurrency)
        with resumable("The scores so far are saved"), counting("judged") as show_progress:
            without_reference = run_sync(ask(folders, judge_model, wanted, on_progress=show_progress))
        report = load_report(*folders)
    surprises = report.surprises() if "surprise" in wanted else []
    if print_json:
        counted = {"surprises": list(map(asdict, surprises)), "episodes_without_reference": without_reference}
        print_json(report.to_dict()["planning"] | counted)
        return
    tables.show_strategies(report)
    tables.show_planning(report)
    tables.show_surprises(surprises, report.letters)
    if without_reference:
        terminal.remark(
            f"Episodes with no direction score, since no other variant solved their task: {without_reference:,}."
        )
    if "surprise" in wanted and not surprises:
        terminal.remark("No step in these runs has predictions that were checked. Only preact makes them.")
    if "diversity" in wanted and not any(metric.metric == "diversity" for metric in report.planning):
        terminal.remark("Diversity compares two strategies on one task, and these runs have no such pair.")


def benchmark_solutions(data: Path | None) -> Solutions:
    """Return a function that looks a task's solution up in its run's benchmark, whose files are in `data`."""

    @functools.cache
    def suite_of(run: RunReader) -> Suite | None:
        setup = run.fact("setup")
        benchmark = setup.get("benchmark") or {}
        if benchmark.get("name") not in _WITH_SOLUTIONS:
            return None
        return benchmark_named(benchmark["name"]).suite(data, benchmark["split"], setup["seed"], {})

    def solution(run: RunReader, task: Task) -> list[str] | None:
        suite = suite_of(run)
        return [move.action for move in suite.solution(task.id)] if suite and suite.solution else None

    return solution

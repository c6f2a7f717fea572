"""`forestep judge`: score the planning in stored runs."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from forestep.cli import options
from forestep.cli.display import tables, terminal
from forestep.cli.display.progress import counting
from forestep.core.concurrency import run_sync
from forestep.core.errors import UsageError
from forestep.models import load_model
from forestep.report.judging.judge import judge_runs
from forestep.report.judging.scores import SCALES
from forestep.report.report import load_report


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
        without_reference = _ask_judge(folders, model, model_option, wanted, data, limit, concurrency)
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
        terminal.remark(f"Episodes with no direction score, since nothing solved their task: {without_reference:,}.")
    if "surprise" in wanted and not surprises:
        terminal.remark("No step in these runs has predictions that were checked. Only preact makes them.")
    if "diversity" in wanted and not any(metric.metric == "diversity" for metric in report.planning):
        terminal.remark("Diversity compares two strategies on one task, and these runs have no such pair.")


def _ask_judge(
    folders: list[Path],
    model: str | None,
    settings: list[str] | None,
    wanted: set[str],
    data: Path | None,
    limit: int | None,
    concurrency: int,
) -> int:
    judge = load_model(model, **options.pairs(settings, "--model-option"))
    try:
        with counting("judged") as show_progress:
            judging = judge_runs(
                folders, judge, wanted, data=data, limit=limit, concurrency=concurrency, on_progress=show_progress
            )
            return run_sync(judging)
    except KeyboardInterrupt:
        terminal.remark("Interrupted. The scores so far are saved; the same command resumes.")
        raise typer.Exit(130) from None

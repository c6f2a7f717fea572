"""`forestep score`: score a stored run again."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from forestep.cli import options
from forestep.cli.display import tables, terminal
from forestep.cli.display.progress import counting, resumable
from forestep.core.concurrency import run_sync
from forestep.evaluation.rescore import rescore
from forestep.evaluation.winner import save_winner
from forestep.models import load_model
from forestep.report.report import load_report


def score(
    folder: Annotated[Path, Argument(metavar="DIR", help="The run, whose scores are replaced.")],
    scorer: Annotated[
        list[str] | None,
        Option(
            metavar="NAME|FILE.py", help="A built-in one, or a file with score(). Repeatable. By default the run's."
        ),
    ] = None,
    judge_model: options.JudgeModel = None,
    env_file: options.EnvFile = None,
    as_json: options.Json = False,
) -> None:
    """Score a stored run's episodes again, without running them."""
    print_json = terminal.reserve_stdout() if as_json else None
    chosen = options.scorers_from(scorer)
    judge = load_model(judge_model) if judge_model else None
    with resumable("A judge's replies so far are saved"), counting("scored") as show_progress:
        rescored = run_sync(rescore(folder, chosen, judge, on_progress=show_progress))
    report = load_report(folder)
    save_winner(report, {}, folder)
    if print_json:
        print_json(report.to_dict() | {"rescored": asdict(rescored)})
        return
    tables.show_report(report)
    summary = f"Scores changed: {rescored.changed:,} of {rescored.episodes:,}."
    if rescored.skipped:
        summary += f" Episodes that ended in an error, and stay as they were: {rescored.skipped:,}."
    terminal.show(summary)

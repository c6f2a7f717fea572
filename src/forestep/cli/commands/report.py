"""`forestep report`: read stored runs."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from forestep.cli import gate, options
from forestep.cli.display import terminal
from forestep.report.render.plots import save_plots
from forestep.report.report import load_report
from forestep.report.viewer.page import save_html


def report(
    folders: options.Runs,
    min_score: gate.MinScore = None,
    baseline: gate.Baseline = None,
    max_broken: gate.MaxBroken = None,
    by: gate.By = None,
    markdown: gate.Markdown = None,
    junit: gate.JUnit = None,
    html: Annotated[Path | None, Option(metavar="FILE", help="Also write the viewer's pages as one file.")] = None,
    plots: Annotated[Path | None, Option(metavar="DIR", help="Also save the charts as PNG and SVG.")] = None,
    csv: options.Csv = None,
    as_json: options.Json = False,
) -> None:
    """Show the scores and the verdict of stored runs, and gate the latest evaluation of the last one."""
    review = gate.Review.from_flags(
        min_score=min_score,
        baseline=baseline,
        max_broken=max_broken,
        by=by,
        markdown=markdown,
        junit=junit,
        as_json=as_json,
    )
    loaded = load_report(*folders)
    if csv:
        loaded.to_csv(csv)
    if html:
        save_html(loaded, html)
    if plots:
        files = save_plots(loaded, plots)
        if not files:
            terminal.remark("There is nothing to plot yet.")
    print_json = terminal.reserve_stdout() if as_json else None
    if not review.deliver(loaded, print_json):
        raise typer.Exit(gate.GATE_FAILED)

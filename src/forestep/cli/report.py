"""`forestep report`: read stored runs."""

from pathlib import Path
from typing import Annotated

from typer import Option

from forestep.cli import options, tables, terminal
from forestep.report.plots import save_plots
from forestep.report.report import load_report
from forestep.report.viewer.page import save_html


def report(
    folders: options.Runs,
    html: Annotated[Path | None, Option(metavar="FILE", help="Also write the viewer's pages as one file.")] = None,
    plots: Annotated[Path | None, Option(metavar="DIR", help="Also save the charts as PNG and SVG.")] = None,
    csv: options.Csv = None,
    as_json: options.Json = False,
) -> None:
    """Show the scores and the verdict of stored runs."""
    loaded = load_report(*folders)
    if csv:
        loaded.to_csv(csv)
    if html:
        save_html(loaded, html)
    if plots:
        files = save_plots(loaded, plots)
        if not files:
            terminal.remark("There is nothing to plot yet.")
    if as_json:
        print_json = terminal.reserve_stdout()
        print_json(loaded.to_dict())
    else:
        tables.show_report(loaded)

"""`forestep report`: read stored runs."""

from forestep.cli import options, tables, terminal
from forestep.report.report import load_report


def report(
    folders: options.Runs,
    csv: options.Csv = None,
    as_json: options.Json = False,
) -> None:
    """Show the scores and the verdict of stored runs."""
    loaded = load_report(*folders)
    if csv:
        loaded.to_csv(csv)
    if as_json:
        terminal.reserve_stdout()(loaded.to_dict())
    else:
        tables.show_report(loaded)

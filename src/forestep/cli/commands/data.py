"""`forestep data`: benchmark files, and the sandbox's root file system."""

from pathlib import Path
from typing import Annotated

import typer

from forestep.benchmarks.benchmark import BENCHMARKS, benchmark_named
from forestep.cli import options
from forestep.cli.display import terminal
from forestep.tools.sandbox.rootfs import build

app = typer.Typer(
    no_args_is_help=True, rich_markup_mode=None, help="Benchmark files, and the sandbox's root file system."
)


@app.command()
def fetch(
    name: Annotated[str, typer.Argument(metavar="NAME", help=f"One of {', '.join(BENCHMARKS)}.")],
    data: options.Data = None,
    split: Annotated[
        str | None, typer.Option(metavar="NAME", help="Also get what only this split needs: household's train.")
    ] = None,
) -> None:
    """Download a benchmark, check it, and print its folder."""
    _print_folder(benchmark_named(name).fetch(data, split))


@app.command()
def rootfs(
    mirror: Annotated[str | None, typer.Option(metavar="URL", help="A Debian mirror. By default mmdebstrap's.")] = None,
) -> None:
    """Build the Debian system that the sandbox runs, unless it is there, and print its folder."""
    _print_folder(build(mirror))


def _print_folder(folder: Path) -> None:
    terminal.show(str(folder))

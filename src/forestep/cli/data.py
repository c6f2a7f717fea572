"""`forestep data`: benchmark files."""

from typing import Annotated

import typer

from forestep.benchmarks import BENCHMARKS, benchmark_named
from forestep.cli import options, terminal

app = typer.Typer(no_args_is_help=True, rich_markup_mode=None, help="Benchmark files.")


@app.command()
def fetch(
    name: Annotated[str, typer.Argument(metavar="NAME", help=f"One of {', '.join(BENCHMARKS)}.")],
    data: options.Data = None,
) -> None:
    """Download a benchmark, check it, and print its folder."""
    terminal.out.print(terminal.plain(str(benchmark_named(name).fetch(data))), soft_wrap=True)

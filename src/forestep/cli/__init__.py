"""The command line: one module per command."""

import contextlib
import gc
import logging
import os
import signal
import sys
import threading
from importlib.metadata import version
from typing import Annotated

import typer

from forestep.cli.commands import (
    data,
    diagnose,
    encoder,
    eval,
    forget,
    improve,
    init,
    judge,
    report,
    run,
    score,
    serve,
    tasks,
    view,
)
from forestep.cli.display import terminal
from forestep.cli.env_file import read_env_file
from forestep.core import termination
from forestep.core.errors import ForestepError, UsageError, explain
from forestep.evaluation import file_log

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
app.command()(init.init)
app.command()(run.run)
app.command()(tasks.tasks)
app.command("eval")(eval.evaluate)
app.command()(score.score)
app.command()(report.report)
app.command()(view.view)
app.command()(diagnose.diagnose)
app.command()(judge.judge)
app.command()(improve.improve)
app.command()(serve.serve)
app.command()(forget.forget)
app.add_typer(encoder.app, name="encoder")
app.add_typer(data.app, name="data")


def _print_version(asked: bool) -> None:
    if asked:
        print(f"forestep {version('forestep')}")
        raise typer.Exit


@app.callback()
def forestep(
    context: typer.Context,
    _: Annotated[bool, typer.Option("--version", callback=_print_version, help="Show the version.")] = False,
) -> None:
    """Language agents that plan: run them, compare their strategies, ship the best."""
    if context.invoked_subcommand in ("eval", "improve", "score"):
        file_log.begin()  # Before any of the user's files is loaded.
    command = context.command.commands[context.invoked_subcommand]  # type: ignore[attr-defined]
    if not any(flag.name == "env_file" for flag in command.params):  # Otherwise that flag decides.
        read_env_file(None)


def main() -> None:
    # Libraries make millions of lasting objects as they load. Searching those for garbage takes seconds.
    gc.freeze()
    gc.set_threshold(20_000)
    logging.getLogger("forestep").addHandler(terminal.Notices())
    with termination.as_interrupt() as sigterm:
        status = _run_command()
    _leave(128 + signal.SIGTERM if sigterm.requested else status)


def _run_command() -> int:
    """Run the command, and return its exit status."""
    try:
        app(prog_name="forestep")
    except (ForestepError, OSError) as error:
        terminal.complain(explain(error))
        return 2 if isinstance(error, UsageError) else 1
    except SystemExit as stop:
        status = stop.code or 0
        return status if isinstance(status, int) else 1
    return 0


def _leave(status: int) -> None:
    """Exit, even if a tool that was given up on holds a thread that Python would wait for."""
    watchdog = threading.Timer(3, os._exit, [status])
    watchdog.daemon = True
    watchdog.start()
    with contextlib.suppress(OSError):
        sys.stdout.flush()
    sys.exit(status)

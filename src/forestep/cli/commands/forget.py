"""`forestep forget`: delete a session from a record."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from forestep.cli.display import terminal
from forestep.core.concurrency import run_sync
from forestep.core.errors import UsageError
from forestep.runs.recorder import Recorder


def forget(
    record: Annotated[Path, Argument(metavar="DIR", help="The agent's --record.")],
    session: Annotated[str, Argument(metavar="SESSION", help="The session's name.")],
) -> None:
    """Delete a session with its pauses and its recorded runs."""
    if not run_sync(Recorder(record).delete_session(session)):
        raise UsageError(f"{record} holds no session called {session}.")
    terminal.show(f"Deleted the session {session}.")

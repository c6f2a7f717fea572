"""`forestep view`: read stored runs in a browser."""

import contextlib
import threading
import webbrowser
from typing import Annotated

from typer import Option

from forestep.cli import options
from forestep.cli.display import terminal
from forestep.report.viewer.server import Viewer


def view(
    folders: options.Runs,
    port: Annotated[int, Option(metavar="N", show_default=False, help="By default any free one.")] = 0,
    browser: Annotated[bool, Option(help="Open the page, when run from a terminal.")] = True,
    episode: Annotated[
        str | None, Option(metavar="ID", help="Start at the episode whose id begins so, as diagnose prints it.")
    ] = None,
    diagnosis: Annotated[bool, Option("--diagnosis", help="Start at the groups of failures.")] = False,
) -> None:
    """Serve runs on this machine, and follow them while they are still going."""
    with Viewer(folders, port) as viewer, contextlib.suppress(KeyboardInterrupt):
        start = ""
        if episode is not None:
            start = viewer.link_to(episode)
        elif diagnosis:
            start = "#/diagnosis"
        terminal.out.print(viewer.url + start, soft_wrap=True)
        terminal.err.print("Press Ctrl-C to stop.", style="dim")
        if browser and terminal.out.is_terminal:
            threading.Thread(target=webbrowser.open, args=[viewer.one_time_url() + start], daemon=True).start()
        viewer.serve_forever()

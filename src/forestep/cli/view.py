"""`forestep view`: read stored runs in a browser."""

import contextlib
import threading
import webbrowser
from typing import Annotated

from typer import Option

from forestep.cli import options, terminal
from forestep.report.viewer.server import Viewer


def view(
    folders: options.Runs,
    port: Annotated[int, Option(metavar="N", show_default=False, help="By default any free one.")] = 0,
    browser: Annotated[bool, Option(help="Open the page, when run from a terminal.")] = True,
) -> None:
    """Serve runs on this machine, and follow them while they are still going."""
    with Viewer(folders, port) as viewer, contextlib.suppress(KeyboardInterrupt):
        terminal.out.print(viewer.url)
        terminal.err.print("Press Ctrl-C to stop.", style="dim")
        if browser and terminal.out.is_terminal:
            threading.Thread(target=webbrowser.open, args=[viewer.url], daemon=True).start()
        viewer.serve_forever()

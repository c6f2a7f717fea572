"""Waiting for a database server that a test has started."""

import time


def when_ready(server, not_yet, process, log):
    """`not_yet` is the error that its driver raises while it is still starting."""
    deadline = time.monotonic() + 60
    while process.poll() is None and time.monotonic() < deadline:
        try:
            server.query("SELECT 1")
            return server
        except not_yet:
            time.sleep(0.05)
    raise RuntimeError(f"{type(server).__name__} did not start:\n{log.read_text()}")

"""Starting, asking and ending a game's worker."""

import json
import os
import select
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

from forestep.core.errors import Abort, ForestepError, UsageError, require

REPLY_SECONDS = 600
"""Loading a game takes about three seconds of CPU, but many may be loading at once."""


def require_alfworld() -> None:
    try:
        require("alfworld", "Playing household games", "alfworld", "textworld")
    except UsageError as error:
        raise Abort(f"{error} It needs C and C++ compilers, and brings parts under the GPL.") from None


class Worker:
    def __init__(self, job: Literal["play", "plan"], game: bytes) -> None:
        require_alfworld()
        self._folder = tempfile.TemporaryDirectory(prefix="forestep-")  # The planner copies its library to a file.
        self._log = Path(self._folder.name, "log")
        file = Path(self._folder.name, "game.tw-pddl")
        file.write_bytes(game)
        with self._log.open("wb") as log:
            self._process = subprocess.Popen(
                [sys.executable, "-P", Path(__file__).with_name("worker.py"), job, file],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                cwd=self._folder.name,
                # The order of a set decides between equally good plans, and must be the same in a resumed run.
                env=os.environ | {"TMPDIR": self._folder.name, "PYTHONHASHSEED": "0", "OPENBLAS_NUM_THREADS": "1"},
                start_new_session=True,  # Else Ctrl-C would end it, and the episode would be stored as an error.
            )
        self.pid = self._process.pid

    def ask(self, command: str | None) -> Any:
        """Send a command, or `None` to start the game again, and read the reply."""
        assert self._process.stdin
        with suppress(BrokenPipeError):
            self._process.stdin.write(f"{json.dumps(command)}\n".encode())
            self._process.stdin.flush()
        return self.read()

    def read(self) -> Any:
        assert self._process.stdout
        poller = select.poll()
        poller.register(self._process.stdout, select.POLLIN)
        if poller.poll(REPLY_SECONDS * 1000):
            line = self._process.stdout.readline()
            if line:
                return json.loads(line)
        last_logged = self._log.read_text(errors="replace").strip().rpartition("\n")[2]
        raise ForestepError(f"The game stopped answering. {last_logged[:300]}")

    def close(self) -> None:
        """Kill the worker with its forks. Leaving the `with` then closes its pipes and removes its folder."""
        with self._folder, suppress(BrokenPipeError), self._process, suppress(ProcessLookupError, PermissionError):
            os.killpg(self.pid, signal.SIGKILL)


def winning_commands(game: bytes) -> list[str]:
    worker = Worker("plan", game)
    try:
        return list(worker.read())
    finally:
        worker.close()

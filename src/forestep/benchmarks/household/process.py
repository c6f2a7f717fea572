"""Running a game in a process of its own, which `worker.py` implements."""

import atexit
import json
import os
import socket
import subprocess
import sys
import tempfile
import threading
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import Any, Literal

from forestep.benchmarks.household.worker import GAME_FILE
from forestep.core.errors import Abort, ForestepError, UsageError, require

REPLY_SECONDS = 600
"""How long a reply may take. Loading a game takes a second or two of CPU, but many may be loading at once."""


class _Launcher:
    """The process that has imported ALFWorld, which takes longer than loading a game. Every worker is a fork of it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None
        atexit.register(self._stop)

    def start_worker(self, job: str, folder: str, streams: list[int]) -> int:
        """Fork a worker, and return its process id. `streams` become its standard input, output and error."""
        with self._lock:
            if self._process is None or self._process.poll() is not None:
                self._start()
            try:
                return self._ask({"job": job, "folder": folder}, streams)
            except (OSError, ValueError):
                self._log.seek(0)
                raise ForestepError(f"ALFWorld could not be started. {_last_line(self._log.read())}") from None

    def end_worker(self, pid: int) -> None:
        # A worker that has lost its launcher ends by itself, when its input is closed.
        with self._lock, suppress(OSError, ValueError):
            self._ask({"end": pid}, [])

    def _ask(self, request: dict[str, Any], streams: list[int]) -> int:
        socket.send_fds(self._requests, [json.dumps(request).encode()], streams)
        return int(self._requests.recv(100))

    def _start(self) -> None:
        self._stop()
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        self._requests, far_end = socket.socketpair()
        self._requests.settimeout(REPLY_SECONDS)
        with far_end:
            self._process = subprocess.Popen(
                [sys.executable, "-P", Path(__file__).with_name("worker.py")],
                stdin=far_end.fileno(),
                stdout=self._log,
                stderr=self._log,
                cwd=Path(__file__).parent,  # TextWorld would read a folder of its data from the user's.
                # The order of a set decides between equally good plans, and must be the same in a resumed run.
                env=os.environ | {"PYTHONHASHSEED": "0", "OPENBLAS_NUM_THREADS": "1"},
                start_new_session=True,  # Else Ctrl-C would end it, and the episode would be stored as an error.
            )

    def _stop(self) -> None:
        if self._process:
            with self._log, self._requests, self._process:
                self._process.kill()


_LAUNCHER = _Launcher()


class GameProcess:
    """A worker process that plays one game, or plans how to win it."""

    def __init__(self, job: Literal["play", "plan"], game: bytes) -> None:
        try:
            require("alfworld", "Playing household games", "alfworld", "textworld")
        except UsageError as error:
            raise Abort(f"{error} It needs C and C++ compilers, and brings parts under the GPL.") from None
        with ExitStack() as cleanup, ExitStack() as far_ends:
            # The planner copies its library to a file.
            folder = cleanup.enter_context(tempfile.TemporaryDirectory(prefix="forestep-"))
            Path(folder, GAME_FILE).write_bytes(game)
            self._log = Path(folder, "log")
            log = far_ends.enter_context(self._log.open("wb"))
            self._socket, far_end = socket.socketpair()
            self._socket.settimeout(REPLY_SECONDS)
            cleanup.enter_context(self._socket)
            far_ends.enter_context(far_end)
            self._replies = cleanup.enter_context(self._socket.makefile("rb"))
            self.pid = _LAUNCHER.start_worker(job, folder, [far_end.fileno(), far_end.fileno(), log.fileno()])
            cleanup.callback(_LAUNCHER.end_worker, self.pid)
            self._cleanup = cleanup.pop_all()

    def ask(self, command: str | None) -> Any:
        """Send a command, or `None` to start the game again, and read the reply."""
        with suppress(ConnectionError):
            self._socket.sendall(f"{json.dumps(command)}\n".encode())
        return self.read()

    def read(self) -> Any:
        with suppress(OSError):
            line = self._replies.readline()
            if line:
                return json.loads(line)
        raise ForestepError(f"The game stopped answering. {_last_line(self._log.read_bytes())}")

    def close(self) -> None:
        """Kill the worker with its forks, and remove its folder."""
        self._cleanup.close()


def _last_line(log: bytes) -> str:
    return log.decode(errors="replace").strip().rpartition("\n")[2][:300]


def winning_commands(game: bytes) -> list[str]:
    """Return the commands with which ALFWorld's planner wins a game."""
    with closing(GameProcess("plan", game)) as planner:
        return list(planner.read())

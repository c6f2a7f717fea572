"""Starting a sandbox, running commands in it, and ending it."""

import asyncio
import contextlib
import json
import shutil
import socket
import subprocess
import sys
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

from forestep.core.errors import ForestepError, UsageError
from forestep.tools.sandbox import identities, rootfs

FOLDER = "/work"
"""Where a sandbox shows the user's folder."""

_HERE = Path(__file__).parent
_GRACE_SECONDS = 20
"""Seconds that a sandbox gets to start, or to reply once a command's time is up."""
_CAPABILITIES = ("CHOWN", "DAC_OVERRIDE", "FOWNER", "FSETID", "KILL", "NET_BIND_SERVICE", "SETGID", "SETUID")
ENVIRONMENT = {
    "PATH": "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin",
    "HOME": "/root",
    "LANG": "C.UTF-8",
    "TERM": "dumb",
}


@dataclass(frozen=True)
class Quota:
    """The most that one sandbox may use.

    Memory is limited for each process and for all together. The total is polled, and past it the largest process is
    killed. Memory that no process maps (`memfd`, System V segments) is not counted. `file_bytes` bounds all changes
    to the throwaway system together, and each single file in a writable folder.
    """

    memory_bytes: int = 1 << 30
    file_bytes: int = 512 << 20
    processes: int = 256
    output_bytes: int = 100_000


@dataclass(frozen=True)
class CommandResult:
    output: str
    """Standard output and standard error together."""
    status: int | None
    """The exit status, or `None` if the command was stopped."""
    notes: Sequence[str] = ()
    """Sentences on the limits that the command met."""
    size: int = 0
    """The bytes that it printed, of which `output` may be only the start."""


class Sandbox:
    """A throwaway Linux system, which starts with its first command and takes one at a time.

    Closing it ends its processes and drops its files.
    """

    def __init__(self, folder: Path | None = None, *, writable: bool = False, quota: Quota | None = None) -> None:
        self.folder = folder
        self.writable = writable
        self.quota = quota or Quota()
        self._process: asyncio.subprocess.Process | None = None

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

    async def enter(self, command: str, seconds: float, *, typed: bool = False) -> CommandResult:
        """Run a command in the lasting shell. It has no input, unless it is `typed`: then it reads later commands."""
        return await self._ask({"command": command, "typed": typed}, seconds)

    async def run(self, program: Sequence[str], seconds: float, *, stdin: str = "") -> CommandResult:
        """Run a program with its arguments in a new process, apart from the shell."""
        return await self._ask({"program": program, "stdin": stdin}, seconds)

    async def close(self) -> None:
        process = self._process
        if process is None:
            return
        self._process = None
        self._requests.transport.abort()
        try:
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(process.wait(), 5)
        finally:
            if process.returncode is None:
                with contextlib.suppress(ProcessLookupError):
                    process.kill()

    async def _ask(self, request: dict[str, Any], seconds: float) -> CommandResult:
        process = self._process or await self._start()
        try:
            async with asyncio.timeout(seconds + _GRACE_SECONDS):
                self._requests.write(json.dumps(request | {"seconds": seconds}).encode() + b"\n")
                return CommandResult(**json.loads(await self._results.readline()))
        except (OSError, ValueError, TypeError):
            await self.close()
            assert process.stderr
            cause = _one_line(await process.stderr.read(1000))
            raise ForestepError(f"The sandbox stopped working ({cause or 'it did not reply'}).") from None

    async def _start(self) -> asyncio.subprocess.Process:
        ours, theirs = socket.socketpair()
        with theirs, self._launching() as (command, options):
            # A result is one line of JSON, which takes up to six bytes for each byte of output.
            self._results, self._requests = await asyncio.open_connection(sock=ours, limit=7 * self.quota.output_bytes)
            self._process = await asyncio.create_subprocess_exec(*command, stdin=theirs.fileno(), **options)
        return self._process

    def check(self) -> None:
        """Raise `UsageError`, with the way out, unless this sandbox can start."""
        ours, theirs = socket.socketpair()
        ours.close()
        with theirs, self._launching() as (command, options):
            done = subprocess.run(command, stdin=theirs.fileno(), check=False, **options)
        if done.returncode:
            raise UsageError(
                f"The sandbox cannot start ({_one_line(done.stderr)}). It needs "
                "Linux 5.11 or later with user namespaces allowed, which containers and AppArmor may forbid: "
                "see docs/tools.md."
            )

    @contextlib.contextmanager
    def _launching(self) -> Iterator[tuple[list[str], dict[str, Any]]]:
        """Yield the command that starts the sandbox, and the options for its process."""
        bubblewrap, root = _find_bubblewrap_and_root()
        with (_HERE / "init.py").open("rb") as init:
            plan = asdict(self.quota) | {
                "command": [bubblewrap, *self._bubblewrap_arguments(init.fileno())],
                "environment": ENVIRONMENT,
                "root": str(root),
                "folder": str(self.folder) if self.folder else None,
                "real_root": identities.is_real_root(),
                "uid": identities.ranges("uid"),
                "gid": identities.ranges("gid"),
            }
            command = [sys.executable, "-I", "-S", str(_HERE / "launcher.py"), json.dumps(plan)]
            options = {
                "stdout": subprocess.DEVNULL,
                "stderr": subprocess.PIPE,
                "pass_fds": [init.fileno()],
                "start_new_session": True,
            }
            yield command, options

    def _bubblewrap_arguments(self, init: int) -> list[str]:
        """Return bubblewrap's arguments. The launcher has put all writable places under /tmp, with one size limit."""
        quota = self.quota
        capabilities = " ".join(f"--cap-add CAP_{name}" for name in _CAPABILITIES)
        if not self.folder:
            working_folder = "--chdir /"
        elif self.writable:
            working_folder = f"--bind /tmp/folder {FOLDER} --chdir {FOLDER}"
        else:
            working_folder = f"--ro-bind /tmp/folder {FOLDER} --chdir {FOLDER}"
        return f"""
            --unshare-pid --unshare-net --unshare-ipc --unshare-uts --unshare-cgroup-try --hostname sandbox
            --as-pid-1 --die-with-parent --new-session
            --cap-drop ALL {capabilities}
            --bind /tmp/root / {working_folder}
            --dev /dev --bind /tmp/shm /dev/shm --remount-ro /dev
            --proc /proc --tmpfs /proc/tty --remount-ro /proc/tty
            --file {init} /run/init
            python3 -I -S -B /run/init {quota.memory_bytes} {quota.processes} {quota.output_bytes}
        """.split()


def _find_bubblewrap_and_root() -> tuple[str, Path]:
    if sys.platform != "linux":
        raise UsageError("The sandbox needs Linux. Use a virtual machine, or WSL 2 on Windows.")
    bubblewrap = shutil.which("bwrap")
    if not bubblewrap:
        raise UsageError("Commands run only in a sandbox, which needs bubblewrap. Install it: apt install bubblewrap")
    root = rootfs.location()
    if not root.is_dir():
        raise UsageError("The sandbox has no root file system yet. Build it once with: forestep data rootfs")
    return bubblewrap, root


def _one_line(output: bytes) -> str:
    return " ".join(output.decode(errors="replace").split())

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
_PATIENCE = 20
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
    memory_bytes: int = 1 << 30
    file_bytes: int = 512 << 20
    processes: int = 256
    output_bytes: int = 100_000


@dataclass(frozen=True)
class Ran:
    output: str
    """Standard output and standard error together."""
    status: int | None
    """`None` if it was stopped."""
    notes: Sequence[str] = ()
    """Sentences on the limits that it met."""


class Sandbox:
    """Starts with its first command, and takes one at a time. Closing it ends its processes and drops its files."""

    def __init__(self, folder: Path | None = None, *, writable: bool = False, quota: Quota | None = None) -> None:
        self.folder, self.writable, self.quota = folder, writable, quota or Quota()
        self._process: asyncio.subprocess.Process | None = None

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

    async def enter(self, command: str, seconds: float, *, typed: bool = False) -> Ran:
        """Run a command in the lasting shell. Its input is empty, unless it is `typed`: then later commands are."""
        return await self._ask({"command": command, "typed": typed}, seconds)

    async def run(self, program: Sequence[str], seconds: float) -> Ran:
        """Run a program with its arguments in a new process, apart from the shell."""
        return await self._ask({"program": program}, seconds)

    async def close(self) -> None:
        process, self._process = self._process, None
        if process is None:
            return
        self._requests.transport.abort()
        try:
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(process.wait(), 5)
        finally:
            if process.returncode is None:
                with contextlib.suppress(ProcessLookupError):
                    process.kill()

    async def _ask(self, request: dict[str, Any], seconds: float) -> Ran:
        process = self._process or await self._start()
        try:
            async with asyncio.timeout(seconds + _PATIENCE):
                self._requests.write(json.dumps(request | {"seconds": seconds}).encode() + b"\n")
                return Ran(**json.loads(await self._results.readline()))
        except (OSError, ValueError, TypeError):
            await self.close()
            assert process.stderr
            cause = " ".join((await process.stderr.read(1000)).decode(errors="replace").split())
            raise ForestepError(f"The sandbox stopped working ({cause or 'it did not reply'}).") from None

    async def _start(self) -> asyncio.subprocess.Process:
        ours, theirs = socket.socketpair()
        with theirs, self._launching() as (command, options):
            # JSON takes up to six bytes for one.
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
                f"The sandbox cannot start ({' '.join(done.stderr.decode(errors='replace').split())}). It needs "
                "Linux 5.11 or later with user namespaces allowed, which containers and AppArmor may forbid: "
                "see docs/sandbox.md."
            )

    @contextlib.contextmanager
    def _launching(self) -> Iterator[tuple[list[str], dict[str, Any]]]:
        """The command that starts the sandbox, and the options for its process."""
        bubblewrap, root = _installed()
        with (_HERE / "init.py").open("rb") as init:
            plan = asdict(self.quota) | {
                "command": [bubblewrap, *self._arguments(init.fileno())],
                "environment": ENVIRONMENT,
                "root": str(root),
                "folder": self.folder and str(self.folder),
                "real_root": identities.is_real_root(),
                "uid": identities.ranges("uid"),
                "gid": identities.ranges("gid"),
            }
            yield (
                [sys.executable, "-I", "-S", str(_HERE / "launcher.py"), json.dumps(plan)],
                {
                    "stdout": subprocess.DEVNULL,
                    "stderr": subprocess.PIPE,
                    "pass_fds": [init.fileno()],
                    "start_new_session": True,
                },
            )

    def _arguments(self, init: int) -> list[str]:
        """Paths under /tmp are the launcher's. Every place that can be written counts towards one limit."""
        quota = self.quota
        folder = f"--{'bind' if self.writable else 'ro-bind'} /tmp/folder {FOLDER} --chdir {FOLDER}"
        return f"""
            --unshare-pid --unshare-net --unshare-ipc --unshare-uts --unshare-cgroup-try --hostname sandbox
            --as-pid-1 --die-with-parent --new-session
            --cap-drop ALL {" ".join(f"--cap-add CAP_{name}" for name in _CAPABILITIES)}
            --bind /tmp/root / {folder if self.folder else "--chdir /"}
            --dev /dev --bind /tmp/shm /dev/shm --remount-ro /dev
            --proc /proc --tmpfs /proc/tty --remount-ro /proc/tty
            --file {init} /run/init
            python3 -I -S -B /run/init {quota.memory_bytes} {quota.processes} {quota.output_bytes}
        """.split()


def _installed() -> tuple[str, Path]:
    if sys.platform != "linux":
        raise UsageError("The sandbox needs Linux. Use a virtual machine, or WSL 2 on Windows.")
    if not (bubblewrap := shutil.which("bwrap")):
        raise UsageError("Commands run only in a sandbox, which needs bubblewrap. Install it: apt install bubblewrap")
    if not (root := rootfs.location()).is_dir():
        raise UsageError("The sandbox has no root file system yet. Build it once with: forestep data rootfs")
    return bubblewrap, root

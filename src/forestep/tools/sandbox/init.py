"""A script that is process 1 of a sandbox, where no command can signal it. When it ends, so does all else there.

It reads requests and writes results as lines of JSON on its standard input, a socket, and ends when that closes.
"""

import contextlib
import json
import os
import re
import select
import shlex
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

_TICK = 0.05
_GRACE = 0.5


class Output:
    """The start of what was written, and enough of its end to find a marker in."""

    def __init__(self, most: int) -> None:
        self.most = most
        self.head = self.tail = b""
        self.size = 0

    def read(self, pipe: int) -> None:
        with contextlib.suppress(BlockingIOError):
            chunk = os.read(pipe, 1 << 20)
            self.head += chunk[: self.most - len(self.head)]
            self.tail = self.tail[-100:] + chunk
            self.size += len(chunk)


class Init:
    def __init__(self, memory_bytes: int, processes: int, output_bytes: int) -> None:
        self.memory_bytes, self.processes, self.output_bytes = memory_bytes, processes, output_bytes
        self.control = socket.socket(fileno=0)
        self.children: dict[int, subprocess.Popen[bytes]] = {}
        self.shell: subprocess.Popen[bytes] | None = None
        self.keyboard = self.screen = -1
        self.notes: set[str] = set()
        self.tended = 0.0

    def serve(self) -> None:
        requests = self.control.makefile("rb")
        while True:
            while not select.select([self.control], [], [], _TICK)[0]:
                self.tend()
            if not (line := requests.readline()):
                return
            request, output = json.loads(line), Output(self.output_bytes)
            try:
                status = (self.run if "program" in request else self.enter)(output, **request)
            except (OSError, ValueError) as error:
                status, output.head = 126, f"Cannot start the command: {error}".encode()
            result = {"output": output.head.decode(errors="replace"), "status": status, "notes": sorted(self.notes)}
            self.control.sendall(json.dumps(result).encode() + b"\n")
            self.notes.clear()

    def run(self, output: Output, program: list[str], seconds: float) -> int | None:
        """In a process of its own. The pipe stays open afterwards, for what it leaves running."""
        earlier, deadline = _processes(), time.monotonic() + seconds
        process, pipe = self.spawn(program, subprocess.DEVNULL)
        while process.poll() is None and time.monotonic() < deadline:
            self.wait(output, pipe, 0.005)
        output.read(pipe)
        if (status := process.returncode) is None:
            self.stop(earlier, seconds)
        return status

    def enter(self, output: Output, command: str, seconds: float, typed: bool) -> int | None:
        """In the lasting shell. Only a `typed` command may read what is entered later, as `su` does."""
        if self.shell is None or self.shell.poll() is not None:
            self.open_shell()
        assert self.shell
        name = os.urandom(8).hex()
        marker = re.compile(rf"<{name} (\d+)>".encode())
        line = command if typed else f"eval {shlex.quote(command)} </dev/null"
        unsent = f"{line}\nprintf '<%s %d>' {name} $?\n".encode(errors="replace")
        earlier, deadline, stopped = _processes(), time.monotonic() + seconds, False
        while not (found := marker.search(output.tail)):
            with contextlib.suppress(BlockingIOError, BrokenPipeError):
                unsent = unsent[os.write(self.keyboard, unsent) :]
            if self.shell.poll() is not None:
                output.read(self.screen)
                self.notes.add("The shell ended. The next command starts a new one.")
                return None if stopped else self.shell.returncode
            if time.monotonic() > deadline:
                self.stop(earlier - {self.shell.pid} if stopped else earlier, seconds)
                deadline, stopped = time.monotonic() + _GRACE, True
            self.wait(output, self.screen, _TICK)
        start = output.size - len(output.tail) + found.start()
        output.head = output.head[:start] + output.head[start + len(found[0]) :]
        return None if stopped else int(found[1])

    def open_shell(self) -> None:
        stale = (self.keyboard, self.screen) if self.shell else ()
        keys, keyboard = os.pipe()
        os.set_blocking(keyboard, False)
        try:
            self.shell, self.screen = self.spawn(["bash", "--login", "-O", "expand_aliases"], keys)
        finally:
            os.close(keys)
        self.keyboard = keyboard
        for pipe in stale:
            os.close(pipe)

    def spawn(self, program: list[str], source: int) -> tuple[subprocess.Popen[bytes], int]:
        pipe, sink = os.pipe()  # This end of `sink` stays open, so that the pipe is only ready when it holds something.
        os.set_blocking(pipe, False)
        os.fchmod(sink, 0o666)  # So that /dev/stderr still works after `su`.
        process = subprocess.Popen(program, stdin=source, stdout=sink, stderr=sink, start_new_session=True)
        self.children[process.pid] = process
        return process, pipe

    def wait(self, output: Output, pipe: int, seconds: float) -> None:
        if self.control.fileno() in select.select([pipe, self.control.fileno()], [], [], seconds)[0]:
            sys.exit()  # One request comes at a time, so the other end has closed.
        output.read(pipe)
        self.tend()

    def stop(self, spared: set[int], seconds: float) -> None:
        self.notes.add(f"Stopped after {seconds:g} seconds.")
        _signal(-1, signal.SIGSTOP)  # Or they might multiply faster than they are killed.
        for process in _processes() - spared:
            _signal(process, signal.SIGKILL)
        _signal(-1, signal.SIGCONT)

    def tend(self) -> None:
        """Collect orphans, and keep to the limits that the kernel only applies to each process or user."""
        if time.monotonic() < self.tended + _TICK:
            return
        with contextlib.suppress(ChildProcessError):
            while ended := os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT):
                child = self.children.pop(ended.si_pid, None)
                if child is None or child.returncode is not None:
                    os.waitpid(ended.si_pid, 0)
                else:
                    child.wait()
        self.children = {number: child for number, child in self.children.items() if child.returncode is None}
        sizes = {process: _memory(process) for process in _processes() - {1}}
        if len(sizes) > self.processes:
            self.notes.add(f"All processes were killed, because there were more than {self.processes}.")
            _signal(-1, signal.SIGKILL)
        while sum(sizes.values()) > self.memory_bytes:
            self.notes.add(f"A process was killed, because more than {self.memory_bytes >> 20} MB were in use.")
            _signal(largest := max(sizes, key=sizes.__getitem__), signal.SIGKILL)
            del sizes[largest]
        self.tended = time.monotonic()


def _processes() -> set[int]:
    return {int(entry.name) for entry in os.scandir("/proc") if entry.name.isdigit()}


def _memory(process: int) -> int:
    try:
        status = Path(f"/proc/{process}/status").read_bytes()
    except OSError:
        return 0
    return 1024 * sum(map(int, re.findall(rb"^(?:RssAnon|RssShmem|VmSwap):\s+(\d+)", status, re.MULTILINE)))


def _signal(process: int, number: signal.Signals) -> None:
    with contextlib.suppress(ProcessLookupError):
        os.kill(process, number)


if __name__ == "__main__":
    if os.getpid() != 1:
        sys.exit("This script signals every process that it sees, so it runs only as process 1 of a sandbox.")
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Process 1 gets only the signals that it handles.
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
    Init(*map(int, sys.argv[1:])).serve()

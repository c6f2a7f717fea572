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
from typing import Any

_TICK = 0.05
_GRACE = 0.5
"""Seconds that the shell gets to come back after its command was killed."""
_ALL_PROCESSES = -1


class CapturedOutput:
    """The start of what was written, and enough of its end to find a marker in."""

    def __init__(self, max_bytes: int) -> None:
        self.max_bytes = max_bytes
        self.head = b""
        self.tail = b""
        self.size = 0

    def read(self, pipe: int) -> None:
        with contextlib.suppress(BlockingIOError):
            chunk = os.read(pipe, 1 << 20)
            self.head += chunk[: self.max_bytes - len(self.head)]
            self.tail = self.tail[-100:] + chunk
            self.size += len(chunk)

    def remove(self, marker: re.Match[bytes]) -> None:
        """Take a marker that was found in the tail out of the head, if the head reaches that far."""
        start = self.size - len(self.tail) + marker.start()
        self.head = self.head[:start] + self.head[start + len(marker[0]) :]


class Init:
    """Runs the requested commands, and keeps all the sandbox's processes within its limits."""

    def __init__(self, memory_bytes: int, processes: int, output_bytes: int) -> None:
        self.memory_bytes = memory_bytes
        self.processes = processes
        self.output_bytes = output_bytes
        self.control = socket.socket(fileno=0)
        self.children: dict[int, subprocess.Popen[bytes]] = {}
        self.shell: subprocess.Popen[bytes] | None = None
        self.shell_input = -1
        self.shell_output = -1
        self.left_open: list[int] = []
        """The pipes of programs that have ended, to which their background jobs may still write."""
        self.notes: set[str] = set()
        self.last_supervised = 0.0

    def serve(self) -> None:
        requests = self.control.makefile("rb")
        while True:
            while not _readable([self.control.fileno()], _TICK):
                self.supervise()
            line = requests.readline()
            if not line:
                return
            result = self.handle(json.loads(line))
            self.control.sendall(json.dumps(result).encode() + b"\n")
            self.notes.clear()

    def handle(self, request: dict[str, Any]) -> dict[str, Any]:
        output = CapturedOutput(self.output_bytes)
        try:
            if "program" in request:
                status = self.run_program(output, **request)
            else:
                status = self.run_in_shell(output, **request)
        except (OSError, ValueError) as error:
            status = 126
            output.head = f"Cannot start the command: {error}".encode()
        text = output.head.decode(errors="replace")
        return {"output": text, "status": status, "notes": sorted(self.notes), "size": output.size}

    def run_program(self, output: CapturedOutput, program: list[str], stdin: str, seconds: float) -> int | None:
        """Run a program in a process of its own. The pipe stays open afterwards, for what it leaves running."""
        earlier = _processes()
        deadline = time.monotonic() + seconds
        with os.fdopen(os.memfd_create("stdin"), "w+") as given:
            given.write(stdin)
            given.seek(0)
            process, pipe, write_end = self.spawn(program, given.fileno() if stdin else subprocess.DEVNULL)
        while process.poll() is None and time.monotonic() < deadline:
            self.wait(output, pipe, 0.005)
        output.read(pipe)
        os.close(write_end)
        self.left_open.append(pipe)
        status = process.returncode
        if status is None:
            self.kill_all_but(earlier, seconds)
        return status

    def run_in_shell(self, output: CapturedOutput, command: str, seconds: float, typed: bool) -> int | None:
        """Run a command in the lasting shell. Only a `typed` command may read what is entered later, as `su` does."""
        if self.shell is None or self.shell.poll() is not None:
            self.open_shell()
        assert self.shell
        unsent, marker = _with_end_marker(command, typed)
        spared = _processes()
        deadline = time.monotonic() + seconds
        timed_out = False
        while not (found := marker.search(output.tail)):
            with contextlib.suppress(BlockingIOError, BrokenPipeError):
                sent = os.write(self.shell_input, unsent)
                unsent = unsent[sent:]
            if self.shell.poll() is not None:
                output.read(self.shell_output)
                self.notes.add("The shell ended. The next command starts a new one.")
                return None if timed_out else self.shell.returncode
            if time.monotonic() > deadline:
                if timed_out:  # Killing what the command started did not end it, so the shell itself is busy.
                    spared.discard(self.shell.pid)
                self.kill_all_but(spared, seconds)
                deadline = time.monotonic() + _GRACE
                timed_out = True
            self.wait(output, self.shell_output, _TICK)
        output.remove(found)
        return None if timed_out else int(found[1])

    def open_shell(self) -> None:
        stale_pipes = (self.shell_input, self.shell_output) if self.shell else ()
        read_end, write_end = os.pipe()
        os.set_blocking(write_end, False)
        try:
            self.shell, self.shell_output, _ = self.spawn(["bash", "--login", "-O", "expand_aliases"], read_end)
        finally:
            os.close(read_end)
        self.shell_input = write_end
        for pipe in stale_pipes:
            os.close(pipe)

    def spawn(self, program: list[str], stdin: int) -> tuple[subprocess.Popen[bytes], int, int]:
        """Start a program, and return its process and both ends of the pipe that its output comes through."""
        # Our copy of the write end stays open, so that the pipe is only ready when it holds something.
        read_end, write_end = os.pipe()
        os.set_blocking(read_end, False)
        os.fchmod(write_end, 0o666)  # So that /dev/stderr still works after `su`.
        process = subprocess.Popen(program, stdin=stdin, stdout=write_end, stderr=write_end, start_new_session=True)
        self.children[process.pid] = process
        return process, read_end, write_end

    def wait(self, output: CapturedOutput, pipe: int, seconds: float) -> None:
        control = self.control.fileno()
        if control in _readable([pipe, control], seconds):
            sys.exit()  # One request comes at a time, so the other end has closed.
        output.read(pipe)
        self.supervise()

    def kill_all_but(self, spared: set[int], time_limit: float) -> None:
        self.notes.add(f"Stopped after {time_limit:g} seconds.")
        _signal(_ALL_PROCESSES, signal.SIGSTOP)  # Or they might multiply faster than they are killed.
        for pid in _processes() - spared:
            _signal(pid, signal.SIGKILL)
        _signal(_ALL_PROCESSES, signal.SIGCONT)

    def supervise(self) -> None:
        """Look after the other processes, at most once per tick."""
        if time.monotonic() < self.last_supervised + _TICK:
            return
        self.reap_children()
        self.drain_pipes()
        self.enforce_limits()
        self.last_supervised = time.monotonic()

    def reap_children(self) -> None:
        """Collect ended processes, orphans too. Ours are collected through `Popen`, which keeps their status."""
        with contextlib.suppress(ChildProcessError):
            while ended := os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT):
                child = self.children.pop(ended.si_pid, None)
                if child is None or child.returncode is not None:
                    os.waitpid(ended.si_pid, 0)
                else:
                    child.wait()
        self.children = {pid: child for pid, child in self.children.items() if child.returncode is None}

    def drain_pipes(self) -> None:
        """Drop what background jobs print, so that none blocks, and close each pipe that has no writer left."""
        for pipe in _readable(self.left_open, 0):
            if not os.read(pipe, 1 << 20):
                self.left_open.remove(pipe)
                os.close(pipe)

    def enforce_limits(self) -> None:
        """Apply to the whole sandbox the limits that the kernel only applies to each process or user."""
        memory_by_pid = {pid: _memory(pid) for pid in _processes() - {1}}
        if len(memory_by_pid) > self.processes:
            self.notes.add(f"All processes were killed, because there were more than {self.processes}.")
            _signal(_ALL_PROCESSES, signal.SIGKILL)
        while sum(memory_by_pid.values()) > self.memory_bytes:
            self.notes.add(f"A process was killed, because more than {self.memory_bytes >> 20} MB were in use.")
            largest = max(memory_by_pid, key=lambda pid: memory_by_pid[pid])
            _signal(largest, signal.SIGKILL)
            del memory_by_pid[largest]


def _with_end_marker(command: str, typed: bool) -> tuple[bytes, re.Pattern[bytes]]:
    """Return what to send to the shell, and the pattern of the marker that it then prints with the exit status."""
    token = os.urandom(8).hex()
    if not typed:
        command = f"eval {shlex.quote(command)} </dev/null"
    lines = f"{command}\nprintf '<%s %d>' {token} $?\n"
    return lines.encode(errors="replace"), re.compile(rf"<{token} (\d+)>".encode())


def _readable(descriptors: list[int], seconds: float) -> list[int]:
    readable, _, _ = select.select(descriptors, [], [], seconds)
    return readable


def _processes() -> set[int]:
    return {int(entry.name) for entry in os.scandir("/proc") if entry.name.isdigit()}


def _memory(pid: int) -> int:
    try:
        status = Path(f"/proc/{pid}/status").read_bytes()
    except OSError:
        return 0
    kilobytes = re.findall(rb"^(?:RssAnon|RssShmem|VmSwap):\s+(\d+)", status, re.MULTILINE)
    return 1024 * sum(map(int, kilobytes))


def _signal(pid: int, number: signal.Signals) -> None:
    with contextlib.suppress(ProcessLookupError):
        os.kill(pid, number)


if __name__ == "__main__":
    if os.getpid() != 1:
        sys.exit("This script signals every process that it sees, so it runs only as process 1 of a sandbox.")
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Process 1 gets only the signals that it handles.
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
    Init(*map(int, sys.argv[1:])).serve()

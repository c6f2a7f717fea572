"""Running math-verify in a process of its own, since a thread cannot be stopped in the middle of 9^{9^{9^9}}."""

import atexit
import contextlib
import faulthandler
import functools
import json
import os
import subprocess
import sys
import threading

from forestep.core.errors import ForestepError, require

MATH_SECONDS = 5.0
MATH_BYTES = 2 * 2**30


def equal(gold: str, formula: str) -> bool | None:
    """Whether two formulas in LaTeX have the same value. None if comparing takes too much time or memory."""
    return _verifier(os.getpid()).equal(gold, formula)


class _Verifier:
    """The worker process. It is started when it is first needed, and again after a comparison has overrun."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._process: subprocess.Popen[str] | None = None
        atexit.register(self._kill)

    def equal(self, gold: str, formula: str) -> bool | None:
        with self._lock:
            reply = ""
            try:
                if self._process is None or self._process.poll() is not None:
                    self._start()
                reply = self._ask(json.dumps([gold, formula, MATH_SECONDS]))
            finally:
                if not reply:  # Timed out or interrupted. A late reply must not be taken for the next one.
                    self._close()
            return reply == "True" if reply else None

    def _start(self) -> None:
        require("math", "Comparing mathematical answers", "math_verify")
        self._close()
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", f"from {__name__} import _serve; _serve()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
            start_new_session=True,  # Else Ctrl-C would end it, and a right answer would be stored as wrong.
        )
        if self._ask(json.dumps([r"\frac{1}{2}", "0.5", 120])) != "True":
            raise ForestepError('math-verify does not work here. Install it again: pip install ".[math]".')

    def _ask(self, request: str) -> str:
        assert self._process and self._process.stdin and self._process.stdout
        with contextlib.suppress(BrokenPipeError):
            print(request, file=self._process.stdin, flush=True)
        return self._process.stdout.readline().strip()

    def _kill(self) -> None:
        if process := self._process:
            process.kill()
            process.wait()

    def _close(self) -> None:
        if self._process:
            with contextlib.suppress(BrokenPipeError), self._process:
                self._kill()
            self._process = None


@functools.cache
def _verifier(pid: int) -> _Verifier:
    """Return the verifier of the process with this id. A forked child must not share its parent's pipes."""
    return _Verifier()


def _serve() -> None:
    """Run the worker process. It ends when its input closes or a comparison overruns, so it is never left behind."""
    from math_verify import parse, verify

    if sys.platform == "linux":
        import resource

        with contextlib.suppress(ValueError):  # A lower limit is already in force.
            resource.setrlimit(resource.RLIMIT_AS, (MATH_BYTES, MATH_BYTES))
    replies = sys.stdout
    sys.stdout = sys.stderr  # What a library prints must not be read as a reply.
    for line in sys.stdin:
        gold_latex, answer_latex, seconds = json.loads(line)
        # This watchdog needs neither a signal nor the interpreter's lock, so it fires inside any computation.
        faulthandler.dump_traceback_later(seconds, exit=True)
        gold = parse(rf"$\boxed{{{gold_latex}}}$", parsing_timeout=None)
        answer = parse(rf"$\boxed{{{answer_latex}}}$", parsing_timeout=None)
        verdict = verify(gold, answer, timeout_seconds=None)
        faulthandler.cancel_dump_traceback_later()
        print(verdict, file=replies, flush=True)

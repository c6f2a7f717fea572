"""Processes that start in milliseconds, since they are forked from one that has only imported the libraries."""

import atexit
import gc
import multiprocessing
import os
import runpy
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

FORKED = multiprocessing.get_context("forkserver")
# Not the command line, whose consoles look at the terminal when they are imported.
FORKED.set_forkserver_preload(
    ["aiohttp", "forestep.learning.improve", "forestep.serving.app", "openai.resources.chat", "pytest", "rich.console"]
)


class Program:
    """Like `python -m MODULE ARGUMENTS` under `subprocess.Popen`. Leaving its block kills it if it still runs."""

    def __init__(self, module, *arguments, input="", cwd=".", env=None):
        self._folder = tempfile.TemporaryDirectory()
        self._streams = [Path(self._folder.name, name) for name in ("stdin", "stdout", "stderr")]
        for stream, text in zip(self._streams, [input, "", ""], strict=True):
            stream.write_text(text)
        self.args = [module, *map(str, arguments)]
        setting = (Path(cwd).absolute(), dict(env or os.environ), self._streams)
        self._process = FORKED.Process(target=_run_module, args=(self.args, *setting))
        self._process.start()

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.kill()
        self.wait()
        self._folder.cleanup()

    @property
    def stdout(self):
        return self._streams[1].read_text()

    @property
    def stderr(self):
        return self._streams[2].read_text()

    def poll(self):
        return self._process.exitcode

    def send_signal(self, number):
        if self.poll() is None:
            os.kill(self._process.pid, number)

    def kill(self):
        self._process.kill()

    def wait(self, timeout=240):
        self._process.join(timeout)
        if self.poll() is None:
            raise subprocess.TimeoutExpired(self.args, timeout)
        return self.poll()


def run_module(module, *arguments, **options):
    """Run a `Program` to its end, and return what `subprocess.run` would."""
    with Program(module, *arguments, **options) as program:
        status = program.wait()
        return subprocess.CompletedProcess(program.args, status, program.stdout, program.stderr)


def _run_module(arguments, folder, variables, streams):
    gc.freeze()  # A collection would copy all the memory that the fork shares.
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(variables)
    for number, stream in enumerate(streams):
        os.dup2(os.open(stream, os.O_WRONLY | os.O_APPEND if number else os.O_RDONLY), number)
    sys.stdin = os.fdopen(0)
    sys.argv = arguments
    sys.path.insert(0, str(folder))
    signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        runpy.run_module(arguments[0], run_name="__main__", alter_sys=True)
    finally:
        atexit._run_exitfuncs()  # A forked process would leave without them.

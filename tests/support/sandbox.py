"""What the tests of the sandbox share."""

import functools
import json
from pathlib import Path

from forestep.core.errors import UsageError
from forestep.tools.sandbox.sandbox import Sandbox
from tests.support.needs import missing


@functools.cache
def need_sandbox():
    try:
        Sandbox().check()
    except UsageError as error:
        missing(str(error))


def bash(command):
    return f"Action: bash({json.dumps({'command': command})})"


def is_running(word):
    """Whether a process of this machine has the word in its command line."""

    def command_line(file):
        try:
            return file.read_bytes()
        except OSError:
            return b""

    return any(word.encode() in command_line(file) for file in Path("/proc").glob("[0-9]*/cmdline"))

import json
import sys
from unittest import mock

from forestep import cli
from tests.support.processes import run_module

COMMAND = [sys.executable, "-m", "forestep"]


def forestep(*arguments, **options):
    """Run the real command in its own process."""
    done = run_module("forestep", *arguments, **options)
    assert "Traceback" not in done.stderr, done.stderr
    return done


def forestep_here(*arguments):
    """Run a command in this process, which is quicker, and give its exit status. Not for --json, which takes stdout."""
    with mock.patch("sys.argv", ["forestep", *map(str, arguments)]), mock.patch.dict("os.environ"):
        return cli._run_command()


def json_here(*arguments):
    """Run a command with --json in this process, which has loaded torch already, and give what it would print."""
    printed = []
    with mock.patch.object(cli.terminal, "reserve_stdout", return_value=printed.append):
        forestep_here(*arguments, "--json")
    (value,) = printed
    return json.loads(json.dumps(value))

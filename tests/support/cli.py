import subprocess
import sys
from unittest import mock

from forestep import cli

COMMAND = [sys.executable, "-m", "forestep"]


def forestep(*arguments, **options):
    """Run the real command in its own process."""
    command = [*COMMAND, *map(str, arguments)]
    options.setdefault("input", "")
    done = subprocess.run(command, capture_output=True, text=True, timeout=240, **options)
    assert "Traceback" not in done.stderr, done.stderr
    return done


def forestep_here(*arguments):
    """Run a command in this process, which is quicker, and give its exit status. Not for --json, which takes stdout."""
    with mock.patch("sys.argv", ["forestep", *map(str, arguments)]), mock.patch.dict("os.environ"):
        return cli._run_command()

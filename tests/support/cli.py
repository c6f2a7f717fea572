import subprocess
import sys

COMMAND = [sys.executable, "-m", "forestep"]


def forestep(*arguments, **options):
    """Run the real command in its own process."""
    command = [*COMMAND, *map(str, arguments)]
    options.setdefault("input", "")
    done = subprocess.run(command, capture_output=True, text=True, timeout=240, **options)
    assert "Traceback" not in done.stderr, done.stderr
    return done

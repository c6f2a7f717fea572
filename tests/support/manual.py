"""Running the manual's examples as they are written."""

import re
import runpy
import shlex
import subprocess
from pathlib import Path

from tests.support.cli import forestep_here
from tests.support.needs import REPOSITORY


def blocks(page, language):
    """The page's code blocks in one language, in order."""
    text = (REPOSITORY / "docs" / page).read_text(encoding="utf-8")
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


def run_python(block):
    """Run a block as a file in the present folder, and give its names."""
    Path("example.py").write_text(block, encoding="utf-8")
    return runpy.run_path("example.py", run_name="__main__")


def run_shell(block, monkeypatch):
    """Run a block's commands. Each must exit with 0, or as its comment says: `# exits with 3`."""
    for line in block.replace("\\\n", "").splitlines():
        words = shlex.split(line, comments=True)
        if not words:
            continue
        program, *arguments = words
        if program == "cd":
            monkeypatch.chdir(*arguments)
        elif program == "export":
            for argument in arguments:
                monkeypatch.setenv(*argument.split("=", 1))
        elif program == "forestep":
            status = re.search(r"# exits with (\d+)", line)
            assert forestep_here(*arguments) == (int(status[1]) if status else 0), line
        else:
            subprocess.run(["sh", "-c", line], check=True)

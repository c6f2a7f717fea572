"""`forestep init`: an agent and a few tasks to start from."""

import os
import shlex
from importlib import resources
from pathlib import Path
from typing import Annotated

from typer import Argument

from forestep.cli.display import terminal
from forestep.core.errors import UsageError

_FILES = {
    "agent.yaml": "the agent: its model, strategy and tools",
    "instructions.md": "what it is told",
    "tools.py": "what it can do",
    "tasks.csv": "questions with their expected answers",
}


def init(folder: Annotated[Path, Argument(metavar="[DIR]", help="It is made if need be.")] = Path()) -> None:
    """Write an agent file, a tools file and a few tasks that run as they are. Nothing is overwritten."""
    taken = [name for name in _FILES if os.path.lexists(folder / name)]
    if taken:
        raise UsageError(
            f"{folder.absolute()} already has {', '.join(taken)}, so nothing was written. "
            "Name another folder: forestep init DIR."
        )
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for name in _FILES:
            template = resources.files("forestep.cli").joinpath("starter", f"{name}.template")
            with (folder / name).open("xb") as file:
                file.write(template.read_bytes())
    except OSError as error:
        raise UsageError(f"Cannot write in {folder}: {error.strerror}.") from None
    terminal.show(_next_steps(folder))


def _next_steps(folder: Path) -> str:
    lines = [f"Wrote these in {folder.absolute()}:"]
    for name, purpose in _FILES.items():
        lines.append(f"  {name:17}{purpose}")
    lines += ["", "Next:"]
    if folder.resolve() != Path.cwd():
        lines.append(f"  cd {shlex.quote(str(folder))}")
    lines.append('  forestep run "What is the status of order 119?" --agent agent.yaml')
    lines.append("  forestep eval tasks.csv --agent agent.yaml")
    return "\n".join(lines)

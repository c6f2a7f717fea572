"""The `bash` tool, over one folder."""

import os
from pathlib import Path

from forestep.core.errors import OutcomeUnknownError, UsageError
from forestep.core.prompts import render, transcripts
from forestep.tools.function import Tool
from forestep.tools.sandbox.sandbox import FOLDER, Sandbox


class Shell(Tool):
    """Lets an agent run commands on one folder. Each runs in a new sandbox, which sees nothing else of the host.

    Args:
        writable: Allow changes to the folder. They are real, and stay.
        timeout: Seconds after which a command is stopped.
    """

    def __init__(self, folder: str | os.PathLike[str], *, writable: bool = False, timeout: float = 20.0) -> None:
        super().__init__(self.bash, read_only=not writable)
        self.folder = Path(folder).expanduser().resolve()
        self.timeout = timeout
        if not self.folder.is_dir():
            raise UsageError(f"There is no folder at {folder}. A shell is given one folder to work in.")
        self._sandbox().check()
        self.instructions = render("tools/prompts/shell", folder=FOLDER, writable=writable)
        self.examples = transcripts("tools/prompts/shell_examples")

    async def bash(self, command: str) -> str:
        """Run a bash command in the user's folder, and see what it prints."""
        async with self._sandbox() as sandbox:
            ran = await sandbox.run(["bash", "-c", command], self.timeout)
        lines = [ran.output.rstrip()]
        for note in ran.notes:
            lines.append(f"[{note}]")
        if ran.status:
            lines.append(f"[Exit status {ran.status}.]")
        text = "\n".join(lines).lstrip("\n")
        if ran.status is None and not self.read_only:
            raise OutcomeUnknownError(text)
        return text

    def _sandbox(self) -> Sandbox:
        return Sandbox(self.folder, writable=not self.read_only)

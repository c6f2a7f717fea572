"""The `bash` tool over one folder, with the tools that view and edit its files."""

import os
from collections.abc import Callable, Container, Sequence
from pathlib import Path
from typing import Any

from forestep.core.environment import Observation
from forestep.core.errors import UsageError
from forestep.core.graph import Call, Step
from forestep.core.prompts import render, transcripts
from forestep.core.run_context import RunContext
from forestep.tools.function import Tool
from forestep.tools.sandbox.sandbox import FOLDER
from forestep.tools.sandbox.workspace import Workspace


class SandboxTool(Tool):
    """A tool that works in a shell's sandbox. Its function is the method of `Workspace` that has its name."""

    def __init__(self, method: Callable[..., Any], shell: "Shell", *, read_only: bool) -> None:
        super().__init__(method, read_only=read_only)
        self.shell = shell

    async def run(self, args: dict[str, Any], context: RunContext | None = None) -> str:
        """Make one call in a sandbox of its own, which remembers nothing."""
        async with self.shell.workspace() as workspace:
            return (await workspace.call(self.name, self.arguments(args), "")).text


class Shell(SandboxTool):
    """Lets an agent run commands on one folder, in a sandbox that sees nothing else of the host.

    A conversation's commands share their working folder, variables and `/tmp`. The agent also gets `view_file` and,
    if the folder is writable, `replace_in_file`.

    The sandbox's root user maps to your own user or, if you are root, to an id that owns nothing. Root's folder
    therefore needs a file system with id-mapped mounts (ext4, XFS, Btrfs), or commands can do only what any user could.

    Args:
        writable: Allow changes to the folder. They are real, and stay.
        timeout: Seconds after which a command is stopped.
    """

    def __init__(self, folder: str | os.PathLike[str], *, writable: bool = False, timeout: float = 20.0) -> None:
        self.folder = Path(folder).expanduser().resolve()
        self.timeout = timeout
        if not self.folder.is_dir():
            raise UsageError(f"There is no folder at {folder}. A shell is given one folder to work in.")
        described = Workspace(self.folder, writable=writable, timeout=timeout)
        described.sandbox.check()
        super().__init__(described.bash, self, read_only=not writable)
        self.instructions = render("tools/prompts/shell", folder=FOLDER, writable=writable)
        self.examples = transcripts("tools/prompts/shell_examples")
        self.file_tools = [SandboxTool(described.view_file, self, read_only=True)]
        if writable:
            self.file_tools.append(SandboxTool(described.replace_in_file, self, read_only=False))
        for tool in self.file_tools:
            tool.examples = transcripts(f"tools/prompts/{tool.name}_examples")

    def workspace(self) -> Workspace:
        return Workspace(self.folder, writable=not self.read_only, timeout=self.timeout)


class Workspaces:
    """The sandboxes of one episode's shells.

    Attributes:
        are_kept: Whether a sandbox lasts from call to call. If not, each call's is rebuilt from the shell's state.
    """

    def __init__(self) -> None:
        self.are_kept = True
        self._open: dict[Shell, Workspace] = {}

    async def run(self, tool: SandboxTool, call: Call) -> Observation:
        """Make a call, whose `shell_state` is the one to begin in."""
        asked = (tool.name, tool.arguments(call.args), call.shell_state or "")
        if self.are_kept:
            if tool.shell not in self._open:
                self._open[tool.shell] = tool.shell.workspace()
            return await self._open[tool.shell].call(*asked)
        async with tool.shell.workspace() as workspace:
            return await workspace.call(*asked)

    async def close(self) -> None:
        while self._open:
            _, workspace = self._open.popitem()
            await workspace.close()


def with_file_tools(tools: Sequence[Tool], taken: Container[str]) -> list[Tool]:
    """Return the tools with each shell's file tools after it, but for those whose names the user has `taken`."""
    all_tools: list[Tool] = []
    for tool in tools:
        all_tools.append(tool)
        if isinstance(tool, Shell):
            all_tools += [each for each in tool.file_tools if each.name not in taken]
    return all_tools


def shell_state_after(path: list[Step]) -> str | None:
    """Return the state in which a path left the shell. So a branch, a later turn and a resumed run each find theirs."""
    for step in reversed(path):
        for call in reversed(step.calls):
            if call.shell_state is not None:
                return call.shell_state
    return None

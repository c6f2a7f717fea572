"""A Linux computer with a lasting shell, in a sandbox. It forks by replaying its commands."""

import re
import zlib
from collections.abc import AsyncIterator, Iterable, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from typing import Literal

from forestep.core.environment import Observation, Rules
from forestep.core.errors import UsageError
from forestep.core.graph import Call
from forestep.core.model import ToolSpec
from forestep.core.prompts import render, transcripts
from forestep.core.task import Task
from forestep.core.text import NO_OUTPUT
from forestep.environments.replay import Backend, History, Replayed
from forestep.tools.sandbox.sandbox import CommandResult, Sandbox

REPLAY_DIFFERED = "A branch was rebuilt by replaying its commands, and they gave other output than before."
SCRIPT_SECONDS = 60
_MAX_OUTPUT = 800
_KEPT_OUTPUT = 780
_TERMINAL_CODES = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|[\x00\x07]")
_BASH = ToolSpec(
    "bash",
    "Run a bash command, and see what it prints.",
    {"type": "object", "properties": {"command": {"type": "string"}}, "required": ["command"]},
)


@dataclass(frozen=True)
class Script:
    code: str
    language: Literal["bash", "python"] = "bash"

    async def run(self, sandbox: Sandbox, arguments: Sequence[str] = ()) -> CommandResult:
        program = ["python3", "-c", self.code] if self.language == "python" else ["bash", "-c", self.code, "--"]
        program += [argument.replace("\0", "") for argument in arguments]
        return await sandbox.run(program, SCRIPT_SECONDS)


@dataclass(frozen=True)
class Setup:
    scripts: Sequence[Script] = ()
    """Scripts that run first, each as its own process."""
    start: str = ""
    """A command that is then typed into the agent's shell."""


class Computer(Replayed):
    """A sandbox with a lasting shell, set up for one task.

    Args:
        timeout: Seconds after which a command is stopped.
    """

    actions = (_BASH,)
    knows_success = False
    cot_instructions = ""

    def __init__(self, task: Task, setups: Mapping[str, Setup], rules: Rules, *, timeout: float = 30.0) -> None:
        if timeout <= 0:
            raise UsageError(f"timeout must be above 0, not {timeout:g}.")
        self._sandbox = Sandbox()
        seed = zlib.crc32(task.id.encode()) % 32768
        super().__init__(task, _ShellBackend(self._sandbox, setups[task.id], seed, timeout))
        self.instructions = render("benchmarks/os/instructions")
        self.examples = transcripts("benchmarks/os/examples")
        self.rules = rules
        self._histories: dict[tuple[str, ...], History] = {(): ()}
        """The newest history of each list of commands, from every fork and trial."""

    async def reset(self) -> Observation:
        """Forget the history. The first command restarts the sandbox, since a trial may run none."""
        self.history = ()
        return Observation("")

    async def step(self, action: Call) -> Observation:
        observation = await self.play(str(action.args["command"]))
        commands = tuple(transition.action for transition in self.history)
        self._histories[commands] = self.history
        return replace(observation, warning=self.replay_warning)

    @asynccontextmanager
    async def sandbox_after(self, calls: Iterable[Call]) -> AsyncIterator[Sandbox]:
        """Yield the sandbox as the calls of one path left it, for a scorer to inspect or change."""
        # A call that failed was turned away before it reached the shell.
        commands = tuple(str(call.args["command"]) for call in calls if call.tool == _BASH.name and not call.failed)
        async with self._replayer.restored(self._histories[commands]):
            yield self._sandbox

    @property
    def replay_warning(self) -> str:
        """The warning to show once a replay on any branch has gone differently, and until then nothing."""
        return REPLAY_DIFFERED if self._replayer.ever_differed else ""


class _ShellBackend(Backend):
    def __init__(self, sandbox: Sandbox, setup: Setup, seed: int, timeout: float) -> None:
        self._sandbox = sandbox
        self._setup = setup
        self._seed = seed
        self._timeout = timeout

    async def restart(self) -> Observation:
        await self._sandbox.close()
        for script in self._setup.scripts:
            # With the seed, most random set-ups come out the same on every branch and for every strategy.
            seeding = f"RANDOM={self._seed}\n" if script.language == "bash" else ""
            await replace(script, code=seeding + script.code).run(self._sandbox)
        if self._setup.start:
            await self._sandbox.enter(self._setup.start, SCRIPT_SECONDS, typed=True)
        return Observation("")

    async def step(self, action: str) -> Observation:
        result = await self._sandbox.enter(action, self._timeout)
        return Observation(_observation_text(result))

    async def close(self) -> None:
        await self._sandbox.close()


def _observation_text(result: CommandResult) -> str:
    output = _TERMINAL_CODES.sub("", result.output).rstrip()
    if len(output) > _MAX_OUTPUT:
        output = f"{output[:_KEPT_OUTPUT]}\n[The rest of the output was cut.]"
    notes = [f"[{note}]" for note in result.notes]
    return "\n".join([output or NO_OUTPUT, *notes])

"""A Linux computer with a lasting shell, in a sandbox. It forks by replaying its commands."""

import asyncio
import copy
import re
import zlib
from collections.abc import AsyncIterator, Iterable, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from typing import Literal, Self

from forestep.core.environment import Environment, Observation, Rules, ToolSpec
from forestep.core.errors import UsageError
from forestep.core.graph import Call
from forestep.core.task import Task
from forestep.prompts import render, transcripts
from forestep.tools.sandbox.sandbox import Ran, Sandbox

REPLAY_DIFFERED = "A branch was rebuilt by replaying its commands, and they gave other output than before."
SCRIPT_SECONDS = 60
_LONGEST, _KEPT = 800, 780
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

    async def run(self, sandbox: Sandbox, arguments: Sequence[str] = ()) -> Ran:
        program = ["python3", "-c", self.code] if self.language == "python" else ["bash", "-c", self.code, "--"]
        return await sandbox.run([*program, *(each.replace("\0", "") for each in arguments)], SCRIPT_SECONDS)


@dataclass(frozen=True)
class Setup:
    scripts: Sequence[Script] = ()
    """Each runs first, as its own process."""
    start: str = ""
    """Typed into the agent's shell."""


class Machine:
    """The one sandbox that a world and all its forks take turns in."""

    def __init__(self, setup: Setup, seed: int, timeout: float) -> None:
        self.replay_differed = False
        self._setup, self._seed, self._timeout = setup, seed, timeout
        self._sandbox = Sandbox()
        self._done: tuple[str, ...] | None = None
        """The commands that made the sandbox's present state, if they alone did."""
        self._shown: dict[tuple[str, ...], str] = {}
        self._turn = asyncio.Lock()

    @asynccontextmanager
    async def after(self, commands: tuple[str, ...]) -> AsyncIterator[Sandbox]:
        """The sandbox as these commands leave it, to do anything with."""
        async with self._turn:
            done, self._done = self._done, None
            if done != commands:
                await self._replay(commands)
            yield self._sandbox

    async def enter(self, commands: tuple[str, ...]) -> Ran:
        """Run the last command after the others."""
        async with self.after(commands[:-1]) as sandbox:
            ran = await sandbox.enter(commands[-1], self._timeout)
            self._done, self._shown[commands] = commands, _shown(ran)
        return ran

    async def close(self) -> None:
        self._done = None
        await self._sandbox.close()

    async def _replay(self, commands: tuple[str, ...]) -> None:
        await self._sandbox.close()
        for script in self._setup.scripts:
            # With the seed, most random set-ups come out the same on every branch and for every strategy.
            seeding = f"RANDOM={self._seed}\n" if script.language == "bash" else ""
            await replace(script, code=seeding + script.code).run(self._sandbox)
        if self._setup.start:
            await self._sandbox.enter(self._setup.start, SCRIPT_SECONDS, typed=True)
        for count, command in enumerate(commands, 1):
            ran = await self._sandbox.enter(command, self._timeout)
            self.replay_differed |= _shown(ran) != self._shown[commands[:count]]


class Computer(Environment):
    """`timeout` is the seconds after which a command is stopped."""

    actions = (_BASH,)
    knows_success = False
    cot_instructions = ""

    def __init__(self, task: Task, setups: Mapping[str, Setup], rules: Rules, *, timeout: float = 30.0) -> None:
        super().__init__(task)
        if timeout <= 0:
            raise UsageError(f"timeout must be above 0, not {timeout:g}.")
        self.instructions, self.examples, self.rules = render("os"), transcripts("os_examples"), rules
        self.machine = Machine(setups[task.id], zlib.crc32(task.id.encode()) % 32768, timeout)
        self._commands: tuple[str, ...] = ()
        self._is_fork = False

    async def reset(self) -> Observation:
        self._commands = ()
        return Observation("")

    async def step(self, action: Call) -> Observation:
        self._commands += commands_of([action])
        ran = await self.machine.enter(self._commands)
        warning = REPLAY_DIFFERED if self.machine.replay_differed else ""
        return Observation(_shown(ran), warning=warning)

    async def fork(self) -> Self:
        fork = copy.copy(self)
        fork._is_fork = True
        return fork

    async def close(self) -> None:
        if not self._is_fork:
            await self.machine.close()


def commands_of(calls: Iterable[Call]) -> tuple[str, ...]:
    """Those that reach the shell. A call that failed was turned away before it."""
    return tuple(str(call.args["command"]) for call in calls if call.tool == _BASH.name and not call.failed)


def _shown(ran: Ran) -> str:
    text = _TERMINAL_CODES.sub("", ran.output).rstrip()
    if len(text) > _LONGEST:
        text = f"{text[:_KEPT]}\n[The rest of the output was cut.]"
    return "\n".join([text or "(no output)", *(f"[{note}]" for note in ran.notes)])

"""A sandbox over the user's folder, whose commands share a working folder, variables and `/tmp`.

Those three are also written down as text, the state, from which any process can rebuild the sandbox.
"""

import json
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, Self

from forestep.core.environment import Observation
from forestep.core.errors import OutcomeUnknownError
from forestep.core.graph import ERROR_LABEL
from forestep.core.secrets import holds_hidden_key, mask
from forestep.core.text import NO_OUTPUT, digest
from forestep.tools.sandbox.sandbox import Quota, Sandbox

MAX_STATE_BYTES = 200_000
_OUTPUT_BYTES = 7 * MAX_STATE_BYTES
"""Enough for a state as JSON, which takes up to six characters for a byte."""
_HELPER_SECONDS = 20
_VIEWED_LINES = 200
_LOST = (
    "This call did not run. The shell had to be started again, and its {} could not be restored. "
    "Check where you are, make again what you need, and then repeat the call."
)


class Workspace:
    """Runs the shell's tools. The docstrings of `bash`, `view_file` and `replace_in_file` are shown to the model."""

    def __init__(self, folder: Path, *, writable: bool, timeout: float) -> None:
        self.sandbox = Sandbox(folder, writable=writable, quota=Quota(output_bytes=_OUTPUT_BYTES))
        self._timeout = timeout
        self._state: str | None = None
        """The state that the sandbox is in, or None if it has not started."""

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

    async def close(self) -> None:
        self._state = None
        await self.sandbox.close()

    async def call(self, tool: str, arguments: dict[str, Any], state: str) -> Observation:
        """Run a tool in this state. The observation has the new state, if that differs."""
        try:
            if state != self._state and (lost := await self._restore(state)):
                observation = Observation(ERROR_LABEL + _LOST.format(" and ".join(lost)), failed=True)
            else:
                observation = Observation(await getattr(self, tool)(**arguments) or NO_OUTPUT)
            with suppress(ValueError):  # The tool has run, so this must not fail it. The sandbox still remembers.
                self._state = await self._read_state()
        except ValueError:  # The tool's own error, which leaves the sandbox sound.
            raise
        except BaseException:
            await self.close()
            raise
        return replace(observation, shell_state=None if self._state == state else self._state)

    async def bash(self, command: str) -> str:
        """Run a bash command in the user's folder, and see what it prints."""
        ran = await self.sandbox.run(["bash", "-c", _source("start.sh"), "bash", command], self._timeout)
        lines = [ran.output.rstrip()]
        if ran.size > _OUTPUT_BYTES:
            lines.append(f"[It printed {ran.size:,} bytes, and only the first {_OUTPUT_BYTES:,} were kept.]")
        for note in ran.notes:
            lines.append(f"[{note}]")
        if ran.status:
            lines.append(f"[Exit status {ran.status}.]")
        with suppress(ValueError):  # The command has run, so this must not fail it.
            lines += (await self._helper("keep")).splitlines()
        text = "\n".join(lines).lstrip("\n")
        if ran.status is None and self.sandbox.writable:
            raise OutcomeUnknownError(text)
        return text

    async def view_file(self, path: str, start: int = 1, lines: int = _VIEWED_LINES) -> str:
        """Show a text file with its line numbers, from the line `start`."""
        return await self._helper("view", path=path, start=start, lines=lines)

    async def replace_in_file(self, path: str, old: str, new: str) -> str:
        """Replace a piece of a text file. `old` must occur in it exactly once. Leave out the line numbers."""
        return await self._helper("replace", path=path, old=old, new=new)

    async def _restore(self, state: str) -> list[str]:
        """Start the sandbox afresh in a state. Return the names of the parts that the state lacks."""
        await self.close()
        parts = json.loads(state or "{}")
        await self._helper("restore", variables=parts.get("variables"), tmp=parts.get("/tmp"))
        self._state = state
        return list(parts.get("lost", ()))

    async def _read_state(self) -> str:
        """Write the state down. A part that is too large, or holds a key, is left out, since states are stored."""
        parts = json.loads(await self._helper("save", most_bytes=MAX_STATE_BYTES))
        for name in ("variables", "/tmp"):
            text = json.dumps(parts.get(name))
            if mask(text) != text or holds_hidden_key(text):
                parts.setdefault("lost", {})[name] = digest(parts.pop(name))
        return json.dumps(parts) if parts else ""

    async def _helper(self, job: str, **arguments: Any) -> str:
        """Do a job of `helper.py` inside the sandbox, and return what it prints. Raises `ValueError` if it fails."""
        program = ["/usr/bin/python3", "-I", "-S", "-c", _source("helper.py"), job]
        ran = await self.sandbox.run(program, _HELPER_SECONDS, stdin=json.dumps(arguments))
        if ran.status is None and job == "replace":
            raise OutcomeUnknownError(" ".join(ran.notes))
        if ran.status != 0:
            raise ValueError(" ".join([ran.output.strip(), *ran.notes]))
        return ran.output


@cache
def _source(name: str) -> str:
    return Path(__file__).with_name(name).read_text(encoding="utf-8")

"""A stand-in for a model, to test agents and tools without one."""

import inspect
import json
from collections.abc import Awaitable, Callable, Iterable
from typing import TypeAlias

from forestep.core.errors import ServiceError
from forestep.core.graph import Call
from forestep.core.model import Abilities, Model, NativeCall, Reply, Request
from forestep.core.usage import Usage

Line: TypeAlias = str | Call | list[Call] | Reply | Exception


class ScriptedModel(Model):
    """Gives prepared replies in order, or asks a function for each. Tokens are counted as words.

    A reply is text, a `Call` or a list of them, a whole `Reply`, or an exception to raise.
    When the replies are a list, `requests` keeps everything that was asked.
    """

    def __init__(
        self,
        script: Iterable[Line] | Callable[[Request], Line | Awaitable[Line]],
        *,
        name: str = "scripted",
        native_tools: bool = False,
    ) -> None:
        self.name = name
        self.abilities = Abilities(native_tools=native_tools)
        self.requests: list[Request] = []
        self._script = script if callable(script) else iter([script] if isinstance(script, str) else script)

    async def generate(self, request: Request) -> Reply:
        if callable(self._script):
            made = self._script(request)
            line = await made if inspect.isawaitable(made) else made
        else:
            self.requests.append(request)
            line = next(self._script, ServiceError("The script has no reply left."))
        if isinstance(line, Exception):
            raise line
        if isinstance(line, Reply):
            return line
        calls = [line] if isinstance(line, Call) else line if isinstance(line, list) else []
        text = line if isinstance(line, str) else "\n".join(f"Action: {call}" for call in calls)
        usage = Usage(1, len(request.text.split()), len(text.split()))
        if calls and request.tools:
            return Reply(
                calls=tuple(NativeCall(call.id, call.tool, json.dumps(call.args)) for call in calls), usage=usage
            )
        return Reply(text, usage=usage)

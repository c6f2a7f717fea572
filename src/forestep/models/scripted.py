"""A stand-in for a model, to test agents and tools without one."""

import inspect
import json
from collections.abc import Awaitable, Callable, Iterable, Iterator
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
        self.abilities = Abilities(native_tools=native_tools, images=True, pdfs=True)
        self.requests: list[Request] = []
        self._script: Iterator[Line] | Callable[[Request], Line | Awaitable[Line]]
        if callable(script):
            self._script = script
        elif isinstance(script, str):
            self._script = iter([script])
        else:
            self._script = iter(script)

    async def generate(self, request: Request) -> Reply:
        line = await self._next_line(request)
        if isinstance(line, Exception):
            raise line
        if isinstance(line, Reply):
            return line
        if isinstance(line, str):
            return Reply(line, usage=_usage(request, line))
        calls = _calls(line)
        text = "\n".join(f"Action: {call}" for call in calls)
        if calls and request.tools:
            native_calls = tuple(NativeCall(call.id, call.tool, json.dumps(call.args)) for call in calls)
            return Reply(calls=native_calls, usage=_usage(request, text))
        return Reply(text, usage=_usage(request, text))

    async def _next_line(self, request: Request) -> Line:
        if not callable(self._script):
            self.requests.append(request)
            return next(self._script, ServiceError("The script has no reply left."))
        line = self._script(request)
        if inspect.isawaitable(line):
            return await line
        return line


def _calls(line: object) -> list[Call]:
    if isinstance(line, Call):
        return [line]
    if isinstance(line, list):
        return line
    return []


def _usage(request: Request, reply: str) -> Usage:
    return Usage(calls=1, input_tokens=len(request.text.split()), output_tokens=len(reply.split()))

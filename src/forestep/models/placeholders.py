"""Making past calls satisfy the schema that is sent with them. Models copy them, and some services enforce it."""

import functools
import json
from dataclasses import replace

from forestep.core.model import NativeCall, Request, ToolSpec


def with_placeholders(request: Request) -> Request:
    tools = {tool.name: tool for tool in request.tools if tool.placeholders}
    if not tools:
        return request
    messages = []
    for message in request.messages:
        calls = tuple(_filled(call, tools[call.name]) if call.name in tools else call for call in message.calls)
        messages.append(message if calls == message.calls else replace(message, calls=calls))
    return replace(request, messages=tuple(messages))


@functools.lru_cache(maxsize=4096)  # Each request repeats the calls of the one before.
def _filled(call: NativeCall, tool: ToolSpec) -> NativeCall:
    given = json.loads(call.arguments)
    if tool.placeholders.keys() <= given.keys():
        return call
    arguments = {**tool.placeholders, **given}
    in_schema_order = {name: arguments[name] for name in tool.parameters["properties"] if name in arguments}
    return replace(call, arguments=json.dumps(in_schema_order | arguments, ensure_ascii=False))

"""A run as a chat completion, whole or in chunks."""

import asyncio
import json
import secrets
import time
from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import Any

from pydantic_core import to_json

from forestep.core.approval import decision_key
from forestep.core.events import Event
from forestep.core.result import Result
from forestep.core.text import digest, scrub
from forestep.serving.errors import ApiError

Json = dict[str, Any]

WAITING = "This needs a person's approval before I can go on."
_SECONDS_BETWEEN_SIGNS_OF_LIFE = 15


def pause_id(result: Result[Any]) -> str:
    """Names a run's present pause, so that approving it twice can never approve the run's next write."""
    keys = [decision_key(result.last, call) for call in result.pending]
    return f"{result.id}-{digest(keys)[:8]}"


def pause_of(result: Result[Any]) -> Json:
    calls = [{"id": call.id, "tool": call.tool, "args": call.args} for call in result.pending]
    questions = [step.text for step in result.graph.path(result.last) if step.kind == "task"]
    pause = {"id": pause_id(result), "status": result.status, "question": questions[-1], "pending": calls}
    scrubbed: Json = json.loads(scrub(json.dumps(pause, ensure_ascii=False)))
    return scrubbed


def content_of(result: Result[Any]) -> str:
    """Raises `ApiError` for a run that neither answered nor paused."""
    if result.status == "paused":
        return WAITING
    if result.status != "answered":
        raise ApiError.of(result)
    if result.last.kind == "answer" and not isinstance(result.answer, str):
        return scrub(to_json(result.answer).decode())
    return scrub(result.last.answer or "")


def about(result: Result[Any]) -> Json:
    """What OpenAI's format has no place for."""
    pause = pause_of(result) if result.checkpoint else None
    return {"status": result.status, "run": result.id or None, "pause": pause}


def completion(result: Result[Any], model: str) -> Json:
    message = {"role": "assistant", "content": content_of(result), "refusal": None}
    choice = {"index": 0, "message": message, "logprobs": None, "finish_reason": "stop"}
    return _head("chat.completion", model) | {"choices": [choice], "usage": _usage(result), "forestep": about(result)}


async def chunks(events: AsyncGenerator[Event], model: str, *, with_usage: bool) -> AsyncGenerator[bytes]:
    """Server-sent events. A run that fails ends in an error, with no finish reason, so that it never looks whole."""
    head = _head("chat.completion.chunk", model)

    def chunk(delta: Json, finish_reason: str | None = None, **more: Any) -> bytes:
        return _data(head | {"choices": [{"index": 0, "delta": delta, "finish_reason": finish_reason}], **more})

    yield chunk({"role": "assistant", "content": ""})
    async with aclosing(_with_gaps(events)) as heard:
        async for event in heard:
            if event is None:
                yield b": working\n\n"
            elif event.kind == "text":
                yield chunk({"content": event.text})
            elif event.result:
                result = event.result
    if result.status == "paused":
        yield chunk({"content": WAITING})
    elif result.status != "answered":
        raise ApiError.of(result)
    yield chunk({}, "stop", forestep=about(result))
    if with_usage:
        yield _data(head | {"choices": [], "usage": _usage(result)})
    yield b"data: [DONE]\n\n"


def error_chunk(error: ApiError) -> bytes:
    return _data(error.body)


async def _with_gaps(events: AsyncGenerator[Event]) -> AsyncGenerator[Event | None]:
    """The events, with `None` among them every few seconds, since proxies drop a silent connection."""
    deadline = time.monotonic() + _SECONDS_BETWEEN_SIGNS_OF_LIFE
    async with aclosing(events):
        coming = asyncio.ensure_future(anext(events, None))
        try:
            while True:
                await asyncio.wait([coming], timeout=deadline - time.monotonic())
                if not coming.done():
                    deadline = time.monotonic() + _SECONDS_BETWEEN_SIGNS_OF_LIFE
                    yield None
                elif event := coming.result():
                    yield event
                    coming = asyncio.ensure_future(anext(events, None))
                else:
                    return
        finally:
            coming.cancel()
            await asyncio.wait([coming])


def _head(kind: str, model: str) -> Json:
    return {"id": f"chatcmpl-{secrets.token_hex(12)}", "object": kind, "created": int(time.time()), "model": model}


def _usage(result: Result[Any]) -> Json:
    usage = result.usage
    return {
        "prompt_tokens": usage.input_tokens,
        "completion_tokens": usage.output_tokens,
        "total_tokens": usage.tokens,
        "prompt_tokens_details": {"cached_tokens": usage.cached_tokens},
    }


def _data(value: Json) -> bytes:
    return f"data: {json.dumps(value)}\n\n".encode()

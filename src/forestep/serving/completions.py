"""OpenAI's chat completions, as a server speaks them: errors, requests, and a run as a reply or a stream."""

import asyncio
import json
import secrets
import time
from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import Any, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic_core import to_json
from starlette.responses import JSONResponse

from forestep.core.approval import decision_key
from forestep.core.errors import explain
from forestep.core.events import Event
from forestep.core.graph import Step
from forestep.core.result import Result
from forestep.core.text import digest, sanitize, scrub

Json = dict[str, Any]

WAITING = "This needs a person's approval before I can go on."
_HEARTBEAT_SECONDS = 15
Body = TypeVar("Body", bound=BaseModel)
_ERROR_TYPES = {401: "authentication_error", 403: "permission_error", 429: "rate_limit_error"}
_HTTP_STATUSES = {"service_error": 502, "error": 500, "interrupted": 500, "context_overflow": 400}
_NO_ANSWER = 422


class ApiError(Exception):
    """An error for the client, in OpenAI's shape."""

    def __init__(self, status: int, code: str, message: str, param: str | None = None) -> None:
        super().__init__(message)
        self.status = status
        self.code = code
        self.param = param

    @classmethod
    def of(cls, result: Result[Any]) -> "ApiError":
        """Return the error for a run that neither answered nor paused."""
        code = "context_length_exceeded" if result.status == "context_overflow" else result.status
        return cls(_HTTP_STATUSES.get(result.status, _NO_ANSWER), code, result.error or "The agent gave no answer.")

    @property
    def body(self) -> Json:
        kind = _ERROR_TYPES.get(self.status, "invalid_request_error" if self.status < 500 else "server_error")
        return {"error": {"message": scrub(str(self)), "type": kind, "param": self.param, "code": self.code}}

    @property
    def response(self) -> JSONResponse:
        """The HTTP response. A run may have written, so only a 429 invites the client to retry by itself."""
        headers = {"retry-after": "1"} if self.status == 429 else {"x-should-retry": "false"}
        if self.status == 401:
            headers["www-authenticate"] = "Bearer"
        return JSONResponse(self.body, self.status, headers)


class _Lenient(BaseModel):
    """A part of a request whose other fields, such as the temperature, are ignored: the agent has its own."""

    model_config = ConfigDict(extra="ignore", hide_input_in_errors=True)


class ContentPart(_Lenient):
    type: str
    text: str = ""


class ChatMessage(_Lenient):
    role: Literal["system", "developer", "user", "assistant"]
    content: str | list[ContentPart] | None = None

    @property
    def text(self) -> str:
        if not isinstance(self.content, list):
            return (self.content or "").strip()
        for part in self.content:
            if part.type != "text":
                raise ApiError(
                    400, "unsupported_content", f"The agent reads only text, not {part.type:.40}.", "messages"
                )
        return "\n".join(part.text for part in self.content).strip()


class StreamOptions(_Lenient):
    include_usage: bool | None = None


class ChatRequest(_Lenient):
    messages: list[ChatMessage]
    stream: bool | None = None
    stream_options: StreamOptions | None = None
    n: Literal[1] | None = None
    tools: list[Any] | None = None

    def conversation(self) -> tuple[str, list[Step]]:
        """Return the question and the earlier turns. A system message counts as the user's, and never as our own."""
        if self.tools:
            raise ApiError(400, "unsupported_parameter", "The agent has its own tools, and takes no others.", "tools")
        if not self.messages or self.messages[-1].role != "user" or not self.messages[-1].text:
            raise ApiError(400, "invalid_messages", "The last message must be the user's, and not empty.", "messages")
        steps: list[Step] = []
        for message in self.messages:
            text = sanitize(message.text)
            if text:
                _add_turn(steps, text, is_answer=message.role == "assistant")
        *earlier, question = steps
        return question.text, earlier


def parse(kind: type[Body], body: bytes) -> Body:
    """Read a JSON body, or raise an `ApiError` that names the wrong field."""
    try:
        return kind.model_validate_json(body)
    except ValidationError as error:
        place = error.errors()[0]["loc"]
        raise ApiError(400, "invalid_request", f"{explain(error)}.", str(place[0]) if place else None) from None


def _add_turn(steps: list[Step], text: str, *, is_answer: bool) -> None:
    """Add a message as a step, or to the last one if the same side wrote it. An opening greeting is left out."""
    last = steps[-1] if steps else None
    if not is_answer and last and last.kind == "task":
        last.text = f"{last.text}\n\n{text}"
    elif not is_answer:
        steps.append(Step("task", text=text))
    elif last and last.kind == "answer":
        last.answer = f"{last.answer}\n\n{text}"
    elif last:
        steps.append(Step("answer", answer=text, ending="answered"))


def pause_id(result: Result[Any]) -> str:
    """Name a run's present pause, so that approving it twice can never approve the run's next write."""
    keys = [decision_key(result.last, call) for call in result.pending]
    return f"{result.id}-{digest(keys)[:8]}"


def pause_of(result: Result[Any]) -> Json:
    """Describe a pause for whoever decides on it, with any keys hidden."""
    calls = [{"id": call.id, "tool": call.tool, "args": call.args} for call in result.pending]
    questions = [step.text for step in result.graph.path(result.last) if step.kind == "task"]
    pause = {"id": pause_id(result), "status": result.status, "question": questions[-1], "pending": calls}
    scrubbed: Json = json.loads(scrub(json.dumps(pause, ensure_ascii=False)))
    return scrubbed


def content_of(result: Result[Any]) -> str:
    """Return the text of the reply. Raises `ApiError` for a run that neither answered nor paused."""
    if result.status == "paused":
        return WAITING
    if result.status != "answered":
        raise ApiError.of(result)
    if result.last.kind == "answer" and not isinstance(result.answer, str):
        return scrub(to_json(result.answer).decode())
    return scrub(result.last.answer or "")


def forestep_fields(result: Result[Any]) -> Json:
    """Return what OpenAI's format has no place for: the run's status, id and pause."""
    pause = pause_of(result) if result.checkpoint else None
    return {"status": result.status, "run": result.id or None, "pause": pause}


def completion(result: Result[Any], model: str) -> Json:
    message = {"role": "assistant", "content": content_of(result), "refusal": None}
    choice = {"index": 0, "message": message, "logprobs": None, "finish_reason": "stop"}
    return _envelope("chat.completion", model) | {
        "choices": [choice],
        "usage": _usage(result),
        "forestep": forestep_fields(result),
    }


async def chunks(events: AsyncGenerator[Event], model: str, *, with_usage: bool) -> AsyncGenerator[bytes]:
    """Yield a run as server-sent events. One that fails raises, with no finish reason, so that it never looks whole."""
    envelope = _envelope("chat.completion.chunk", model)

    def chunk(delta: Json, finish_reason: str | None = None, **more: Any) -> bytes:
        return server_event(
            envelope | {"choices": [{"index": 0, "delta": delta, "finish_reason": finish_reason}], **more}
        )

    yield chunk({"role": "assistant", "content": ""})
    async with aclosing(_with_heartbeats(events)) as arriving:
        async for event in arriving:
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
    yield chunk({}, "stop", forestep=forestep_fields(result))
    if with_usage:
        yield server_event(envelope | {"choices": [], "usage": _usage(result)})
    yield b"data: [DONE]\n\n"


async def _with_heartbeats(events: AsyncGenerator[Event]) -> AsyncGenerator[Event | None]:
    """Yield the events, with None among them every few seconds, since proxies drop a silent connection."""
    deadline = time.monotonic() + _HEARTBEAT_SECONDS
    async with aclosing(events):
        coming = asyncio.ensure_future(anext(events, None))
        try:
            while True:
                await asyncio.wait([coming], timeout=deadline - time.monotonic())
                if not coming.done():
                    deadline = time.monotonic() + _HEARTBEAT_SECONDS
                    yield None
                elif event := coming.result():
                    yield event
                    coming = asyncio.ensure_future(anext(events, None))
                else:
                    return
        finally:
            coming.cancel()
            await asyncio.wait([coming])


def _envelope(kind: str, model: str) -> Json:
    return {"id": f"chatcmpl-{secrets.token_hex(12)}", "object": kind, "created": int(time.time()), "model": model}


def _usage(result: Result[Any]) -> Json:
    usage = result.usage
    return {
        "prompt_tokens": usage.input_tokens,
        "completion_tokens": usage.output_tokens,
        "total_tokens": usage.tokens,
        "prompt_tokens_details": {"cached_tokens": usage.cached_tokens},
    }


def server_event(value: Json) -> bytes:
    return f"data: {json.dumps(value)}\n\n".encode()

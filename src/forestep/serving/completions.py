"""OpenAI's chat completions, as a server speaks them: errors, and a run as a reply or a stream."""

import json
import logging
import re
import secrets
import time
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import to_json
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse

from forestep.core.errors import UnreadableFileError, explain
from forestep.core.files import references
from forestep.core.graph import current_task
from forestep.core.result import Result
from forestep.core.text import scrub
from forestep.runs.pauses import Checkpoint, pause_id
from forestep.runs.recorder import without_secrets
from forestep.runs.sessions import ForeignSessionError

log = logging.getLogger("forestep")

Json = dict[str, Any]

WAITING = "This needs a person's approval before I can go on."
_DECIDED = "The decision has been made, and the work is not finished yet."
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

    @classmethod
    def of_exception(cls, error: Exception) -> "ApiError":
        """Return what a client is told of any error. The cause of an unforeseen one goes only to the log."""
        if isinstance(error, ApiError):
            return error
        if isinstance(error, HTTPException):
            return cls(error.status_code, "no_such_route", f"{error.detail}. Chat is at POST /v1/chat/completions.")
        if isinstance(error, ForeignSessionError):
            return cls(403, "foreign_session", "That session was begun with other metadata.", "metadata")
        if isinstance(error, UnreadableFileError):
            return cls(400, "unsupported_content", str(error), "messages")
        log.error("A request failed: %s", scrub(explain(error)))
        return cls(500, "internal_error", "The server failed. Its log has the cause.")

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


def parse(kind: type[Body], body: bytes) -> Body:
    """Read a JSON body, or raise an `ApiError` that names the wrong field."""
    try:
        return kind.model_validate_json(body)
    except ValidationError as error:
        place = error.errors()[0]["loc"]
        raise ApiError(400, "invalid_request", f"{explain(error)}.", str(place[0]) if place else None) from None


def pause_of(result: Result[Any]) -> Json:
    """Describe a pause for the client that caused it, with any keys hidden."""
    calls = [{"id": call.id, "tool": call.tool, "args": call.args} for call in result.pending]
    question = current_task(result.graph.path(result.last)).text
    return _scrubbed({"id": pause_id(result), "status": result.status, "question": question, "pending": calls})


def pause_for_approver(result: Result[Any]) -> Json:
    """Describe a pause with whose it is, and with the conversation and the tools' results that led to it."""
    checkpoint = Checkpoint.read(result.checkpoint or "")
    conversation: list[Json] = []
    for step in result.graph.path(result.last):
        if step.kind == "task":
            conversation.append({"role": "user", "content": step.text} | references(step.files))
        elif step.kind == "answer":
            conversation.append({"role": "assistant", "content": step.answer})
        elif step.kind == "step":
            for call in step.calls:
                if call.observation is not None or call.unsure:
                    said = {"role": "tool", "tool": call.tool, "args": call.args, "content": call.result}
                    conversation.append(said | references(call.files))
    facts = {"session": result.session, "deps": without_secrets(checkpoint.deps), "expires": checkpoint.expires}
    return pause_of(result) | _scrubbed(facts | {"conversation": conversation})


def _scrubbed(value: Json) -> Json:
    scrubbed: Json = json.loads(scrub(json.dumps(value, ensure_ascii=False)))
    return scrubbed


def has_content(result: Result[Any]) -> bool:
    """Whether a run's reply is a message, and not an error."""
    return result.status in ("answered", "paused", "withdrawn")


def content_of(result: Result[Any]) -> str:
    """Return the text of the reply, or raise `ApiError` for a run that has none."""
    if not has_content(result):
        raise ApiError.of(result)
    if result.status == "withdrawn":
        return scrub(result.error or "")
    if result.pending:  # Many clients show nothing but this text.
        return scrub(f"{WAITING} Waiting: {'; '.join(map(str, result.pending))} (pause {pause_id(result)}).")
    if result.status == "paused":
        return _DECIDED
    if result.last.kind == "answer" and not isinstance(result.answer, str):
        return scrub(to_json(result.answer).decode())
    return scrub(result.last.answer or "")


def run_waiting_in(content: str) -> str | None:
    """Return the id of the run for which `content_of` gave this text, if that run was waiting."""
    found = re.search(r"\(pause ([0-9a-f]+)-[0-9a-f]+\)\.$", content)
    return found[1] if found else None


def require_fit(content: str, schema: Json) -> None:
    """Raise `ApiError` unless a reply is JSON that fits the request's `response_format`."""
    import jsonschema  # type: ignore[import-untyped, unused-ignore]
    import referencing

    try:
        # With a registry of its own, it fetches no address that the schema names.
        jsonschema.validate(json.loads(content), schema, registry=referencing.Registry())
    except Exception as error:
        problem = getattr(error, "message", None) or explain(error)
        message = f"The answer does not fit response_format: {problem:.300}"
        raise ApiError(_NO_ANSWER, "unfit_answer", message, "response_format") from None


def forestep_fields(result: Result[Any]) -> Json:
    """Return what OpenAI's format has no place for: the run's status, id, session and pause, and any fallback."""
    pause = pause_of(result) if result.checkpoint else None
    fields = {"status": result.status, "run": result.id or None, "session": result.session, "pause": pause}
    return fields | {"fallback": result.last.fallback} if result.last.fallback else fields


def completion(result: Result[Any], model: str) -> Json:
    message = {"role": "assistant", "content": content_of(result), "refusal": None}
    choice = {"index": 0, "message": message, "logprobs": None, "finish_reason": "stop"}
    return _envelope("chat.completion", model) | {
        "choices": [choice],
        "usage": _usage(result),
        "forestep": forestep_fields(result),
    }


class Chunks:
    """The server-sent events of one streamed completion."""

    def __init__(self, model: str, *, with_usage: bool) -> None:
        self._envelope = _envelope("chat.completion.chunk", model)
        self._with_usage = with_usage

    def opening(self) -> bytes:
        return self._chunk({"role": "assistant", "content": ""})

    def text(self, piece: str) -> bytes:
        return self._chunk({"content": piece})

    def ending(self, result: Result[Any], rest: str) -> bytes:
        """Return the events that end the stream, beginning with the `rest` of its text."""
        events = [self.text(rest)] if rest else []
        events.append(self._chunk({}, "stop", forestep=forestep_fields(result)))
        if self._with_usage:
            events.append(server_event(self._envelope | {"choices": [], "usage": _usage(result)}))
        return b"".join([*events, b"data: [DONE]\n\n"])

    def _chunk(self, delta: Json, finish_reason: str | None = None, **more: Any) -> bytes:
        choice = {"index": 0, "delta": delta, "finish_reason": finish_reason}
        return server_event(self._envelope | {"choices": [choice], **more})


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

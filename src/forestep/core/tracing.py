"""Spans by OpenTelemetry's conventions for generative AI. Until an SDK is set up, each function here does nothing."""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from contextvars import ContextVar
from typing import Any, TypeAlias
from urllib.parse import urlsplit

from opentelemetry import trace
from opentelemetry.trace import Span, SpanKind, StatusCode

from forestep.core.errors import Halt, explain
from forestep.core.graph import Call
from forestep.core.model import Message, Model, Reply, Request
from forestep.core.result import Result
from forestep.core.text import scrub
from forestep.core.usage import Usage

CONTENT_VARIABLE = "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"
_CONTENT_ON = ("true", "span_only", "span_and_event")
_PROVIDER_NAMES = {"gemini": "gcp.gemini", "bedrock": "aws.bedrock", "vertex": "gcp.vertex_ai"}
_LIMIT_FIELDS = ("max_tokens", "max_completion_tokens", "max_output_tokens", "num_predict")
_NO_SPAN = nullcontext()
_tracer = trace.get_tracer("forestep")
_session: ContextVar[str | None] = ContextVar("session", default=None)
_exchange: ContextVar[dict[str, Any] | None] = ContextVar("exchange", default=None)
"""The attributes of the open chat span that only its provider can know."""

MaybeSpan: TypeAlias = AbstractContextManager[Span | None]


@contextmanager
def agent_span(model: Model, strategy: object, session: str | None) -> Iterator[Span | None]:
    """Open a run's span. It and the spans inside it carry the session's name."""
    if _is_off():
        yield None
        return
    attributes = _model_attributes(model) | {"forestep.strategy": str(strategy)}
    outer = _session.set(session)
    try:
        with _span("invoke_agent", "", SpanKind.INTERNAL, attributes) as span:
            yield span
    finally:
        _session.reset(outer)


def note_result(span: Span | None, question: str, result: Result[Any], paid: Usage) -> None:
    """Record a run's result on its span. `paid` leaves out replayed calls, so that tokens are counted once."""
    if span is None:
        return
    span.set_attributes({"forestep.status": result.status, **_token_attributes(paid)})
    if result.status not in ("answered", "paused"):
        _fail(span, result.status, result.error or "")
    if _captures_content():
        span.set_attribute("gen_ai.input.messages", _json([_message(Message("user", question))]))
        if result.status == "answered":
            answer = _message(Message("assistant", result.last.answer or ""))
            span.set_attribute("gen_ai.output.messages", _json([answer | {"finish_reason": "stop"}]))


@contextmanager
def chat_span(model: Model, request: Request, *, streams: bool) -> Iterator[Span | None]:
    """Open a model call's span. It has the request's settings, unless the provider notes that it sent others."""
    if _is_off():
        yield None
        return
    attributes: dict[str, Any] = _model_attributes(model) | {
        "gen_ai.request.stream": streams or None,
        "forestep.purpose": request.purpose,
    }
    if model.address:
        address = urlsplit(f"//{model.address}")
        attributes["server.address"] = address.hostname
        with suppress(ValueError):  # An IPv6 address is stored without its brackets.
            attributes["server.port"] = address.port or 443
    if _captures_content():
        attributes["gen_ai.input.messages"] = _json([_message(message) for message in request.messages])
    kind = SpanKind.CLIENT if model.address else SpanKind.INTERNAL
    exchange: dict[str, Any] = {}
    outer = _exchange.set(exchange)
    note_sent({"temperature": request.temperature, "seed": request.seed, **model.settings})
    with _span("chat", attributes["gen_ai.request.model"], kind, attributes) as span:
        try:
            yield span
        finally:
            _exchange.reset(outer)
            span.set_attributes({name: value for name, value in exchange.items() if value is not None})


def note_sent(fields: Mapping[str, Any]) -> None:
    """Record the settings that a request really went with, from the fields of its body."""
    if (exchange := _exchange.get()) is not None:
        exchange["gen_ai.request.temperature"] = fields.get("temperature")
        exchange["gen_ai.request.seed"] = fields.get("seed")
        exchange["gen_ai.request.max_tokens"] = next(filter(None, map(fields.get, _LIMIT_FIELDS)), None)


def note_received(id: str | None, model: str | None) -> None:
    """Record the service's own names for its reply, and for the model that wrote it."""
    if (exchange := _exchange.get()) is not None:
        exchange["gen_ai.response.id"] = id or None
        exchange["gen_ai.response.model"] = model or None


def note_reply(span: Span | None, reply: Reply) -> None:
    if span is None:
        return
    reason = "tool_call" if reply.calls else "stop"
    if reply.cut_off:
        reason = "length"
    span.set_attributes({"gen_ai.response.finish_reasons": [reason], **_token_attributes(reply.usage)})
    if _captures_content():
        message = _message(Message("assistant", reply.text, reply.calls))
        span.set_attribute("gen_ai.output.messages", _json([message | {"finish_reason": reason}]))


def tool_span(call: Call) -> MaybeSpan:
    if _is_off():
        return _NO_SPAN
    attributes = {"gen_ai.tool.name": call.tool, "gen_ai.tool.call.id": call.id, "gen_ai.tool.type": "function"}
    if _captures_content():
        attributes["gen_ai.tool.call.arguments"] = _json(call.args)
    return _span("execute_tool", call.tool, SpanKind.INTERNAL, attributes)


def note_observation(span: Span | None, text: str, *, failed: bool) -> None:
    if span is None:
        return
    if failed:
        _fail(span, "tool_error", text)
    elif _captures_content():
        span.set_attribute("gen_ai.tool.call.result", scrub(text))


def _is_off() -> bool:
    return isinstance(trace.get_tracer_provider(), trace.ProxyTracerProvider | trace.NoOpTracerProvider)


def _captures_content() -> bool:
    return os.environ.get(CONTENT_VARIABLE, "").lower() in _CONTENT_ON


@contextmanager
def _span(operation: str, subject: str, kind: SpanKind, attributes: dict[str, Any]) -> Iterator[Span]:
    attributes = attributes | {"gen_ai.conversation.id": _session.get()}
    known = {name: value for name, value in attributes.items() if value is not None}
    known["gen_ai.operation.name"] = operation
    name = f"{operation} {subject}".strip()
    with _tracer.start_as_current_span(
        name, kind=kind, attributes=known, record_exception=False, set_status_on_exception=False
    ) as span:
        try:
            yield span
        except BaseException as error:
            _fail(span, error.status if isinstance(error, Halt) else type(error).__name__, explain(error))
            raise


def _fail(span: Span, kind: str, message: str) -> None:
    """Mark a span as failed. The message often quotes the input, so it is recorded only if content is."""
    span.set_attribute("error.type", kind)
    span.set_status(StatusCode.ERROR, scrub(message) if _captures_content() else None)


def _model_attributes(model: Model) -> dict[str, Any]:
    provider, _, name = model.name.partition(":")
    return {"gen_ai.provider.name": _PROVIDER_NAMES.get(provider, provider), "gen_ai.request.model": name or provider}


def _token_attributes(usage: Usage) -> dict[str, int]:
    return {
        "gen_ai.usage.input_tokens": usage.input_tokens,
        "gen_ai.usage.output_tokens": usage.output_tokens,
        "gen_ai.usage.cache_read.input_tokens": usage.cached_tokens,
    }


def _message(message: Message) -> dict[str, Any]:
    parts: list[dict[str, Any]] = []
    if message.role == "tool":
        parts.append({"type": "tool_call_response", "id": message.call_id, "response": message.content})
    elif message.content:
        parts.append({"type": "text", "content": message.content})
    for call in message.calls:
        parts.append({"type": "tool_call", "id": call.id, "name": call.name, "arguments": _parsed(call.arguments)})
    return {"role": message.role, "parts": parts}


def _parsed(arguments: str) -> object:
    try:
        return json.loads(arguments)
    except ValueError:
        return arguments


def _json(value: Sequence[object] | dict[str, Any]) -> str:
    return scrub(json.dumps(value, ensure_ascii=False, default=str))

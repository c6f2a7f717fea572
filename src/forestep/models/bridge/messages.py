"""Our messages as Pydantic AI's, and its responses as our replies."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

from pydantic import TypeAdapter
from pydantic_ai import messages as theirs

from forestep.core.model import Message, NativeCall
from forestep.core.usage import Usage
from forestep.models.completion import Completion, Json, finish_reason_of, native_call, text_of

_RESPONSE = TypeAdapter(theirs.ModelResponse)
_REPLAYED_PARTS = (theirs.TextPart, theirs.ThinkingPart, theirs.ToolCallPart)
_REPLAYED_FIELDS = {"parts", "model_name", "provider_name", "canonical_system"}
_MADE_UP_ID = "pyd_ai_"
"""Starts the random id of a call that came without one. The episode gives such a call an id that can be repeated."""


class _Completion(Completion):
    @property
    def has_reasoned(self) -> bool:
        return any(part["part_kind"] == "thinking" for part in self.raw["bridged"]["parts"])


def read_response(response: theirs.ModelResponse) -> Completion:
    """Read a response, whole or partial."""
    text = "".join(part.content for part in response.parts if isinstance(part, theirs.TextPart))
    calls = []
    for call in response.tool_calls:
        call_id = "" if call.tool_call_id.startswith(_MADE_UP_ID) else call.tool_call_id
        calls.append(native_call(call_id, call.tool_name, call.args or {}))
    ending = response.finish_reason
    if ending in (None, "error"):  # The service's own word tells a malformed call from a failure.
        ending = (response.provider_details or {}).get("finish_reason")
    counts = response.usage
    return _Completion(
        text=text,
        calls=tuple(calls),
        finish_reason=finish_reason_of(ending or "error"),
        raw={"content": text, "bridged": _stored_form(response)},
        usage=Usage(
            calls=1,
            input_tokens=counts.input_tokens,
            output_tokens=counts.output_tokens,
            cached_tokens=counts.cache_read_tokens,
        ),
        cache_writes=counts.cache_write_tokens,
    )


def _stored_form(response: theirs.ModelResponse) -> Json:
    """Return what must go back with a response's calls, such as signed thinking, as plain JSON."""
    parts = [part for part in response.parts if isinstance(part, _REPLAYED_PARTS)]
    without_calls = replace(response, parts=_with_calls(parts, [NativeCall("", "", "")] * len(response.tool_calls)))
    fields: Json = _RESPONSE.dump_python(without_calls, mode="json", include=_REPLAYED_FIELDS, exclude_none=True)
    return {"version": 1} | fields


def write_messages(messages: Sequence[Message]) -> list[theirs.ModelMessage]:
    """Write a chat. All that stands between two of the model's turns makes one request."""
    tool_names = {call.id: call.name for message in messages for call in message.calls}
    written: list[theirs.ModelMessage] = []
    for is_the_model_s, group in groupby(messages, lambda message: message.role == "assistant"):
        if is_the_model_s:
            written += map(_response, group)
        else:
            written.append(theirs.ModelRequest([_request_part(message, tool_names) for message in group]))
    return written


def _request_part(message: Message, tool_names: dict[str, str]) -> theirs.ModelRequestPart:
    if message.role == "system":
        return theirs.SystemPromptPart(message.content)
    text = message.content if message.content.strip() else "(empty)"  # Services refuse blank text.
    files = [theirs.BinaryContent(file.data, media_type=file.media_type) for file in message.files]
    content: str | list[theirs.UserContent] = [text, *files] if files else text
    if message.call_id is None:
        return theirs.UserPromptPart(content)
    return theirs.ToolReturnPart(tool_names[message.call_id], content, message.call_id)


def _response(message: Message) -> theirs.ModelResponse:
    """Write one of the model's turns. One with calls keeps the parts that it came with."""
    if not message.calls:
        return theirs.ModelResponse([theirs.TextPart(message.content if message.content.strip() else "(empty)")])
    raw = message.raw or {}
    if "bridged" in raw:
        response = _RESPONSE.validate_python(raw["bridged"])
    else:  # Another provider wrote this turn.
        text = theirs.TextPart(text_of(raw.get("content")) or message.content)
        response = theirs.ModelResponse([text, *(theirs.ToolCallPart("") for _ in message.calls)])
    parts = [part for part in response.parts if not isinstance(part, theirs.TextPart) or part.content.strip()]
    return replace(response, parts=_with_calls(parts, message.calls))


def _with_calls(
    parts: Sequence[theirs.ModelResponsePart], calls: Sequence[NativeCall]
) -> list[theirs.ModelResponsePart]:
    """Give the parts that are calls these ids, names and arguments, in order. They keep their signatures."""
    remaining = iter(calls)
    written = []
    for part in parts:
        if isinstance(part, theirs.ToolCallPart):
            call = next(remaining)
            part = theirs.ToolCallPart(
                call.name,
                call.arguments,
                call.id,
                id=part.id,
                provider_name=part.provider_name,
                provider_details=part.provider_details,
            )
        written.append(part)
    return written

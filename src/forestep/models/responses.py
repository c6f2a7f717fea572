"""The format of OpenAI's Responses API. Nothing is stored there: the model's reasoning travels encrypted."""

from collections.abc import Iterator

from forestep.core.model import Message, Request
from forestep.core.usage import Usage
from forestep.models.remote import Completion, Ending, Json, count, native_call

_ENDINGS: dict[str | None, Ending] = {None: "done", "content_filter": "blocked"}


def write(request: Request, model: str, max_tokens: int | None, effort: str | None) -> Json:
    tools = ({"name": t.name, "description": t.description, "parameters": t.parameters} for t in request.tools)
    return {
        "model": model,
        "input": [item for message in request.messages for item in _items(message)],
        # Strict mode, the default here, would make every optional argument a required one.
        "tools": [{"type": "function", "strict": False} | tool for tool in tools],
        "temperature": request.temperature,
        "max_output_tokens": max_tokens,
        "reasoning": {"effort": effort} if effort else None,
        "store": False,
        "include": ["reasoning.encrypted_content"],
    }


def read(response: Json) -> Completion:
    items, counts = response["output"], response.get("usage")
    parts = (part for item in items if item["type"] == "message" for part in item["content"])
    text = "".join(part.get("text") or part.get("refusal") or "" for part in parts)
    calls = (item for item in items if item["type"] == "function_call")
    cached = count(counts, "input_tokens_details", "cached_tokens")
    return Completion(
        text,
        tuple(native_call(call.get("call_id"), call.get("name"), call.get("arguments")) for call in calls),
        _ENDINGS.get((response.get("incomplete_details") or {}).get("reason"), "length"),
        {"content": text, "blocks": items},
        Usage(1, count(counts, "input_tokens"), count(counts, "output_tokens"), cached),
        count(counts, "input_tokens_details", "cache_write_tokens"),
    )


def _items(message: Message) -> Iterator[Json]:
    if message.role == "tool":
        yield {"type": "function_call_output", "call_id": message.call_id, "output": message.content}
    elif not message.calls:
        yield _said(message.role, message.content)
    else:
        calls = iter(message.calls)
        for item in _replayable(message):
            if item.get("type") == "function_call":
                call = next(calls)
                yield item | {"call_id": call.id, "name": call.name, "arguments": call.arguments}
            else:
                yield item


def _replayable(message: Message) -> list[Json]:
    """The turn's own items if its reasoning came with them, and else plain ones, whose ids the server cannot miss."""
    raw = message.raw or {}
    items: list[Json] = raw.get("blocks", [])
    reasoning = [item for item in items if item["type"] == "reasoning"]
    if reasoning and all(item.get("encrypted_content") for item in reasoning):
        return items
    text = raw.get("content") or message.content
    return [_said("assistant", text)] * bool(text) + [{"type": "function_call"}] * len(message.calls)


def _said(role: str, text: str) -> Json:
    return {"type": "message", "role": role, "content": text}  # OpenAI infers the type, but llama.cpp does not.

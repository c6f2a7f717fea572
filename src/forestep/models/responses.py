"""The format of OpenAI's Responses API. Nothing is stored there: the model's reasoning travels encrypted."""

from collections.abc import Iterator

from forestep.core.model import Message, Request, ToolSpec
from forestep.core.usage import Usage
from forestep.models.remote import Completion, Json, finish_reason_of, native_call, token_count


def write(request: Request, model: str, max_tokens: int | None, effort: str | None) -> Json:
    items: list[Json] = []
    for message in request.messages:
        items += _items(message)
    return {
        "model": model,
        "input": items,
        "tools": [_tool(tool) for tool in request.tools],
        "temperature": request.temperature,
        "max_output_tokens": max_tokens,
        "reasoning": {"effort": effort} if effort else None,
        "store": False,
        "include": ["reasoning.encrypted_content"],
    }


def read(response: Json) -> Completion:
    items = response["output"]
    text = ""
    calls = []
    for item in items:
        if item["type"] == "message":
            for part in item["content"]:
                text += part.get("text") or part.get("refusal") or ""
        elif item["type"] == "function_call":
            calls.append(native_call(item.get("call_id"), item.get("name"), item.get("arguments")))
    incomplete = response.get("incomplete_details") or {}
    counts = response.get("usage")
    return Completion(
        text=text,
        calls=tuple(calls),
        finish_reason=finish_reason_of(incomplete.get("reason") or response.get("status")),
        raw={"content": text, "blocks": items},
        usage=Usage(
            calls=1,
            input_tokens=token_count(counts, "input_tokens"),
            output_tokens=token_count(counts, "output_tokens"),
            cached_tokens=token_count(counts, "input_tokens_details", "cached_tokens"),
        ),
        cache_writes=token_count(counts, "input_tokens_details", "cache_write_tokens"),
    )


def _tool(tool: ToolSpec) -> Json:
    return {
        "type": "function",
        "strict": False,  # Strict mode, the default here, would make every optional argument a required one.
        "name": tool.name,
        "description": tool.description,
        "parameters": tool.parameters,
    }


def _items(message: Message) -> Iterator[Json]:
    if message.role == "tool":
        yield {"type": "function_call_output", "call_id": message.call_id, "output": message.content}
    elif not message.calls:
        yield _text_item(message.role, message.content)
    else:
        calls = iter(message.calls)
        for item in _items_to_replay(message):
            if item.get("type") == "function_call":
                call = next(calls)
                yield item | {"call_id": call.id, "name": call.name, "arguments": call.arguments}
            else:
                yield item


def _items_to_replay(message: Message) -> list[Json]:
    """Return the turn's original items if they hold its encrypted reasoning, and otherwise new items without ids.

    The server stores nothing, so it would fail to look up an id whose content is not sent along.
    """
    raw = message.raw or {}
    originals: list[Json] = raw.get("blocks", [])
    reasoning = [item for item in originals if item["type"] == "reasoning"]
    if reasoning and all(item.get("encrypted_content") for item in reasoning):
        return originals
    items = []
    if text := raw.get("content") or message.content:
        items.append(_text_item("assistant", text))
    for _ in message.calls:
        items.append({"type": "function_call"})
    return items


def _text_item(role: str, text: str) -> Json:
    return {"type": "message", "role": role, "content": text}  # OpenAI infers the type, but llama.cpp does not.

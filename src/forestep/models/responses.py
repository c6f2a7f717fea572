"""The format of OpenAI's Responses API. Nothing is stored there: the model's reasoning travels encrypted."""

from collections.abc import Iterator

from forestep.core.files import File
from forestep.core.model import Message, Request, ToolSpec
from forestep.core.usage import Usage
from forestep.models.completion import (
    Completion,
    Json,
    finish_reason_of,
    native_call,
    text_of,
    token_count,
    without_empty,
)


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


def read(response: Json, request: Request) -> Completion:
    """Read a response. Commentary is no answer, but a step that is written as text may come as nothing else."""
    items = response["output"]
    messages = [item for item in items if item["type"] == "message"]
    answers = [message for message in messages if message.get("phase") != "commentary"]
    text = "".join(map(_text, messages if request.form and not answers else answers))
    calls = []
    for item in items:
        if item["type"] == "function_call":
            calls.append(native_call(item.get("call_id"), item.get("name"), item.get("arguments")))
    every_turn = {"phase": answers[-1].get("phase") if answers else None, "reasoning_items": _plain_reasoning(items)}
    incomplete = response.get("incomplete_details") or {}
    counts = response.get("usage")
    return Completion(
        text=text,
        calls=tuple(calls),
        finish_reason=finish_reason_of(incomplete.get("reason") or response.get("status")),
        raw={"content": text, "blocks": items} | without_empty(every_turn),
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
    raw = message.raw or {}
    if message.role == "tool":
        yield {"type": "function_call_output", "call_id": message.call_id, "output": _content(message)}
    elif not message.calls:
        yield from raw.get("reasoning_items", ())
        yield _message_item(message.role, _content(message), raw.get("phase"))
    else:
        calls = iter(message.calls)
        for item in _items_to_replay(message):
            if item["type"] == "function_call":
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
    said = [(_text(item), item.get("phase")) for item in originals if item["type"] == "message"]
    said = said or [(text_of(raw.get("content")) or message.content, None)]
    texts = [_message_item("assistant", text, phase) for text, phase in said if text]
    return [*_plain_reasoning(reasoning), *texts, *[{"type": "function_call"}] * len(message.calls)]


def _plain_reasoning(items: list[Json]) -> list[Json]:
    """Return the reasoning that came as text, which DeepSeek wants back on every turn."""
    return [item for item in items if item["type"] == "reasoning" and item.get("content")]


def _text(message: Json) -> str:
    return "".join(part.get("text") or part.get("refusal") or "" for part in message["content"])


def _message_item(role: str, content: str | list[Json], phase: str | None) -> Json:
    # OpenAI infers the type, but llama.cpp does not.
    return without_empty({"type": "message", "role": role, "content": content, "phase": phase})


def _content(message: Message) -> str | list[Json]:
    if not message.files:
        return message.content
    return [*map(_file_part, message.files), {"type": "input_text", "text": message.content}]


def _file_part(file: File) -> Json:
    if file.is_image:
        return {"type": "input_image", "image_url": file.data_url, "detail": "auto"}
    return {"type": "input_file", "filename": file.name, "file_data": file.data_url}

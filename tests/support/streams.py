"""A reply of `services.py` as the events in which its service streams it, a few characters at a time."""

import json

from tests.support.server import Stream


def streamed(response):
    body = response.body
    if "choices" in body:
        return Stream(list(_chat(body)))
    if "output" in body:
        return Stream(list(_responses(body)))
    if "content" in body:
        return Stream(list(_anthropic(body)))
    return Stream(list(_ollama(body)), "application/x-ndjson")


def _pieces(text):
    return [text[start : start + 5] for start in range(0, len(text or ""), 5)]


def _chat(body):
    (choice,) = body["choices"]
    message = choice["message"]
    deltas = [{"role": "assistant"}]
    for field in ("reasoning", "reasoning_content", "content"):
        deltas += [{field: piece} for piece in _pieces(message.get(field))]
    for index, call in enumerate(message.get("tool_calls", ())):
        if "total_tokens" in body["usage"]:  # Gemini sends each call whole, and numbers none.
            deltas.append({"tool_calls": [call]})
            continue
        function = call["function"]
        deltas.append({"tool_calls": [call | {"index": index, "function": function | {"arguments": ""}}]})
        for piece in _pieces(function["arguments"]):
            deltas.append({"tool_calls": [{"index": index, "function": {"arguments": piece}}]})
    for delta in deltas:
        yield {"choices": [{"index": 0, "delta": delta, "finish_reason": None}], "usage": None}
    yield {"choices": [{"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]}]}
    yield {"choices": [], "usage": body["usage"]}
    yield "[DONE]"


def _responses(body):
    yield {"type": "response.created", "response": {"error": None, "output": []}}
    for item in body["output"]:
        if item["type"] == "function_call":
            yield {"type": "response.output_item.added", "item": item | {"arguments": ""}}
            for piece in _pieces(item["arguments"]):
                yield {"type": "response.function_call_arguments.delta", "delta": piece}
        elif item["type"] == "message":
            yield {"type": "response.output_item.added", "item": item | {"content": []}}
            for piece in _pieces(item["content"][0]["text"]):
                yield {"type": "response.output_text.delta", "delta": piece}
        else:
            yield {"type": "response.output_item.added", "item": item}
    yield {"type": "response.incomplete" if body["incomplete_details"] else "response.completed", "response": body}


def _anthropic(body):
    yield {"type": "message_start", "message": {"content": [], "usage": body["usage"] | {"output_tokens": 1}}}
    for index, block in enumerate(body["content"]):
        if block["type"] == "tool_use":
            start = block | {"input": {}}
            deltas = [
                {"type": "input_json_delta", "partial_json": text} for text in _pieces(json.dumps(block["input"]))
            ]
        elif block["type"] == "text":
            start = block | {"text": ""}
            deltas = [{"type": "text_delta", "text": text} for text in _pieces(block["text"])]
        else:
            start = block | {"signature": ""}
            deltas = [{"type": "signature_delta", "signature": block["signature"]}]
        yield {"type": "content_block_start", "index": index, "content_block": start}
        for delta in deltas:
            yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "ping"}
        yield {"type": "content_block_stop", "index": index}
    yield {"type": "message_delta", "delta": {"stop_reason": body["stop_reason"]}, "usage": {"output_tokens": 10}}
    yield {"type": "message_stop"}


def _ollama(body):
    message = body["message"]
    for field in ("thinking", "content"):
        for piece in _pieces(message.get(field)):
            yield {"message": {"role": "assistant", "content": "", field: piece}, "done": False}
    for call in message.get("tool_calls", ()):
        yield {"message": {"role": "assistant", "content": "", "tool_calls": [call]}, "done": False}
    yield body | {"message": {"role": "assistant", "content": ""}}

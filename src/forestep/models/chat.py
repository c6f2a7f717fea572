"""The format of chat completions, which OpenAI, Gemini, vLLM and many others speak."""

from typing import Any

from forestep.core.model import Message, NativeCall, Request
from forestep.core.usage import Usage
from forestep.models.remote import (
    Completion,
    Json,
    RemoteModel,
    finish_reason_of,
    native_call,
    token_count,
    without_empty,
)
from forestep.models.streams import Accumulator, ChatAccumulator


class ChatModel(RemoteModel):
    """A model behind `/chat/completions`."""

    def _write_request(self, request: Request) -> tuple[str, Json]:
        limit_field = "max_tokens" if "max_completion_tokens" in self._refused else "max_completion_tokens"
        return "/chat/completions", {
            "model": self._model,
            "messages": [_message(message) for message in request.messages],
            "tools": write_tools(request),
            "stop": list(request.stop[:4]),
            "temperature": request.temperature,
            "seed": request.seed,
            "reasoning_effort": self.settings.get("effort"),
            limit_field: self.settings["max_tokens"],
        }

    def _stream_fields(self, body: Json) -> Json:
        return {"stream_options": {"include_usage": True}} if "messages" in body else {}

    def _accumulator(self, body: Json) -> Accumulator:
        return ChatAccumulator()

    def _read_response(self, response: Json) -> Completion:
        choice = response["choices"][0]
        message = choice.get("message") or {}
        counts = response.get("usage")
        input_tokens = token_count(counts, "prompt_tokens")
        total_tokens = token_count(counts, "total_tokens")
        # Gemini bills its thinking as output, but counts it only in the total.
        output_tokens = max(token_count(counts, "completion_tokens"), total_tokens - input_tokens)
        cached_tokens = token_count(counts, "prompt_tokens_details", "cached_tokens")
        return Completion(
            text=_text(message.get("content") or message.get("refusal")),
            calls=read_calls(message),
            finish_reason=finish_reason_of(choice.get("finish_reason")),
            raw=message,
            usage=Usage(calls=1, input_tokens=input_tokens, output_tokens=output_tokens, cached_tokens=cached_tokens),
            cache_writes=token_count(counts, "prompt_tokens_details", "cache_write_tokens"),
        )


def write_tools(request: Request) -> list[Json]:
    tools = []
    for tool in request.tools:
        function = {"name": tool.name, "description": tool.description, "parameters": tool.parameters}
        tools.append({"type": "function", "function": function})
    return tools


def read_calls(message: Json) -> tuple[NativeCall, ...]:
    calls = []
    for call in message.get("tool_calls") or ():
        function = call["function"]
        calls.append(native_call(call.get("id"), function.get("name"), function.get("arguments")))
    return tuple(calls)


def _message(message: Message) -> Json:
    if message.role == "tool":
        return {"role": "tool", "tool_call_id": message.call_id, "content": message.content}
    if not message.calls:
        reasoning = (message.raw or {}).get("reasoning_content")
        return {"role": message.role, "content": message.content} | without_empty({"reasoning_content": reasoning})
    # The provider's own fields, such as thought signatures, go back as they came. The arguments are ours: always
    # valid JSON, and without the predictions that the policy no longer shows.
    raw = without_empty(message.raw or {})
    raw.pop("blocks", None)  # Left by another provider, in a conversation that changed models.
    originals = raw.get("tool_calls") or [{}] * len(message.calls)
    calls = []
    for call, original in zip(message.calls, originals, strict=True):
        function = {"name": call.name, "arguments": call.arguments}
        calls.append(_sorted(original | {"id": call.id, "type": "function", "function": function}))
    content = raw.get("content") or message.content or None
    return _sorted(raw | {"role": "assistant", "content": content, "tool_calls": calls})


def _sorted(fields: Json) -> Json:
    """Return a provider's fields in a form that does not tell whether they were streamed."""
    return {name: fields[name] for name in sorted(fields) if name != "index"}


def _text(content: Any) -> str:
    if isinstance(content, list):
        return "".join(part.get("text", "") for part in content)
    return str(content or "")

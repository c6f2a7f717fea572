"""The format of chat completions, which OpenAI, Gemini, vLLM and many others speak."""

from typing import Any

from forestep.core.model import Message, NativeCall, Request
from forestep.core.usage import Usage
from forestep.models.remote import Completion, Ending, Json, RemoteModel, count, native_call, present

_ENDINGS: dict[str, Ending] = {"length": "length", "content_filter": "blocked"}


class ChatModel(RemoteModel):
    def _write(self, request: Request) -> tuple[str, Json]:
        cap = "max_tokens" if "max_completion_tokens" in self._refused else "max_completion_tokens"
        return "/chat/completions", {
            "model": self._model,
            "messages": [_message(message) for message in request.messages],
            "tools": write_tools(request),
            "stop": list(request.stop[:4]),
            "temperature": request.temperature,
            "seed": request.seed,
            "reasoning_effort": self.settings.get("effort"),
            cap: self.settings["max_tokens"],
        }

    def _read(self, response: Json) -> Completion:
        choice, counts = response["choices"][0], response.get("usage")
        message = choice["message"]
        prompt = count(counts, "prompt_tokens")
        # Gemini bills its thinking as output, but counts it only in the total.
        output = max(count(counts, "completion_tokens"), count(counts, "total_tokens") - prompt)
        return Completion(
            _text(message.get("content") or message.get("refusal")),
            read_calls(message),
            _ENDINGS.get(choice.get("finish_reason"), "done"),
            message,
            Usage(1, prompt, output, count(counts, "prompt_tokens_details", "cached_tokens")),
            count(counts, "prompt_tokens_details", "cache_write_tokens"),
        )


def write_tools(request: Request) -> list[Json]:
    functions = ({"name": t.name, "description": t.description, "parameters": t.parameters} for t in request.tools)
    return [{"type": "function", "function": function} for function in functions]


def read_calls(message: Json) -> tuple[NativeCall, ...]:
    return tuple(
        native_call(call.get("id"), call["function"].get("name"), call["function"].get("arguments"))
        for call in message.get("tool_calls") or ()
    )


def _message(message: Message) -> Json:
    if message.role == "tool":
        return {"role": "tool", "tool_call_id": message.call_id, "content": message.content}
    if not message.calls:
        return {"role": message.role, "content": message.content}
    # The provider's own fields, such as thought signatures, go back as they came. The arguments are ours: always
    # valid JSON, and without the predictions that the policy no longer shows.
    raw = present(message.raw or {})
    raw.pop("blocks", None)  # Another format's, in a conversation that changed models.
    originals = raw.get("tool_calls") or [{}] * len(message.calls)
    calls = [
        original | {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.arguments}}
        for call, original in zip(message.calls, originals, strict=True)
    ]
    return {"content": message.content or None} | raw | {"role": "assistant", "tool_calls": calls}


def _text(content: Any) -> str:
    return "".join(part.get("text", "") for part in content) if isinstance(content, list) else str(content or "")

"""The format of chat completions, which OpenAI, Gemini, vLLM and many others speak."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from forestep.core.files import File
from forestep.core.model import Message, NativeCall, Request
from forestep.core.usage import Usage
from forestep.models.completion import Completion, Json, finish_reason_of, native_call, text_of, token_count
from forestep.models.remote import RemoteModel
from forestep.models.streams import Accumulator, ChatAccumulator

_SENT_BACK = (
    "reasoning",
    "reasoning_content",
    "reasoning_details",
    "encrypted_content",
    "extra_content",
    "thought_signature",
    "thinking_blocks",
    "provider_specific_fields",
)
"""Where services keep a model's reasoning and signatures. Some refuse their other fields, as Groq does `channel`."""


@dataclass(eq=False, repr=False, kw_only=True)
class ChatModel(RemoteModel):
    """A model behind `/chat/completions`. `effort` is how hard it thinks, in the service's own words."""

    effort: str | None = None

    def _write_request(self, request: Request) -> tuple[str, Json]:
        return "/chat/completions", {
            "model": self.model,
            "messages": list(self._messages(request.messages)),
            "tools": write_tools(request),
            "stop": list(request.stop[:4]),
            "temperature": request.temperature,
            "seed": request.seed,
            "reasoning_effort": self.effort,
            "max_completion_tokens": self.max_tokens,
        }

    def _messages(self, messages: Sequence[Message]) -> Iterator[Json]:
        """Write the messages. A tool's result can hold only text, so a user's message after them brings their files."""
        for are_results, group in groupby(messages, lambda message: message.role == "tool"):
            parts = []
            for message in group:
                if not message.files:
                    yield _message(message)
                elif are_results:
                    yield _message(message)
                    parts += self._parts(f"That came with the result of the call {message.call_id}.", message.files)
                else:
                    yield {"role": message.role, "content": self._parts(message.content, message.files)}
            if parts:
                yield {"role": "user", "content": parts}

    def _parts(self, text: str, files: Sequence[File]) -> list[Json]:
        """Write files and then the text about them. Small models overlook a question that comes first."""
        texts = [{"type": "text", "text": text}] if text else []
        return [*map(self._file_part, files), *texts]

    def _file_part(self, file: File) -> Json:
        if file.is_image:
            return {"type": "image_url", "image_url": {"url": file.data_url}}
        return {"type": "file", "file": {"filename": file.name, "file_data": file.data_url}}

    def _stream_fields(self, body: Json) -> Json:
        return {"stream_options": {"include_usage": True}} if "messages" in body else {}

    def _accumulator(self, body: Json) -> Accumulator:
        return ChatAccumulator()

    def _read_response(self, response: Json, request: Request) -> Completion:
        choice = response["choices"][0]
        message = choice.get("message") or {}
        counts = response.get("usage") or (response.get("x_groq") or {}).get("usage")
        input_tokens = token_count(counts, "prompt_tokens")
        # Gemini bills its thinking as output, but counts it only in the total.
        output_tokens = max(
            token_count(counts, "completion_tokens"), token_count(counts, "total_tokens") - input_tokens
        )
        cached_tokens = token_count(counts, "prompt_tokens_details", "cached_tokens")
        cached_tokens = cached_tokens or token_count(counts, "num_cached_tokens")  # Mistral's.
        return Completion(
            text=text_of(message.get("content") or message.get("refusal")),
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
    """Write a message's text and calls, with the reasoning that came with them."""
    if message.role == "tool":
        return {"role": "tool", "tool_call_id": message.call_id, "content": message.content}
    raw = message.raw or {}
    if not message.calls:
        return {"role": message.role, "content": message.content} | _reasoning_in(raw)
    # The arguments are ours: always valid JSON, and without the predictions that the policy no longer shows.
    calls = []
    for call, original in zip(message.calls, raw.get("tool_calls") or [{}] * len(message.calls), strict=True):
        function = {"name": call.name, "arguments": call.arguments}
        calls.append({"id": call.id, "type": "function", "function": function} | _reasoning_in(original))
    content = raw.get("content") or message.content or None
    return {"role": "assistant", "content": content, "tool_calls": calls} | _reasoning_in(raw)


def _reasoning_in(fields: Json) -> Json:
    return {name: fields[name] for name in _SENT_BACK if fields.get(name) not in (None, [])}

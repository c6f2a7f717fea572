"""Anthropic's Messages API, with prompt caching on."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from pydantic import PositiveInt

from forestep.core.errors import require
from forestep.core.files import File
from forestep.core.model import Message, Request, ToolSpec
from forestep.core.usage import Usage
from forestep.models.completion import Completion, Json, finish_reason_of, native_call, text_of, token_count
from forestep.models.connection import Service
from forestep.models.prices import Pricing
from forestep.models.remote import RemoteModel
from forestep.models.streams import Accumulator, AnthropicAccumulator

_URL = "https://api.anthropic.com"
_REPLY_TOKENS = 16_000
_CACHE_BREAKPOINT = {"cache_control": {"type": "ephemeral"}}


@dataclass(eq=False, repr=False, kw_only=True)
class AnthropicModel(RemoteModel):
    """A model behind `/v1/messages`. By default `max_tokens` is 16,000 more than any budget for thinking.

    Args:
        effort: How hard the model works, in the service's own words.
        thinking: `adaptive`, `disabled`, or a budget in tokens. By default the model decides.
    """

    effort: str | None = None
    thinking: Literal["adaptive", "disabled"] | PositiveInt | None = None

    service = Service(
        "anthropic", _URL, "ANTHROPIC_BASE_URL", "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", sdk="anthropic"
    )

    def __post_init__(self) -> None:
        require("anthropic", f"anthropic:{self.model}", "anthropic")
        super().__post_init__()
        self._pricing = Pricing(self.model, "anthropic")

    def _write_request(self, request: Request) -> tuple[str, Json]:
        thinking_budget = self.thinking if isinstance(self.thinking, int) else 0
        system = []
        conversation = []
        for message in request.messages:
            if message.role == "system":
                system += _text_blocks(message.content)
            else:
                conversation.append(message)
        turns = _turns(conversation)
        _add_cache_breakpoints(system, turns)
        return "/v1/messages", {
            "model": self.model,
            "system": system,
            "messages": turns,
            "tools": [_tool(tool) for tool in request.tools],
            "stop_sequences": [stop for stop in request.stop if stop.strip()],
            "temperature": request.temperature if self.thinking in (None, "disabled") else None,
            "max_tokens": self.max_tokens or _REPLY_TOKENS + thinking_budget,
            "thinking": _thinking_field(self.thinking),
            "output_config": {"effort": self.effort} if self.effort else None,
        }

    def _stream_fields(self, body: Json) -> Json:
        """Ask for each argument as it is written. Otherwise an answer, which is an argument, comes only when whole."""
        if "tools" not in body:
            return {}
        return {"tools": [tool | {"eager_input_streaming": True} for tool in body["tools"]]}

    def _accumulator(self, body: Json) -> Accumulator:
        return AnthropicAccumulator()

    def _read_response(self, response: Json, request: Request) -> Completion:
        blocks = response["content"]
        text = ""
        calls = []
        for block in blocks:
            if block["type"] == "text":
                text += block["text"]
            elif block["type"] == "tool_use":
                calls.append(native_call(block.get("id"), block.get("name"), block.get("input")))
        counts = response.get("usage")
        cache_reads = token_count(counts, "cache_read_input_tokens")
        cache_writes = token_count(counts, "cache_creation_input_tokens")
        return Completion(
            text=text,
            calls=tuple(calls),
            finish_reason=finish_reason_of(response.get("stop_reason")),
            raw={"content": text, "blocks": blocks},
            usage=Usage(
                calls=1,
                input_tokens=token_count(counts, "input_tokens") + cache_reads + cache_writes,
                output_tokens=token_count(counts, "output_tokens"),
                cached_tokens=cache_reads,
            ),
            cache_writes=cache_writes,
        )


def _tool(tool: ToolSpec) -> Json:
    return {"name": tool.name, "description": tool.description, "input_schema": tool.parameters}


def _thinking_field(thinking: str | int | None) -> Json | None:
    if not thinking:
        return None
    if isinstance(thinking, int):
        return {"type": "enabled", "budget_tokens": thinking}
    return {"type": thinking}


def _add_cache_breakpoints(system: list[Json], turns: list[Json]) -> None:
    """Mark the end of the system prompt and of the last two user turns.

    These are the prefixes that all tasks share, that a step's siblings share, and that the next step extends.
    """
    user_turns = [turn["content"] for turn in turns if turn["role"] == "user"]
    for blocks in (system, *user_turns[-2:]):
        if blocks:
            blocks[-1] = blocks[-1] | _CACHE_BREAKPOINT


def _turns(messages: Sequence[Message]) -> list[Json]:
    """Group messages into alternating turns. Tool results, and any words after them, make one user turn."""
    turns: list[Json] = []
    for message in messages:
        role = "assistant" if message.role == "assistant" else "user"
        if not turns or turns[-1]["role"] != role:
            turns.append({"role": role, "content": []})
        turns[-1]["content"] += _blocks(message)
    return turns


def _blocks(message: Message) -> Iterator[Json]:
    """Yield a message's content blocks. A turn with calls keeps its original ones, such as signed thinking."""
    content = [*map(_file_block, message.files), *_text_blocks(message.content)]
    if message.role == "tool":
        result = content if message.files else message.content
        yield {"type": "tool_result", "tool_use_id": message.call_id, "content": result}
        return
    if not message.calls:
        yield from content or _text_blocks("(empty)")
        return
    raw = message.raw or {}
    blocks = raw.get("blocks", [])
    if not any(block["type"] == "tool_use" for block in blocks):  # Another model wrote this turn.
        blocks = _text_blocks(text_of(raw.get("content")) or message.content)
        for _ in message.calls:
            blocks.append({"type": "tool_use"})
    calls = iter(message.calls)
    for block in blocks:
        if block["type"] == "tool_use":
            call = next(calls)
            yield block | {"id": call.id, "name": call.name, "input": json.loads(call.arguments)}
        elif block["type"] != "text" or block["text"].strip():
            yield block


def _file_block(file: File) -> Json:
    source = {"type": "base64", "media_type": file.media_type, "data": file.base64}
    return {"type": "image" if file.is_image else "document", "source": source}


def _text_blocks(text: str) -> list[Json]:
    """Return one text block, or none for blank text, which the service refuses."""
    if not text.strip():
        return []
    return [{"type": "text", "text": text}]

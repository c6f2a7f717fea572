"""Anthropic's Messages API, with prompt caching on."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Literal

from pydantic import PositiveFloat, PositiveInt

from forestep.core.errors import ServiceError, require
from forestep.core.model import Message, Reply, Request, ToolSpec
from forestep.core.usage import Usage
from forestep.models.connection import TIMEOUT, ServiceDefaults
from forestep.models.prices import Pricing
from forestep.models.remote import (
    Completion,
    ExtraBody,
    Headers,
    Json,
    RemoteModel,
    finish_reason_of,
    native_call,
    token_count,
)
from forestep.models.streams import Accumulator, AnthropicAccumulator

_REPLY_TOKENS = 16_000
_CACHE_BREAKPOINT = {"cache_control": {"type": "ephemeral"}}
_THINKING = ("thinking", "redacted_thinking")
_STALE_THINKING = re.compile(r"signature\W+in\W+thinking|thinking\W+blocks .*cannot be modified")


class AnthropicModel(RemoteModel):
    """A model behind `/v1/messages`.

    Args:
        base_url: By default `ANTHROPIC_BASE_URL`, or else Anthropic.
        api_key: By default `ANTHROPIC_API_KEY`.
        timeout: Seconds to wait for one reply.
        headers, extra_body: Added to every request.
        max_tokens: The longest reply, thinking included. By default 16,000 more than any budget for thinking.
        effort: How hard the model works, in the service's own words.
        thinking: `adaptive`, `disabled`, or a budget in tokens. By default the model decides.
    """

    service = ServiceDefaults(
        "anthropic", "https://api.anthropic.com", "ANTHROPIC_BASE_URL", "ANTHROPIC_API_KEY", sdk="anthropic"
    )

    def __init__(
        self,
        model: str,
        *,
        base_url: str | None = None,
        api_key: str | None = None,
        timeout: PositiveFloat = TIMEOUT,
        headers: Headers | None = None,
        extra_body: ExtraBody | None = None,
        max_tokens: PositiveInt | None = None,
        effort: str | None = None,
        thinking: Literal["adaptive", "disabled"] | PositiveInt | None = None,
    ) -> None:
        require("anthropic", f"anthropic:{model}", "anthropic")
        super().__init__(
            model,
            base_url,
            api_key,
            timeout,
            headers,
            extra_body,
            max_tokens=max_tokens,
            effort=effort,
            thinking=thinking,
        )
        self._pricing = Pricing(model, "anthropic")

    async def generate(self, request: Request) -> Reply:
        try:
            return await super().generate(request)
        except ServiceError as error:
            if not _STALE_THINKING.search(str(error)):
                raise
        # Thinking is signed with the prompt before it, and goes stale when truncation or a context edits that.
        messages = tuple(map(_without_thinking, request.messages))
        return await super().generate(replace(request, messages=messages))

    def _write_request(self, request: Request) -> tuple[str, Json]:
        effort = self.settings["effort"]
        thinking = self.settings["thinking"]
        thinking_budget = thinking if isinstance(thinking, int) else 0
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
            "model": self._model,
            "system": system,
            "messages": turns,
            "tools": [_tool(tool) for tool in request.tools],
            "stop_sequences": [stop for stop in request.stop if stop.strip()],
            "temperature": request.temperature if thinking in (None, "disabled") else None,
            "max_tokens": self.settings["max_tokens"] or _REPLY_TOKENS + thinking_budget,
            "thinking": _thinking_field(thinking),
            "output_config": {"effort": effort} if effort else None,
        }

    def _accumulator(self, body: Json) -> Accumulator:
        return AnthropicAccumulator()

    def _read_response(self, response: Json) -> Completion:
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
    if message.role == "tool":
        yield {"type": "tool_result", "tool_use_id": message.call_id, "content": message.content}
        return
    if not message.calls:
        yield from _text_blocks(message.content) or _text_blocks("(empty)")
        return
    raw = message.raw or {}
    blocks = raw.get("blocks", [])
    if not any(block["type"] == "tool_use" for block in blocks):  # Another model wrote this turn.
        blocks = _text_blocks(str(raw.get("content") or message.content))
        for _ in message.calls:
            blocks.append({"type": "tool_use"})
    calls = iter(message.calls)
    for block in blocks:
        if block["type"] == "tool_use":
            call = next(calls)
            yield block | {"id": call.id, "name": call.name, "input": json.loads(call.arguments)}
        elif block["type"] != "text" or block["text"].strip():
            yield block


def _text_blocks(text: str) -> list[Json]:
    """Return one text block, or none for blank text, which the service refuses."""
    if not text.strip():
        return []
    return [{"type": "text", "text": text}]


def _without_thinking(message: Message) -> Message:
    if not message.raw:
        return message
    blocks = [block for block in message.raw.get("blocks", ()) if block["type"] not in _THINKING]
    return replace(message, raw=message.raw | {"blocks": blocks})

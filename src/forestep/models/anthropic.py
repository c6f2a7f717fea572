"""Anthropic's Messages API, with prompt caching on."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Literal

from pydantic import PositiveFloat, PositiveInt

from forestep.core.errors import ServiceError, require
from forestep.core.model import Message, Reply, Request
from forestep.core.usage import Usage
from forestep.models.connection import Service
from forestep.models.prices import Tariff
from forestep.models.remote import Completion, Ending, Json, RemoteModel, count, native_call

_ROOM = 16_000
_CACHED = {"cache_control": {"type": "ephemeral"}}
_THINKING = ("thinking", "redacted_thinking")
_STALE_THINKING = re.compile(r"signature\W+in\W+thinking|thinking\W+blocks .*cannot be modified")
_ENDINGS: dict[str, Ending] = {"max_tokens": "length", "model_context_window_exceeded": "length", "refusal": "blocked"}


class AnthropicModel(RemoteModel):
    """A model behind `/v1/messages`.

    Args:
        base_url: By default `ANTHROPIC_BASE_URL`, or else Anthropic.
        api_key: By default `ANTHROPIC_API_KEY`.
        timeout: Seconds to wait for one reply.
        max_tokens: The longest reply, thinking included. By default 16,000 more than any budget for thinking.
        effort: How hard the model works, in the service's own words.
        thinking: `adaptive`, `disabled`, or a budget in tokens. By default the model's own habit.
    """

    service = Service(
        "anthropic", "https://api.anthropic.com", "ANTHROPIC_BASE_URL", "ANTHROPIC_API_KEY", sdk="anthropic"
    )

    def __init__(
        self,
        model: str,
        *,
        base_url: str | None = None,
        api_key: str | None = None,
        timeout: PositiveFloat = 300,
        max_tokens: PositiveInt | None = None,
        effort: str | None = None,
        thinking: Literal["adaptive", "disabled"] | PositiveInt | None = None,
    ) -> None:
        require("anthropic", f"anthropic:{model}", "anthropic")
        super().__init__(model, base_url, api_key, timeout, max_tokens=max_tokens, effort=effort, thinking=thinking)
        self._tariff = Tariff(model, "anthropic")

    async def generate(self, request: Request) -> Reply:
        try:
            return await super().generate(request)
        except ServiceError as error:
            if not _STALE_THINKING.search(str(error)):
                raise
        # A signature binds thinking to all that came before it, which a shortened history or a context rewrites.
        return await super().generate(replace(request, messages=tuple(map(_without_thinking, request.messages))))

    def _write(self, request: Request) -> tuple[str, Json]:
        effort, thinking = self.settings["effort"], self.settings["thinking"]
        budget = thinking if isinstance(thinking, int) else 0
        system = [block for message in request.messages if message.role == "system" for block in _text(message.content)]
        turns = _turns([message for message in request.messages if message.role != "system"])
        # Cached: what all tasks share, what a step's siblings share, and what the next step extends.
        for blocks in (system, *[turn["content"] for turn in turns if turn["role"] == "user"][-2:]):
            blocks[-1:] = [block | _CACHED for block in blocks[-1:]]
        return "/v1/messages", {
            "model": self._model,
            "system": system,
            "messages": turns,
            "tools": [
                {"name": t.name, "description": t.description, "input_schema": t.parameters} for t in request.tools
            ],
            "stop_sequences": [stop for stop in request.stop if stop.strip()],
            "temperature": request.temperature if thinking in (None, "disabled") else None,
            "max_tokens": self.settings["max_tokens"] or _ROOM + budget,
            "thinking": {"type": "enabled", "budget_tokens": budget} if budget else thinking and {"type": thinking},
            "output_config": {"effort": effort} if effort else None,
        }

    def _read(self, response: Json) -> Completion:
        blocks, counts = response["content"], response.get("usage")
        text = "".join(block["text"] for block in blocks if block["type"] == "text")
        calls = (block for block in blocks if block["type"] == "tool_use")
        reads, writes = count(counts, "cache_read_input_tokens"), count(counts, "cache_creation_input_tokens")
        return Completion(
            text,
            tuple(native_call(call.get("id"), call.get("name"), call.get("input")) for call in calls),
            _ENDINGS.get(response.get("stop_reason", ""), "done"),
            {"content": text, "blocks": blocks},
            Usage(1, count(counts, "input_tokens") + reads + writes, count(counts, "output_tokens"), reads),
            writes,
        )


def _turns(messages: Sequence[Message]) -> list[Json]:
    """Tool results, and any words after them, make one user turn."""
    turns: list[Json] = []
    for message in messages:
        role = "assistant" if message.role == "assistant" else "user"
        if not turns or turns[-1]["role"] != role:
            turns.append({"role": role, "content": []})
        turns[-1]["content"] += _blocks(message)
    return turns


def _blocks(message: Message) -> Iterator[Json]:
    if message.role == "tool":
        yield {"type": "tool_result", "tool_use_id": message.call_id, "content": message.content}
        return
    if not message.calls:
        yield from _text(message.content) or _text("(empty)")
        return
    raw = message.raw or {}
    blocks = raw.get("blocks", [])
    if not any(block["type"] == "tool_use" for block in blocks):  # Another model wrote this turn.
        blocks = _text(str(raw.get("content") or message.content)) + [{"type": "tool_use"}] * len(message.calls)
    calls = iter(message.calls)
    for block in blocks:
        if block["type"] == "tool_use":
            call = next(calls)
            yield block | {"id": call.id, "name": call.name, "input": json.loads(call.arguments)}
        elif block["type"] != "text" or block["text"].strip():
            yield block


def _text(text: str) -> list[Json]:
    """The service refuses a block of nothing but white space."""
    return [{"type": "text", "text": text}] if text.strip() else []


def _without_thinking(message: Message) -> Message:
    if not message.raw:
        return message
    blocks = [block for block in message.raw.get("blocks", ()) if block["type"] not in _THINKING]
    return replace(message, raw=message.raw | {"blocks": blocks})

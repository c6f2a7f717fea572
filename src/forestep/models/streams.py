"""Putting a streamed reply together, into the shape that the same service gives when it does not stream.

The SDKs' accumulators do not serve. OpenAI's fails on, or garbles, real streams of Groq, OpenRouter and others.
Anthropic's holds back an unfinished string, which is the answer, and passes a call that was cut off as a whole one.
"""

import contextlib
import json
from abc import ABC, abstractmethod
from typing import Any

from forestep.models.completion import Json

_SENT_WHOLE = ("role", "id", "type", "name", "format")
"""The fields that are never appended to, since some servers repeat them in every piece."""
_SENT_IN_PIECES = ("text", "thinking", "reasoning.text", "reasoning.summary")
"""The types of a list's parts that may go on in the next event."""


class Accumulator(ABC):
    """Collects a stream's events into `response`."""

    response: Json
    is_complete = False
    """Whether the service has said that the reply is at its end."""

    @abstractmethod
    def add(self, event: Json) -> None:
        """Take in the next event. One of an unexpected shape may raise any of `MALFORMED`."""


class ChatAccumulator(Accumulator):
    def __init__(self) -> None:
        self._message: Json = {"role": "assistant"}
        self._choice: Json = {"message": self._message}
        self._call_by_index: dict[int | None, Json] = {}
        self.response = {"choices": [self._choice]}

    def add(self, event: Json) -> None:
        self.response.update({name: value for name, value in event.items() if value and name != "choices"})
        for choice in event.get("choices") or ():
            delta = dict(choice.get("delta") or {})
            for piece in delta.pop("tool_calls", None) or ():
                self._add_to_call(dict(piece))
            _extend(self._message, delta)
            if reason := choice.get("finish_reason"):
                self._choice["finish_reason"] = reason
        ends_with_counts = event.get("usage") and not event.get("choices") and len(self._message) > 1
        self.is_complete = "finish_reason" in self._choice or bool(ends_with_counts)  # Snowflake gives no reason.

    def _add_to_call(self, piece: Json) -> None:
        """Add a piece to its tool call.

        Gemini numbers no call, or all alike, so a piece with a new id, or a name after whole arguments, starts one.
        """
        index = piece.pop("index", None)
        call = self._call_by_index.get(index)
        if call is None or _starts_another(piece, call):
            call = self._call_by_index[index] = {"function": {}}
            self._message.setdefault("tool_calls", []).append(call)
        _extend(call, piece)


class ResponsesAccumulator(Accumulator):
    """Follows only the text and the calls of a Responses stream, since its last event repeats the whole response."""

    def __init__(self) -> None:
        self.response = {"output": []}

    def add(self, event: Json) -> None:
        items = self.response["output"]
        match event.get("type"):
            case "response.output_item.added":
                items.append(event["item"] | {"content": [{}]})
            case "response.output_text.delta" if items:
                _extend(items[-1]["content"][0], {"text": event["delta"]})
            case "response.function_call_arguments.delta" if items:
                _extend(items[-1], {"arguments": event["delta"]})
            case "response.completed" | "response.incomplete":
                self.response = event["response"]
                self.is_complete = True


class AnthropicAccumulator(Accumulator):
    def __init__(self) -> None:
        self._blocks: dict[int, Json] = {}
        self.response = {"content": [], "usage": {}}

    def add(self, event: Json) -> None:
        match event.get("type"):
            case "message_start":
                self.response |= {name: event["message"].get(name) for name in ("id", "model")}
                self._count(event["message"].get("usage"))
            case "content_block_start":
                self._blocks[event["index"]] = event["content_block"]
                self.response["content"].append(event["content_block"])
            case "content_block_delta":
                self._add_to_block(self._blocks[event["index"]], dict(event["delta"]))
            case "message_delta":
                self.response["stop_reason"] = event["delta"].get("stop_reason")
                self._count(event.get("usage"))
            case "message_stop":
                for block in self._blocks.values():
                    _parse_input(block)
                self.is_complete = True

    def _add_to_block(self, block: Json, delta: Json) -> None:
        if delta.pop("type") != "input_json_delta":
            _extend(block, delta)
        elif delta["partial_json"]:
            block["input"] = (block.get("input") or "") + delta["partial_json"]

    def _count(self, usage: Json | None) -> None:
        """Take in the totals so far. A gateway that does not repeat the prompt's counts writes 0 for them."""
        counts = usage or {}
        unstated = (None,) if counts.get("input_tokens") else (None, 0)
        self.response["usage"] |= {name: count for name, count in counts.items() if count not in unstated}


class OllamaAccumulator(Accumulator):
    def __init__(self) -> None:
        self._message: Json = {}
        self.response = {"message": self._message}

    def add(self, event: Json) -> None:
        _extend(self._message, event.get("message") or {})
        if event.get("done"):
            self.response = event | {"message": self._message}
            self.is_complete = True


def _extend(whole: Json, piece: Json) -> None:
    """Add a streamed piece to what has come so far: texts and lists are appended, and objects merged."""
    for name, value in piece.items():
        if value is None:
            continue
        if not whole.get(name):
            whole[name] = value
        elif isinstance(value, dict):
            _extend(whole[name], value)
        elif isinstance(value, list) or (value and isinstance(whole[name], list)):
            whole[name] = _joined(_as_parts(whole[name]), _as_parts(value))
        elif value and isinstance(value, str) and name not in _SENT_WHOLE:
            whole[name] += value


def _as_parts(content: str | list[Any]) -> list[Any]:
    """Return content as a list of parts. Mistral streams its thinking as parts, and then its answer as text."""
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def _joined(parts: list[Any], more: list[Any]) -> list[Any]:
    """Add parts to a list, joining the pieces of one. A signed block is taken back only whole, and ends when signed."""
    for part in more:
        last = parts[-1]
        goes_on = isinstance(part, dict) and part.get("type") in _SENT_IN_PIECES and not last.get("signature")
        if goes_on and (last.get("type"), last.get("index")) == (part["type"], part.get("index")):
            _extend(last, part)
        else:
            parts.append(part)
    return parts


def _starts_another(piece: Json, call: Json) -> bool:
    if piece.get("id") and call.get("id"):
        return bool(piece["id"] != call["id"])
    has_name = bool((piece.get("function") or {}).get("name"))
    return has_name and str(call["function"].get("arguments")).endswith("}")


def _parse_input(block: Json) -> None:
    """Parse a finished call's arguments. Those that were cut off stay text, and are refused later."""
    if isinstance(block.get("input"), str):
        with contextlib.suppress(ValueError):
            block["input"] = json.loads(block["input"])

"""A service's reply in our own terms, and the pieces that every provider reads one with."""

import json
import re
from dataclasses import dataclass
from typing import Any, Literal

from forestep.core.model import NativeCall
from forestep.core.usage import Usage

Json = dict[str, Any]
FinishReason = Literal["done", "length", "blocked", "malformed", "broken"]
MALFORMED = (LookupError, TypeError, AttributeError, ValueError)
"""What reading JSON of an unexpected shape raises."""

_REASONING_FIELDS = ("reasoning", "reasoning_content", "thinking")
_FINISH_REASONS: dict[FinishReason, str] = {
    "done": r"^(stop|stop_sequence|end_turn|eos|eos_token|completed?|tool_calls?|tool_use|function_call|)$",
    "malformed": r"malformed|unexpected_tool_call",
    "blocked": r"content_filter|refusal|safety|recitation|prohibited|blocklist|spii|sensitive|guardrail",
    "broken": r"error|abort|cancel|failed|insufficient_system_resource",
}


@dataclass(frozen=True, slots=True)
class Completion:
    """A service's reply, before it is checked and priced."""

    text: str
    calls: tuple[NativeCall, ...]
    finish_reason: FinishReason
    raw: Json
    """Kept for replay: a chat message, or else the text under `content` and the provider's own list under `blocks`."""
    usage: Usage
    cache_writes: int = 0

    @property
    def has_reasoned(self) -> bool:
        return any(self.raw.get(field) for field in _REASONING_FIELDS)


def without_empty(fields: Json) -> Json:
    return {name: value for name, value in fields.items() if value not in (None, [])}


def token_count(counts: Any, *path: str) -> int:
    """Return the number at a path of keys, or 0 where the service leaves it out."""
    for name in path:
        counts = (counts or {}).get(name)
    return int(counts or 0)


def text_of(content: Any) -> str:
    """Return a message's text, which may come as a list of parts, some of them thinking."""
    if isinstance(content, list):
        return "".join(part.get("text", "") for part in content)
    return str(content or "")


def native_call(id: Any, name: Any, arguments: Any) -> NativeCall:
    """Build a call from a service's fields, whose arguments may be JSON text or an object."""
    if not isinstance(arguments, str):
        arguments = json.dumps(arguments or {}, ensure_ascii=False)
    return NativeCall(str(id or ""), str(name or "unnamed"), arguments)


def finish_reason_of(word: object) -> FinishReason:
    """Translate any service's word for why a reply ended. An unknown one counts as cut off, never as complete."""
    for reason, pattern in _FINISH_REASONS.items():
        if re.search(pattern, str(word or ""), re.IGNORECASE):
            return reason
    return "length"

"""Why a reply ended, from any service's word for it."""

import re
from typing import Literal

Ending = Literal["done", "length", "blocked", "malformed", "broken"]

_WORDS: dict[Ending, str] = {
    "done": r"^(stop|stop_sequence|end_turn|eos|eos_token|completed?|tool_calls?|tool_use|function_call|)$",
    "malformed": r"malformed|unexpected_tool_call",
    "blocked": r"content_filter|refusal|safety|recitation|prohibited|blocklist|spii|sensitive|guardrail",
    "broken": r"error|abort|cancel|failed|insufficient_system_resource",
}


def ending_of(reason: object) -> Ending:
    """A reason that is not known counts as a reply that was cut off, and so never as a complete answer."""
    for ending, words in _WORDS.items():
        if re.search(words, str(reason or ""), re.IGNORECASE):
            return ending
    return "length"

"""Making outside text safe to keep and to show."""

import hashlib
import json
import os
from typing import Any

_KEY_VARIABLES = ("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GEMINI_API_KEY", "OLLAMA_API_KEY", "VLLM_API_KEY", "HF_TOKEN")
_SHORTEST_KEY = 8  # Local servers take placeholders such as "x", which must not be blanked out of ordinary text.
_ROOM_FOR_NOTE = 40  # So that what was shortened once fits, and is not shortened again.
SOFT = "\ufdd0"
"""Marks the place of a soft token in a prompt. Unicode reserves it for a program's own use."""
_keys: set[str] = set()


def keep_secret(key: str) -> None:
    """Have `scrub` hide a key that did not come from the environment."""
    _keys.add(key)


def scrub(text: str) -> str:
    """Hide API keys, and replace the lone surrogates that no file or request can hold."""
    for key in (*_keys, *(os.environ.get(name, "") for name in _KEY_VARIABLES)):
        if len(key := key.strip()) >= _SHORTEST_KEY:
            text = text.replace(key, "[key hidden]")
    return text if text.isascii() else text.encode(errors="replace").decode().replace(SOFT, "\ufffd")


def shorten(text: str, limit: int | None) -> str:
    """Keep the two ends of a long text, and say how much lay between."""
    if limit is None or len(text) <= limit:
        return text
    kept = max(0, limit - _ROOM_FOR_NOTE)
    tail_length = kept // 4
    head = text[: kept - tail_length]
    tail = text[len(text) - tail_length :]
    return f"{head}\n[... {len(text) - kept:,} characters cut ...]\n{tail}"


def digest(*parts: Any) -> str:
    """A name for JSON values that is the same in every process."""
    return hashlib.blake2b(json.dumps(parts, sort_keys=True, default=str).encode(), digest_size=12).hexdigest()

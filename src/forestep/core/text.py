"""Making outside text safe to keep and to show."""

import hashlib
import json
from typing import Any

from forestep.core.secrets import keep_environment_secrets, mask, without_tags

_ROOM_FOR_NOTE = 40  # So that what was shortened once fits, and is not shortened again.
SOFT = "\ufdd0"
"""Marks the place of a soft token in a prompt. Unicode reserves it for a program's own use."""


def sanitize(text: str) -> str:
    """For text that enters an episode: mask keys, and replace the lone surrogates that no file or request can hold."""
    text = mask(text)
    if text.isascii():
        return text
    return text.encode(errors="replace").decode().replace(SOFT, "\ufffd")


def scrub(text: str) -> str:
    """The same for text that people read, where a key need never be put back."""
    keep_environment_secrets()
    return without_tags(sanitize(text))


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

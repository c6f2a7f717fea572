"""Making outside text safe to keep and to show."""

import hashlib
import json
import re
from typing import Any

from forestep.core.secrets import HIDDEN, keep_environment_secrets, mask, without_tags

_ROOM_FOR_NOTE = 40  # So that what was shortened once fits, and is not shortened again.
SOFT = "\ufdd0"
"""Marks the place of a soft token in a prompt. Unicode reserves it for a program's own use."""


def sanitize(text: str) -> str:
    """For text that enters an episode: mask keys, and replace the lone surrogates that no file or request can hold."""
    return without_surrogates(mask(text))


def without_surrogates(text: str) -> str:
    if text.isascii():
        return text
    return text.encode(errors="replace").decode().replace(SOFT, "\ufffd")


def scrub(text: str) -> str:
    """The same for text that people read, where a key need never be put back."""
    keep_environment_secrets()
    return without_tags(sanitize(text))


def differ_only_in_keys(stored: str, given: str) -> bool:
    """Where a key was hidden, any word will do: it may since have been replaced, or no longer count as a key."""
    parts = scrub(stored).split(HIDDEN)
    any_key = rf"(?:{re.escape(HIDDEN)}|\S+)"
    return re.fullmatch(any_key.join(map(re.escape, parts)), scrub(given)) is not None


def shorten(text: str, limit: int | None) -> str:
    """Keep the two ends of a long text, and say how much lay between."""
    if limit is None or len(text) <= limit:
        return text
    keep_environment_secrets()
    text = mask(text)  # A key that was cut in two could no longer be found.
    if len(text) <= limit:
        return text
    kept = max(0, limit - _ROOM_FOR_NOTE)
    tail_length = kept // 4
    head = text[: kept - tail_length]
    tail = text[len(text) - tail_length :]
    return f"{head}\n[... {len(text) - kept:,} characters cut ...]\n{tail}"


def digest(*parts: Any) -> str:
    """A name for JSON values that is the same in every process."""
    return hashlib.blake2b(json.dumps(parts, sort_keys=True, default=str).encode(), digest_size=12).hexdigest()

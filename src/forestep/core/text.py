"""Text from models and tools: masking keys in it, shortening it, and telling if it is empty."""

import hashlib
import json
import re
from typing import Any

from forestep.core.secrets import HIDDEN, keep_environment_secrets, mask, without_tags

SOFT = "\ufdd0"
"""Marks the place of a soft token in a prompt. Unicode reserves it for a program's own use."""
UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
"""Thai, Japanese and Chinese, for a character class. They put no spaces between words."""
_ROOM_FOR_NOTE = 40  # So that what was shortened once fits, and is not shortened again.

NO_OUTPUT = "(no output)"
"""Shown to the model in place of an empty result."""
_EMPTY_WORDINGS = (
    re.escape(NO_OUTPUT),
    r"|\(\)|none",
    r"(no rows|no results?|no matches|not found|nothing found|no [\w ]{1,40} found)\.?",
    r"[^\n|]+\nnull|\[\(none,\)\]",  # What SQL makes of the sum or the maximum of no rows.
)
_EMPTY_RESULT = re.compile("|".join(_EMPTY_WORDINGS), re.IGNORECASE)


def sanitize(text: str) -> str:
    """Prepare text to enter an episode: mask keys, and replace lone surrogates, which no file or request can hold."""
    return without_surrogates(mask(text))


def without_surrogates(text: str) -> str:
    """Replace lone surrogates, and the `SOFT` mark, which outside text must not be able to forge."""
    if text.isascii():
        return text
    return text.encode(errors="replace").decode().replace(SOFT, "\ufffd")


def scrub(text: str) -> str:
    """Prepare text for people to read: as `sanitize`, but with no tag by which a key could be put back."""
    keep_environment_secrets()
    return without_tags(sanitize(text))


def differ_only_in_keys(stored: str, given: str) -> bool:
    """Check whether two texts are equal apart from the keys that were hidden in `stored`.

    Any word will do in a key's place: it may since have been replaced, or no longer count as a key.
    """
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
    """Return a short hash of JSON values that is the same in every process."""
    return hashlib.blake2b(json.dumps(parts, sort_keys=True, default=str).encode(), digest_size=12).hexdigest()


def is_empty(result: str) -> bool:
    """Check whether a tool's result says that it found nothing, in words or as empty JSON."""
    if _EMPTY_RESULT.fullmatch(result.strip()):
        return True
    try:
        return _holds_nothing(json.loads(result))
    except (ValueError, RecursionError):
        return False


def _holds_nothing(value: object) -> bool:
    if isinstance(value, dict):
        return all(map(_holds_nothing, value.values()))
    if isinstance(value, list):
        return all(map(_holds_nothing, value))
    return value is None or value == ""

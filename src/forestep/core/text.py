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
_ROOM_FOR_RESULT_NOTE = 90
MAX_RESULT = 1_000_000
"""The most characters that are kept of a result, for the model to read again."""
_KEPT_HEAD = MAX_RESULT * 3 // 4
_NOT_KEPT = re.compile(r"\n\[\.\.\. (\d+) characters were not kept \.\.\.\]\n")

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


def as_kept(text: str) -> str:
    """Return a result's text as it is stored: with keys hidden, and without its middle if it is past `MAX_RESULT`."""
    text = sanitize(text)
    if len(text) <= MAX_RESULT + _ROOM_FOR_RESULT_NOTE:
        return text
    gap = f"\n[... {len(text) - MAX_RESULT} characters were not kept ...]\n"
    return text[:_KEPT_HEAD] + gap + text[_KEPT_HEAD - MAX_RESULT :]


def cut_result(text: str, limit: int | None) -> str:
    """Keep the two ends of a long result, with a note of its size and of where `read_result` finds the rest."""
    if limit is None or len(text) <= limit:
        return text
    kept = max(0, limit - _ROOM_FOR_RESULT_NOTE)
    head = kept - kept // 4
    gap = _NOT_KEPT.match(text, _KEPT_HEAD)
    size = len(text) - len(gap[0]) + int(gap[1]) if gap else len(text)
    note = f"{size - kept:,} of {size:,} characters cut. Result {result_id(text)} goes on at {head}"
    return f"{text[:head]}\n[... {note} ...]\n{text[len(text) - kept // 4 :]}"


def result_id(text: str) -> str:
    """Name a result by its text alone, so that equal results stay equal when they are cut."""
    return hashlib.blake2b(text.encode(), digest_size=4).hexdigest()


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

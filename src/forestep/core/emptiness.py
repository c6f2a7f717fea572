"""Telling that a tool found nothing."""

import json
import re

NO_OUTPUT = "(no output)"
"""Shown to the model in place of an empty result."""
_WORDINGS = (
    re.escape(NO_OUTPUT),
    r"|\(\)|none",
    r"(no rows|no results?|no matches|not found|nothing found|no [\w ]{1,40} found)\.?",
    r"[^\n|]+\nnull|\[\(none,\)\]",  # What SQL makes of the sum or the maximum of no rows.
)
_NOTHING = re.compile("|".join(_WORDINGS), re.IGNORECASE)


def is_empty(result: str) -> bool:
    if _NOTHING.fullmatch(result.strip()):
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

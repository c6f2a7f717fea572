"""A record's values in the forms that a task holds: text, or plain JSON data."""

import json
import math
from collections.abc import Mapping
from typing import Any

from forestep.core.jsontext import Written


def as_text(value: Any) -> str:
    """For a question, an answer or an id. A missing value is empty."""
    if isinstance(value, str):
        return value
    written = _as_json(value)
    if written == "null":
        return ""
    if written.startswith('"'):  # Such as a date.
        return str(json.loads(written))
    return written


def as_data(value: Any) -> Any:
    """For `Task.data`, which must be storable as JSON."""
    if isinstance(value, str):
        return value
    return json.loads(_as_json(value))


def _as_json(value: Any) -> str:
    """As `json.dumps`, but a number keeps the digits that it was written with, and any value will do."""
    match value:
        case Written():
            return value.text
        case float() if math.isnan(value):  # It is how pandas marks an empty cell.
            return "null"
        case float() if math.isinf(value):
            return f'"{value}"'
        case Mapping():
            members = [f"{_as_json(str(key))}: {_as_json(item)}" for key, item in value.items()]
            return "{" + ", ".join(members) + "}"
        case list() | tuple():
            return "[" + ", ".join(map(_as_json, value)) + "]"
        case _ if hasattr(value, "tolist"):  # NumPy's numbers and arrays.
            return _as_json(value.tolist())
        case _:
            return json.dumps(value, ensure_ascii=False, default=str)

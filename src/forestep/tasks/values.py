"""A record's values in the forms that a task holds: text, or plain JSON data."""

import ast
import json
import math
import re
import warnings
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from forestep.core.graph import Call
from forestep.core.jsontext import Written
from forestep.core.task import EffectOnly

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_PRINTED_LIST = re.compile(rf"\[(?:\s*+(?:{_QUOTED})\s*+,?)++\s*\]")


def as_text(value: Any) -> str:
    """Return a value as the text of a question, an answer or an id. A missing value gives ""."""
    if isinstance(value, str):
        return value
    if value is None:
        return ""
    written = _as_json(value)
    if written == "null":
        return ""
    if written.startswith('"'):  # Such as a date.
        return str(json.loads(written))
    return written


def as_data(value: Any) -> Any:
    """Return a value as plain JSON data, which `Task.data` must be so that a run can store it."""
    if isinstance(value, str):
        return value
    return json.loads(_as_json(value))


def is_filled(value: Any) -> bool:
    return as_text(value).strip() not in ("", "[]", "{}")


def as_list(value: Any) -> list[Any] | None:
    """Return the items of a list, or of a cell that holds one as JSON or as pandas prints it. Otherwise None."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, str) and value.lstrip().startswith("["):
        value = _parse_list(value.strip())
    return list(value) if isinstance(value, list | tuple) else None


def _parse_list(text: str) -> Any:
    with suppress(ValueError):
        return json.loads(text, parse_float=Written.of)
    if _PRINTED_LIST.fullmatch(text):
        # An array is printed without commas, so Python would join its items if it read them all at once.
        with suppress(SyntaxError, ValueError), warnings.catch_warnings(action="ignore"):
            return [ast.literal_eval(item) for item in re.findall(_QUOTED, text)]
    return None


def _as_json(value: Any) -> str:
    """Write any value as JSON. Unlike with `json.dumps`, a number keeps the digits that it was written with."""
    match value:
        case Written():
            return value.text
        case float() if math.isnan(value):  # It is how pandas marks an empty cell.
            return "null"
        case float() if math.isinf(value):
            return f'"{value}"'
        case EffectOnly():
            return _as_json({"tool": value.tool, "args": value.args, "effect_only": True})
        case Call():
            return _as_json({"tool": value.tool, "args": value.args})
        case Mapping():
            members = [f"{_as_json(str(key))}: {_as_json(item)}" for key, item in value.items()]
            return "{" + ", ".join(members) + "}"
        case list() | tuple():
            return "[" + ", ".join(map(_as_json, value)) + "]"
        case _ if hasattr(value, "tolist"):  # NumPy's numbers and arrays.
            return _as_json(value.tolist())
        case _:
            return json.dumps(value, ensure_ascii=False, default=str)

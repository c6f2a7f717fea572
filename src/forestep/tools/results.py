"""What a function returned, as text and files for the model."""

import math
from collections.abc import AsyncIterator, Iterator
from dataclasses import fields, is_dataclass
from itertools import islice
from typing import Any

from pydantic import BaseModel
from pydantic_core import to_json

from forestep.core.environment import Observation
from forestep.core.files import LIMITS, File, fit_one_message

MAX_ITEMS = 100_000
"""The most items that are read from a generator, which may be endless, or from an array or a table."""
_MORE = f"[there may be more than these {MAX_ITEMS:,}]"


class ResultFiles:
    """Gathers the files of one result while its text is written."""

    def __init__(self) -> None:
        self.files: list[File] = []

    def write(self, value: object) -> str:
        """Return a value as text, and keep it if it is a file. One too many is no error, since the tool has run."""
        if isinstance(value, File) and value not in self.files:
            if not fit_one_message([*self.files, value]):
                return f"[{value.name} is left out, since a result may have at most {LIMITS}]"
            self.files.append(value)
        return str(value)

    def beside(self, text: str) -> str | Observation:
        return Observation(text, files=tuple(self.files)) if self.files else text


def as_result(result: Any) -> str | Observation:
    """Write a function's result as text: JSON for a collection or a model, and `str` for anything else.

    If it holds files, at any depth, the text names each in its place, and comes with them in an observation.
    """
    found = ResultFiles()
    if isinstance(result, Iterator):
        result = _marked_if_full(list(islice(result, MAX_ITEMS)))
    try:
        plain = _plain(result)
        if isinstance(plain, dict | list | tuple | set | BaseModel) or (is_dataclass(plain) and _holds_file(plain)):
            return found.beside(to_json(plain, fallback=found.write, context=found.write).decode())
    except (ValueError, RecursionError):
        return str(result)
    return found.beside(found.write(plain))


async def collected(items: AsyncIterator[Any]) -> list[Any]:
    """Read an async generator into a list, up to `MAX_ITEMS`."""
    found = []
    async for item in items:
        found.append(item)
        if len(found) == MAX_ITEMS:
            break
    return _marked_if_full(found)


def _holds_file(value: Any) -> bool:
    if is_dataclass(value):
        return any(_holds_file(getattr(value, field.name, None)) for field in fields(value))
    if isinstance(value, dict | BaseModel):
        return any(map(_holds_file, dict(value).values()))
    return any(map(_holds_file, value)) if isinstance(value, list | tuple | set) else isinstance(value, File)


def _marked_if_full(items: list[Any]) -> list[Any]:
    return [*items, _MORE] if len(items) == MAX_ITEMS else items


def _plain(value: Any) -> Any:
    """Replace binary data by a note, and write arrays and tables out whole, since they print only a summary."""
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, bytes | bytearray | memoryview):
        return _text_or_name(bytes(value))
    if hasattr(type(value), "__array__") and hasattr(value, "shape") and math.prod(value.shape) <= MAX_ITEMS:
        for method in ("to_csv", "write_csv", "tolist", "to_list"):  # Of pandas, Polars and NumPy.
            if hasattr(value, method):
                return getattr(value, method)()
    return value


def _text_or_name(data: bytes) -> str:
    text = data.decode(errors="replace")
    if "\0" in text or text.count("\ufffd") > max(2, len(text) / 10):
        return f"[{len(data):,} bytes of binary data, which cannot be shown]"
    return text

"""What a function returned, as text for the model."""

import math
from collections.abc import AsyncIterator, Iterator
from itertools import islice
from typing import Any

from pydantic import BaseModel
from pydantic_core import to_json

MAX_ITEMS = 100_000
"""The most items that are read from a generator, which may be endless, or from an array or a table."""
_MORE = f"[there may be more than these {MAX_ITEMS:,}]"


def as_text(result: Any) -> str:
    """Write a function's result as text: JSON for a collection or a model, and `str` for anything else."""
    if isinstance(result, Iterator):
        result = _marked_if_full(list(islice(result, MAX_ITEMS)))
    try:
        plain = _plain(result)
        if isinstance(plain, dict | list | tuple | set | BaseModel):
            return to_json(plain, fallback=str).decode()
    except (ValueError, RecursionError):
        return str(result)
    return str(plain)


async def collected(items: AsyncIterator[Any]) -> list[Any]:
    """Read an async generator into a list, up to `MAX_ITEMS`."""
    found = []
    async for item in items:
        found.append(item)
        if len(found) == MAX_ITEMS:
            break
    return _marked_if_full(found)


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

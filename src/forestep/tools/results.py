"""What a function returned, as text for the model."""

import math
from collections.abc import AsyncIterator, Iterator
from itertools import islice
from typing import Any

from pydantic import BaseModel
from pydantic_core import to_json

MAX_ITEMS = 100_000
"""Of a generator, which may be endless, and of an array or a table."""
_MORE = f"[there may be more than these {MAX_ITEMS:,}]"


def as_text(result: Any) -> str:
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
    found = []
    async for item in items:
        found.append(item)
        if len(found) == MAX_ITEMS:
            break
    return _marked_if_full(found)


def _marked_if_full(items: list[Any]) -> list[Any]:
    return [*items, _MORE] if len(items) == MAX_ITEMS else items


def _plain(value: Any) -> Any:
    """With binary data named, and arrays and tables whole, since their libraries print only a summary."""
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

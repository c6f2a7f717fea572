"""The result of an MCP tool, as text for the model."""

import json
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mcp import types


def result_text(result: "types.CallToolResult") -> str:
    """Raises `ValueError` with the text if the tool failed."""
    parts = list(map(_block_text, result.content))
    if result.structured_content is not None and not _is_repeated_in(result.structured_content, parts):
        parts.append(json.dumps(result.structured_content, ensure_ascii=False))
    if result.is_error:
        raise ValueError("\n".join(parts) or "the tool failed, and gave no reason")
    return "\n".join(parts)


def _block_text(block: "types.ContentBlock") -> str:
    if block.type == "text":
        return block.text
    if block.type == "resource_link":
        return f"[link to {block.name}: {block.uri}]"
    if block.type == "resource":
        return getattr(block.resource, "text", f"[{block.resource.uri}: binary data, which cannot be shown]")
    return f"[{block.type} of type {block.mime_type}, which cannot be shown]"


def _is_repeated_in(structured: Any, parts: list[str]) -> bool:
    """Whether the text holds the structured result too, as it should. Some servers put only a summary there."""
    if not parts:
        return False
    readings = [structured]
    if isinstance(structured, dict) and len(structured) == 1:  # The SDKs wrap a value that is no object.
        readings += structured.values()
    values = list(map(_json_or_text, parts))
    for reading in readings:
        is_all_parts = reading in (parts, values)
        is_one_part = reading in parts or reading in values
        if is_all_parts or is_one_part:
            return True
    return False


def _json_or_text(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text

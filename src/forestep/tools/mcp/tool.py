"""One tool of an MCP server: its arguments checked, and its result as text."""

import asyncio
import json
import re
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from forestep.core.environment import ToolSpec
from forestep.core.jsontext import Written
from forestep.core.schema import Schema, compact_schema, self_contained
from forestep.core.text import digest, scrub
from forestep.tools.function import Tool

if TYPE_CHECKING:
    from mcp import types

    from forestep.tools.mcp.connection import Connection

_ADMITS_OTHERS = {"additionalProperties", "patternProperties", "anyOf", "oneOf", "allOf"}


class MCPTool(Tool):
    def __init__(self, connection: "Connection", listed: "types.Tool", *, read_only: bool) -> None:
        schema = compact_schema(self_contained(listed.input_schema))
        parameters = schema | {"type": "object", "properties": schema.get("properties", {})}
        ToolSpec.__init__(self, listed.name, scrub(listed.description or listed.title or "").strip(), parameters)
        self.connection = connection
        self.listed_name = listed.name
        hints = listed.annotations
        if hints and hints.read_only_hint is not None:
            self.read_only = hints.read_only_hint
        else:
            self.read_only = read_only and not (hints and hints.destructive_hint)

    def function(self, /, **args: Any) -> str:
        """Call it from blocking code, as a scorer does."""
        return _as_text(self.connection.call(self.listed_name, args).result())

    async def run(self, args: dict[str, Any]) -> str:
        return _as_text(await asyncio.wrap_future(self.connection.call(self.listed_name, args)))

    def check(self, args: dict[str, Any]) -> dict[str, Any]:
        properties = self.parameters["properties"]
        # A schema allows other arguments unless it says not, but servers drop a misspelt one without a word.
        if properties and not self.parameters.keys() & _ADMITS_OTHERS and (unknown := args.keys() - properties.keys()):
            raise ValueError(f"there is no argument {min(unknown)}")
        args = {name: self._converted(name, value) for name, value in args.items()}
        if problem := _problem(self.parameters, args):
            raise ValueError(problem)
        return args

    def fingerprint(self) -> dict[str, Any]:
        """What tells it from another tool. It is stored with runs, so no secret goes into it."""
        server = self.connection.server
        place = digest([server.hide(word) for word in (server.url, *server.args)])
        return {"server": server.name, "place": place[:8], "definition": digest(self.description, self.parameters)[:8]}

    def _converted(self, name: str, value: Any) -> Any:
        """`"7"` as 7, or `1.10` as `"1.10"`, where only that fits."""
        schema = {"$defs": self.parameters.get("$defs", {}), **self.parameters["properties"].get(name, {})}
        if type(value) not in (str, int, float, Written) or not _problem(schema, value):
            return value
        with suppress(ValueError, RecursionError):
            if isinstance(value, str):
                other = json.loads(value, parse_float=Written.of, parse_constant=Written.of)
            else:
                other = value.text if isinstance(value, Written) else str(value)
            if not _problem(schema, other):
                return other
        return value


def usable_name(name: str) -> str:
    plain = re.sub(r"[^A-Za-z0-9_-]+", "_", name).strip("_-")
    return (plain if plain[:1].isalpha() else f"tool_{plain}".rstrip("_"))[:64]


def _problem(schema: Schema, value: Any) -> str | None:
    import jsonschema  # type: ignore[import-untyped, unused-ignore]

    try:
        error = jsonschema.exceptions.best_match(jsonschema.Draft202012Validator(schema).iter_errors(value))
    except Exception:  # A schema in another dialect, or a pattern that Python cannot read, is left to the server.
        return None
    if error is None:
        return None
    return f"{'.'.join(map(str, error.absolute_path))}: {error.message[:300]}".removeprefix(": ")


def _as_text(result: "types.CallToolResult") -> str:
    parts = list(map(_block, result.content))
    if result.structured_content is not None and not _repeats(result.structured_content, parts):
        parts.append(json.dumps(result.structured_content, ensure_ascii=False))
    if result.is_error:
        raise ValueError("\n".join(parts) or "the tool failed, and gave no reason")
    return "\n".join(parts)


def _block(block: "types.ContentBlock") -> str:
    if block.type == "text":
        return block.text
    if block.type == "resource_link":
        return f"[link to {block.name}: {block.uri}]"
    if block.type == "resource":
        return getattr(block.resource, "text", f"[{block.resource.uri}: binary data, which cannot be shown]")
    return f"[{block.type} of type {block.mime_type}, which cannot be shown]"


def _repeats(structured: Any, parts: list[str]) -> bool:
    """Whether the text holds the structured result too, as it should. Some servers put only a summary there."""
    wrapped = isinstance(structured, dict) and len(structured) == 1  # The SDKs wrap a value that is no object.
    meanings = [structured, *(structured.values() if wrapped else ())]
    values = list(map(_json_or_text, parts))
    return bool(parts) and any(each in (parts, values) or each in parts or each in values for each in meanings)


def _json_or_text(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text

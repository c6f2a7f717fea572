"""One tool of an MCP server: its name, and the checks on its arguments."""

import asyncio
import json
import re
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from forestep.core.jsontext import Written
from forestep.core.model import ToolSpec
from forestep.core.schema import Schema, compact_schema, self_contained
from forestep.core.text import digest, scrub
from forestep.tools.function import Tool
from forestep.tools.mcp.results import result_text

if TYPE_CHECKING:
    from mcp import types

    from forestep.tools.mcp.connection import Connection

_ALLOWS_OTHER_ARGUMENTS = {"additionalProperties", "patternProperties", "anyOf", "oneOf", "allOf"}


class MCPTool(Tool):
    def __init__(self, connection: "Connection", listed: "types.Tool", *, read_only: bool) -> None:
        schema = compact_schema(self_contained(listed.input_schema))
        parameters = schema | {"type": "object", "properties": schema.get("properties", {})}
        description = scrub(listed.description or listed.title or "").strip()
        ToolSpec.__init__(self, listed.name, description, parameters)
        self.connection = connection
        self.listed_name = listed.name
        hints = listed.annotations
        if hints and hints.read_only_hint is not None:
            self.read_only = hints.read_only_hint
        else:
            self.read_only = read_only and not (hints and hints.destructive_hint)

    def function(self, /, **args: Any) -> str:
        """Call it from blocking code, as a scorer does."""
        return result_text(self.connection.call(self.listed_name, args).result())

    async def run(self, args: dict[str, Any]) -> str:
        return result_text(await asyncio.wrap_future(self.connection.call(self.listed_name, args)))

    def check(self, args: dict[str, Any]) -> dict[str, Any]:
        properties = self.parameters["properties"]
        # A schema allows other arguments unless it says not, but servers drop a misspelt one without a word.
        lists_all_arguments = bool(properties) and _ALLOWS_OTHER_ARGUMENTS.isdisjoint(self.parameters)
        unknown = args.keys() - properties.keys()
        if lists_all_arguments and unknown:
            raise ValueError(f"there is no argument {min(unknown)}")
        args = {name: self._converted(name, value) for name, value in args.items()}
        if violation := _violation(self.parameters, args):
            raise ValueError(violation)
        return args

    def arguments(self, args: dict[str, Any]) -> dict[str, Any]:
        defaults = {}
        for name, schema in self.parameters["properties"].items():
            if isinstance(schema, dict) and "default" in schema:
                defaults[name] = schema["default"]
        return defaults | args

    def fingerprint(self) -> dict[str, Any]:
        """What tells it from another tool. It is stored with runs, so no secret goes into it."""
        server = self.connection.server
        place = digest([server.hide(word) for word in (server.url, *server.args)])
        return {"server": server.name, "place": place[:8], "definition": digest(self.description, self.parameters)[:8]}

    def _converted(self, name: str, value: Any) -> Any:
        """`"7"` as 7, or `1.10` as `"1.10"`, where only that fits."""
        schema = {"$defs": self.parameters.get("$defs", {}), **self.parameters["properties"].get(name, {})}
        if type(value) not in (str, int, float, Written) or not _violation(schema, value):
            return value
        with suppress(ValueError, RecursionError):
            other = _other_reading(value)
            if not _violation(schema, other):
                return other
        return value


def usable_name(name: str) -> str:
    """The name in a form that every provider accepts."""
    name = re.sub(r"[^A-Za-z0-9_-]+", "_", name).strip("_-")
    if not name[:1].isalpha():
        name = f"tool_{name}".rstrip("_")
    return name[:64]


def _other_reading(value: str | float) -> Any:
    """Text as the JSON that it spells, and a number as text."""
    if isinstance(value, str):
        return json.loads(value, parse_float=Written.of, parse_constant=Written.of)
    if isinstance(value, Written):
        return value.text
    return str(value)


def _violation(schema: Schema, value: Any) -> str | None:
    """How the value breaks the schema, if it does."""
    import jsonschema  # type: ignore[import-untyped, unused-ignore]

    try:
        error = jsonschema.exceptions.best_match(jsonschema.Draft202012Validator(schema).iter_errors(value))
    except Exception:  # A schema in another dialect, or a pattern that Python cannot read, is left to the server.
        return None
    if error is None:
        return None
    path = ".".join(map(str, error.absolute_path))
    return f"{path}: {error.message[:300]}".removeprefix(": ")

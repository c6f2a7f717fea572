"""One tool of an MCP server: its name, and the checks on its arguments."""

import asyncio
import re
from typing import TYPE_CHECKING, Any

from forestep.core.model import ToolSpec
from forestep.core.text import digest, scrub
from forestep.tools.function import Tool
from forestep.tools.mcp.results import result_text
from forestep.tools.schema_arguments import SchemaArguments

if TYPE_CHECKING:
    from mcp import types

    from forestep.tools.mcp.connection import Connection


class MCPTool(Tool):
    def __init__(self, connection: "Connection", listed: "types.Tool", *, read_only: bool) -> None:
        self._converter = SchemaArguments(listed.input_schema)
        description = scrub(listed.description or listed.title or "").strip()
        ToolSpec.__init__(self, listed.name, description, self._converter.json_schema())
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

    def fingerprint(self) -> dict[str, Any]:
        """What tells it from another tool. It is stored with runs, so no secret goes into it."""
        server = self.connection.server
        place = digest([server.hide(word) for word in (server.url, *server.args)])
        return {"server": server.name, "place": place[:8], "definition": digest(self.description, self.parameters)[:8]}


def usable_name(name: str) -> str:
    """The name in a form that every provider accepts."""
    name = re.sub(r"[^A-Za-z0-9_-]+", "_", name).strip("_-")
    if not name[:1].isalpha():
        name = f"tool_{name}".rstrip("_")
    return name[:64]

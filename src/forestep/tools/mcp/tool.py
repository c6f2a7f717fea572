"""The tools of MCP servers: listing them, naming them, and reading their results."""

import asyncio
import json
import logging
import os
import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from typing import TYPE_CHECKING, Any, TypeAlias

from forestep.core.environment import Observation
from forestep.core.errors import UsageError, require
from forestep.core.files import File
from forestep.core.model import ToolSpec
from forestep.core.run_context import RunContext
from forestep.core.text import digest, scrub
from forestep.tools.arguments import SchemaArguments
from forestep.tools.function import Tool
from forestep.tools.mcp.config import read_servers
from forestep.tools.results import ResultFiles

if TYPE_CHECKING:
    from mcp import types

    from forestep.tools.mcp.connection import MCPConnection


log = logging.getLogger("forestep")

Source: TypeAlias = str | os.PathLike[str] | Mapping[str, Any]


class MCPTool(Tool):
    """One tool of an MCP server, whose arguments are checked against the schema that it was listed with."""

    def __init__(self, connection: "MCPConnection", listed: "types.Tool", *, read_only: bool) -> None:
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
        """Call the tool from blocking code, as a scorer does."""
        return _result_text(self.connection.call(self.listed_name, args).result(), ResultFiles())

    async def run(self, args: dict[str, Any], context: RunContext | None = None) -> str | Observation:
        found = ResultFiles()
        return found.beside(
            _result_text(await asyncio.wrap_future(self.connection.call(self.listed_name, args)), found)
        )

    def fingerprint(self) -> dict[str, Any]:
        """Return what tells this tool from another. It is stored with runs, so no secret goes into it."""
        server = self.connection.server
        place = digest([server.hide(word) for word in (server.url, *server.args)])
        return {"server": server.name, "place": place[:8], "definition": digest(self.description, self.parameters)[:8]}


def mcp_tools(*servers: Source, read_only: bool = False, prefix: str = "", timeout: float = 60.0) -> list[Tool]:
    """Connect to MCP servers, and return their tools. Servers that it starts end with the tools, or the process.

    Args:
        servers: Each a command, a URL, an `mcpServers` JSON file, or a dict like that file or like one entry of it.
        read_only: Leave out the tools that a server marks as writing, and declare that its unmarked ones only read.
        prefix: Put before each name, to keep it apart from those of your other tools.
        timeout: Seconds for a server to start, and again to list its tools.
    """
    tools = gather_mcp(servers, read_only=read_only, timeout=timeout)
    for tool in tools:
        tool.name = prefix + tool.name
    return name_apart(tools)


def gather_mcp(sources: Iterable[Source], *, read_only: bool, timeout: float = 60.0) -> list[MCPTool]:
    """Return the tools of all the servers, whose names are still to be settled by `name_apart`."""
    servers = []
    for source in sources:
        servers += read_servers(source)
    require("mcp", "An MCP server", "mcp")
    from forestep.tools.mcp.connection import MCPConnection

    connections = [MCPConnection(server, timeout) for server in servers]
    listings = [connection.list_tools() for connection in connections]  # They all start at once.
    tools = []
    for connection, listing in zip(connections, listings, strict=True):
        try:
            listed = {tool.name: tool for tool in listing.result()}
            offered = [
                MCPTool(connection, listed[name], read_only=read_only) for name in connection.server.allowed(listed)
            ]
        except ValueError as error:
            raise UsageError(str(error)) from None
        if read_only:
            offered = _without_writers(offered, connection.server.name)
        tools += offered
    if not tools:
        wanted = "a tool that only reads" if read_only else "a tool"
        raise UsageError(f"No MCP server offers {wanted}.")
    return tools


def _without_writers(tools: list[MCPTool], server_name: str) -> list[MCPTool]:
    writers = [tool.name for tool in tools if not tool.read_only]
    if writers:
        log.warning("Left out, since %s marks them as writing: %s.", server_name, ", ".join(writers))
    return [tool for tool in tools if tool.read_only]


def name_apart(tools: list[MCPTool], taken: Collection[str] = ()) -> list[Tool]:
    """Give names that every provider accepts. One that clashes gains its server's name, and if need be a number."""
    uses = Counter(list(taken))
    for tool in tools:
        uses[_usable_name(tool.name)] += 1
    assigned = set(taken)
    for tool in tools:
        name = _usable_name(tool.name)
        if uses[name] > 1:
            name = _usable_name(f"{tool.connection.server.name}_{tool.name}")
        tool.name = _numbered_if_taken(name, assigned)
        assigned.add(tool.name)
    return list(tools)


def _usable_name(name: str) -> str:
    """Return the name in a form that every provider accepts."""
    name = re.sub(r"[^A-Za-z0-9_-]+", "_", name).strip("_-")
    if not name[:1].isalpha():
        name = f"tool_{name}".rstrip("_")
    return name[:64]


def _numbered_if_taken(name: str, taken: Collection[str]) -> str:
    candidate = name
    number = 1
    while candidate in taken:
        number += 1
        candidate = f"{name[:58]}_{number}"  # Providers accept 64 characters.
    return candidate


def _result_text(result: "types.CallToolResult", found: ResultFiles) -> str:
    """Return a result as text for the model, or raise `ValueError` with that text if the tool failed."""
    parts = [_block_text(block, found) for block in result.content]
    if result.structured_content is not None and not _is_repeated_in(result.structured_content, parts):
        parts.append(json.dumps(result.structured_content, ensure_ascii=False))
    if result.is_error:
        raise ValueError("\n".join(parts) or "the tool failed, and gave no reason")
    return "\n".join(parts)


def _block_text(block: "types.ContentBlock", found: ResultFiles) -> str:
    if block.type == "text":
        return block.text
    if block.type == "resource_link":
        return f"[link to {block.name}: {block.uri}]"
    if block.type != "resource":
        return _file_text(block.data, None, f"{block.type} of type {block.mime_type}", found)
    resource = block.resource
    if hasattr(resource, "text"):
        return str(resource.text)
    return _file_text(resource.blob, str(resource.uri), f"{resource.uri}: binary data", found)


def _file_text(encoded: str, name: str | None, description: str, found: ResultFiles) -> str:
    """Keep an image or a PDF, and return the text that stands for it. Anything else is only described."""
    try:
        return found.write(File.from_base64(encoded, name))
    except UsageError:
        return f"[{description}, which cannot be shown]"


def _is_repeated_in(structured: Any, parts: list[str]) -> bool:
    """Tell whether the text holds the structured result too, as it should. Some servers put only a summary there."""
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

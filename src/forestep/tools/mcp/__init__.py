"""Tools from Model Context Protocol servers."""

import logging
import os
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from typing import Any, TypeAlias

from forestep.core.errors import UsageError, require
from forestep.tools.function import Tool
from forestep.tools.mcp.config import read_servers
from forestep.tools.mcp.tool import MCPTool, usable_name

log = logging.getLogger("forestep")

Source: TypeAlias = str | os.PathLike[str] | Mapping[str, Any]


def mcp_tools(*servers: Source, read_only: bool = False, prefix: str = "", timeout: float = 60.0) -> list[Tool]:
    """Connect to MCP servers, and give their tools. The servers that it starts end with the tools, or the process.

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
    """The tools of all the servers, whose names are still to be settled by `name_apart`."""
    servers = []
    for source in sources:
        servers += read_servers(source)
    require("mcp", "An MCP server", "mcp")
    from forestep.tools.mcp.connection import Connection

    connections = [Connection(server, timeout) for server in servers]
    listings = [connection.list_tools() for connection in connections]  # They all start at once.
    tools = []
    for connection, listing in zip(connections, listings, strict=True):
        try:
            offered = [MCPTool(connection, listed, read_only=read_only) for listed in listing.result()]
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
        uses[usable_name(tool.name)] += 1
    assigned = set(taken)
    for tool in tools:
        name = usable_name(tool.name)
        if uses[name] > 1:
            name = usable_name(f"{tool.connection.server.name}_{tool.name}")
        tool.name = _numbered_if_taken(name, assigned)
        assigned.add(tool.name)
    return list(tools)


def _numbered_if_taken(name: str, taken: Collection[str]) -> str:
    candidate = name
    number = 1
    while candidate in taken:
        number += 1
        candidate = f"{name[:58]}_{number}"  # Providers accept 64 characters.
    return candidate

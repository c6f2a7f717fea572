"""A user's MCP server."""

from mcp.server.mcpserver import MCPServer

server = MCPServer("wiki", log_level="CRITICAL")


@server.tool()
def look_up(topic: str) -> str:
    """Read the wiki."""
    return f"All about {topic}."


server.run()

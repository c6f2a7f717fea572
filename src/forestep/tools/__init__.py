"""What an agent can call: any typed function, a calculator, a database, a shell, an MCP server."""

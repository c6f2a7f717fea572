"""A real MCP server on the SDK. As a script it speaks over stdio; `over_http` serves it on loopback."""

import base64
import os
import socket
import sys
import threading
import time
from contextlib import contextmanager

import anyio
from mcp import types
from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from pydantic import BaseModel

READS, WRITES = types.ToolAnnotations(read_only_hint=True), types.ToolAnnotations(read_only_hint=False)


class Address(BaseModel):
    city: str
    forward: "Address | None" = None


def shop(*, endless=False):
    server = MCPServer("shop", log_level="CRITICAL")

    @server.tool(annotations=READS)
    def stock(code: str, warehouse: int = 1) -> str:
        """Count a product's units."""
        if code == "none":
            raise ToolError("no such product")
        return f"12 of {code} in {warehouse}"

    @server.tool(name="orders/ship.now", annotations=WRITES)
    def ship(to: Address) -> Address:
        return to

    @server.tool()
    def calculator() -> str:
        return f"{os.getpid()} {os.environ.get('SHOP_TOKEN')} {os.environ.get('SHOP_ROOT')} {os.path.realpath('.')}"

    @server.tool()
    def photo() -> types.CallToolResult:
        bill = types.BlobResourceContents(uri="shop://bills/7.pdf", blob=base64.b64encode(b"%PDF-1.4").decode())
        content = [
            types.TextContent(text="Found 1."),
            types.ImageContent(data=base64.b64encode(b"GIF89a").decode(), mime_type="image/gif"),
            types.ImageContent(data=base64.b64encode(b"<svg/>").decode(), mime_type="image/svg+xml"),
            types.EmbeddedResource(resource=bill),
        ]
        return types.CallToolResult(content=content, structured_content={"id": 7})

    @server.tool()
    async def hang() -> None:
        await anyio.sleep_forever()

    @server.tool()
    def die() -> None:
        print(f"fatal: {os.environ.get('SHOP_TOKEN')} was revoked", file=sys.stderr, flush=True)
        os._exit(1)

    async def in_pages(context, params):
        start, tools = int((params and params.cursor) or 0), await server.list_tools()
        more = endless or start + 2 < len(tools)
        return types.ListToolsResult(tools=tools[start : start + 2], next_cursor=str(start + 2) if more else None)

    server._lowlevel_server.add_request_handler("tools/list", types.PaginatedRequestParams, in_pages)
    return server


@contextmanager
def over_http(app, token=None):
    """Yields the address. With a token, a request that lacks it is refused."""
    import uvicorn
    from starlette.responses import Response

    async def guarded(scope, receive, send):
        refused = (
            token and scope["type"] == "http" and (b"authorization", f"Bearer {token}".encode()) not in scope["headers"]
        )
        await (Response(status_code=401) if refused else app)(scope, receive, send)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = uvicorn.Server(uvicorn.Config(guarded, log_config=None, timeout_graceful_shutdown=0.1))
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        while thread.is_alive() and not server.started:
            time.sleep(0.01)
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()


if __name__ == "__main__":
    shop().run()
    if "--linger" in sys.argv:
        time.sleep(120)

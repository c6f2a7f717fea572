"""Talking to one MCP server. All sessions live on one background loop, so any thread or loop can share them."""

import asyncio
import atexit
import concurrent.futures
import logging
import math
import os
import tempfile
import time
import weakref
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from typing import IO, Any, Literal, TextIO, TypeVar, cast
from urllib.parse import urlsplit

import anyio
import httpx2
from mcp import Client, StdioServerParameters, types
from mcp.client.sse import sse_client
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import ConnectionClosedError, MCPError, SessionNotFoundError

from forestep.core.addresses import skips_proxy
from forestep.core.concurrency import background_loop
from forestep.core.errors import explain_plainly
from forestep.tools.mcp.server import ServerConfig

T = TypeVar("T")

MAX_PAGES = 100
_MAX_EVENT_BYTES = 50_000_000
_SECONDS_TO_STOP = 8
_sessions: set["_Session"] = set()

for _logger in ("mcp", "client"):  # Without a handler, the SDK's tracebacks are printed, with the URLs in them.
    logging.getLogger(_logger).addHandler(logging.NullHandler())


class MCPConnection:
    """A connection to one server, which opens on first use and again after the server was lost.

    Each failure is a one-line `ValueError`.
    """

    def __init__(self, server: ServerConfig, timeout: float) -> None:
        self.server = server
        self.timeout = timeout
        self.made_ns = time.time_ns()
        """The server may be running its files as they were at this time."""
        self._session: _Session | None = None
        server.keep_secrets()

    def __reduce__(self) -> tuple[Any, ...]:
        return MCPConnection, (self.server, self.timeout)

    def list_tools(self) -> concurrent.futures.Future[list[types.Tool]]:
        return self._submit(self._all_pages)

    def call(self, name: str, args: dict[str, Any]) -> concurrent.futures.Future[types.CallToolResult]:
        """Call a tool, never twice, since it may have written. Cancelling the future tells the server to stop."""
        return self._submit(lambda client: client.call_tool(name, args))

    def _submit(self, request: Callable[[Client], Awaitable[T]]) -> concurrent.futures.Future[T]:
        async def send() -> T:
            if not (self._session and self._session.usable):
                self._session = _Session(self.server, self.timeout)
                weakref.finalize(self, self._session.stop)
            return await self._session.send(request)

        return asyncio.run_coroutine_threadsafe(send(), background_loop("forestep-mcp"))

    async def _all_pages(self, client: Client) -> list[types.Tool]:
        if client.server_capabilities.tools is None:
            return []
        tools: dict[str, types.Tool] = {}
        cursor = None
        with anyio.move_on_after(self.timeout):
            for _ in range(MAX_PAGES):
                page = await client.list_tools(cursor=cursor)
                tools |= {tool.name: tool for tool in page.tools}
                cursor = page.next_cursor
                if not cursor:
                    return list(tools.values())
        raise ValueError(f"its list of tools did not end within {MAX_PAGES} pages and {self.timeout:g} seconds")


class _Session:
    """One run of a server's process, or one HTTP session. The SDK must open and close it in a single task."""

    def __init__(self, server: ServerConfig, timeout: float) -> None:
        self.server = server
        self.pid = os.getpid()
        self.closed: concurrent.futures.Future[None] = concurrent.futures.Future()
        self._loop = asyncio.get_running_loop()
        self._scope = anyio.CancelScope(deadline=anyio.current_time() + timeout)
        self._client: Client | None = None
        self._started_or_failed = asyncio.Event()
        self._start_failure = f"it did not answer within {timeout:g} seconds"
        self._http_error = ""
        self._log_line = ""
        self._task = asyncio.create_task(self._keep_open())
        _sessions.add(self)

    @property
    def usable(self) -> bool:
        return self.pid == os.getpid() and not self._scope.cancel_called and not self._task.done()

    def stop(self) -> None:
        self._loop.call_soon_threadsafe(self._scope.cancel)

    async def send(self, request: Callable[[Client], Awaitable[T]]) -> T:
        await self._started_or_failed.wait()
        if self._client is None:
            what = "did not start" if self.server.command else "cannot be reached"
            raise self._failure(what, self._start_failure)
        try:
            return await request(self._client)
        except (ConnectionClosedError, SessionNotFoundError):
            self._scope.cancel()
            await asyncio.wait([self._task])
            raise self._failure("was lost", "the connection closed, and the next call opens a new one") from None
        except Exception as error:
            raise self._failure("failed", _cause(error)) from None

    async def _keep_open(self) -> None:
        with tempfile.TemporaryFile("a+b") as log:
            try:
                with self._scope:
                    try:
                        await self._hold(cast(TextIO, log), "auto")
                    except Exception:
                        if self._client:
                            raise
                        await self._hold(cast(TextIO, log), "legacy")  # Old servers die of the newer first message.
            except Exception as error:
                self._start_failure = _cause(error)
            finally:
                self._log_line = _most_useful_line(self.server.hide(_end_of(log)))
                _sessions.discard(self)
                self._started_or_failed.set()
                self.closed.set_result(None)

    async def _hold(self, log: TextIO, handshake: Literal["auto", "legacy"]) -> None:
        # The model reads results as text, so one that breaks its schema is still worth more than an error.
        async with Client(self._transport(log), mode=handshake, validate_tool_results=False) as client:
            self._client = client
            self._scope.deadline = math.inf
            self._started_or_failed.set()
            await anyio.sleep_forever()

    @asynccontextmanager
    async def _transport(self, log: TextIO) -> AsyncIterator[Any]:
        server = self.server
        if server.command:
            program = StdioServerParameters(command=server.command, args=server.args, env=server.env, cwd=server.cwd)
            async with stdio_client(program, errlog=log) as streams:
                yield streams
        elif server.uses_sse:
            async with sse_client(server.url, headers=server.headers, max_sse_event_size=_MAX_EVENT_BYTES) as streams:
                yield streams
        else:
            hooks = {"response": [self._record_http_error]}
            may_use_proxy = not skips_proxy(urlsplit(server.url).hostname or "")
            http = httpx2.AsyncClient(headers=server.headers, timeout=None, event_hooks=hooks, trust_env=may_use_proxy)
            transport = streamable_http_client(server.url, http_client=http, max_sse_event_size=_MAX_EVENT_BYTES)
            async with http, transport as streams:
                yield streams

    async def _record_http_error(self, response: httpx2.Response) -> None:
        """Keep the status for messages. The SDK words every refusal alike, though 401 and 500 have different cures."""
        if response.request.method == "POST":
            self._http_error = _status(response) if response.is_error else ""

    def _failure(self, what: str, cause: str) -> ValueError:
        cause = self.server.hide(cause).rstrip(".")
        if self._http_error:
            cause += f" ({self._http_error})"
        message = f"The MCP server {self.server.name} {what}: {cause}."
        if self._log_line:
            message += f" Its log says: {self._log_line}"
        return ValueError(message)


def _cause(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, httpx2.HTTPStatusError):
        return _status(error.response)
    if isinstance(error, OSError) and error.filename:  # A command written whole, as one word, may hold a secret.
        program, *arguments = str(error.filename).split(" -")
        if arguments:
            return f"{program}: {error.strerror}, so put its arguments in args"
        return f"{program}: {error.strerror}"
    if isinstance(error, ConnectionClosedError):
        return "the connection closed"
    if isinstance(error, MCPError):
        return " ".join(str(error).split())
    return explain_plainly(error)


def _status(response: httpx2.Response) -> str:
    return f"HTTP {response.status_code} {response.reason_phrase}".strip()


def _end_of(log: IO[bytes]) -> str:
    size = log.seek(0, os.SEEK_END)
    log.seek(max(0, size - 10_000))
    return log.read().decode(errors="replace")


def _most_useful_line(log: str) -> str:
    """Return a log's last line, unless one shortly before it names an error, as above a stack trace of Node's."""
    lines = [line for line in log.splitlines() if line.strip()]
    if not lines:
        return ""
    chosen = lines[-1]
    for line in lines[-20:]:
        if "error" in line.lower() and not line[0].isspace():
            chosen = line
    return "".join(filter(str.isprintable, chosen.strip()))[:300]


@atexit.register
def _stop_all() -> None:
    with suppress(KeyboardInterrupt):
        ours = [session for session in _sessions.copy() if session.pid == os.getpid()]
        for session in ours:
            session.stop()
        concurrent.futures.wait([session.closed for session in ours], timeout=_SECONDS_TO_STOP)

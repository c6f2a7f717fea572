"""Sending a chat's result, whole or as a stream, for as long as its client is there."""

import asyncio
from collections.abc import Awaitable
from contextlib import suppress
from typing import Any, TypeVar

from starlette.responses import JSONResponse, Response
from starlette.types import Receive, Scope, Send

from forestep.core.concurrency import to_the_end
from forestep.core.events import Event
from forestep.core.result import Result
from forestep.serving.chats import Chat, ChatRequest
from forestep.serving.completions import ApiError, Chunks, completion, content_of, require_fit, server_event
from forestep.serving.service import Service

T = TypeVar("T")

_HEARTBEAT_SECONDS = 15
_STREAM_HEADERS = [
    (b"content-type", b"text/event-stream; charset=utf-8"),
    (b"cache-control", b"no-cache"),
    (b"x-accel-buffering", b"no"),
]


async def while_connected(receive: Receive, work: Awaitable[T]) -> T | None:
    """Await the work on a request whose body has been read. If its client leaves, cancel it and return None."""

    async def leave() -> None:
        while (await receive())["type"] != "http.disconnect":
            continue

    working = asyncio.ensure_future(work)
    leaving = asyncio.ensure_future(leave())
    try:
        await asyncio.wait([working, leaving], return_when=asyncio.FIRST_COMPLETED)
    finally:
        working.cancel()
        leaving.cancel()
        await to_the_end(asyncio.wait([working, leaving]))
    return None if working.cancelled() else working.result()


class ChatResponse(Response):
    """Runs a chat while it is being sent, so that the service learns whether the client got its end."""

    def __init__(self, service: Service, request: ChatRequest, chat: Chat) -> None:
        super().__init__()
        self._service = service
        self._request = request
        self._chat = chat

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await while_connected(
            receive, self._stream(send) if self._request.stream else self._whole(scope, receive, send)
        )

    async def _whole(self, scope: Scope, receive: Receive, send: Send) -> None:
        async with self._service.answering(self._chat) as result:
            try:
                self._content(result)
                response = JSONResponse(completion(result, self._service.name))
            except ApiError as error:
                response = error.response
            await response(scope, receive, send)

    async def _stream(self, send: Send) -> None:
        options = self._request.stream_options
        chunks = Chunks(self._service.name, with_usage=bool(options and options.include_usage))
        stream = _EventStream(send, chunks.opening())
        shown: list[str] = []

        def hear(event: Event) -> None:
            is_shown = event.kind == "text" and self._request.answer_schema is None
            if is_shown:
                shown.append(event.text)
            if is_shown or not stream.has_begun:
                stream.add(chunks.text(event.text) if is_shown else b"")

        try:
            async with self._service.answering(self._chat, hear) as result:
                try:
                    ending = chunks.ending(result, self._content(result).removeprefix("".join(shown)))
                except ApiError as error:  # With no finish reason, so that the answer never looks whole.
                    ending = server_event(error.body)
                await stream.end(ending)
        except Exception as error:
            if not stream.has_begun:
                raise
            await stream.end(server_event(ApiError.of_exception(error).body))
        finally:
            stream.close()

    def _content(self, result: Result[Any]) -> str:
        content = content_of(result)
        if result.status == "answered" and self._request.answer_schema:
            require_fit(content, self._request.answer_schema)
        return content


class _EventStream:
    """Server-sent events. The status goes out with the first, so that an earlier error can still have its own."""

    def __init__(self, send: Send, opening: bytes) -> None:
        self.has_begun = False
        self._send = send
        self._opening = opening
        self._has_sent_status = False
        self._has_ended = False
        self._queue: asyncio.Queue[bytes | None] = asyncio.Queue()
        self._sending = asyncio.ensure_future(self._send_queued())

    def add(self, events: bytes) -> None:
        self.has_begun = True
        self._queue.put_nowait(events)

    async def end(self, events: bytes) -> None:
        """Send what is queued, and then the last events along with the end of the body."""
        if not self._has_ended:
            self.has_begun = self._has_ended = True
            self._queue.put_nowait(None)
            await self._sending
            await self._write(events, is_last=True)

    def close(self) -> None:
        self._sending.cancel()

    async def _send_queued(self) -> None:
        while True:
            events: bytes | None = b": working\n\n"  # Proxies drop a silent connection.
            with suppress(TimeoutError):
                async with asyncio.timeout(_HEARTBEAT_SECONDS):
                    events = await self._queue.get()
            if events is None:
                return
            self.has_begun = True
            await self._write(events, is_last=False)

    async def _write(self, events: bytes, *, is_last: bool) -> None:
        if not self._has_sent_status:
            self._has_sent_status = True
            events = self._opening + events
            await self._send({"type": "http.response.start", "status": 200, "headers": _STREAM_HEADERS})
        await self._send({"type": "http.response.body", "body": events, "more_body": not is_last})

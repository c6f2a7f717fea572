"""A run's events as an async iterator."""

import asyncio
from collections.abc import AsyncGenerator, Awaitable, Callable
from typing import Any

from forestep.core.events import Event, Listener
from forestep.core.result import Result


async def events_of(run: Callable[[Listener], Awaitable[Result[Any]]]) -> AsyncGenerator[Event]:
    """The last is `finished`. Closing the iterator cancels the run, and waits until it has cleaned up."""
    events: asyncio.Queue[Event | None] = asyncio.Queue()
    running = asyncio.ensure_future(run(events.put_nowait))
    running.add_done_callback(lambda _: events.put_nowait(None))
    try:
        while event := await events.get():
            yield event
        yield Event("finished", result=running.result())
    finally:
        running.cancel()
        await asyncio.wait([running])

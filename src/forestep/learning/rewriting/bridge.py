"""Running a blocking library that calls back into async code."""

import asyncio
import queue
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

from forestep.core.concurrency import in_thread

T = TypeVar("T")
_ABANDONED = object()


class _Abandoned(BaseException):
    """Unwinds the library's thread. It is no `Exception`, since gepa catches those and carries on."""


class Bridge:
    """Callbacks run in the caller's task, so neither their errors nor a cancellation pass through the library."""

    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._callbacks: asyncio.Queue[Callable[[], Awaitable[Any]] | None] = asyncio.Queue()
        self._results: queue.SimpleQueue[Any] = queue.SimpleQueue()

    async def run(self, function: Callable[[], T]) -> T:
        """Run `function` in a thread, and serve its calls to `wait_for`."""
        worker = asyncio.ensure_future(in_thread(function))
        worker.add_done_callback(lambda worker: self._callbacks.put_nowait(None))
        try:
            while callback := await self._callbacks.get():
                self._results.put(await callback())
            return worker.result()
        finally:
            worker.cancel()
            self._results.put(_ABANDONED)

    def wait_for(self, callback: Callable[[], Awaitable[T]]) -> T:
        """For the library's thread."""
        self._loop.call_soon_threadsafe(self._callbacks.put_nowait, callback)
        result: T = self._results.get()
        if result is _ABANDONED:
            raise _Abandoned
        return result

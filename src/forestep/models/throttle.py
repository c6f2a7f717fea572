"""Making fewer calls at once while a service limits their rate."""

import asyncio
import math
import weakref
from collections import deque
from collections.abc import Awaitable, Callable

from forestep.core.errors import ServiceError
from forestep.core.model import Model, Reply

_throttles: dict[int, weakref.WeakKeyDictionary[asyncio.AbstractEventLoop, "Throttle"]] = {}


class Throttle:
    """As in TCP, a rate limit halves the calls allowed at once, and each round of successes allows one more."""

    def __init__(self) -> None:
        self.limit = math.inf
        self.successes = 0
        self._running = 0
        self._cuts = 0
        self._waiting: deque[asyncio.Future[None]] = deque()

    @classmethod
    def of(cls, model: Model) -> "Throttle":
        """Return the throttle that all of a model's callers on this event loop share."""
        if id(model) not in _throttles:
            _throttles[id(model)] = weakref.WeakKeyDictionary()
            weakref.finalize(model, _throttles.pop, id(model))
        by_loop = _throttles[id(model)]
        loop = asyncio.get_running_loop()
        if loop not in by_loop:
            by_loop[loop] = cls()
        return by_loop[loop]

    async def call(self, attempt: Callable[[], Awaitable[Reply]]) -> Reply:
        await self._acquire()
        cuts_before = self._cuts
        try:
            reply = await attempt()
        except ServiceError as error:
            if error.rate_limited and cuts_before == self._cuts:  # Calls that were refused together count once.
                self.limit = max(1, min(self.limit, self._running) / 2)
                self._cuts += 1
            raise
        else:
            self.successes += 1
            self.limit += 1 / self.limit
            return reply
        finally:
            self._release()

    async def _acquire(self) -> None:
        if not self._waiting and self._running + 1 <= self.limit:
            self._running += 1
            return
        turn = asyncio.get_running_loop().create_future()
        self._waiting.append(turn)
        try:
            await turn
        except asyncio.CancelledError:
            if not turn.cancelled():
                self._release()
            raise

    def _release(self) -> None:
        self._running -= 1
        while self._waiting and self._running + 1 <= self.limit:
            turn = self._waiting.popleft()
            if not turn.cancelled():
                self._running += 1
                turn.set_result(None)

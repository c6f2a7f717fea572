"""Fewer calls at once while a service limits their rate."""

import asyncio
import math
import weakref
from collections import deque
from collections.abc import Awaitable, Callable

from forestep.core.errors import ServiceError
from forestep.core.model import Model, Reply

_throttles: dict[int, weakref.WeakKeyDictionary[asyncio.AbstractEventLoop, "Throttle"]] = {}


class Throttle:
    """As TCP does: a rate limit halves the calls allowed at once, and each round of successes allows one more."""

    def __init__(self) -> None:
        self.limit = math.inf
        self.successes = 0
        self._running = 0
        self._cuts = 0
        self._waiting: deque[asyncio.Future[None]] = deque()

    @classmethod
    def of(cls, model: Model) -> "Throttle":
        """The one that all of a model's callers on this event loop share."""
        if id(model) not in _throttles:
            _throttles[id(model)] = weakref.WeakKeyDictionary()
            weakref.finalize(model, _throttles.pop, id(model))
        loops, loop = _throttles[id(model)], asyncio.get_running_loop()
        return loops.get(loop) or loops.setdefault(loop, cls())

    async def call(self, attempt: Callable[[], Awaitable[Reply]]) -> Reply:
        await self._take_turn()
        cuts = self._cuts
        try:
            reply = await attempt()
        except ServiceError as error:
            if error.rate_limited and cuts == self._cuts:  # Calls that were refused together count once.
                self.limit, self._cuts = max(1, min(self.limit, self._running) / 2), cuts + 1
            raise
        else:
            self.successes += 1
            self.limit += 1 / self.limit
            return reply
        finally:
            self._give_way()

    async def _take_turn(self) -> None:
        if not self._waiting and self._running + 1 <= self.limit:
            self._running += 1
            return
        self._waiting.append(turn := asyncio.get_running_loop().create_future())
        try:
            await turn
        except asyncio.CancelledError:
            if not turn.cancelled():
                self._give_way()
            raise

    def _give_way(self) -> None:
        self._running -= 1
        while self._waiting and self._running + 1 <= self.limit:
            if not (turn := self._waiting.popleft()).cancelled():
                self._running += 1
                turn.set_result(None)

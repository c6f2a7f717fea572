"""One episode's access to a model: retries, the token budget and recording, wrapped once around any backend."""

import asyncio
import random
from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from typing import Any, Self

from forestep.core.errors import Halt, ServiceError, explain
from forestep.core.events import Event, Listener
from forestep.core.model import Model, Reply, Request
from forestep.core.text import digest, scrub
from forestep.core.usage import Usage

ATTEMPTS = 6
FIRST_WAIT = 0.5
LONGEST_WAIT = 120.0


class Caller:
    def __init__(self, model: Model, emit: Listener, *, max_tokens: int | None = None, seed: int = 0) -> None:
        self.model = model
        self.usage = Usage()
        self._emit = emit
        self._max_tokens = max_tokens
        self._seed = seed
        self._asked: Counter[str] = Counter()

    async def generate(self, request: Request) -> Reply:
        key = self._key(request)
        if request.temperature:
            request = replace(request, seed=int(digest(self._seed, key), 16) % 2**31)
        return await self._call(key, request, lambda: self.model.generate(request))

    async def score(self, request: Request, continuations: Sequence[str]) -> Reply:
        key = self._key(request, *continuations)
        return await self._call(key, request, lambda: self.model.score(request, continuations))

    def _key(self, request: Request, *continuations: str) -> str:
        """Names a call by what it asks, and by how often this episode has asked the same before."""
        name = digest(request.digest, continuations)
        self._asked[name] += 1
        return f"{name}-{self._asked[name]}"

    async def _call(self, key: str, request: Request, attempt: Callable[[], Awaitable[Reply]]) -> Reply:
        if self._max_tokens is not None and self.usage.tokens >= self._max_tokens:
            raise Halt(f"The limit of {self._max_tokens:,} tokens was reached.", "token_limit")
        reply = await self._retrying(attempt)
        calls = tuple(replace(call, name=scrub(call.name), arguments=scrub(call.arguments)) for call in reply.calls)
        reply = replace(reply, text=scrub(reply.text), calls=calls, key=key)
        self.usage += reply.usage
        self._emit(Event("model_call", request=request, reply=reply))
        return reply

    async def _retrying(self, attempt: Callable[[], Awaitable[Reply]]) -> Reply:
        failures = 0
        while True:
            try:
                return await attempt()
            except ServiceError as error:
                failures += 1
                if not error.transient:
                    raise
                if failures == ATTEMPTS:
                    raise ServiceError(f"{explain(error)} Gave up after {ATTEMPTS} attempts.") from error
                wait = error.retry_after
                if wait is None:
                    wait = FIRST_WAIT * 2 ** (failures - 1) * random.uniform(0.5, 1)
                if wait > LONGEST_WAIT:
                    raise ServiceError(f"{explain(error)} It asks for a wait of {wait:,.0f} seconds.") from error
                self._emit(Event("notice", text=f"{explain(error)} Trying again in {wait:.1f} seconds."))
                await asyncio.sleep(wait)

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self  # The forks of an environment share their episode's budget.

"""Asking a model many questions about stored runs, as `forestep judge` and `forestep diagnose --model` do."""

import logging
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass
from typing import Self, TypeVar

from forestep.core.concurrency import gather
from forestep.core.errors import ContextOverflow, ServiceError, explain
from forestep.core.model import Model, Reply, Request
from forestep.core.text import scrub
from forestep.models.session import ModelSession
from forestep.runs.journal import Journal

log = logging.getLogger("forestep")

T = TypeVar("T")
OnProgress = Callable[[int, int], object]
"""Is given how many items are done, and how many there are."""


@dataclass(frozen=True)
class NoReply:
    why: str


class Questioner:
    """Works through `total` items with a model. A question that is too long, or is refused, stops no other.

    An outage is raised once `most_outages` have come in a row.
    """

    def __init__(self, model: Model, total: int, on_progress: OnProgress, *, most_outages: int) -> None:
        self._session = ModelSession(model, lambda event: None, Journal())
        self._total = total
        self._on_progress = on_progress
        self._most_outages = most_outages
        self._done = 0
        self._outages = 0
        self._unanswered: list[NoReply] = []

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, error_type: object, *details: object) -> None:
        await self._session.close()
        if self._unanswered and error_type is None:
            message = "Questions that got no reply: %d. The same command asks them again. %s"
            log.warning(message, len(self._unanswered), self._unanswered[-1].why)

    async def for_each(self, items: Iterable[T], handle: Callable[[T], Awaitable[None]], concurrency: int) -> None:
        waiting = iter(items)

        async def worker() -> None:
            for item in waiting:
                await handle(item)
                self._done += 1
                self._on_progress(self._done, self._total)

        await gather(worker() for _ in range(concurrency))

    async def ask(self, request: Request) -> Reply | NoReply:
        try:
            reply = await self._session.generate(request)
        except (ContextOverflow, ServiceError) as error:
            if isinstance(error, ServiceError) and not error.refused:
                self._outages += 1
                if self._outages >= self._most_outages:
                    raise
            self._unanswered.append(NoReply(scrub(explain(error))))
            return self._unanswered[-1]
        self._outages = 0
        return reply

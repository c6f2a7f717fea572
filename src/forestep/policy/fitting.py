"""Keeping each prompt within the budget of tokens, and learning that budget where only a refusal shows it."""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple, TypeAlias

from forestep.core.errors import ContextOverflow
from forestep.core.events import Event, Listener
from forestep.core.graph import Step
from forestep.core.model import Reply, Request
from forestep.models.session import ModelSession
from forestep.policy.tokens import Gauge, request_size
from forestep.policy.truncation import Builder, Truncation, latest_summary

FULL = 0.9
"""The share of the budget that a prompt may fill. The rest is for the reply, and for errors of the estimate."""
_AFTER_REFUSAL = 0.75
"""The share of a refused prompt that becomes the budget, unless the model has accepted a longer one."""

Send: TypeAlias = Callable[[Request], Awaitable[Reply]]
MakeRoom: TypeAlias = Callable[[float], Awaitable[None]]
"""Shortens a path for good, given the budget."""


class Accepted(NamedTuple):
    """A request as the model took it, and its reply."""

    truncation: Truncation
    request: Request
    reply: Reply


class Fitter:
    """Sends requests, each cut until it fits.

    Args:
        max_context: The budget. Without it the model's window is, and failing that there is none until a refusal.
    """

    def __init__(self, session: ModelSession, max_context: int | None, emit: Listener) -> None:
        self._session = session
        self._max_context = max_context
        self._emit = emit
        self._learned: dict[str, float] = {}
        """The budgets that refusals have shown. Each purpose has its own, since a replay may skip a purpose's calls."""
        self._under_way: defaultdict[str, set[asyncio.Event]] = defaultdict(set)

    async def ask(
        self, purpose: str, path: list[Step], build: Builder, send: Send, make_room: MakeRoom | None = None
    ) -> Accepted:
        """Send a request about `path`, and again for as long as a refusal leaves something to cut."""
        gauge = Gauge.along(path)
        budget = self._budget(purpose, path)
        refused: tuple[int, ContextOverflow] | None = None
        with self._in_line(purpose) as earlier:
            while True:
                truncation = Truncation()
                request = build(truncation)
                if budget and gauge.estimate(request) > FULL * budget:
                    if make_room:
                        await make_room(budget)
                    truncation = _least_cut(FULL * budget, gauge, path, build)
                    request = build(truncation)
                    self._check_max_context(gauge.estimate(request))
                if refused and request_size(request) >= refused[0]:
                    raise ContextOverflow(f"The task is too long for the model, even alone. {refused[1]}")
                try:
                    return Accepted(truncation, request, await send(request))
                except ContextOverflow as error:
                    refused = request_size(request), error
                    budget = self._learn(purpose, gauge, request)
                    for has_ended in earlier:  # Equal requests are numbered as they are sent, and a replay must agree.
                        await has_ended.wait()

    @property
    def known_budget(self) -> int | None:
        """The budget before any refusal."""
        return self._max_context or self._session.model.context_window

    def _budget(self, purpose: str, path: list[Step]) -> float | None:
        if self._session.replays_by_order:  # Another release fitted the prompts, and no call may come between them.
            return None
        summary = None if self.known_budget else latest_summary(path)
        budgets = [self.known_budget, self._learned.get(purpose), summary and summary.learned_budget]
        return min((budget for budget in budgets if budget), default=None)

    def _learn(self, purpose: str, gauge: Gauge, refused: Request) -> float:
        """Return the budget that a refusal shows, and keep it for later requests."""
        tokens = gauge.estimate(refused)
        budget = max(_AFTER_REFUSAL * tokens, gauge.tokens if gauge.tokens < tokens else 0)
        self._learned[purpose] = min(budget, self._learned.get(purpose, budget))
        notice = f"The model refused a prompt as too long, so prompts are now kept to about {budget:,.0f} tokens."
        self._emit(Event("notice", text=notice))
        return budget

    def _check_max_context(self, tokens: float) -> None:
        if self._max_context and tokens > self._max_context:
            raise ContextOverflow(
                f"The task and the instructions need about {tokens:,.0f} tokens, "
                f"and max_context is {self._max_context:,}. Raise it."
            )

    @contextmanager
    def _in_line(self, purpose: str) -> Iterator[list[asyncio.Event]]:
        """Count a request as under way, and give the ends of those that already are.

        Each purpose has its own line. Otherwise a summary would wait for the request that waits for it.
        """
        line = self._under_way[purpose]
        earlier = list(line)
        has_ended = asyncio.Event()
        line.add(has_ended)
        try:
            yield earlier
        finally:
            line.remove(has_ended)
            has_ended.set()


def _least_cut(tokens: float, gauge: Gauge, path: list[Step], build: Builder) -> Truncation:
    """Return the first truncation that leaves at most this many tokens, or else the tightest."""
    truncations = [Truncation(), *Truncation().tighter(path)]
    return next((each for each in truncations if gauge.estimate(build(each)) <= tokens), truncations[-1])

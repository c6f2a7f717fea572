"""Running an agent on one task: an episode put together, searched, and turned into a result."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import AsyncExitStack
from dataclasses import replace
from functools import partial
from typing import Any, Self

from forestep.agent.resolve import ResolvedAgent, check_tools
from forestep.core import tracing
from forestep.core.approval import Decisions, Paused
from forestep.core.environment import Environment
from forestep.core.errors import Abort, ErrorCode, Halt, ServiceError, Status, UsageError, explain
from forestep.core.events import Event, Listener
from forestep.core.graph import Step
from forestep.core.result import Result
from forestep.core.text import scrub
from forestep.environments.with_tools import toolbox_in
from forestep.models.session import ModelSession
from forestep.policy.live_answer import LiveAnswer
from forestep.policy.prompter import Prompter
from forestep.runs.journal import Journal
from forestep.runs.records import Outcome
from forestep.search.episode import Episode, Oracle

_OUT_OF_ROOM = ("token_limit", "cost_limit", "time_limit", "context_overflow")


class Attempt:
    """Use it inside `async with`, which closes the environment and the model.

    Args:
        journal: Hears every event, and answers the calls that it has seen before.
        earlier: The steps of a conversation that this task continues.
        streams: Whether `on_event` also gets the answer's text, as it is written.
        decisions: For an agent that pauses.
        spent_seconds: Before a pause. The time of the calls that are replayed is part of it.
    """

    def __init__(
        self,
        agent: ResolvedAgent,
        question: str,
        environment: Environment,
        journal: Journal,
        *,
        seed: int,
        on_event: Listener | None = None,
        earlier: Sequence[Step] = (),
        oracle: Oracle | None = None,
        streams: bool = False,
        decisions: Decisions | None = None,
        spent_seconds: float | None = None,
    ) -> None:
        spec = agent.spec
        strategy = agent.strategy
        self._agent = agent
        self._journal = journal
        self._on_event = on_event
        self._session = ModelSession(
            spec.model, self._emit, journal, host=spec.host, limits=spec.limits, seed=seed, temperature=spec.temperature
        )
        self._live = LiveAnswer(self._show) if streams else None
        self._prompter = self._new_prompter()
        self.episode = Episode(
            question,
            environment,
            self._prompter,
            spec.limits,
            self._emit,
            seed=seed,
            earlier=earlier,
            oracle=oracle if strategy.search.uses_oracle else None,
            approve=spec.approve,
            decisions=decisions,
        )
        self._was_paused = spent_seconds is not None
        self._seconds = spent_seconds or 0.0
        """Spent searching, which leaves out loading the model and waiting for the user."""
        self._refused = False
        self._error_code: ErrorCode | None = None
        environment.ask = self._session.generate

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        async with AsyncExitStack() as closing:
            closing.push_async_callback(self._session.close)
            closing.push_async_callback(self.episode.environment.close)
            closing.push_async_callback(self.episode.close)

    async def run(self) -> Result[Any]:
        """Search until the strategy is done or something halts it."""
        check_tools(self._agent, self.episode.environment)
        return await self._turn(self.episode.begin)

    async def follow_up(self, message: str, last: Step) -> Result[Any]:
        """Answer the user's reply to `last`. Steps are counted afresh; tokens, dollars and seconds are not."""
        self._prompter = self._new_prompter()
        return await self._turn(partial(self.episode.follow_up, message, last, self._prompter))

    async def _turn(self, begin: Callable[[], Awaitable[None]]) -> Result[Any]:
        paid_before = self._session.paid
        with tracing.agent_span(self._session.model, self._agent.strategy) as span:
            result = await self._run_turn(begin)
            tracing.note_result(span, self.episode.question, result, self._session.paid.tokens_since(paid_before))
        return result

    async def _run_turn(self, begin: Callable[[], Awaitable[None]]) -> Result[Any]:
        try:
            await self._load()
            await self._search(begin)
        except Halt as halt:
            return self.result(halt)
        except (UsageError, Abort):
            raise
        except Exception as error:
            if not self._agent.spec.environment:
                raise
            culprit = "model" if error is self._session.failure else "environment"
            return self.result(Halt(f"The {culprit} failed: {explain(error)}", "error"))
        return self.result()

    def result(self, halt: Halt | None = None) -> Result[Any]:
        """The result as the episode stands. A limit that leaves an answer in hand still counts as answered."""
        strategy = self._agent.strategy
        last = halt.step if isinstance(halt, Paused) else strategy.search.choose(self.episode)
        self.episode.mark_chosen(last)
        status: Status = last.ending or "dead_end"
        error = None
        if halt:
            self._refused = isinstance(halt, ServiceError) and halt.refused
            self._error_code = halt.code
            error = scrub(explain(halt))
            keeps_answer = status == "answered" and halt.status in _OUT_OF_ROOM
            if not keeps_answer:
                status = halt.status
        elif status != "answered":
            error = self.episode.describe_ending(last)
        replayed_seconds = 0.0 if self._was_paused else self._session.replayed_seconds
        return Result(
            answer=self._agent.spec.prompt.result_answer(last),
            status=status,
            error=error,
            usage=self._session.usage,
            seconds=self._seconds + replayed_seconds,
            strategy=str(strategy),
            graph=self.episode.graph,
            last=last,
            pending=halt.pending if isinstance(halt, Paused) else [],
        )

    def outcome(self, result: Result[Any], task: str, repeat: int) -> Outcome:
        """The row that a run stores for this attempt, before it is scored."""
        toolbox = toolbox_in(self.episode.environment)
        unfinished = toolbox.unfinished.values() if toolbox else ()
        unfinished_writes = "; ".join(map(str, unfinished)) or None
        outcome = Outcome.of(result, task, repeat)
        return replace(
            outcome,
            unfinished_writes=unfinished_writes,
            warning=self.episode.warning,
            refused=self._refused,
            error_code=self._error_code,
        )

    def _new_prompter(self) -> Prompter:
        spec = self._agent.spec
        strategy = self._agent.strategy
        return Prompter(
            strategy.policy, strategy.context, spec.prompt, self._session, self._emit, spec.tool_calls, self._live
        )

    async def _load(self) -> None:
        """A search that seems not to need the model leaves it to be loaded when something asks it."""
        if self._agent.strategy.search.uses_model:
            await self._session.open()
        await self._agent.strategy.check_encoders(self._session.model)
        await self._prompter.prepare()

    async def _search(self, begin: Callable[[], Awaitable[None]]) -> None:
        max_seconds = self.episode.limits.max_seconds
        started = time.monotonic()
        try:
            async with asyncio.timeout(max_seconds and max_seconds - self._seconds) as clock:
                await begin()
                await self._agent.strategy.search.search(self.episode)
        except TimeoutError:
            if not clock.expired():
                raise
            raise Halt(f"The limit of {max_seconds:g} seconds was reached.", "time_limit") from None
        finally:
            self._seconds += time.monotonic() - started

    def _emit(self, event: Event) -> None:
        if self._on_event:
            self._on_event(event)
        self._journal.hear(event)

    def _show(self, piece: str) -> None:
        if self._on_event:
            self._on_event(Event("text", text=piece))

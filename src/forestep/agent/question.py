"""One unscored question, as `Agent.run`, `forestep run` and a server ask it."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from forestep.agent.attempt import Attempt
from forestep.agent.resolve import ResolvedAgent
from forestep.core.errors import Halt, UsageError
from forestep.core.events import Event, Listener
from forestep.core.graph import Step
from forestep.core.result import Result
from forestep.core.task import Task
from forestep.core.text import digest, scrub, without_surrogates
from forestep.runs.journal import Journal

_NEVER_APPROVED = "Not run: it was waiting for approval when the user wrote again."


@dataclass(frozen=True)
class Asking:
    text: str
    earlier: Sequence[Step] = ()
    """The steps of the conversation that it continues."""
    on_event: Listener | None = None
    streams: bool = False
    """Whether `on_event` also gets the answer's text."""


def conversation_of(previous: Result[Any] | None) -> list[Step]:
    if previous is None:
        return []
    if not isinstance(previous, Result):
        raise UsageError(f"previous must be the Result of an earlier run, not a {type(previous).__name__}.")
    *steps, last = previous.graph.path(previous.last)
    if previous.status == "paused":
        calls = [replace(call, observation=call.observation or _NEVER_APPROVED, failed=True) for call in last.calls]
        last = replace(last, calls=calls)
    return [*steps, last]


class Question:
    """This one keeps nothing."""

    def __init__(self, agent: ResolvedAgent, asking: Asking) -> None:
        self._agent = agent
        self._earlier = asking.earlier
        self._streams = asking.streams
        self._listener = asking.on_event
        self._task = _as_task(asking.text, asking.earlier)
        self._shown = 0
        self.interrupted: Result[Any] | None = None
        """The result so far, if `solve` was cancelled."""

    async def solve(self) -> Result[Any]:
        result = await self._solve()
        if self._streams and result.status == "answered":
            rest = scrub(result.last.answer or "")[self._shown :]
            if rest:
                self._on_event(Event("text", text=rest))
        return result

    async def _solve(self) -> Result[Any]:
        return await self._attempt(self._agent, Journal())

    async def _attempt(self, agent: ResolvedAgent, journal: Journal, **options: Any) -> Result[Any]:
        attempt = Attempt(
            agent,
            self._task.question,
            agent.spec.make_environment(self._task, journal),
            journal,
            seed=agent.spec.seed,
            on_event=self._on_event,
            earlier=self._earlier,
            streams=self._streams,
            **options,
        )

        async def end(result: Result[Any]) -> Result[Any]:
            journal.finish(attempt.outcome(result, self._task.id, repeat=0), result.graph, result.last)
            return await self._keep(result)

        async with attempt:
            try:
                result = await attempt.run()
            except asyncio.CancelledError:
                self.interrupted = await end(attempt.result(Halt("Interrupted.", "interrupted")))
                raise
            return await end(result)

    async def _keep(self, result: Result[Any]) -> Result[Any]:
        return result

    def _on_event(self, event: Event) -> None:
        if event.kind == "text":
            self._shown += len(event.text)
        if self._listener:
            self._listener(event)


def _as_task(text: str, earlier: Sequence[Step]) -> Task:
    """The same words in another conversation are another task."""
    if not isinstance(text, str) or not text.strip():
        raise UsageError("The question must be text, and not empty.")
    text = without_surrogates(text)
    conversation = [(step.text, step.answer) for step in earlier]
    return Task(digest(text, *conversation)[:8], text)  # With any key in it, since what is hidden may change.

"""What an agent is asked, and who is on the other side."""

import secrets
import time
from collections.abc import Callable, Coroutine, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

from forestep.agent.delegation import Outer
from forestep.core.approval import Decision
from forestep.core.environment import Environment
from forestep.core.events import Event, Listener
from forestep.core.graph import Step
from forestep.core.model import Message
from forestep.core.result import Result
from forestep.core.task import Task
from forestep.core.text import scrub
from forestep.runs.records import Outcome
from forestep.search.episode import Episode


class Examiner(Protocol):
    """What an evaluation adds to a session: it plays the user, and scores the result."""

    async def prepare(self) -> None:
        """Do what must come before the environment is made."""

    async def watch(self, environment: Environment) -> None:
        """Note the state in which the environment begins."""

    async def is_right(self, episode: Episode, leaf: Step) -> bool:
        """Say whether a path's answer is the expected one, for `feedback=oracle`."""

    async def reply(self, result: Result[Any]) -> Message | None:
        """Return the user's next message, or None to end the conversation."""

    async def score(self, episode: Episode, result: Result[Any]) -> None:
        """Score the result, while the environment is still open."""

    def completed(self, outcome: Outcome) -> Outcome:
        """Return the outcome with its score, and with the usage of the judge and the user."""


@dataclass
class Session:
    """What an agent is asked, and who is on the other side.

    Attributes:
        task: Its `data` is the run's `deps`.
        earlier: The steps of a conversation that the task continues.
        name: The conversation's, if it is stored.
        run_id: Names this run among all others. Those of live runs sort by their time.
        pinned: Parts of the conversation that no shortened prompt leaves out.
        seed: In place of the one that comes from the agent's own.
        streams: Whether `on_event` also gets the answer's text, as it is written.
        on_interrupt: Gets the result so far, if the run is cancelled.
        keep: Stores the result before the environment is closed, and returns it as the caller is to get it.
        decisions: The verdicts on calls, in a run that may pause.
        spent_seconds: The time used before a pause. It includes that of the calls that are now replayed.
        outer: In a sub-agent's run, the episode that called it.
        so_far: Set while it runs. Returns the result that it would have, were it interrupted now.
    """

    task: Task
    earlier: Sequence[Step] = ()
    name: str | None = None
    run_id: str = field(default_factory=lambda: f"{time.time_ns() // 1_000_000:011x}{secrets.token_hex(10)}")
    pinned: tuple[str, ...] = ()
    seed: int | None = None
    examiner: Examiner | None = None
    on_event: Listener | None = None
    streams: bool = False
    on_interrupt: Callable[[Result[Any]], object] | None = None
    keep: Callable[[Result[Any]], Coroutine[Any, Any, Result[Any]]] | None = None
    decisions: dict[str, Decision] | None = None
    spent_seconds: float | None = None
    outer: Outer | None = None
    so_far: Callable[[], Result[Any]] = field(init=False, repr=False, compare=False)
    _characters_shown: int = 0

    @property
    def opening(self) -> Task:
        """The task with the conversation's first message, which is how an evaluation has it throughout."""
        if not self.earlier:
            return self.task
        return replace(self.task, question=self.earlier[0].text, files=self.earlier[0].files)

    @property
    def is_evaluated(self) -> bool:
        return self.outer.is_evaluated if self.outer else self.examiner is not None

    def emit(self, event: Event) -> None:
        if self.on_event:
            self.on_event(event)

    def show(self, piece: str) -> None:
        """Stream a piece of the answer."""
        self._characters_shown += len(piece)
        self.emit(Event("text", text=piece))

    def show_rest(self, result: Result[Any]) -> None:
        """Stream whatever part of the answer was not streamed as it was written."""
        if self.streams and result.status == "answered":
            rest = scrub(result.last.answer or "")[self._characters_shown :]
            if rest:
                self.show(rest)

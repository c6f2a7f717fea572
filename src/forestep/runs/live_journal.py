"""The journal of a run outside any evaluation. It is kept in memory, to be recorded or to travel with a pause."""

from collections.abc import Awaitable, Callable, Container
from dataclasses import replace

from forestep.core.environment import Observation
from forestep.core.graph import Call
from forestep.core.model import Reply, Request
from forestep.core.secrets import mask
from forestep.runs.journal import PromptInputs, RecordingJournal, Saved
from forestep.runs.records import Outcome


class LiveJournal(RecordingJournal):
    """`persist` is awaited before each write runs, and must make `saved` durable or raise."""

    def __init__(self, saved: Saved, persist: Callable[[], Awaitable[None]] | None = None) -> None:
        super().__init__(saved)
        self.exchanges: list[tuple[Request, Reply]] = []
        """The model calls that were not replayed."""
        self.episode: tuple[Outcome, str, int, str] | None = None
        self._persist = persist

    def expect_writes(self, writers: Container[str], inputs: PromptInputs) -> PromptInputs:
        """After a pause the data may have changed, but the prompts must not, or they would be paid for again."""
        return super().expect_writes(writers, self.saved.inputs or inputs)

    def save_inputs(self, inputs: PromptInputs) -> None:
        self.saved = replace(self.saved, inputs=inputs)

    def save_reply(self, request: Request, reply: Reply) -> None:
        self.saved.replies[reply.key] = reply
        self.exchanges.append((request, reply))

    async def begin(self, key: str, call: Call) -> None:
        self.saved.calls[key] = mask(str(call))
        self.saved.results[key] = None
        if self._persist is None:
            return
        try:
            await self._persist()
        except Exception:
            del self.saved.calls[key], self.saved.results[key]  # It never began.
            raise

    def save_result(self, key: str, call: Call, result: Observation) -> None:
        self.saved.calls[key] = mask(str(call))
        self.saved.results[key] = result

    async def after_write(self) -> None:
        if self._persist:
            await self._persist()

    def save_episode(self, outcome: Outcome, steps: str, last: int, events: str) -> None:
        self.episode = (outcome, steps, last, events)

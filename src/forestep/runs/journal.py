"""An episode's model replies and tool results, kept so that a resumed episode repeats neither."""

import json
from collections.abc import Awaitable, Callable, Container
from dataclasses import dataclass, field
from typing import Any

from forestep.core.environment import Observation
from forestep.core.errors import Halt
from forestep.core.events import Event
from forestep.core.files import File
from forestep.core.graph import Call, files_to_store
from forestep.core.model import SUMMARY, Reply, Request
from forestep.core.prompts import wording
from forestep.core.result import STEPS, Result
from forestep.core.secrets import mask
from forestep.core.text import digest
from forestep.runs.records import Outcome


@dataclass(frozen=True)
class PromptInputs:
    """What an episode's tools add to its prompts. It may show data, such as sample rows, that their writes change."""

    instructions: str
    examples: list[str]


@dataclass
class Saved:
    """What an episode has done so far, by key. A write that began and never returned has no result."""

    replies: dict[str, Reply] = field(default_factory=dict)
    """In the order in which they arrived."""
    results: dict[str, Observation | None] = field(default_factory=dict)
    calls: dict[str, str] = field(default_factory=dict)
    inputs: PromptInputs | None = None
    wording: str = ""
    """The `wording` of the prompts that the replies answer. Empty if the release that saved them did not note it."""
    shown: str | None = None
    """For a stored run in another wording: all that its requests held, to check a replay's observations against."""

    def calls_that_ran(self, tools: Container[str]) -> dict[str, str]:
        """Return the calls to these tools, apart from those that an approver refused."""
        calls = {}
        for key, call in self.calls.items():
            result = self.results[key]
            was_refused = result is not None and result.refused
            if call.partition("(")[0] in tools and not was_refused:
                calls[key] = call
        return calls


class Journal:
    """A journal in memory. It answers from what was `saved` before, and adds to that. `StoredJournal` is in SQLite.

    Args:
        is_live: The run may be recorded or paused. Only then are its model calls kept. It goes on with its saved
            prompt inputs even before any write, so that no reply is paid for twice.

    Attributes:
        requests: A live run's model calls that were not replayed, by key.
        persist: Awaited before and after each write. It must make `saved` durable, or raise.
        has_written: Whether a write has begun that was not replayed.
        outcome: The episode's row, once it has ended.
        scope: What its keys begin with. That of a sub-agent ends in a slash.
    """

    scope = ""

    def __init__(self, saved: Saved | None = None, *, is_live: bool = False) -> None:
        self.saved = saved or Saved()
        self.requests: dict[str, Request] = {}
        self.persist: Callable[[], Awaitable[None]] | None = None
        self.has_written = False
        self.outcome: Outcome | None = None
        self._result: Result[Any] | None = None
        self._is_live = is_live
        self._events: list[tuple[str, int | None, object]] = []
        self._earlier_writes: dict[str, str] = {}
        self._to_replay: set[str] = set()
        self._unmatched: list[str] = []
        """The digests of saved requests in another wording, oldest first, until the replay has come to them."""
        self._matched: dict[str, str] = {}
        if is_live:
            self._expect_replies()

    def expect_writes(self, writers: Container[str], inputs: PromptInputs) -> PromptInputs:
        """Guard the replay of calls to these tools, and return the inputs to use: after a write, those from before."""
        self._earlier_writes = self.saved.calls_that_ran(writers)
        if self._earlier_writes:
            self._to_replay.update(self._earlier_writes)
            if not self._is_live:
                self._expect_replies()
        if self.saved.inputs and (self._earlier_writes or self._is_live):
            return self.saved.inputs
        self.save_inputs(inputs)  # Until it has written, the model had better see the data as it is now.
        return inputs

    @property
    def is_replaying(self) -> bool:
        """Whether a guarded replay has yet to come to the end of its record."""
        return bool(self._to_replay)

    def replays_by_order(self, scope: str) -> bool:
        """Say whether replies to another release's prompts are still to be handed out in a scope."""
        return any(_scope_of(request) == scope for request in self._unmatched)

    def check_replay(self) -> None:
        """Halt a resumed episode that has left its recorded course. Call it before anything new.

        Off its course, the model would decide afresh, not knowing of an earlier write, and could make it again.
        """
        if self._to_replay and self._is_live:
            raise Halt(
                "The run's replay differs from its record, so it was stopped before it could write. "
                "Its environment must give the same results each time.",
                "error",
                "diverged",
            )
        if self._to_replay:
            raise Halt(
                f"This episode had already run {'; '.join(self._earlier_writes.values())}, and its replay now differs "
                "from the record, so it was stopped before it could write again. Something that the model is shown has "
                "changed. Undo that, or check what was written and choose a new --out.",
                "error",
                "diverged",
            )

    def before_call(self) -> None:
        """Raise `Abort` if the whole run may not go on. It is called before a model is paid."""

    def reply(self, key: str) -> Reply | None:
        key = self._key_as_saved(key)
        self._to_replay.discard(key)
        return self.saved.replies.get(key)

    def save_reply(self, request: Request, reply: Reply) -> None:
        if self._is_live:
            self.saved.replies[reply.key] = reply
            self.requests[reply.key] = request

    def save_inputs(self, inputs: PromptInputs) -> None:
        self.saved.inputs = inputs

    def result(self, key: str) -> Observation | None:
        self._to_replay.discard(key)
        return self.saved.results.get(key)

    def was_begun(self, key: str) -> bool:
        return key in self.saved.results

    async def begin(self, key: str, call: Call) -> None:
        """Record that a call which writes is about to run."""
        self._keep_call(key, call, None)
        try:
            if self.persist:
                await self.persist()
        except BaseException:
            del self.saved.calls[key], self.saved.results[key]  # It never began.
            raise
        self.has_written = True

    def save_result(self, key: str, call: Call, result: Observation) -> None:
        self._keep_call(key, call, result)

    def save_note(self, key: str, text: str) -> None:
        """Save a text that a replay needs besides the results. `result` gives it back."""
        self.save_result(key, Call("[note]", {}), Observation(text))

    async def after_write(self) -> None:
        """Make the saved result of a call that writes durable."""
        if self.persist:
            await self.persist()

    def hear(self, event: Event) -> None:
        if self._unmatched and event.call and self._is_news(event.call.result):
            self._unmatched.clear()  # More than the wording has changed, so the saved replies no longer hold.
        self._events.append((event.kind, event.step.id if event.step else None, _detail(event)))

    def finish(self, outcome: Outcome, result: Result[Any]) -> None:
        """Save the episode's end."""
        self.outcome = outcome
        self._result = result

    def trace(self) -> tuple[str, int, str]:
        """Return a finished episode as a run stores it: its steps, the id of its chosen step, and its events."""
        assert self._result
        steps = STEPS.dump_json(list(self._result.graph), exclude_defaults=True).decode()
        return steps, self._result.last.id, json.dumps(self._events)

    @property
    def files(self) -> list[File]:
        """The images and PDFs to which a finished episode's steps refer."""
        assert self._result
        return list(dict.fromkeys(files_to_store(self._result.graph)))

    def _expect_replies(self) -> None:
        """Hold the replay to the saved replies, even if another release worded their requests."""
        own = [key for key in self.saved.replies if not _scope_of(key)]  # Sub-agents at work together have no order.
        self._to_replay.update(own[-1:])
        if self.saved.wording != wording():
            in_order = [key for key in self.saved.replies if not _scope_of(key).endswith(f"{SUMMARY}/")]
            self._unmatched = list(dict.fromkeys(key.rpartition("-")[0] for key in in_order))

    def _is_news(self, observation: str) -> bool:
        is_saved = any(result and result.text == observation for result in self.saved.results.values())
        return self.saved.shown is not None and observation not in self.saved.shown and not is_saved

    def _key_as_saved(self, key: str) -> str:
        """Return the key under which a request was saved. Reworded requests are matched by their order.

        A wrong match cannot repeat a write: the calls that follow from it must still be those of the record.
        """
        request, _, number = key.rpartition("-")
        if key in self.saved.replies:
            if request in self._unmatched:
                self._unmatched.remove(request)
            return key
        alike = (saved for saved in self._unmatched if _scope_of(saved) == _scope_of(request))
        if request not in self._matched and (oldest := next(alike, None)):
            self._matched[request] = oldest
            self._unmatched.remove(oldest)
        return f"{self._matched[request]}-{number}" if request in self._matched else key

    def _keep_call(self, key: str, call: Call, result: Observation | None) -> None:
        self.saved.calls[key] = mask(str(call))
        self.saved.results[key] = result


def _scope_of(key: str) -> str:
    return key[: key.rfind("/") + 1]


def call_key(call: Call, count: int) -> str:
    """Return the key of a call's result, where the episode makes that call for the `count`th time."""
    return digest(call.key, count)


def _detail(event: Event) -> object:
    """Return just enough of an event to find the rest in the trace."""
    if event.reply:
        return event.reply.key
    if event.call:
        return event.call.id
    if event.step and event.kind == "step_valued":
        return event.step.value, event.step.q, event.step.visits
    return event.text or None

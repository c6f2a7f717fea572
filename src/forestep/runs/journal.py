"""An episode's memory across restarts."""

import json
from collections.abc import Container
from dataclasses import dataclass, field

from forestep.core.environment import Observation
from forestep.core.events import Event
from forestep.core.graph import Call, Graph, Step
from forestep.core.model import Reply, Request
from forestep.core.result import STEPS
from forestep.runs.records import Outcome
from forestep.runs.replay_guard import ReplayGuard


@dataclass(frozen=True)
class PromptInputs:
    """What an episode's tools add to its prompts. It may show data, such as sample rows, that their writes change."""

    instructions: str
    examples: list[str]


class Journal:
    """Where replies and tool results are kept, so that a resumed episode repeats neither. This one keeps nothing."""

    def expect_writes(self, writers: Container[str], inputs: PromptInputs) -> PromptInputs:
        """Guard the replay of calls to these tools. Gives the `inputs` to use: after a write, those from before it."""
        return inputs

    def check_replay(self) -> None:
        """Called before anything new is acted on. Raises `Halt` if the replay has diverged after a write."""

    def reply(self, key: str) -> Reply | None:
        return None

    def before_call(self) -> None:
        """Called before a model is paid. Raises `Abort` if the whole run may not go on."""

    def save_reply(self, request: Request, reply: Reply) -> None:
        pass

    def result(self, key: str) -> Observation | None:
        return None

    def was_begun(self, key: str) -> bool:
        return False

    async def begin(self, key: str, call: Call) -> None:
        """Record, durably, that a call which writes is about to run."""

    def save_result(self, key: str, call: Call, result: Observation) -> None:
        pass

    async def after_write(self) -> None:
        """Called once the result of a call that writes is saved."""

    def hear(self, event: Event) -> None:
        pass

    def finish(self, outcome: Outcome, graph: Graph, last: Step) -> None:
        """Save the episode's end. `last` is the end of its chosen path."""


@dataclass(frozen=True)
class Saved:
    """What an unfinished episode has done so far, by key. A write that began and never returned has no result."""

    replies: dict[str, Reply] = field(default_factory=dict)
    """In the order in which they arrived."""
    results: dict[str, Observation | None] = field(default_factory=dict)
    calls: dict[str, str] = field(default_factory=dict)
    inputs: PromptInputs | None = None

    def calls_that_ran(self, tools: Container[str]) -> dict[str, str]:
        """The calls to these tools, apart from those that an approver refused."""
        calls = {}
        for key, call in self.calls.items():
            result = self.results[key]
            was_refused = result is not None and result.refused
            if call.partition("(")[0] in tools and not was_refused:
                calls[key] = call
        return calls


class RecordingJournal(Journal):
    """Answers from what was `saved` before, and keeps the trace. Subclasses write to a run, here or through Ray."""

    def __init__(self, saved: Saved) -> None:
        self.saved = saved
        self._guard = ReplayGuard({})
        self._events: list[tuple[str, int | None, object]] = []

    def expect_writes(self, writers: Container[str], inputs: PromptInputs) -> PromptInputs:
        writes = self.saved.calls_that_ran(writers)
        self._guard = ReplayGuard(writes, next(reversed(self.saved.replies), None))
        if writes and self.saved.inputs:
            return self.saved.inputs
        self.save_inputs(inputs)  # Until it has written, the model had better see the data as it is now.
        return inputs

    def check_replay(self) -> None:
        self._guard.check()

    def reply(self, key: str) -> Reply | None:
        self._guard.replayed(key)
        return self.saved.replies.get(key)

    def result(self, key: str) -> Observation | None:
        self._guard.replayed(key)
        return self.saved.results.get(key)

    def was_begun(self, key: str) -> bool:
        return key in self.saved.results

    def hear(self, event: Event) -> None:
        step_id = event.step.id if event.step else None
        self._events.append((event.kind, step_id, _detail(event)))

    def finish(self, outcome: Outcome, graph: Graph, last: Step) -> None:
        steps = STEPS.dump_json(list(graph), exclude_defaults=True).decode()
        self.save_episode(outcome, steps, last.id, json.dumps(self._events))

    def save_inputs(self, inputs: PromptInputs) -> None:
        raise NotImplementedError

    def save_episode(self, outcome: Outcome, steps: str, last: int, events: str) -> None:
        raise NotImplementedError


def _detail(event: Event) -> object:
    """Just enough of an event to find the rest in the trace."""
    if event.reply:
        return event.reply.key
    if event.call:
        return event.call.id
    if event.step and event.kind == "step_valued":
        return event.step.value, event.step.q, event.step.visits
    return event.text or None

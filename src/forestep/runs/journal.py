"""An episode's memory across restarts."""

import json
from dataclasses import dataclass

from forestep.core.environment import Observation
from forestep.core.events import Event
from forestep.core.graph import Call, Graph, Step
from forestep.core.model import Reply, Request
from forestep.runs.records import STEPS, Outcome


class Journal:
    """Where replies and tool results are kept, so that a resumed episode repeats neither. This one keeps nothing."""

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

    def hear(self, event: Event) -> None:
        pass

    def finish(self, outcome: Outcome, graph: Graph, last: Step) -> None:
        """Save the episode's end. `last` is the end of its chosen path."""


@dataclass(frozen=True)
class Saved:
    """What an unfinished episode has done so far, by key. A write that began and never returned has no result."""

    replies: dict[str, Reply]
    results: dict[str, Observation | None]


class RecordingJournal(Journal):
    """A journal that keeps the episode's trace, for a run in this process or in another."""

    def __init__(self) -> None:
        self._events: list[tuple[str, int | None, object]] = []

    def hear(self, event: Event) -> None:
        step_id = event.step.id if event.step else None
        self._events.append((event.kind, step_id, _detail(event)))

    def finish(self, outcome: Outcome, graph: Graph, last: Step) -> None:
        steps = STEPS.dump_json(list(graph), exclude_defaults=True).decode()
        self.save_episode(outcome, steps, last.id, json.dumps(self._events))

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

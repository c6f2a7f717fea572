"""Replacing a path's oldest steps by a summary.

One summary frees about half of the budget. Until the next, each prompt extends the one before, so caches hit.
"""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import cache
from typing import NamedTuple, TypeAlias, TypeVar

from pydantic import TypeAdapter

from forestep.core.events import Event, Listener
from forestep.core.graph import Call, Step, Summary
from forestep.core.prompts import render
from forestep.core.text import result_id, shorten
from forestep.models.session import ModelSession
from forestep.policy.fitting import FULL
from forestep.policy.tokens import Gauge, request_size, step_size, text_size
from forestep.policy.truncation import BRIEFEST, Builder, Truncation, latest_summary

T = TypeVar("T")

# Shares of the budget.
_LEFT = 0.38
"""What a prompt still holds once the oldest steps have gone."""
_LEAST_FREED = 0.1
_MOST_READ = 0.8
"""The longest prompt that is summarised at once. A longer history, such as a client's, takes several strides."""
_FOR_NOTES = 0.1
_FOR_MESSAGES_AND_WRITES = 0.4
"""Either may take what the other leaves of its half."""
_FOR_READS = 0.05

_MOST_NOTE_TOKENS = 4000
_LISTED_CHARACTERS = 250
_LESSONS = ("reflection", "critique")
_SUMMARY = TypeAdapter(Summary)


class Notes(NamedTuple):
    """What the model wrote on a path, which may be nothing."""

    text: str = ""
    model_calls: tuple[str, ...] = ()


WriteNotes: TypeAlias = Callable[[list[Step], int], Awaitable[Notes]]
"""Asks for notes on a path, of at most some tokens."""


class Summariser:
    """Writes one episode's summaries. Branches that replace the same steps share the notes on them."""

    def __init__(
        self, write_notes: WriteNotes, is_write: Callable[[Call], bool], session: ModelSession, emit: Listener
    ) -> None:
        self._write_notes = write_notes
        self._is_write = is_write
        self._session = session
        self._emit = emit
        self._lock = asyncio.Lock()
        self._notes: dict[tuple[Step, Summary | None], Notes] = {}
        self._restored_calls: set[str] = set()
        self._result_id = cache(result_id)  # Each summary lists hundreds of the same large results.

    async def make_room(self, path: list[Step], build: Builder, budget: float, *, is_learned: bool) -> None:
        """Summarise until the prompt after `path` fits, or too little is left to replace.

        The summary goes on the path's last step. On an earlier one it would change other branches' prompts.
        """
        gauge = Gauge.along(path)
        last = path[-1]
        async with self._lock:
            while end := _end_of_stride(path, build, gauge, budget):
                summary = await self._summary(path, end, gauge, budget)
                earlier_calls = last.summary.model_calls if last.summary else ()
                last.summary = replace(
                    summary,
                    model_calls=(*earlier_calls, *summary.model_calls),
                    learned_budget=budget if is_learned else None,
                )
                self._session.save_note(_name_after(last), _SUMMARY.dump_json(last.summary).decode())
                self._emit(Event("notice", text=_announcement(summary)))

    def restore(self, step: Step) -> None:
        """Give a step the summary that another release wrote after it. This one might not choose the same steps."""
        if saved := self._session.saved_note(_name_after(step)):
            step.summary = _SUMMARY.validate_json(saved)
            for key in set(step.summary.model_calls) - self._restored_calls:
                self._restored_calls.add(key)
                self._session.count_skipped(key)

    async def _summary(self, path: list[Step], end: int, gauge: Gauge, budget: float) -> Summary:
        previous = latest_summary(path)
        *earlier, last = path[:end]
        most_tokens = min(_MOST_NOTE_TOKENS, int(_FOR_NOTES * budget))
        if (last, previous) not in self._notes:
            as_shown = [*earlier, replace(last, summary=previous)]
            self._notes[last, previous] = await self._write_notes(as_shown, most_tokens)
        written = self._notes[last, previous]
        notes = shorten(written.text, int(most_tokens / gauge.rate)) or (previous.notes if previous else "")
        kept, text = self._kept_steps_and_text(path, end, notes, gauge.room(budget))
        return Summary(end, kept, notes, text, written.model_calls)

    def _kept_steps_and_text(self, path: list[Step], end: int, notes: str, room: float) -> tuple[tuple[int, ...], str]:
        writes, reads = self._writes_and_reads(path[:end])
        share = _FOR_MESSAGES_AND_WRITES * room
        for_writes = sum(map(text_size, _newest_within(share / 2, writes, self._with_result)))
        kept, left = _kept_steps(path, end, share - for_writes)
        listed = _newest_within(for_writes + left, writes, self._with_result)
        messages = [step.text for step in path[:end] if step.kind == "task" and step.depth not in kept]
        text = render(
            "policy/prompts/summary",
            notes=notes,
            writes=listed,
            unlisted=Counter(call.tool for call in writes[: len(writes) - len(listed)]),
            removed_messages=len(messages),
            messages=_newest_within(_FOR_READS * room, messages, lambda text: f"{result_id(text)}: {_start(text)}"),
            reads=_newest_within(_FOR_READS * room, reads, self._with_id),
        )
        return kept, text

    def _writes_and_reads(self, steps: list[Step]) -> tuple[list[Call], list[Call]]:
        """Return every write, also those that failed or were refused, and the reads that worked."""
        writes: list[Call] = []
        reads: list[Call] = []
        for call in (call for step in steps for call in step.calls if not call.rereads):
            if call.inner:
                writes += call.inner.writes()
            if self._is_write(call) and not call.inner:
                writes.append(call)
            elif not call.failed:
                reads.append(call)
        return writes, reads

    def _with_id(self, call: Call) -> str:
        doubt = " (it may or may not have taken effect)" if call.unsure else ""
        return f"{_start(str(call))}{doubt} gave result {self._result_id(call.whole_result)}"

    def _with_result(self, call: Call) -> str:
        """Describe a write. Only its result says whether it was refused, or ran with corrected arguments."""
        return f"{self._with_id(call)}: {_start(call.whole_result)}"


def _name_after(step: Step) -> str:
    return f"summary after {step.id}"


def _end_of_stride(path: list[Step], build: Builder, gauge: Gauge, budget: float) -> int | None:
    """Return how many of the path's first steps the next summary replaces, or None if there is to be none."""
    request = build(Truncation())
    if gauge.estimate(request) <= FULL * budget:
        return None
    previous = latest_summary(path)
    start = previous.end if previous else 1
    sizes = [step_size(step) for step in path[start:]]
    room = gauge.room(budget)
    fixed = request_size(request) - sum(sizes)
    most_freed = min(request_size(request) - _LEFT * room, _MOST_READ * room - fixed)
    count = 0
    freed = 0
    for size in sizes[: max(0, _first_to_stay(path) - start)]:
        if freed + size > most_freed and freed >= _LEAST_FREED * room:
            break
        count += 1
        freed += size
    cutting_is_enough = gauge.estimate(build(Truncation(results=BRIEFEST))) <= FULL * budget
    if not count or (freed < _LEAST_FREED * room and cutting_is_enough):
        return None
    return start + count


def _first_to_stay(path: list[Step]) -> int:
    """Return the depth of the last step that was no rejected reply. Its predictions are still open."""
    return next(depth for depth in reversed(range(len(path))) if path[depth].kind != "rejected")


def _kept_steps(path: list[Step], end: int, room: float) -> tuple[tuple[int, ...], float]:
    """Return the depths of the replaced steps that are still shown, and the bytes that they leave of `room`.

    The present task and its lessons stay. So do the user's other messages: the first, and then from the newest back.
    """
    *messages, task = [depth for depth, step in enumerate(path) if step.kind == "task"]
    kept = [depth for depth in range(task, end) if depth == task or path[depth].kind in _LESSONS]
    messages = [depth for depth in messages if depth < end]
    for depth in [*messages[:1], *reversed(messages[1:])]:
        if (size := step_size(path[depth])) <= room:
            kept.append(depth)
            room -= size
    return tuple(sorted(kept)), room


def _newest_within(room: float, items: list[T], describe: Callable[[T], str]) -> list[str]:
    """Return a line for each of the last items, as many as fit in this many bytes."""
    fitting = []
    for line in map(describe, reversed(items)):
        room -= text_size(line)
        if room < 0:
            break
        fitting.append(line)
    return fitting[::-1]


def _start(text: str) -> str:
    line = " ".join(text[:_LISTED_CHARACTERS].split())
    return line if len(text) <= _LISTED_CHARACTERS else f"{line} ..."


def _announcement(summary: Summary) -> str:
    fate = "summarised" if summary.notes else "left out, with no summary by the model"
    return f"The prompt was nearly full, so its oldest steps are {fate}."

"""Replacing a path's oldest steps by a summary.

One summary frees about half of the budget. Until the next, each prompt extends the one before, so caches hit.
"""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import TypeAlias

from forestep.core.events import Event, Listener
from forestep.core.graph import Call, Step, Summary
from forestep.core.prompts import render
from forestep.core.text import result_id, shorten
from forestep.policy.fitting import FULL
from forestep.policy.tokens import Gauge, request_size, step_size, text_size
from forestep.policy.truncation import BRIEFEST, Builder, Truncation, latest_summary

# Shares of the budget.
_LEFT = 0.38
"""What a prompt still holds once the oldest steps have gone."""
_LEAST_FREED = 0.1
_MOST_READ = 0.8
"""The longest prompt that is summarised at once. A longer history, such as a client's, takes several strides."""
_FOR_NOTES = 0.1
_FOR_MESSAGES_AND_WRITES = 0.4
_FOR_READS = 0.05

_MOST_NOTE_TOKENS = 4000
_LESSONS = ("reflection", "critique")

WriteNotes: TypeAlias = Callable[[list[Step], int], Awaitable[tuple[str, str]]]
"""Asks for notes on a path, of at most some tokens. Returns them, or nothing, with the key of the model call."""


class Summariser:
    """Writes one episode's summaries. Branches that replace the same steps share one."""

    def __init__(self, write_notes: WriteNotes, is_write: Callable[[Call], bool], emit: Listener) -> None:
        self._write_notes = write_notes
        self._is_write = is_write
        self._emit = emit
        self._lock = asyncio.Lock()
        self._notes: dict[tuple[Step, Summary | None], tuple[str, str]] = {}

    async def make_room(self, path: list[Step], build: Builder, budget: float) -> None:
        """Summarise until the prompt after `path` fits, or too little is left to replace.

        The summary goes on the path's last step. On an earlier one it would change other branches' prompts.
        """
        gauge = Gauge.along(path)
        async with self._lock:
            while end := _end_of_stride(path, build, gauge, budget):
                path[-1].summary = await self._summary(path, end, gauge, budget)
                self._emit(Event("notice", text=_announcement(path[-1].summary)))

    async def _summary(self, path: list[Step], end: int, gauge: Gauge, budget: float) -> Summary:
        previous = latest_summary(path)
        *earlier, last = replaced = path[:end]
        most_tokens = min(_MOST_NOTE_TOKENS, int(_FOR_NOTES * budget))
        if (last, previous) not in self._notes:
            as_shown = [*earlier, replace(last, summary=previous)]
            self._notes[last, previous] = await self._write_notes(as_shown, most_tokens)
        written, model_call = self._notes[last, previous]
        notes = shorten(written, int(most_tokens / gauge.rate)) or (previous.notes if previous else "")

        room = budget / gauge.rate
        kept, room_left = _kept_steps(path, end, _FOR_MESSAGES_AND_WRITES * room)
        writes, reads = self._writes_and_reads(replaced)
        listed_writes = _lines_within(room_left, writes, _with_result)
        if len(listed_writes) < len(writes):
            listed_writes = _lines_within(room_left, writes, _action)
        text = render(
            "policy/prompts/summary",
            notes=notes,
            writes=listed_writes,
            unlisted=Counter(call.tool for call in writes[: len(writes) - len(listed_writes)]),
            reads=_lines_within(_FOR_READS * room, reads, _with_id),
        )
        return Summary(end, kept, notes, text, model_call)

    def _writes_and_reads(self, steps: list[Step]) -> tuple[list[Call], list[Call]]:
        writes: list[Call] = []
        reads: list[Call] = []
        for call in (call for step in steps for call in step.calls if not call.rereads):
            if call.inner:
                writes += call.inner.writes()
            if call.may_have_worked:
                (writes if not call.inner and self._is_write(call) else reads).append(call)
        return writes, reads


def _end_of_stride(path: list[Step], build: Builder, gauge: Gauge, budget: float) -> int | None:
    """Return how many of the path's first steps the next summary replaces, or None if there is to be none."""
    request = build(Truncation())
    if gauge.estimate(request) <= FULL * budget:
        return None
    previous = latest_summary(path)
    start = previous.end if previous else 1
    sizes = [step_size(step) for step in path[start:]]
    room = budget / gauge.rate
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


def _lines_within(room: float, calls: list[Call], describe: Callable[[Call], str]) -> list[str]:
    """Describe the newest calls, as many as fit in this many bytes."""
    lines = []
    for line in map(describe, reversed(calls)):
        room -= text_size(line)
        if room < 0:
            break
        lines.append(line)
    return lines[::-1]


def _action(call: Call) -> str:
    doubt = " (it may or may not have taken effect)" if call.unsure else ""
    return _one_line(str(call), 300) + doubt


def _with_id(call: Call) -> str:
    return f"{_action(call)} gave result {result_id(call.whole_result)}"


def _with_result(call: Call) -> str:
    return f"{_with_id(call)}: {_one_line(call.whole_result, 200)}"


def _one_line(text: str, limit: int) -> str:
    return " ".join(shorten(text, limit).split())


def _announcement(summary: Summary) -> str:
    fate = "summarised" if summary.notes else "left out, with no summary by the model"
    return f"The prompt was nearly full, so its oldest steps are {fate}."

"""What makes two runs the same run, and how to say where they differ."""

import difflib
import inspect
import json
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from forestep.core.errors import UsageError
from forestep.core.task import Task
from forestep.core.text import differ_only_in_keys, digest, scrub
from forestep.runs.reader import RunReader
from forestep.runs.records import SHARED_SETUP, as_json

_MOST_SHOWN = 3
_MOST_CHANGES = 2
_EXCERPT_LENGTH = 120
_LEAD = 30


@dataclass(frozen=True)
class Default:
    """An option left at its default. It also equals a stored run from before the option existed."""

    value: Any


@dataclass(frozen=True)
class Label:
    """The name of one of our own classes. It is stored for people and never compared, so the class can be renamed."""

    value: str


def mark_defaults(options: Mapping[str, Any], owner: Callable[..., Any]) -> dict[str, Any]:
    """Wrap in `Default` each option that equals its default in the signature of `owner`."""
    marked = dict(options)
    for name, parameter in inspect.signature(owner).parameters.items():
        if name in options and as_json(options[name]) == as_json(parameter.default):
            marked[name] = Default(options[name])
    return marked


def as_stored(setup: Any) -> Any:
    """Return a setup as plain JSON values."""
    if isinstance(setup, Default | Label):
        return as_stored(setup.value)
    if isinstance(setup, Mapping):
        setup = {key: as_stored(value) for key, value in setup.items()}
    return json.loads(as_json(setup))


@dataclass(frozen=True)
class SharedIdentity:
    """How all of a run's variants are scored and spoken to. With the tasks, it is what makes a run the same run."""

    setup: Mapping[str, Any] = field(default_factory=dict)
    """By the keys in `SHARED_SETUP`. It must match in full."""
    details: Mapping[str, str] = field(default_factory=dict)
    """Texts that must match where the stored run has them."""
    conversation: Mapping[str, Any] = field(default_factory=dict)
    """The simulated user and its limit. A run has neither until its first task that needs it."""

    def differences(self, run: RunReader) -> Iterator[str]:
        yield from detail_differences(run.fact("details") or {}, self.details)
        stored_setup = run.fact("setup")
        if stored_setup:
            yield from differences({key: stored_setup.get(key) for key in SHARED_SETUP}, self.setup, "")
        stored_conversation = run.fact("conversation") or {}
        for key, value in self.conversation.items():
            if key in stored_conversation:
                yield from differences(stored_conversation[key], value, key)


def check_same(run: RunReader, shared: SharedIdentity, tasks: Sequence[Task]) -> None:
    """Refuse to mix results that were not scored alike. More tasks and more variants are welcome."""
    refuse_differences(run, [*shared.differences(run), *task_differences(run, tasks)])


def refuse_differences(run: RunReader, found: list[str]) -> None:
    if not found:
        return
    shown = found[:_MOST_SHOWN]
    if len(found) > _MOST_SHOWN:
        shown.append(f"and {len(found) - _MOST_SHOWN} more")
    raise UsageError(scrub(f"{run.folder} holds another run: {'; '.join(shown)}. Undo that, or choose a new --out."))


def task_differences(run: RunReader, tasks: Sequence[Task]) -> Iterator[str]:
    given = {task.id: task for task in tasks}
    for stored in run.tasks():
        if stored.id in given:
            yield from differences(task_fields(stored), task_fields(given[stored.id]), f"task {stored.id}")
        else:
            yield f"task {stored.id} is gone"


def task_fields(task: Task) -> dict[str, Any]:
    expected = {"answer": task.answer, "alternatives": list(task.alternatives), "scorer": task.scorer}
    files = {"files": digest(task.file_digests)[:8]} if task.file_digests else {}
    return {"question": task.question, **expected, "column": task.data, **files}


def detail_differences(stored: Mapping[str, str | None], details: Mapping[str, str]) -> Iterator[str]:
    """Say how the details differ from the stored ones. One that is missing or `null` there is not compared."""
    for name, text in details.items():
        if stored.get(name) is not None:
            yield from differences(stored[name], text, name)


def differences(old: Any, new: Any, place: str) -> Iterator[str]:
    if isinstance(old, Mapping) and isinstance(new, Mapping):
        new = {str(key): value for key, value in new.items()}
        for key in {**old, **new}:
            if key in old or not isinstance(new[key], Default):
                yield from differences(old.get(key), new.get(key), f"{place} {key}".strip())
        return
    if isinstance(new, Label):
        return
    new = as_stored(new)
    if old == new or differ_only_in_keys(as_json(old), as_json(new)):
        return
    if old is None:
        yield f"{place} is new"
    elif new is None:
        yield f"{place} is gone"
    elif isinstance(old, str) and isinstance(new, str):
        yield f"{place} {_describe_change(old, new)}"
    else:
        yield f"{place} was {old!r:.120}, now {new!r:.120}"


def _describe_change(old: str, new: str) -> str:
    """Say how a text has changed, as in `line 3 was 'within 7 days', now 'within 30 days'`."""
    old_lines = old.split("\n")
    new_lines = new.split("\n")
    if len(old_lines) == len(new_lines) == 1:
        return _was_now(old, new)
    changes = []
    for kind, old_start, old_end, start, end in difflib.SequenceMatcher(None, old_lines, new_lines).get_opcodes():
        if kind != "equal":
            before = "\n".join(old_lines[old_start:old_end])
            after = "\n".join(new_lines[start:end])
            changes.append(f"line {start + 1} {_was_now(before, after)}")
    if len(changes) > _MOST_CHANGES:
        changes[_MOST_CHANGES:] = [f"and {len(changes) - _MOST_CHANGES} more changes"]
    return ", ".join(changes)


def _was_now(old: str, new: str) -> str:
    """Quote both texts. Long ones are shown from just before their first difference."""
    start = 0
    if max(len(old), len(new)) > _EXCERPT_LENGTH:
        shared = os.path.commonprefix([old, new])  # noqa: RUF071 (These are texts, not paths.)
        start = max(0, len(shared) - _LEAD)
    return f"was {_excerpt(old, start)!r}, now {_excerpt(new, start)!r}"


def _excerpt(text: str, start: int) -> str:
    end = start + _EXCERPT_LENGTH
    opening = "..." if start else ""
    closing = "..." if end < len(text) else ""
    return f"{opening}{text[start:end]}{closing}"

"""What makes two runs the same run, and how to say where they differ."""

import inspect
import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from forestep.core.errors import UsageError
from forestep.core.task import Task
from forestep.core.text import differ_only_in_keys, scrub
from forestep.runs.reader import RunReader
from forestep.runs.records import StoredStrategy, as_json
from forestep.runs.text_changes import describe_change

_MOST_SHOWN = 3


@dataclass(frozen=True)
class Default:
    """An option left at its default. It also equals a stored run from before the option existed."""

    value: Any


@dataclass(frozen=True)
class Label:
    """The name of one of our own classes. It is stored for people and never compared, so the class can be renamed."""

    value: str


def mark_defaults(options: Mapping[str, Any], owner: Callable[..., Any]) -> dict[str, Any]:
    """The options, with a `Default` for each that equals the default in the signature of `owner`."""
    marked = dict(options)
    for name, parameter in inspect.signature(owner).parameters.items():
        if name in options and as_json(options[name]) == as_json(parameter.default):
            marked[name] = Default(options[name])
    return marked


def as_stored(setup: Any) -> Any:
    """A setup as plain JSON values."""
    if isinstance(setup, Default | Label):
        return as_stored(setup.value)
    if isinstance(setup, Mapping):
        setup = {key: as_stored(value) for key, value in setup.items()}
    return json.loads(as_json(setup))


@dataclass(frozen=True)
class Identity:
    """All that a run's results depend on, apart from its tasks."""

    setup: Mapping[str, Any]
    """What reports describe. It must match in full."""
    details: Mapping[str, str]
    """Texts that must match where the stored run has them. Format 1 has none, and a stored `null` is never compared."""
    strategies: Sequence[StoredStrategy]

    def differences(self, run: RunReader) -> Iterator[str]:
        stored_details = run.fact("details") or {}
        for name, text in self.details.items():
            if stored_details.get(name) is not None:
                yield from _differences(stored_details[name], text, name)
        stored_setup = run.fact("setup")
        if stored_setup:
            yield from _differences(stored_setup, self.setup, "")


def check_same(run: RunReader, identity: Identity, tasks: Sequence[Task] | None) -> None:
    """Refuse to mix results that were not made alike. More tasks and more strategies are welcome."""
    found = list(identity.differences(run))
    if tasks is not None:
        found += _task_differences(run, tasks)
    found += _strategy_differences(run, identity.strategies)
    if not found:
        return
    shown = found[:_MOST_SHOWN]
    if len(found) > _MOST_SHOWN:
        shown.append(f"and {len(found) - _MOST_SHOWN} more")
    raise UsageError(scrub(f"{run.folder} holds another run: {'; '.join(shown)}. Undo that, or choose a new --out."))


def _task_differences(run: RunReader, tasks: Sequence[Task]) -> Iterator[str]:
    given = {task.id: task for task in tasks}
    for stored in run.tasks():
        if stored.id in given:
            yield from _differences(_fields(stored), _fields(given[stored.id]), f"task {stored.id}")
        else:
            yield f"task {stored.id} is gone"


def _strategy_differences(run: RunReader, strategies: Sequence[StoredStrategy]) -> Iterator[str]:
    """A strategy that holds no code of the user's is known by its name alone."""
    stored = {strategy.name: strategy.code for strategy in run.strategies()}
    for strategy in strategies:
        if strategy.code and stored.get(strategy.name, strategy.code) != strategy.code:
            yield f"the function or encoder in {strategy.name} has changed"


def _fields(task: Task) -> dict[str, Any]:
    expected = {"answer": task.answer, "alternatives": list(task.alternatives), "scorer": task.scorer}
    return {"question": task.question, **expected, "column": task.data}


def _differences(old: Any, new: Any, place: str) -> Iterator[str]:
    if isinstance(old, Mapping) and isinstance(new, Mapping):
        new = {str(key): value for key, value in new.items()}
        for key in {**old, **new}:
            if key in old or not isinstance(new[key], Default):
                yield from _differences(old.get(key), new.get(key), f"{place} {key}".strip())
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
        yield f"{place} {describe_change(old, new)}"
    else:
        yield f"{place} was {old!r:.120}, now {new!r:.120}"

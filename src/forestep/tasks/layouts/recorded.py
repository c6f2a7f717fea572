"""A task file that was written from a stored run. Its other columns are deps, whatever they mean to other tools."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from forestep.core import jsontext
from forestep.core.errors import UsageError
from forestep.core.task import Task
from forestep.runs.records import Outcome
from forestep.tables.delimited import unescape_formula
from forestep.tasks.columns import Columns, fold_name
from forestep.tasks.conversations import COLUMNS
from forestep.tasks.records import Record
from forestep.tasks.values import as_data, as_text

_RECORDED_STATUS = "recorded_status"
_RECORDED_REPLY = "recorded_reply"
RECORDED_NOTES = "recorded_notes"
RECORDED_COLUMNS = (_RECORDED_STATUS, _RECORDED_REPLY, RECORDED_NOTES)
_DEPS = "deps"
"""The column with an object of the deps that cannot be columns of their own."""
_OWN_NAMES = frozenset(map(fold_name, [*COLUMNS, *RECORDED_COLUMNS, "files"]))
_CONVERSATION_NAMES = frozenset(map(fold_name, COLUMNS)) - {"user"}


def is_recorded(names: Iterable[str]) -> bool:
    return fold_name(_RECORDED_STATUS) in map(fold_name, names)


def as_columns(deps: Mapping[str, Any], outcome: Outcome, notes: Sequence[str] = ()) -> dict[str, Any]:
    """Return the columns for a task's deps, and for what its run recorded. Deps with unfit names go under `deps`."""
    columns: dict[str, Any] = {}
    notes = list(notes)
    for name, value in deps.items():
        is_taken = fold_name(name) in {_DEPS, *_OWN_NAMES} or Columns().roles([name])
        if fold_name(name) in _CONVERSATION_NAMES:
            notes.append(f"The dep {name} is left out, since a task's data has that name for something else.")
        elif _is_plain_text(name) and as_text(value).strip() and not is_taken:
            columns[name] = value
        else:
            columns.setdefault(_DEPS, {})[name] = value
    columns |= {_RECORDED_STATUS: outcome.status, _RECORDED_REPLY: outcome.answer}
    return columns | {RECORDED_NOTES: " ".join(notes)} if notes else columns


def for_table(columns: Mapping[str, Any]) -> dict[str, Any]:
    """Move under `deps` those that a table would not give back as they are, such as numbers."""
    own = ("id", "question", "answer", "files", _DEPS, *COLUMNS, *RECORDED_COLUMNS)
    moved = {name: value for name, value in columns.items() if name not in own and not _is_plain_text(value)}
    kept = {name: value for name, value in columns.items() if name not in moved}
    return kept | {_DEPS: columns.get(_DEPS, {}) | moved} if moved else kept


def without_deps(record: Task | Record, roles: Mapping[str, list[str]]) -> tuple[Task | Record, dict[str, Any]]:
    """Split a record into the task's own fields and its deps. An empty cell is a dep that this task lacks."""
    if isinstance(record, Task):
        return record, {}
    own = []
    deps = {}
    for name, cell in record.fields:
        value = unescape_formula(cell) if record.from_table and isinstance(cell, str) else cell
        if fold_name(name) in _OWN_NAMES or any(name in names for names in roles.values()):
            own.append((name, value))
        elif as_text(value).strip():
            deps[_DEPS if fold_name(name) == _DEPS else name] = as_data(value)
    private = tuple(name for name, _ in own if fold_name(name) in map(fold_name, RECORDED_COLUMNS))
    return record._replace(fields=own, private=private), deps


def with_deps(task: Task, deps: Mapping[str, Any], source: str) -> Task:
    """Return a task with its deps among its data, those under `deps` included."""
    columns = dict(deps)
    others = columns.pop(_DEPS, {})
    if isinstance(others, str):
        with suppress(ValueError):
            others = as_data(jsontext.loads(others))
    if not isinstance(others, dict):
        raise UsageError(f'{source}, task {task.id}: deps must be an object in JSON, such as {{"id": 17}}.')
    data = {**task.data, **columns}
    if repeated := data.keys() & others.keys():
        raise UsageError(f"{source}, task {task.id}: {min(repeated)} is both a column and among its deps. Keep one.")
    return replace(task, data=data | others)


def _is_plain_text(value: object) -> bool:
    """Whether a value survives in a table, whose cells are all text, and lose the spaces around them."""
    return isinstance(value, str) and value.isprintable() and value == value.strip() != ""

"""The tasks of a stored run, and writing its episodes as a task file, so that real work becomes the next test."""

import csv
import io
import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import yaml

from forestep.core.errors import UsageError
from forestep.core.files import File
from forestep.core.task import Task
from forestep.core.text import scrub
from forestep.runs.private import make_private_folder, open_private
from forestep.runs.reader import FILE_NAME, RunReader, folder_of
from forestep.tables.delimited import escape_formula
from forestep.tasks import attached
from forestep.tasks.conversations import conversation_cells, with_conversations
from forestep.tasks.layouts import giveaways, recorded
from forestep.tasks.recorded_conversations import RecordedTurn, last_turns
from forestep.tasks.records import Expected
from forestep.tasks.several_files import FILE_COLUMN

RecordedTask = dict[str, Any]
"""A task's columns, as they are written to a task file. Under `files` it holds `File`s."""


def is_run(path: str) -> bool:
    return (folder_of(path) / FILE_NAME).is_file()


def stored_tasks(run: RunReader) -> dict[str, Task]:
    """Return a run's tasks by id, as an evaluation reads them."""
    tasks = run.tasks()
    if run.is_evaluation():
        with suppress(UsageError):  # An earlier release took any `assertions` as plain data.
            tasks = with_conversations(tasks)
    return {task.id: task for task in tasks}


def recorded_tasks(folder: Path, *, only_failed: bool) -> list[RecordedTask]:
    """Return a task for each distinct conversation. The agent's reply stands beside it, never as the answer."""
    distinct: dict[str, RecordedTask] = {}
    with RunReader(folder) as run:
        if run.is_evaluation():
            tasks = _evaluated_tasks(run, only_failed=only_failed)
        else:
            tasks = map(_live_task, last_turns(run, only_failed=only_failed))
        for columns in tasks:
            asked = {name: value for name, value in columns.items() if name not in ("id", *recorded.RECORDED_COLUMNS)}
            distinct.setdefault(json.dumps(asked, sort_keys=True, default=lambda file: file.digest), columns)
    return list(map(_scrubbed, distinct.values()))


def _scrubbed(columns: RecordedTask) -> RecordedTask:
    cleaned: RecordedTask = json.loads(scrub(json.dumps(columns, ensure_ascii=False, default=str)))
    return cleaned | {name: cell for name, cell in columns.items() if name == attached.COLUMN}


def _evaluated_tasks(run: RunReader, *, only_failed: bool) -> Iterator[RecordedTask]:
    """Yield each episode's task. A run does not store which columns were private, so any giveaway is left out."""
    tasks = stored_tasks(run)
    for outcome in run.outcomes():
        if outcome.has_failed or not only_failed:
            task = tasks[outcome.task]
            telling = giveaways.find(task.data, Expected((task.answer or "",)))
            private = (*task.private, *recorded.RECORDED_COLUMNS, FILE_COLUMN, *telling)
            deps = replace(task, private=private).without_expected().data
            columns = {"id": task.id, "question": task.question, "answer": task.answer, **conversation_cells(task)}
            columns |= attached.as_cell([task.files, *task.later_files])
            yield columns | recorded.as_columns(deps, outcome)


def _live_task(last: RecordedTurn) -> RecordedTask:
    """Return the task that a conversation's last turn ends. What its draft leaves out is noted."""
    turns = last.so_far()
    question, *later = last.messages
    columns: RecordedTask = {"id": last.session or last.task.id, "question": question, "answer": None}
    if later:
        columns["turns"] = later
    columns |= attached.as_cell(last.files)
    made = []
    doubts = []
    notes = []
    for turn in turns:
        for call in turn.writes or ():
            if call.unsure:
                doubts.append(f"May or may not have taken effect: {call}.")
            elif call.observation is None and turn.outcome.status == "withdrawn":
                notes.append(f"Withdrawn: {call}.")
            elif call.observation is None:
                doubts.append(f"Not decided or not run: {call}.")
            elif call.failed:
                notes.append(f"{'Refused' if call.refused else 'Failed'}: {call}.")
            else:
                made.append({"tool": call.tool, "args": call.args})
    if any(turn.writes is not None for turn in turns):
        if len(turns) < len(last.messages):
            doubts.append("Its first turns are not in the record, nor is what they wrote.")
        if last.outcome.has_failed:
            doubts.append("Its last turn ended without an answer.")
        columns["expected_calls"] = made if made or not doubts else None  # `[]` would say that nothing may change.
    return columns | recorded.as_columns(last.task.data, last.outcome, [*notes, *doubts])


def write_tasks(tasks: list[RecordedTask], file: Path) -> None:
    """Write a task file in the format that its suffix names. An existing file, which may hold answers, is kept.

    The tasks' images and PDFs go in a folder beside it.
    """
    writer = _WRITERS.get(file.suffix.lower())
    if writer is None:
        raise UsageError(f"{file} must end in {', '.join(_WRITERS)}.")
    attachments: dict[str, File] = {}

    def path_of(attachment: File) -> str:
        path = f"{file.stem}-files/{attachment.digest[:12]}/{attachment.safe_name}"
        attachments[path] = attachment
        return path

    text = writer(json.loads(json.dumps(tasks, default=path_of)))
    try:
        with open(file, "x", encoding="utf-8", newline="", opener=open_private) as opened:
            opened.write(text)
        for path, attachment in attachments.items():
            make_private_folder((file.parent / path).parent)
            with open(file.parent / path, "wb", opener=open_private) as saved:
                saved.write(attachment.data)
    except FileExistsError:
        raise UsageError(f"{file} is already there, and may hold your answers. Choose another --out.") from None
    except OSError as error:
        raise UsageError(f"Cannot write {file}: {error.strerror}.") from None


def _as_csv(tasks: list[RecordedTask]) -> str:
    tasks = list(map(recorded.for_table, tasks))
    text = io.StringIO()
    text.write("\ufeff")  # Without it, Excel does not read UTF-8.
    writer = csv.DictWriter(text, dict.fromkeys(chain.from_iterable(tasks)), quoting=csv.QUOTE_ALL)
    writer.writeheader()
    for columns in tasks:
        writer.writerow({name: _as_cell(value) for name, value in columns.items()})
    return text.getvalue()


def _as_cell(value: Any) -> str:
    if not isinstance(value, str | None):
        return json.dumps(value, ensure_ascii=False)
    return escape_formula(value or "")


_WRITERS: dict[str, Callable[[list[RecordedTask]], str]] = {
    ".csv": _as_csv,
    ".jsonl": lambda tasks: "".join(json.dumps(columns, ensure_ascii=False) + "\n" for columns in tasks),
    ".json": lambda tasks: json.dumps(tasks, ensure_ascii=False, indent=2) + "\n",
    ".yaml": lambda tasks: yaml.safe_dump(tasks, allow_unicode=True, sort_keys=False),
}

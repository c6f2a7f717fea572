"""The tasks of a stored run, and writing its episodes as a task file, so that real work becomes the next test."""

import csv
import io
import json
from collections.abc import Callable
from itertools import chain
from pathlib import Path
from typing import Any

import yaml

from forestep.core.errors import UsageError
from forestep.core.task import Task
from forestep.core.text import scrub
from forestep.runs.private import open_private
from forestep.runs.reader import FILE_NAME, RunReader, folder_of
from forestep.tables.delimited import escape_formula
from forestep.tasks.conversations import conversation_cells, with_conversations
from forestep.tasks.layouts.exports import RECORDED_STATUS

RecordedTask = dict[str, Any]
"""A task's columns, as they are written to a task file."""


def is_run(path: str) -> bool:
    return (folder_of(path) / FILE_NAME).is_file()


def stored_tasks(run: RunReader) -> dict[str, Task]:
    """Return a run's tasks by id, as its evaluation read them.

    In a run that neither simulated a user nor checked writes, the conversation columns are plain data.
    """
    tasks = run.tasks()
    if run.fact("conversation") or run.fact("do nothing"):
        tasks = with_conversations(tasks)
    return {task.id: task for task in tasks}


def recorded_tasks(folder: Path, *, only_failed: bool) -> list[RecordedTask]:
    """Return a task for each distinct conversation. The agent's reply stands beside it, never as the answer."""
    distinct: dict[str, RecordedTask] = {}
    with RunReader(folder) as run:
        tasks = stored_tasks(run)
        for outcome in run.outcomes():
            if only_failed and not outcome.has_failed:
                continue
            task = tasks[outcome.task]
            columns: RecordedTask = {
                "id": task.id,
                "question": task.question,
                "answer": task.answer,
                **conversation_cells(task),
            }
            graph, last = run.trace(outcome.id)
            messages = [step.text for step in graph.path(last) if step.kind == "task"]
            if len(messages) > 1 and not task.is_conversation:
                columns["question"] = messages[0]
                columns["turns"] = [*messages[1:-1], task.question]
            if outcome.score is None:  # A live run's data is its deps, which its tools will need again.
                columns |= {name: value for name, value in task.data.items() if name not in columns}
            asked = json.dumps([value for name, value in columns.items() if name != "id"])
            distinct.setdefault(asked, columns | {RECORDED_STATUS: outcome.status, "recorded_reply": outcome.answer})
    cleaned: list[RecordedTask] = json.loads(scrub(json.dumps(list(distinct.values()), ensure_ascii=False)))
    return cleaned


def write_tasks(tasks: list[RecordedTask], file: Path) -> None:
    """Write a task file in the format that its suffix names. An existing file, which may hold answers, is kept."""
    writer = _WRITERS.get(file.suffix.lower())
    if writer is None:
        raise UsageError(f"{file} must end in {', '.join(_WRITERS)}.")
    try:
        with open(file, "x", encoding="utf-8", newline="", opener=open_private) as opened:
            opened.write(writer(tasks))
    except FileExistsError:
        raise UsageError(f"{file} is already there, and may hold your answers. Choose another --out.") from None
    except OSError as error:
        raise UsageError(f"Cannot write {file}: {error.strerror}.") from None


def _as_csv(tasks: list[RecordedTask]) -> str:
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

"""A stored run's episodes as a task file, so that what an agent met at work becomes its next test."""

import csv
import io
import json
from pathlib import Path
from typing import Any

import yaml

from forestep.core.errors import UsageError
from forestep.core.task import Task
from forestep.core.text import scrub
from forestep.runs.reader import FILE_NAME, RunReader, folder_of
from forestep.runs.records import Outcome
from forestep.tables.delimited import guarded
from forestep.tasks.conversations import conversation_cells, with_conversations
from forestep.tasks.layouts.exports import RECORDED_STATUS

Row = dict[str, Any]


def is_run(path: str) -> bool:
    return (folder_of(path) / FILE_NAME).is_file()


def task_rows(folder: Path, *, only_failed: bool) -> list[Row]:
    """One for each distinct conversation. What the agent said stands beside it, and is never the expected answer."""
    rows: dict[str, Row] = {}
    with RunReader(folder) as run:
        tasks = stored_tasks(run)
        for outcome in run.outcomes():
            if only_failed and not outcome.has_failed:
                continue
            task = tasks[outcome.task]
            row: Row = {"id": task.id, "question": task.question, "answer": task.answer, **conversation_cells(task)}
            messages = _user_messages(run, outcome)
            if len(messages) > 1 and not task.is_conversation:
                row["question"] = messages[0]
                row["turns"] = [*messages[1:-1], task.question]
            asked = json.dumps([value for name, value in row.items() if name != "id"])
            rows.setdefault(asked, row | {RECORDED_STATUS: outcome.status, "recorded_reply": outcome.answer})
    cleaned: list[Row] = json.loads(scrub(json.dumps(list(rows.values()), ensure_ascii=False)))
    return cleaned


def write_rows(rows: list[Row], file: Path) -> None:
    """A file that is there is left alone, since somebody may have filled in its answers."""
    writer = _WRITERS.get(file.suffix.lower())
    if writer is None:
        raise UsageError(f"{file} must end in {', '.join(_WRITERS)}.")
    try:
        with file.open("x", encoding="utf-8", newline="") as opened:
            opened.write(writer(rows))
    except FileExistsError:
        raise UsageError(f"{file} is already there, and may hold your answers. Choose another --out.") from None
    except OSError as error:
        raise UsageError(f"Cannot write {file}: {error.strerror}.") from None


def _user_messages(run: RunReader, outcome: Outcome) -> list[str]:
    graph, last = run.trace(outcome.id)
    return [step.text for step in graph.path(last) if step.kind == "task"]


def _as_csv(rows: list[Row]) -> str:
    columns: dict[str, None] = {}
    for row in rows:
        columns |= dict.fromkeys(row)
    text = io.StringIO()
    text.write("\ufeff")  # Without it, Excel does not read UTF-8.
    writer = csv.writer(text, quoting=csv.QUOTE_ALL)
    writer.writerow(columns)
    for row in rows:
        writer.writerow(_as_cell(row.get(column)) for column in columns)
    return text.getvalue()


def _as_cell(value: Any) -> str:
    if isinstance(value, list):
        return json.dumps(value, ensure_ascii=False)
    return guarded(value or "")


def _as_json_lines(rows: list[Row]) -> str:
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


def _as_json(rows: list[Row]) -> str:
    return json.dumps(rows, ensure_ascii=False, indent=2) + "\n"


def _as_yaml(rows: list[Row]) -> str:
    return yaml.safe_dump(rows, allow_unicode=True, sort_keys=False)


_WRITERS = {".csv": _as_csv, ".jsonl": _as_json_lines, ".json": _as_json, ".yaml": _as_yaml}


def stored_tasks(run: RunReader) -> dict[str, Task]:
    """By id. In a run that neither simulated a user nor checked writes, columns with those names are plain data."""
    tasks = run.tasks()
    if run.fact("conversation") or run.fact("do nothing"):
        tasks = with_conversations(tasks)
    return {task.id: task for task in tasks}

"""Tasks from a file or from rows in memory. What could be read in two ways is refused, never guessed."""

import logging
import os
import re
from collections.abc import Iterable, Mapping
from itertools import islice
from pathlib import Path
from typing import Any

from forestep.core.errors import UsageError
from forestep.core.task import Task
from forestep.tables import delimited
from forestep.tables.text import read_bytes
from forestep.tables.workbook import LIKELY_SERIAL
from forestep.tasks import json_records, parquet_records, table_records, yaml_records
from forestep.tasks.building import make_tasks
from forestep.tasks.columns import Columns
from forestep.tasks.records import Record

log = logging.getLogger("forestep")

MAX_MEGABYTES = 50
MAX_TASKS = 100_000

_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_YAML_SUFFIXES = (".yaml", ".yml")
_JSON_START = re.compile(r'[\s\[]*\{\s*"')
_ASKS_FOR_DATE = re.compile(r"^when\b|\b(date|day|birthday|deadline)\b", re.IGNORECASE)
_OTHER_FORMATS = {
    b"\xd0\xcf\x11\xe0": "an old .xls workbook, or has a password",
    b"\x1f\x8b": "compressed with gzip",
    b"%PDF": "a PDF file",
}


def read_tasks(
    path: str | os.PathLike[str],
    *,
    question_column: str | None = None,
    answer_column: str | None = None,
    id_column: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
) -> list[Task]:
    """Read a CSV, TSV, JSON, JSON Lines, YAML, xlsx or Parquet file of up to 50 MB and 100,000 tasks.

    The layouts of OpenAI evals, Inspect, promptfoo, MMLU, GAIA and BIG-Bench Hard are recognised.

    Args:
        question_column: Needed unless the column is called question, input, prompt or problem.
        answer_column: Needed unless the column is called answer, target or expected. Answers may be absent.
        id_column: Needed unless the column is called id. Without one, tasks are numbered from 1.
        sheet: Needed if several sheets of a workbook hold tasks.
        encoding: Of a text file, such as cp1252. Needed if it is detected wrongly.
    """
    columns = Columns(question_column, answer_column, id_column)
    records = list(islice(_read_records(Path(path), sheet, encoding, columns), MAX_TASKS + 1))
    if not records:
        raise UsageError(f"{path} holds no tasks: it is empty, or has only a header.")
    if len(records) > MAX_TASKS:
        raise UsageError(f"{path} has more than the limit of {MAX_TASKS:,} tasks. Split it into smaller files.")
    tasks = make_tasks(records, str(path), columns, Path(path).parent)
    _warn_of_serial(tasks, path)
    return tasks


def tasks_from(records: Iterable[Task | Mapping[str, Any] | tuple[str, Any]]) -> list[Task]:
    """Make tasks of mappings with the usual column names, `(question, answer)` pairs, or tasks."""
    source = "The task list"
    items: list[Task | Record] = []
    for number, record in enumerate(records, 1):
        match record:
            case Task():
                items.append(record)
            case Mapping():
                fields = [(str(name), value) for name, value in record.items()]
                items.append(Record(f"item {number}", fields))
            case (question, answer):
                items.append(Record(f"item {number}", [("question", question), ("answer", answer)]))
            case _:
                raise UsageError(
                    f"{source}, item {number}: this {type(record).__name__} is no task. "
                    "Give a Task, a mapping or a (question, answer) pair."
                )
    return make_tasks(items, source, Columns())


def _warn_of_serial(tasks: list[Task], path: str | os.PathLike[str]) -> None:
    """Warn of the first answer that may be a date that a spreadsheet saved as a number. No agent would give it."""
    for task in tasks:
        if LIKELY_SERIAL.fullmatch(task.answer or "") and _ASKS_FOR_DATE.search(task.question):
            log.warning(
                "%s, task %s: the answer %s is read as a number. If it is a date, format its cell as one.",
                path,
                task.id,
                task.answer,
            )
            return


def _read_records(path: Path, sheet: str | None, encoding: str | None, columns: Columns) -> Iterable[Record]:
    data = read_bytes(path, MAX_MEGABYTES)
    if data.startswith(b"PK\x03\x04"):
        return table_records.read_workbook(data, path, sheet, columns, MAX_MEGABYTES)
    for signature, kind in _OTHER_FORMATS.items():
        if data.startswith(signature):
            raise UsageError(f"{path} is {kind}. Save it as CSV, JSON Lines or plain xlsx.")
    if sheet is not None:
        raise UsageError(f"{path} is not a workbook, so it has no sheets. Leave out --sheet.")
    if data.startswith(b"PAR1"):
        return parquet_records.read_parquet(data, path, MAX_MEGABYTES)
    text = delimited.read_text(data, path, encoding)
    if path.suffix.lower() in _JSON_SUFFIXES or _JSON_START.match(text):
        return json_records.read_json(text, path, columns)
    if path.suffix.lower() in _YAML_SUFFIXES:
        return yaml_records.read_yaml(text, path, columns, MAX_MEGABYTES)
    return table_records.read_delimited(text, path, columns)

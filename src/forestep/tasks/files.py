"""Tasks from a file or from rows in memory. What could be read in two ways is refused, never guessed."""

import os
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any

from forestep.core.errors import UsageError
from forestep.core.task import Task
from forestep.tables import delimited
from forestep.tables.text import read_bytes
from forestep.tasks import json_records, spreadsheets, table_records
from forestep.tasks.columns import Columns, Record, list_names
from forestep.tasks.values import as_data, as_text

MAX_MEGABYTES = 50
MAX_TASKS = 100_000

_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_JSON_START = re.compile(r'[\s\[]*\{\s*"')
_SURROGATE = re.compile(r"[\ud800-\udfff]")
_OTHER_FORMATS = {
    b"\xd0\xcf\x11\xe0": "an old .xls workbook, or has a password",
    b"\x1f\x8b": "compressed with gzip",
    b"PAR1": "a Parquet file",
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
    """Read a CSV, TSV, JSON, JSON Lines or xlsx file of up to 50 MB and 100,000 tasks.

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
    return _make_tasks(records, str(path), columns)


def tasks_from(records: Iterable[Task | Mapping[str, Any] | tuple[str, Any]]) -> list[Task]:
    """Make tasks of mappings with the usual column names, `(question, answer)` pairs, or tasks."""
    source = "The task list"
    rows: list[Task | Record] = []
    for number, record in enumerate(records, 1):
        match record:
            case Task():
                rows.append(record)
            case Mapping():
                fields = [(str(name), value) for name, value in record.items()]
                rows.append(Record(f"item {number}", fields))
            case (question, answer):
                rows.append(Record(f"item {number}", [("question", question), ("answer", answer)]))
            case _:
                raise UsageError(
                    f"{source}, item {number}: this {type(record).__name__} is no task. "
                    "Give a Task, a mapping or a (question, answer) pair."
                )
    return _make_tasks(rows, source, Columns())


def _read_records(path: Path, sheet: str | None, encoding: str | None, columns: Columns) -> Iterable[Record]:
    data = read_bytes(path, MAX_MEGABYTES)
    if data.startswith(b"PK\x03\x04"):
        return spreadsheets.read_workbook(data, path, sheet, columns, MAX_MEGABYTES)
    for signature, kind in _OTHER_FORMATS.items():
        if data.startswith(signature):
            raise UsageError(f"{path} is {kind}. Save it as CSV, JSON Lines or plain xlsx.")
    if sheet is not None:
        raise UsageError(f"{path} is not a workbook, so it has no sheets. Leave out --sheet.")
    text = delimited.read_text(data, path, encoding)
    if path.suffix.lower() in _JSON_SUFFIXES or _JSON_START.match(text):
        return json_records.read_json(text, path, columns)
    return table_records.read_delimited(text, path, columns)


def _make_tasks(rows: Sequence[Task | Record], source: str, columns: Columns) -> list[Task]:
    names = _field_names(rows)
    roles = columns.require(names, source) if names else {}
    tasks = []
    place_of_id: dict[str, str] = {}
    for number, row in enumerate(rows, 1):
        place = row.place if isinstance(row, Record) else f"item {number}"
        where = f"{source}, {place}"
        try:
            task = _make_task(row, str(number), roles, where) if isinstance(row, Record) else row
        except RecursionError:
            raise UsageError(f"{where}: a value is nested too deeply. Flatten it.") from None
        if not task.question.strip():
            raise UsageError(f"{where}: the question is empty. Fill it in, or remove the task.")
        first_place = place_of_id.setdefault(task.id, place)
        if first_place != place:
            raise UsageError(
                f"{where}: the id {task.id[:40]!r} is already that of {first_place}. "
                "Give each task its own id, or name another column with --id-column."
            )
        tasks.append(task)
    return tasks


def _field_names(rows: Sequence[Task | Record]) -> Collection[str]:
    """Each name once, in the order in which they first appear."""
    names: dict[str, Any] = {}
    for row in rows:
        if isinstance(row, Record):
            names.update(row.fields)
    return names.keys()


def _make_task(record: Record, default_id: str, roles: Mapping[str, list[str]], where: str) -> Task:
    for name, value in record.fields:
        if _SURROGATE.search(name + as_text(value)):
            raise UsageError(f"{where}: a text holds half a character (a lone surrogate, such as \\ud83d). Remove it.")
    texts = {role: _text_for_role(record, role, names, where) for role, names in roles.items()}
    task_id = texts.get("id") or default_id
    question = texts.get("question") or ""
    return Task(task_id, question, texts.get("answer"), _other_fields(record, roles))


def _text_for_role(record: Record, role: str, names: list[str], where: str) -> str | None:
    """What a record holds for a role. Several columns may hold it, so long as they do not disagree."""
    filled_names = []
    texts = set()
    for name, value in record.fields:
        if name not in names:
            continue
        text = as_text(value)
        if text.strip():
            filled_names.append(name)
            texts.add(text)
    if len(texts) > 1:
        raise UsageError(
            f"{where}: more than one column could be the {role} ({list_names(filled_names)}). "
            f"Rename one, or choose with --{role}-column."
        )
    return texts.pop() if texts else None


def _other_fields(record: Record, roles: Mapping[str, list[str]]) -> dict[str, Any]:
    """The fields that fill no role. A repeated name gets its column's number."""
    role_names = set(chain.from_iterable(roles.values()))
    data: dict[str, Any] = {}
    for number, (name, value) in enumerate(record.fields, 1):
        if name in role_names:
            continue
        while name in data:
            name = f"{name}_{number}"
        data[name] = as_data(value)
    return data

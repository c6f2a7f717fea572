"""Tasks from a file or from rows in memory. What could be read in two ways is refused, never guessed."""

import json
import math
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from forestep.core.errors import UsageError
from forestep.core.jsontext import Written
from forestep.core.task import Task
from forestep.tables import delimited
from forestep.tables.text import read_bytes
from forestep.tasks import json_records, spreadsheets, table_records
from forestep.tasks.columns import Columns, Record, listing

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
    return _tasks(records, str(path), columns)


def tasks_from(records: Iterable[Task | Mapping[str, Any] | tuple[str, Any]]) -> list[Task]:
    """Make tasks of mappings with the usual column names, `(question, answer)` pairs, or tasks."""
    source = "The task list"
    rows: list[Task | Record] = []
    for number, record in enumerate(records, 1):
        match record:
            case Task():
                rows.append(record)
            case Mapping():
                rows.append(Record(f"item {number}", [(str(name), value) for name, value in record.items()]))
            case (question, answer):
                rows.append(Record(f"item {number}", [("question", question), ("answer", answer)]))
            case _:
                raise UsageError(
                    f"{source}, item {number}: this {type(record).__name__} is no task. "
                    "Give a Task, a mapping or a (question, answer) pair."
                )
    return _tasks(rows, source, Columns())


def _read_records(path: Path, sheet: str | None, encoding: str | None, columns: Columns) -> Iterable[Record]:
    data = read_bytes(path, MAX_MEGABYTES)
    if data.startswith(b"PK\x03\x04"):
        return spreadsheets.read_workbook(data, path, sheet, columns, MAX_MEGABYTES)
    for mark, kind in _OTHER_FORMATS.items():
        if data.startswith(mark):
            raise UsageError(f"{path} is {kind}. Save it as CSV, JSON Lines or plain xlsx.")
    if sheet is not None:
        raise UsageError(f"{path} is not a workbook, so it has no sheets. Leave out --sheet.")
    text = delimited.read_text(data, path, encoding)
    if path.suffix.lower() in _JSON_SUFFIXES or _JSON_START.match(text):
        return json_records.read_json(text, path, columns)
    return table_records.read_delimited(text, path, columns)


def _tasks(rows: Sequence[Task | Record], source: str, columns: Columns) -> list[Task]:
    names = dict.fromkeys(name for row in rows if isinstance(row, Record) for name, _ in row.fields)
    roles = columns.require(names, source) if names else {}
    tasks = []
    places: dict[str, str] = {}
    for number, row in enumerate(rows, 1):
        place = row.place if isinstance(row, Record) else f"item {number}"
        where = f"{source}, {place}"
        try:
            task = _task(row, str(number), roles, where) if isinstance(row, Record) else row
        except RecursionError:
            raise UsageError(f"{where}: a value is nested too deeply. Flatten it.") from None
        if not task.question.strip():
            raise UsageError(f"{where}: the question is empty. Fill it in, or remove the task.")
        if places.setdefault(task.id, place) != place:
            raise UsageError(
                f"{where}: the id {task.id[:40]!r} is already that of {places[task.id]}. "
                "Give each task its own id, or name another column with --id-column."
            )
        tasks.append(task)
    return tasks


def _task(record: Record, position: str, roles: Mapping[str, list[str]], where: str) -> Task:
    if any(_SURROGATE.search(name + _text(value)) for name, value in record.fields):
        raise UsageError(f"{where}: a text holds half a character (a lone surrogate, such as \\ud83d). Remove it.")
    chosen = {role: _choose(record, role, names, where) for role, names in roles.items()}
    data: dict[str, Any] = {}
    for index, (name, value) in enumerate(record.fields, 1):
        if not any(name in names for names in roles.values()):
            while name in data:
                name = f"{name}_{index}"
            data[name] = value if isinstance(value, str) else json.loads(_json(value))
    return Task(chosen.get("id") or position, chosen.get("question") or "", chosen.get("answer"), data)


def _choose(record: Record, role: str, names: list[str], where: str) -> str | None:
    """What a record holds for a role. Several columns may offer it, so long as they do not disagree."""
    offers = [(name, text) for name, value in record.fields if name in names and (text := _text(value)).strip()]
    if len({text for _, text in offers}) > 1:
        raise UsageError(
            f"{where}: more than one column could be the {role} ({listing(name for name, _ in offers)}). "
            f"Rename one, or choose with --{role}-column."
        )
    return offers[0][1] if offers else None


def _text(value: Any) -> str:
    if isinstance(value, str):
        return value
    written = _json(value)
    return "" if written == "null" else str(json.loads(written)) if written.startswith('"') else written


def _json(value: Any) -> str:
    """As `json.dumps`, but a number keeps the digits that it was written with, and any value will do."""
    match value:
        case Written():
            return value.text
        case float() if not math.isfinite(value):
            return "null" if math.isnan(value) else f'"{value}"'  # NaN is how pandas marks an empty cell.
        case Mapping():
            return "{" + ", ".join(f"{_json(str(key))}: {_json(item)}" for key, item in value.items()) + "}"
        case list() | tuple():
            return "[" + ", ".join(map(_json, value)) + "]"
        case _ if hasattr(value, "tolist"):  # NumPy's numbers and arrays.
            return _json(value.tolist())
        case _:
            return json.dumps(value, ensure_ascii=False, default=str)

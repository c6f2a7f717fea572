"""The records of a JSON or JSON Lines file. Which of the two it is shows in the text, whatever the file is called."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice
from pathlib import Path
from typing import Any

from forestep.core.errors import UsageError
from forestep.core.jsontext import Written
from forestep.tasks.columns import Columns, list_names
from forestep.tasks.layouts import promptfoo
from forestep.tasks.records import Record

_VALUE_START = re.compile(r"[^\s,\ufeff]")


def read_json(text: str, path: Path, columns: Columns) -> Iterator[Record]:
    return records_in(_top_level_values(text, path), path, columns)


def records_in(values: Iterator[tuple[str, Any]], path: Path, columns: Columns) -> Iterator[Record]:
    """Yield the records in the top-level values of a JSON or YAML file. Each value comes with its place."""
    first_two = list(islice(values, 2))
    items: Iterable[tuple[str, Any]] = chain(first_two, values)
    if len(first_two) == 1:
        place, whole = first_two[0]
        if promptfoo.is_config(whole):
            yield from promptfoo.read_config(whole, path, columns)
            return
        items = _unwrap(whole, place, path, columns)
    header = None
    for number, (place, item) in enumerate(items):
        if number == 0 and _is_list_of(item, str) and columns.candidates("question", item):
            header = item
        elif isinstance(item, dict):
            yield Record(place, list(item.items()))
        elif isinstance(item, str):
            yield Record(place, [("question", item)])
        elif isinstance(item, list) and _is_list_of_fields(item, header):
            yield Record(place, list(zip(header or ["question", "answer"], item, strict=True)))
        else:
            raise UsageError(f'{path}, {place}: this is no task. Write it as {{"question": "...", "answer": "..."}}.')


def _is_list_of_fields(item: list[Any], header: list[str] | None) -> bool:
    """Whether a list fits the header or, without one, is a question and its answer."""
    if header:
        return len(item) == len(header)
    return len(item) == 2 and isinstance(item[0], str)


def _top_level_values(text: str, path: Path) -> Iterator[tuple[str, Any]]:
    """Yield each top-level value, with the line on which it starts."""
    decoder = json.JSONDecoder(
        object_pairs_hook=_object_without_repeats,
        parse_float=Written.of,
        parse_constant=lambda word: None if word == "NaN" else word,  # NaN is how pandas marks an empty cell.
    )
    line = 1
    start = end = 0
    while found := _VALUE_START.search(text, end):
        line += text.count("\n", start, found.start())
        start = found.start()
        try:
            value, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            cause = f"{error.msg.removesuffix(' at')} at line {error.lineno}, column {error.colno}"
            # A line that lacks its last brace is only found out on the next one.
            one_line_object = text[start] == "{" and not text.startswith("{\n", start)
            faulty_line = line if one_line_object else error.lineno
            raise UsageError(
                f"{path}, line {faulty_line}: not valid JSON ({cause}). "
                "Check quotes, commas and brackets, and remove any comment."
            ) from None
        except (ValueError, RecursionError) as error:
            raise UsageError(f"{path}, from line {line}: {error}. Correct that value.") from None
        yield f"line {line}", value


def _object_without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise ValueError(f"the key {key!r} comes twice in the object that starts {json.dumps(fields)[:60]}")
    return fields


def _unwrap(whole: Any, place: str, path: Path, columns: Columns) -> Iterable[tuple[str, Any]]:
    """Return the tasks within a file's only value, each with its place."""
    if isinstance(whole, list):
        return _numbered(whole)
    if isinstance(whole, dict) and not promptfoo.is_test(whole, columns):
        return _unwrap_object(whole, place, path, columns)
    return [(place, whole)]


def _unwrap_object(whole: dict[str, Any], place: str, path: Path, columns: Columns) -> Iterable[tuple[str, Any]]:
    """Return the tasks of an object that holds a list of them, columns, tasks keyed by id, or one task."""
    questions = [whole[name] for name in columns.candidates("question", whole)]
    object_lists = [value for value in whole.values() if _is_list_of(value, dict)]
    task_lists = [objects for objects in object_lists if columns.candidates("question", objects[0])]
    has_own_question = any(isinstance(question, str) for question in questions)
    if len(task_lists) > 1 or (task_lists and has_own_question):
        raise UsageError(
            f"{path} has questions in more than one place (keys: {list_names(whole)}). Save the tasks alone, as a list."
        )
    if task_lists:
        return _numbered(_with_task_prefix(task_lists[0], whole.get("task_prefix"), columns))
    if questions:
        if _is_list_of(questions[0], str) or _is_keyed_by_row(questions[0]):
            return _numbered(_transpose(whole, len(questions[0]), path))
    elif len(object_lists) == 1:
        return _numbered(object_lists[0])
    elif _is_list_of(list(whole.values()), dict):
        return ((f"item {key!r}", _with_id(task, key, columns)) for key, task in whole.items())
    return [(place, whole)]


def _with_task_prefix(examples: list[dict[str, Any]], prefix: Any, columns: Columns) -> list[dict[str, Any]]:
    """Put BIG-bench's `task_prefix`, which says what is asked of every example, before each question."""
    if not isinstance(prefix, str) or not prefix.strip():
        return examples
    prefixed = []
    for example in examples:
        example = dict(example)
        for name in columns.candidates("question", example):
            if isinstance(example[name], str) and example[name].strip():
                example[name] = f"{prefix.strip()}\n{example[name]}"
        prefixed.append(example)
    return prefixed


def _numbered(items: list[Any]) -> Iterator[tuple[str, Any]]:
    for number, item in enumerate(items, 1):
        yield f"item {number}", item


def _is_list_of(value: Any, kind: type) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(item, kind) for item in value)


def _is_keyed_by_row(value: Any) -> bool:
    return isinstance(value, dict) and bool(value) and all(map(str.isdigit, value))


def _transpose(table: Mapping[str, Any], length: int, path: Path) -> list[dict[str, Any]]:
    """Turn columns into tasks. A column is a list or, as pandas writes it, an object keyed by row."""
    shared = {name: value for name, value in table.items() if not isinstance(value, list | dict)}  # A title, say.
    rows: dict[str, dict[str, Any]] = {}
    for name, column in table.items():
        if name in shared:
            continue
        cells = column.items() if isinstance(column, dict) else enumerate(column)
        for key, value in cells:
            rows.setdefault(str(key), dict(shared))[name] = value
        if len(column) != length or len(rows) != length:
            raise UsageError(f"{path}: {name!r} does not have one value for each question. Add the missing values.")
    return list(rows.values())


def _with_id(task: dict[str, Any], key: str, columns: Columns) -> dict[str, Any]:
    return task if columns.candidates("id", task) else {"id": key, **task}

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
from forestep.tasks.columns import Columns, Record, listing

_VALUE_START = re.compile(r"[^\s,\ufeff]")


def read_json(text: str, path: Path, columns: Columns) -> Iterator[Record]:
    values = _values(text, path)
    opening = list(islice(values, 2))
    items: Iterable[tuple[str, Any]] = chain(opening, values)
    if len(opening) == 1:
        place, whole = opening[0]
        items = _unwrap(whole, place, path, columns)
    header = None
    for number, (place, item) in enumerate(items):
        if number == 0 and _holds(item, str) and columns.candidates("question", item):
            header = item
        elif isinstance(item, dict):
            yield Record(place, list(item.items()))
        elif isinstance(item, str):
            yield Record(place, [("question", item)])
        elif isinstance(item, list) and _is_row(item, header):
            yield Record(place, list(zip(header or ["question", "answer"], item, strict=True)))
        else:
            raise UsageError(f'{path}, {place}: this is no task. Write it as {{"question": "...", "answer": "..."}}.')


def _is_row(item: list[Any], header: list[str] | None) -> bool:
    return len(item) == len(header) if header else len(item) == 2 and isinstance(item[0], str)


def _values(text: str, path: Path) -> Iterator[tuple[str, Any]]:
    """Each top-level value, with the line on which it starts."""
    decoder = json.JSONDecoder(
        object_pairs_hook=_object,
        parse_float=Written.of,
        parse_constant=lambda word: None if word == "NaN" else word,  # NaN is how pandas marks an empty cell.
    )
    line, start, end = 1, 0, 0
    while found := _VALUE_START.search(text, end):
        line += text.count("\n", start, found.start())
        start = found.start()
        try:
            value, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            cause = f"{error.msg.removesuffix(' at')} at line {error.lineno}, column {error.colno}"
            # A line that lacks its last brace is only found out on the next one.
            blamed = line if text[start] == "{" and not text.startswith("{\n", start) else error.lineno
            raise UsageError(
                f"{path}, line {blamed}: not valid JSON ({cause}). "
                "Check quotes, commas and brackets, and remove any comment."
            ) from None
        except (ValueError, RecursionError) as error:
            raise UsageError(f"{path}, from line {line}: {error}. Correct that value.") from None
        yield f"line {line}", value


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(fields := dict(pairs)) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise ValueError(f"the key {key!r} comes twice in the object that starts {json.dumps(fields)[:60]}")
    return fields


def _unwrap(whole: Any, place: str, path: Path, columns: Columns) -> Iterable[tuple[str, Any]]:
    """The tasks within a file's only value."""
    if isinstance(whole, list):
        return ((f"item {number}", item) for number, item in enumerate(whole, 1))
    if not isinstance(whole, dict):
        return [(place, whole)]
    questions = [whole[name] for name in columns.candidates("question", whole)]
    lists = [key for key, value in whole.items() if _holds(value, dict)]
    sets = [key for key in lists if columns.candidates("question", whole[key][0])]
    if len(sets) > 1 or (sets and any(isinstance(question, str) for question in questions)):
        raise UsageError(
            f"{path} has questions in more than one place (keys: {listing(whole)}). Save the tasks alone, as a list."
        )
    if sets or (len(lists) == 1 and not questions):
        return _unwrap(whole[(sets or lists)[0]], place, path, columns)
    if questions and (_holds(questions[0], str) or _is_indexed(questions[0])):
        return _unwrap(_transpose(whole, len(questions[0]), path), place, path, columns)
    if not questions and _holds(list(whole.values()), dict):
        return ((f"item {key!r}", _with_id(task, key, columns)) for key, task in whole.items())
    return [(place, whole)]


def _holds(value: Any, kind: type) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(item, kind) for item in value)


def _is_indexed(value: Any) -> bool:
    return isinstance(value, dict) and bool(value) and all(map(str.isdigit, value))


def _transpose(table: Mapping[str, Any], length: int, path: Path) -> list[dict[str, Any]]:
    """Rows from columns, which are lists or, as pandas writes them, objects keyed by row."""
    shared = {name: value for name, value in table.items() if not isinstance(value, list | dict)}  # A title, say.
    rows: dict[str, dict[str, Any]] = {}
    for name, column in table.items():
        if name in shared:
            continue
        for key, value in column.items() if isinstance(column, dict) else enumerate(column):
            rows.setdefault(str(key), dict(shared))[name] = value
        if not len(column) == len(rows) == length:
            raise UsageError(f"{path}: {name!r} does not have one value for each question. Add the missing values.")
    return list(rows.values())


def _with_id(task: dict[str, Any], key: str, columns: Columns) -> dict[str, Any]:
    return task if columns.candidates("id", task) else {"id": key, **task}

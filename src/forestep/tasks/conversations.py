"""Reading the columns of a conversation: what the user says, and what the agent must do and say.

A file may use `user`, `turns` and `expected_calls` for other things, such as a person's name or a count. Such a column
stays plain data.
"""

import json
import logging
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from forestep.core import jsontext
from forestep.core.errors import UsageError
from forestep.core.graph import Call
from forestep.core.task import EffectOnly, Task
from forestep.tasks.columns import fold_name
from forestep.tasks.records import located
from forestep.tasks.values import as_data, as_list, as_text

log = logging.getLogger("forestep")

COLUMNS = ("user", "turns", "expected_calls", "must_say", "assertions")
_CALLS_EXAMPLE = '[{"tool": "refund", "args": {"order": 118}}]'
_UNSPACED_SENTENCE = re.compile(r"[\u3002\uff01\uff1f\uff0c]")
_LIST_OF_TEXTS = re.compile(r"""\[\s*["'\u201c]""")
_CALLS = re.compile(r"""[{,]\s*["'\u201c]?tool["'\u201d]?\s*:""")


def with_conversations(tasks: Sequence[Task], places: Sequence[str] | None = None) -> list[Task]:
    """Read the conversation columns into each task's fields, and make them private. Errors name `places`."""
    names = {
        "user": _names_of_column(tasks, "user", _holds_briefs),
        "turns": _names_of_column(tasks, "turns", _holds_turns),
        "expected_calls": _names_of_column(tasks, "expected_calls", _holds_calls),
        "must_say": _names_of_column(tasks, "must_say", bool),
        "assertions": _names_of_column(tasks, "assertions", bool),
    }
    read = []
    for index, task in enumerate(tasks):
        with located(places[index] if places else f"Task {task.id}"):
            read.append(_with_conversation(task, names))
    return read


def conversation_cells(task: Task) -> dict[str, Any]:
    """Return the conversation columns that a task has, as JSON values."""
    cells = {}
    for field in COLUMNS:
        if getattr(task, field) is not None:
            cells[field] = _as_cell(getattr(task, field))
    return cells


def _names_of_column(tasks: Sequence[Task], field: str, is_meant: Callable[[list[Any]], bool]) -> list[str]:
    """Return the tasks' spellings of a column's name, or none if its cells hold something else."""
    cells = []
    names = set()
    for task in tasks:
        for name, value in task.data.items():
            if isinstance(name, str) and fold_name(name) == fold_name(field):
                names.add(name)
                cells.append(value)
    filled = [cell for cell in cells if as_text(cell).strip()]
    return sorted(names) if filled and is_meant(filled) else []


def _holds_briefs(cells: list[Any]) -> bool:
    return 2 * sum(map(_is_sentence, cells)) >= len(cells)


def _holds_turns(cells: list[Any]) -> bool:
    return any(_LIST_OF_TEXTS.match(as_text(cell).strip()) for cell in cells) or _holds_briefs(cells)


def _holds_calls(cells: list[Any]) -> bool:
    texts = [as_text(cell) for cell in cells]
    if any(map(_CALLS.search, texts)) or all(as_list(cell) == [] for cell in cells):
        return True
    if not all(text.isdigit() for text in texts):
        log.warning("expected_calls is not written as %s, so it is kept as plain data and not scored.", _CALLS_EXAMPLE)
    return False


def _is_sentence(cell: Any) -> bool:
    """Whether a cell is a sentence, such as `Be rude.`, and not a name, such as `Ana Silva Jr.`."""
    if not isinstance(cell, str):
        return False
    words = cell.split()
    lower_case = len([word for word in words if word[0].islower()])
    if len(words) >= 8 or _UNSPACED_SENTENCE.search(cell):
        return True
    if cell.rstrip().endswith((".", "!", "?")):
        return len(words) >= 2 and lower_case >= 1
    return len(words) >= 4 and lower_case >= 3


def _with_conversation(task: Task, names: Mapping[str, list[str]]) -> Task:
    """Fill a task's fields from its columns. Fields set in Python are copied to `data`, which runs store."""
    data = dict(task.data)
    private = list(task.private)
    fields: dict[str, Any] = {}
    for field, read in _READERS.items():
        columns = [name for name in names[field] if name in data]
        cells = [data[name] for name in columns if as_text(data[name]).strip()]
        given = getattr(task, field)
        if given is not None:
            fields[field] = read(given)
            if not cells or read(cells[0]) != fields[field]:
                columns = columns or [field]
                data[columns[0]] = _as_cell(fields[field])
        elif cells:
            fields[field] = read(cells[0])
        private += columns
    if fields.get("user") and fields.get("turns"):
        raise UsageError("it has both a user brief and fixed turns. Keep one of them.")
    if not fields and len(private) == len(task.private):
        return task
    return replace(task, data=data, private=tuple(dict.fromkeys(private)), **fields)


def _as_cell(value: str | tuple[Any, ...]) -> Any:
    if isinstance(value, str):
        return value
    return [_call_as_cell(item) if isinstance(item, Call) else item for item in value]


def _call_as_cell(call: Call) -> dict[str, Any]:
    cell = {"tool": call.tool, "args": as_data(call.args)}
    return cell | {"effect_only": True} if isinstance(call, EffectOnly) else cell


def _read_brief(cell: Any) -> str:
    return as_text(cell).strip()


def _read_texts(column: str, example: str, cell: Any) -> tuple[str, ...]:
    """Return the texts of a list. A cell of plain text is a list of one."""
    items = as_list(cell)
    if items is None and not as_text(cell).lstrip().startswith("["):
        items = [cell]
    if items is None or any(isinstance(item, Mapping | list) for item in items):
        raise UsageError(f"{column} must be a list of texts in JSON, such as {example}.")
    texts = tuple(as_text(item).strip() for item in items)
    if not all(texts):
        raise UsageError(f"one of its {column} is empty. Fill it in, or remove it.")
    return texts


def _read_calls(cell: Any) -> tuple[Call, ...]:
    if isinstance(cell, str):
        try:
            cell = jsontext.loads(cell.strip())
        except ValueError:
            raise UsageError(f"expected_calls is not valid JSON. Write it as {_CALLS_EXAMPLE}.") from None
    if not isinstance(cell, list | tuple):
        cell = [cell]
    return tuple(map(_read_call, cell))


def _read_call(item: Any) -> Call:
    if isinstance(item, Call):
        return item
    if (
        isinstance(item, Mapping)
        and item.keys() <= {"tool", "args", "effect_only"}
        and isinstance(item.get("tool"), str)
    ):
        args = item.get("args") or {}
        effect_only = item.get("effect_only", False)
        if isinstance(args, Mapping) and isinstance(effect_only, bool):
            return (EffectOnly if effect_only else Call)(item["tool"], dict(args))
    found = json.dumps(item, ensure_ascii=False, default=str)
    raise UsageError(f"expected_calls must be written as {_CALLS_EXAMPLE}, but holds {found:.80}.")


_READERS: dict[str, Callable[[Any], Any]] = {
    "user": _read_brief,
    "turns": partial(_read_texts, "turns", '["It is order 118.", "Yes, please."]'),
    "expected_calls": _read_calls,
    "must_say": partial(_read_texts, "must_say", '["5 working days", "$12.50"]'),
    "assertions": partial(_read_texts, "assertions", '["The agent asks before it cancels."]'),
}

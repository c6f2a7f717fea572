"""Reading the columns of a conversation: what the user says, and what the agent must do and say.

A file may use `user`, `turns` and `expected_calls` for other things, such as a person's name or a count. Such a column
stays plain data.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from difflib import get_close_matches
from typing import Any

from forestep.core import jsontext
from forestep.core.errors import UsageError
from forestep.core.graph import Call
from forestep.core.task import EffectOnly, Task
from forestep.tasks.columns import fold_name
from forestep.tasks.records import located
from forestep.tasks.values import as_data, as_list, as_text

_CALLS_EXAMPLE = '[{"tool": "refund", "args": {"order": 118}}]'
_EXAMPLES = {
    "turns": '["It is order 118.", "Yes, please."]',
    "expected_calls": _CALLS_EXAMPLE,
    "must_say": '["5 working days", "$12.50"]',
    "assertions": '["The agent asks before it cancels."]',
}
COLUMNS = ("user", *_EXAMPLES)
_NOTICED = {fold_name(field): field for field in _EXAMPLES}
_UNSPACED_SENTENCE = re.compile(r"[\u3002\uff01\uff1f\uff0c]")
_LIST_OF_TEXTS = re.compile(r"""\[[^{]*?["'\u201c]""")
_CALLS = re.compile(r"""[{,]\s*["'\u201c]?tool["'\u201d]?\s*:""")


def with_conversations(tasks: Sequence[Task], places: Sequence[str] | None = None) -> list[Task]:
    """Read the conversation columns into each task's fields, and make them private. Errors name `places`."""
    names = {field: _names_of_column(tasks, field) for field in COLUMNS}
    read = []
    for index, task in enumerate(tasks):
        with located(places[index] if places else f"Task {task.id}"):
            read.append(_with_conversation(task, names))
    return read


def conversation_cells(task: Task) -> dict[str, Any]:
    """Return the conversation columns that a task has, as JSON values."""
    return {field: as_data(getattr(task, field)) for field in COLUMNS if getattr(task, field) is not None}


def require_columns_are_read(tasks: Sequence[Task], *, scorer_sees_data: bool) -> None:
    """Refuse a column that seems meant as a check or as turns but is plain data, since it would test nothing.

    A scorer that takes the task may read such a column itself.
    """
    if scorer_sees_data:
        return
    plain = {name for task in tasks for name in task.data if isinstance(name, str) and name not in task.private}
    for name in sorted(plain):
        meant = get_close_matches(fold_name(name), _NOTICED, cutoff=0.85)
        cells = [task.data[name] for task in tasks if as_text(task.data.get(name)).strip()]
        if not meant or all(re.fullmatch(r"[\d.\s]*", as_text(cell)) for cell in cells):  # A count.
            continue
        field = _NOTICED[meant[0]]
        if field != "turns" or _holds_turns(cells):
            raise UsageError(
                f"The column {name} is left unread. It should be {field}, written as {_EXAMPLES[field]}. "
                "If it means something else, rename it."
            )


def _names_of_column(tasks: Sequence[Task], field: str) -> list[str]:
    """Return the tasks' spellings of a column's name, or none if its cells hold something else."""
    names = {name for task in tasks for name in task.data if fold_name(str(name)) == fold_name(field)}
    cells = [task.data[name] for task in tasks for name in names if as_text(task.data.get(name)).strip()]
    is_meant = {"user": _holds_briefs, "turns": _holds_turns, "expected_calls": _holds_calls}.get(field, bool)
    return sorted(names) if cells and is_meant(cells) else []


def _holds_briefs(cells: list[Any]) -> bool:
    return 2 * sum(map(_is_sentence, cells)) >= len(cells)


def _holds_turns(cells: list[Any]) -> bool:
    return any(_LIST_OF_TEXTS.match(as_text(cell).strip()) for cell in cells) or _holds_briefs(cells)


def _holds_calls(cells: list[Any]) -> bool:
    return any(_CALLS.search(as_text(cell)) for cell in cells) or all(as_list(cell) == [] for cell in cells)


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
    for field in COLUMNS:
        columns = [name for name in names[field] if name in data]
        cells = [data[name] for name in columns if as_text(data[name]).strip()]
        given = getattr(task, field)
        if given is not None:
            fields[field] = _read(field, given)
            if not cells or _read(field, cells[0]) != fields[field]:
                columns = columns or [field]
                data[columns[0]] = as_data(fields[field])
        elif cells:
            fields[field] = _read(field, cells[0])
        private += columns
    if fields.get("user") and fields.get("turns"):
        raise UsageError("it has both a user brief and fixed turns. Keep one of them.")
    if len(task.later_files) > len(fields.get("turns", ())):
        raise UsageError("it has files for more turns than it has. Give one list of files for each message.")
    if not fields and len(private) == len(task.private):
        return task
    return replace(task, data=data, private=tuple(dict.fromkeys(private)), **fields)


def _read(field: str, cell: Any) -> str | tuple[Any, ...]:
    if field == "user":
        return as_text(cell).strip()
    return _read_calls(cell) if field == "expected_calls" else _read_texts(field, cell)


def _read_texts(column: str, cell: Any) -> tuple[str, ...]:
    """Return the texts of a list. A cell of plain text is a list of one."""
    items = as_list(cell)
    if items is None and not as_text(cell).lstrip().startswith("["):
        items = [cell]
    if items is None or any(isinstance(item, Mapping | list) for item in items):
        raise UsageError(f"{column} must be a list of texts in JSON, such as {_EXAMPLES[column]}.")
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
    return tuple(map(_read_call, cell if isinstance(cell, list | tuple) else [cell]))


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
    raise UsageError(f"expected_calls must be written as {_CALLS_EXAMPLE}, but holds {as_text(item):.80}.")

"""Our own output, read as tasks. The CSV export has a row for each episode, and its `answer` is the agent's."""

from collections.abc import Collection, Sequence

from forestep.core.errors import UsageError
from forestep.core.task import Task
from forestep.tables.delimited import unescape_formula
from forestep.tasks.columns import Columns, fold_name
from forestep.tasks.conversations import COLUMNS
from forestep.tasks.records import Expected, Record
from forestep.tasks.values import as_list, as_text

_COLUMN_FOR_ROLE = {"id": "task", "question": "question", "answer": "expected"}
_EPISODE_COLUMNS = {"strategy", "task", "repeat", "status", "extracted", "lastcallfailed", "unfinishedwrites"}


def is_export(names: Collection[str]) -> bool:
    """Whether these are the columns of our CSV export of episodes, even if some were deleted."""
    folded = set(map(fold_name, names))
    has_both_answers = {"strategy", "task", "answer", "expected"} <= folded
    return "question" in folded and (has_both_answers or len(folded & _EPISODE_COLUMNS) >= 4)


def distinct_tasks(items: Sequence[Task | Record], source: str, columns: Columns) -> list[Task | Record]:
    """Return one record for each task of an export, and refuse episodes that disagree about their task."""
    _check_named_columns(source, columns)
    tasks: list[Task | Record] = []
    first_with_key: dict[str, Record] = {}
    for item in items:
        if isinstance(item, Task):
            tasks.append(item)
            continue
        cells = {fold_name(name): unescape_formula(as_text(value)) for name, value in item.fields}
        if cells.get("files") or any(cells.get(fold_name(f"check {name}")) for name in COLUMNS):
            raise UsageError(
                f"{source} is an export of episodes, and lacks the tasks' files, or their expected calls or words. "
                "Write the tasks with: forestep tasks RUN --out FILE."
            )
        task_id = cells.get("task", "")
        question = cells.get("question", "")
        fields = [(columns.id or "id", task_id), ("question", question), ("expected", cells.get("expected"))]
        record = Record(item.place, fields, _expected(cells))
        first = first_with_key.setdefault(task_id or question, record)
        if first is record:
            tasks.append(record)
        elif first.fields != fields:
            raise UsageError(
                f"{source}, {item.place}: task {task_id[:40]!r} has another question or expected answer in "
                f"{first.place}. Make them agree, or export each run by itself."
            )
    return tasks


def _expected(cells: dict[str, str]) -> Expected | None:
    """Return an exported task's alternatives and scorer, or None if it has nothing but its one answer."""
    alternatives = as_list(cells.get("alternatives", "")) or []
    scorer = cells.get("taskscorer") or None
    if not alternatives and not scorer:
        return None
    return Expected((cells.get("expected", ""), *map(as_text, alternatives)), scorer)


def read_listed_task(record: Record) -> Record:
    """Read the alternatives and scorer that `forestep tasks --json` prints. Return other records unchanged."""
    fields = dict(record.fields)
    if fields.keys() - {*COLUMNS, "files"} != {"id", "question", "answer", "alternatives", "scorer"}:
        return record
    alternatives = as_list(fields["alternatives"])
    if alternatives is None or not as_text(fields["answer"]):
        return record
    answers = tuple(map(as_text, [fields["answer"], *alternatives]))
    expected = Expected(answers, as_text(fields["scorer"]) or None)
    kept = [(name, value) for name, value in record.fields if name not in ("alternatives", "scorer")]
    return Record(record.place, kept, expected)


def _check_named_columns(source: str, columns: Columns) -> None:
    for role, column in _COLUMN_FOR_ROLE.items():
        given = getattr(columns, role)
        if given is not None and fold_name(given) != column:
            raise UsageError(
                f"{source} is an export of episodes, in which a task's {role} is under {column!r}, not {given!r}. "
                f"Leave out --{role}-column."
            )

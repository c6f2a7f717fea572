"""`forestep tasks`: show tasks as they were read, or turn a stored run into tasks."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

from pydantic_core import to_jsonable_python
from typer import Option

from forestep.cli import options
from forestep.cli.display import tables, terminal
from forestep.core.errors import UsageError, require_positive
from forestep.core.task import CHECK_COLUMNS, Task
from forestep.evaluation.suites import names_benchmark, open_suite, unwrapped
from forestep.report.wording import counted, listing
from forestep.tasks import attached
from forestep.tasks.columns import list_names
from forestep.tasks.conversations import conversation_cells
from forestep.tasks.from_runs import is_run, recorded_tasks, write_tasks
from forestep.tasks.layouts.recorded import RECORDED_NOTES

_SHOWN = 100
_CHECKS = ("answer", *CHECK_COLUMNS)


def tasks(
    tasks: options.Tasks,
    question_column: options.QuestionColumn = None,
    answer_column: options.AnswerColumn = None,
    id_column: options.IdColumn = None,
    sheet: options.Sheet = None,
    encoding: options.Encoding = None,
    split: options.Split = None,
    data: options.Data = None,
    limit: options.Limit = None,
    seed: options.Seed = 0,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Write a run's episodes as tasks: .csv, .jsonl, .json or .yaml.")
    ] = None,
    failed: Annotated[bool, Option("--failed", help="Of a run, only the episodes that failed.")] = False,
    as_json: options.Json = False,
) -> None:
    """Show tasks as they were read, or turn a stored run's episodes into tasks."""
    require_positive(limit=limit)
    source = unwrapped(tasks)
    if isinstance(source, str) and is_run(source) and (out or failed or not names_benchmark(source)):
        rows = recorded_tasks(Path(source), only_failed=failed)[:limit]
        if not rows:
            raise UsageError(f"{source} holds no {'failed ' if failed else ''}episode.")
        if out:
            _write(rows, out)
            return
        source = rows
    elif out or failed:
        raise UsageError(f"--out and --failed take the folder of one stored run, and {' '.join(tasks)} is none.")
    suite = open_suite(
        source,
        data,
        split,
        seed,
        None,
        question_column=question_column,
        answer_column=answer_column,
        id_column=id_column,
        sheet=sheet,
        encoding=encoding,
    )
    if as_json:
        terminal.reserve_stdout()([_as_json(task) for task in suite.tasks[:limit]])
    else:
        _show(suite.tasks, limit or _SHOWN)


def _write(rows: list[dict[str, Any]], out: Path) -> None:
    write_tasks(rows, out)
    said = f"Wrote {counted(len(rows), 'task')} to {out}."
    if any(row.get("expected_calls") is not None for row in rows):
        said += " Read their expected_calls: from a live agent, these are only drafts."
    if noted := sum(RECORDED_NOTES in row for row in rows):
        said += f" {RECORDED_NOTES} says what was left out of {noted:,}."
    if unchecked := [row["id"] for row in rows if all(row.get(name) is None for name in _CHECKS)]:
        said += (
            f" Fill in answer or expected_calls for {counted(len(unchecked), 'task')} ({listing(unchecked)}),"
            " or evaluate with a scorer that needs neither."
        )
    terminal.show(said)


def _as_json(task: Task) -> dict[str, Any]:
    fields: dict[str, Any] = {"id": task.id, "question": task.question, "answer": task.answer}
    if task.alternatives or task.scorer:
        fields["alternatives"] = list(task.alternatives)
        fields["scorer"] = task.scorer
    files = attached.as_cell([task.files, *task.later_files])
    fields |= to_jsonable_python(files, fallback=lambda file: file.named_as or file.data_url)
    return fields | conversation_cells(task)


def _show(tasks: Sequence[Task], limit: int) -> None:
    rows = [_as_row(task) for task in tasks[:limit]]
    headers = [name for name in _as_row(Task("", "")) if name == "Answer" or any(row[name] for row in rows)]
    table = tables.table(*headers)
    for column in table.columns:
        column.overflow = "fold"
    for row in rows:
        table.add_row(*(terminal.plain(row[name]) for name in headers))
    terminal.out.print(table)
    notes = [f"{len(tasks):,} tasks"]
    unanswered = [task for task in tasks if task.answer is None and not task.has_checks]
    if unanswered:
        notes.append(f"{len(unanswered):,} without an answer")
    if limit < len(tasks):
        notes.append(f"the first {limit} shown (--limit sets how many)")
    terminal.out.print(", ".join(notes), style="dim")
    _show_other_columns(tasks)


def _as_row(task: Task) -> dict[str, str]:
    return {
        "Id": task.id,
        "Question": task.question,
        "Files": "\n".join(file.name for file in task.all_files),
        "Answer": "\nor ".join([task.answer or "", *task.alternatives]),
        "Scorer": task.scorer or "",
        "User": f"Brief: {task.user}" if task.user else "\n".join(task.turns or ()),
        "Expected calls": "No change" if task.expected_calls == () else "\n".join(map(str, task.expected_calls or ())),
        "Expected words": "\n".join([*(f'Says "{text}"' for text in task.must_say or ()), *(task.assertions or ())]),
    }


def _show_other_columns(tasks: Sequence[Task]) -> None:
    """Name the columns that never reach the model. A passage in one of them is easy to miss."""
    if names := dict.fromkeys(name for task in tasks for name in task.data):
        note = f"Other columns, which a scorer can read: {list_names(names)}"
        terminal.out.print(terminal.plain(note), style="dim")

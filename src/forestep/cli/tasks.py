"""`forestep tasks`: show tasks as they were read."""

from collections.abc import Sequence

from forestep.cli import options, tables, terminal
from forestep.core.errors import require_positive
from forestep.core.task import Task
from forestep.evaluation.suites import open_suite

_SHOWN = 100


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
    as_json: options.Json = False,
) -> None:
    """Show tasks as they were read."""
    require_positive(limit=limit)
    suite = open_suite(
        tasks,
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
        rows = [{"id": task.id, "question": task.question, "answer": task.answer} for task in suite.tasks[:limit]]
        terminal.reserve_stdout()(rows)
    else:
        _show(suite.tasks, limit or _SHOWN)


def _show(tasks: Sequence[Task], limit: int) -> None:
    table = tables.table("Id", "Question", "Answer")
    for column in table.columns:
        column.overflow = "fold"
    for task in tasks[:limit]:
        table.add_row(terminal.plain(task.id), terminal.plain(task.question), terminal.plain(task.answer or ""))
    terminal.out.print(table)
    notes = [f"{len(tasks):,} tasks"]
    unanswered = [task for task in tasks if task.answer is None]
    if unanswered:
        notes.append(f"{len(unanswered):,} without an answer")
    if limit < len(tasks):
        notes.append(f"the first {limit} shown (--limit sets how many)")
    terminal.out.print(", ".join(notes), style="dim")

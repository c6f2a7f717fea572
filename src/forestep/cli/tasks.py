"""`forestep tasks`: show tasks as they were read."""

from forestep.cli import options, tables, terminal
from forestep.core.errors import require_positive
from forestep.evaluation.evaluate import open_suite

_SHOWN = 100


def tasks(
    tasks: options.Tasks,
    question_column: options.QuestionColumn = None,
    answer_column: options.AnswerColumn = None,
    id_column: options.IdColumn = None,
    sheet: options.Sheet = None,
    split: options.Split = None,
    data: options.Data = None,
    limit: options.Limit = None,
    seed: options.Seed = 0,
    as_json: options.Json = False,
) -> None:
    """Show tasks as they were read."""
    require_positive(limit=limit)
    columns = {"question_column": question_column, "answer_column": answer_column, "id_column": id_column}
    found = open_suite(tasks, data, split, seed, None, sheet=sheet, **columns).tasks
    if as_json:
        terminal.reserve_stdout()([{"id": it.id, "question": it.question, "answer": it.answer} for it in found[:limit]])
        return
    table = tables.table("Id", "Question", "Answer")
    for column in table.columns:
        column.overflow = "fold"
    for task in found[: limit or _SHOWN]:
        table.add_row(*(terminal.plain(text or "") for text in (task.id, task.question, task.answer)))
    terminal.out.print(table)
    unanswered = sum(task.answer is None for task in found)
    notes = [f"{len(found):,} tasks"] + [f"{unanswered:,} without an answer"] * bool(unanswered)
    notes += [f"the first {table.row_count} shown (--limit sets how many)"] * (table.row_count < len(found))
    terminal.out.print(", ".join(notes), style="dim")

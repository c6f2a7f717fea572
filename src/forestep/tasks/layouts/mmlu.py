"""MMLU's two layouts: the original CSV files, and the rows on Hugging Face."""

from collections.abc import Sequence

from forestep.core.errors import UsageError
from forestep.tables.rows import Row
from forestep.tasks.records import Draft, Record

_LETTERS = ("A", "B", "C", "D")


def is_headerless_table(rows: Sequence[Row]) -> bool:
    """Whether every row, the first too, is a question, four options and a letter."""
    return all(map(_is_task, rows))


def refuse_stray_row(rows: Sequence[Row], source: str) -> None:
    """For a table in which no header was found: name the row that keeps it from being MMLU's."""
    strays = [row for row in rows if not _is_task(row)]
    if strays and len(strays) <= len(rows) / 2:
        raise UsageError(
            f"{source}, row {strays[0].number}: other rows are a question, four options and a letter, but this is not. "
            "Correct or remove it. If it is the header, name its question column with --question-column."
        )


def _is_task(row: Row) -> bool:
    return row.cell(5).upper() in _LETTERS and not any(row.cells[6:])


def headerless_record(row: Row) -> Record:
    question, *options, letter = row.cells[:6]
    answer = f"({letter})"  # In brackets, it cannot be taken for the text of an option.
    return Record(f"row {row.number}", [("question", question), ("choices", options), ("answer", answer)])


def counts_from_zero(draft: Draft, options: Sequence[str]) -> bool:
    """Whether this is a row from Hugging Face, whose answer is known to be an index."""
    has_its_columns = draft.answer_column == "answer" and draft.data.keys() == {"subject", "choices"}
    return has_its_columns and len(options) == len(_LETTERS)

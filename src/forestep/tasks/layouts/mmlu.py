"""MMLU's two layouts: the original CSV files, and the rows on Hugging Face."""

from collections.abc import Sequence

from forestep.tables.rows import Row
from forestep.tasks.records import Draft, Record

_LETTERS = ("A", "B", "C", "D")


def is_headerless_table(rows: Sequence[Row]) -> bool:
    """Whether every row, the first too, is a question, four options and a letter."""
    return all(row.cell(5) in _LETTERS and not any(row.cells[6:]) for row in rows)


def headerless_record(row: Row) -> Record:
    question, *options, letter = row.cells[:6]
    answer = f"({letter})"  # In brackets, it cannot be taken for the text of an option.
    return Record(f"row {row.number}", [("question", question), ("choices", options), ("answer", answer)])


def counts_from_zero(draft: Draft, options: Sequence[str]) -> bool:
    """Whether this is a row from Hugging Face, whose answer is known to be an index."""
    has_its_columns = draft.answer_column == "answer" and draft.data.keys() == {"subject", "choices"}
    return has_its_columns and len(options) == len(_LETTERS)

"""GAIA's `metadata.jsonl`. Its attachments and its annotators' notes are dealt with as any other tool's are."""

from collections.abc import Collection

from forestep.tasks.columns import fold
from forestep.tasks.records import Draft, Expected


def is_gaia(names: Collection[str], answer_names: Collection[str]) -> bool:
    folded = set(map(fold, names))
    has_its_answer = "finalanswer" in map(fold, answer_names)
    return "annotatormetadata" in folded or (has_its_answer and "filename" in folded)


def drop_withheld_answer(draft: Draft) -> None:
    """The test split has a question mark in place of each answer."""
    if draft.expected.answers == ("?",):
        draft.expected = Expected()

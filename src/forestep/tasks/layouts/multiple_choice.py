"""Showing a task's options with its question, and making its expected answer a letter."""

import re
from collections.abc import Mapping, Sequence
from string import ascii_uppercase
from typing import NamedTuple

from forestep.core.errors import UsageError
from forestep.tasks.columns import fold
from forestep.tasks.layouts import answer_key, mmlu
from forestep.tasks.layouts.answer_key import Mark
from forestep.tasks.layouts.options import Options, find_options
from forestep.tasks.records import Draft, Expected, located
from forestep.tasks.values import as_list, as_text, is_filled

# Beside options, these hold the answer if no answer column does.
_KEY_COLUMN = re.compile(r"label|gold|correct|(answer|correct|gold)(index|idx|letter|option|choice)")


class _Question(NamedTuple):
    draft: Draft
    options: Options
    marks: list[Mark]


def show_options(drafts: Sequence[Draft]) -> None:
    """Takes a whole file, since only all its answers together may tell how they count the options."""
    questions = _find_questions(drafts)
    doubtful = [question for question in questions if not question.options.certain]
    if not _are_multiple_choice(doubtful):
        questions = [question for question in questions if question.options.certain]
    readings = answer_key.readings_that_fit(_all_marks(questions))
    is_mmlu = any(mmlu.counts_from_zero(question.draft, question.options.texts) for question in questions)
    if is_mmlu and answer_key.from_zero in readings:
        readings = [answer_key.from_zero]
    for question in questions:
        with located(question.draft.where):
            _check(question)
        letters = [answer_key.letter_of(mark, readings) for mark in question.marks]
        _rewrite(question, letters)


def _find_questions(drafts: Sequence[Draft]) -> list[_Question]:
    questions = []
    for draft in drafts:
        with located(draft.where):
            options = find_options(draft.data)
            if options is not None:
                marks = [Mark(draft.where, answer.strip(), options) for answer in _written_answers(draft, options)]
                questions.append(_Question(draft, options, marks))
    return questions


def _written_answers(draft: Draft, options: Options) -> list[str]:
    if draft.expected.scorer:  # An assertion is about the reply's text, so it stays as it is.
        return []
    source = draft.data[options.columns[0]]
    if fold(options.columns[0]) == "targetscores" and isinstance(source, Mapping):
        return _best_scored(source)
    answers = list(draft.expected.answers)
    if len(answers) == 1 and answers[0] not in options.texts and (listed := as_list(answers[0])):
        return [as_text(answer) for answer in listed]
    if answers:
        return answers
    keys = [value for name, value in draft.data.items() if _KEY_COLUMN.fullmatch(fold(name)) and is_filled(value)]
    return [as_text(keys[0])] if keys else []


def _best_scored(scores: Mapping[str, object]) -> list[str]:
    """BIG-bench gives each option a score."""
    if any(score not in (0, 1) for score in scores.values()):
        raise UsageError("'target_scores' gives partial credit, but an option is right or wrong. Score each 0 or 1.")
    return [f"({letter})" for letter, score in zip(ascii_uppercase, scores.values(), strict=False) if score == 1]


def _all_marks(questions: Sequence[_Question]) -> list[Mark]:
    marks = []
    for question in questions:
        marks += question.marks
    return marks


def _are_multiple_choice(questions: Sequence[_Question]) -> bool:
    """Whether columns that may be the user's own are options. `a` and `b` may as well be two numbers to add."""
    marks = _all_marks(questions)
    letters = [mark for mark in marks if answer_key.as_letter(mark) is not None]
    if len(letters) > len(marks) / 2:
        return True
    if not all(map(_has_usual_names, questions)):
        return False
    # Not all of them, since a mistyped answer should be refused, and not hide every task's options.
    like_keys = [mark for mark in marks if answer_key.looks_like_key(mark)]
    return not marks or len(like_keys) > len(marks) / 2


def _has_usual_names(question: _Question) -> bool:
    columns = question.options.columns
    if len(columns) > 1:
        return len(columns) >= 4 or columns == ["A", "B", "C"]
    return bool(question.marks) or as_list(question.draft.data[columns[0]]) is not None


def _check(question: _Question) -> None:
    draft, options, marks = question
    if len(options.texts) > len(ascii_uppercase):
        raise UsageError(f"there are {len(options.texts)} options, but only 26 letters. List them in the question.")
    if "" in options.texts:
        raise UsageError(f"option {ascii_uppercase[options.texts.index('')]} is empty. Fill it in, or remove it.")
    any_is_enough = fold(draft.answer_column or "") == "ideal" or fold(options.columns[0]) == "targetscores"
    if len(marks) > 1 and not any_is_enough:
        raise UsageError(
            "several options are marked right, but a task has one letter as its answer. "
            "Remove the task, or list them under 'ideal' if any one of them is enough."
        )


def _rewrite(question: _Question, letters: list[str]) -> None:
    draft, options, marks = question
    if _lists_options(draft.question, options):
        names_an_option = all(_is_letter_or_text(mark, letter) for mark, letter in zip(marks, letters, strict=True))
        if names_an_option and len(marks) <= len(draft.expected.answers):
            return  # The task is whole as it stands.
    else:
        lines = [f"{letter}. {text}" for letter, text in zip(ascii_uppercase, options.texts, strict=False)]
        draft.question = "\n".join([draft.question.rstrip(), *lines])
    if letters:
        draft.expected = Expected(tuple(letters))
    for name in options.columns:
        del draft.data[name]
    draft.converted = True


def _lists_options(question: str, options: Options) -> bool:
    squeezed = "".join(question.split())
    for letter, text in zip(ascii_uppercase, options.texts, strict=False):
        option = "".join(text.split())
        if not any(f"{letter}{sign}{option}" in squeezed for sign in ".):"):
            return False
    return True


def _is_letter_or_text(mark: Mark, letter: str) -> bool:
    index = ascii_uppercase.index(letter)
    return index in (answer_key.as_letter(mark), answer_key.as_option_text(mark))

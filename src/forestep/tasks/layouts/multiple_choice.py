"""Showing a task's options with its question. Its expected answer is then an option's text or letter."""

import logging
import re
from collections.abc import Mapping, Sequence
from string import ascii_uppercase
from typing import NamedTuple

from forestep.core.errors import UsageError
from forestep.policy.answers.options import as_option, read_options
from forestep.tasks.columns import fold, list_names
from forestep.tasks.layouts import answer_key, mmlu
from forestep.tasks.layouts.answer_key import Mark, Reading
from forestep.tasks.layouts.options import Options, find_options
from forestep.tasks.records import Draft, Expected, located
from forestep.tasks.values import as_list, as_text, is_filled

log = logging.getLogger("forestep")

# Beside options, these hold the answer if no answer column does.
_KEY_COLUMN = re.compile(r"label|gold|correct|cop|(answer|correct|gold)(index|idx|letter|option|choice)")


class _Question(NamedTuple):
    draft: Draft
    options: Options
    marks: list[Mark]


def show_options(drafts: Sequence[Draft], is_inspect: bool) -> None:
    """Takes a whole file, since only all its answers together may tell how they count the options."""
    questions = _multiple_choice_among(_find_questions(drafts))
    readings = _readings(questions, is_inspect)
    for question in questions:
        with located(question.draft.where):
            _check(question)
        letters = [answer_key.letter_of(mark, readings) for mark in question.marks]
        _rewrite(question, letters, keep_texts=not readings or answer_key.as_option_text in readings)


def _multiple_choice_among(candidates: Sequence[_Question]) -> list[_Question]:
    """The columns of the others are plain data."""
    certain = [question for question in candidates if question.options.certain]
    doubtful = [question for question in candidates if not question.options.certain]
    questions = []
    for group, are_options in ((certain, _answers_fit), (doubtful, _answers_prove_options)):
        if are_options(group):
            questions += group
        elif group and _has_usual_names(group[0]):
            log.warning(
                "%s: the model is not shown %s, since the answers do not mark them as options. "
                "If they are, list them under 'choices' and write each answer as a letter.",
                group[0].draft.where,
                list_names(group[0].options.columns),
            )
    return questions


def _readings(questions: Sequence[_Question], is_inspect: bool) -> list[Reading]:
    """Those that fit every answer, or the one that the file's tool is known to use."""
    marks = _all_marks(questions)
    readings = answer_key.readings_that_fit(marks)
    is_mmlu = any(mmlu.counts_from_zero(question.draft, question.options.texts) for question in questions)
    if is_mmlu and answer_key.from_zero in readings:
        return [answer_key.from_zero]
    if is_inspect and answer_key.as_letter in readings and all(mark.answer.isupper() for mark in marks):
        return [answer_key.as_letter]
    return readings


def _find_questions(drafts: Sequence[Draft]) -> list[_Question]:
    questions = []
    for draft in drafts:
        with located(draft.where):
            public = {name: value for name, value in draft.data.items() if name not in draft.private}
            options = find_options(public)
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


def _answers_fit(questions: Sequence[_Question]) -> bool:
    """Whether columns that are named as options are options. `choices` may as well hold a seat preference."""
    marks = _all_marks(questions)
    if not marks:
        return any(question.options.texts for question in questions)
    # Not all of them, since a mistyped answer should be refused, and not hide every task's options.
    return _most_name_an_option(marks) or _any_names_an_option_in_words(marks)


def _answers_prove_options(questions: Sequence[_Question]) -> bool:
    """Whether columns that may be the user's own are options. `a` and `b` may as well be two numbers to add."""
    marks = _all_marks(questions)
    letters = [mark for mark in marks if answer_key.as_letter(mark) is not None]
    if len(letters) > len(marks) / 2:
        return True
    if not all(map(_has_usual_names, questions)):
        return False
    return _most_name_an_option(marks) and _any_names_an_option_in_words(marks)


def _most_name_an_option(marks: Sequence[Mark]) -> bool:
    naming = [mark for mark in marks if answer_key.names_an_option(mark)]
    return len(naming) > len(marks) / 2


def _any_names_an_option_in_words(marks: Sequence[Mark]) -> bool:
    """A bare number may be a count or a sum that fits by chance."""
    return any(answer_key.names_an_option(mark) and not answer_key.is_bare_number(mark) for mark in marks)


def _has_usual_names(question: _Question) -> bool:
    columns = question.options.columns
    if len(columns) > 1:
        named_by_word = len(fold(columns[0]).strip("().")) > 1
        return named_by_word or len(columns) >= 4 or columns == ["A", "B", "C"]
    return bool(question.marks) or as_list(question.draft.data[columns[0]]) is not None


def _check(question: _Question) -> None:
    draft, options, marks = question
    if not options.texts:
        name = options.columns[0]
        raise UsageError(f'{name!r} is not a list of two or more options. Write it as ["first", "second"].')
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


def _rewrite(question: _Question, letters: list[str], keep_texts: bool) -> None:
    draft, options, marks = question
    draft.option_columns = [name for name in options.columns if fold(name) != "targetscores"]
    if _lists_options(draft.question, options):
        names_an_option = all(_is_letter_or_text(mark, letter) for mark, letter in zip(marks, letters, strict=True))
        if names_an_option and len(marks) <= len(draft.expected.answers):
            return  # The task is whole as it stands.
    else:
        lines = [f"{letter}. {text}" for letter, text in zip(ascii_uppercase, options.texts, strict=False)]
        draft.question = "\n".join([draft.question.rstrip(), *lines])
    answers = []
    for mark, letter in zip(marks, letters, strict=True):
        is_text = keep_texts and answer_key.as_option_text(mark) == ascii_uppercase.index(letter)
        answers += _text_answers(mark.answer, letter, draft.question) if is_text else [letter]
    if answers:
        draft.expected = Expected(tuple(answers))
    draft.converted = True


def _text_answers(text: str, letter: str, question: str) -> list[str]:
    """An option's text stays the expected answer, for scorers that compare texts. `auto` also takes its letter."""
    scored_as = as_option(text, read_options(question))
    if scored_as is None:  # Such as an option of several lines.
        return [text, letter]
    if scored_as != letter:  # The text is another option's letter.
        return [letter]
    return [text]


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

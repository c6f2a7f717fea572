"""Showing a multiple-choice task's options with its question."""

import logging
import re
from collections.abc import Mapping, Sequence
from string import ascii_uppercase
from typing import NamedTuple

from forestep.core.errors import UsageError
from forestep.policy.answers.options import as_option, read_options
from forestep.tasks.columns import fold_name, list_names
from forestep.tasks.layouts.answer_key import AnswerKey, KeyStyle
from forestep.tasks.layouts.options import Options, find_options
from forestep.tasks.records import Draft, Expected, located
from forestep.tasks.values import as_list, as_text

log = logging.getLogger("forestep")

# Beside options, these hold the answer if no answer column does.
_KEY_COLUMN = re.compile(r"label|gold|correct|cop|(answer|correct|gold)(index|idx|letter|option|choice)")


class _Question(NamedTuple):
    draft: Draft
    options: Options
    keys: list[AnswerKey]


def show_options(drafts: Sequence[Draft], is_inspect: bool) -> None:
    """Add each draft's options to its question, and make its expected answer an option's text or letter.

    It takes a whole file, since only all the answers together may tell how they count the options.
    """
    questions = _multiple_choice_among(_find_questions(drafts))
    styles = _fitting_styles(questions, is_inspect)
    for question in questions:
        with located(question.draft.where):
            _check(question)
            meant = {key: key.option(styles) for key in question.keys}
        _rewrite(question, meant, keep_texts=not styles or KeyStyle.TEXT in styles)


def _multiple_choice_among(candidates: Sequence[_Question]) -> list[_Question]:
    """Return the candidates whose answers show that their columns are options, and not plain data."""
    questions = []
    for certain in (True, False):
        group = [question for question in candidates if question.options.certain == certain]
        if _are_options(group):
            questions += group
        elif group and _has_usual_names(group[0]):
            log.warning(
                "%s: the model is not shown %s, since the answers do not mark them as options. "
                "If they are, list them under 'choices' and write each answer as a letter.",
                group[0].draft.where,
                list_names(group[0].options.columns),
            )
    return questions


def _are_options(questions: Sequence[_Question]) -> bool:
    """Whether the answers name the options. `choices` may hold a seat preference, and `a` and `b` numbers to add."""
    keys = [key for question in questions for key in question.keys]
    naming = [key for key in keys if key.names_an_option]
    if all(question.options.certain for question in questions):  # One is enough: the other answers are then refused.
        return bool(naming) if keys else any(question.options.texts for question in questions)
    if 2 * sum(KeyStyle.LETTER in key.meanings for key in keys) > len(keys):
        return True
    in_words = any(not key.is_bare_number for key in naming)
    return in_words and 2 * len(naming) > len(keys) and all(map(_has_usual_names, questions))


def _fitting_styles(questions: Sequence[_Question], is_inspect: bool) -> list[KeyStyle]:
    """Return the styles that can read every answer, or only the one that the file's tool is known to use."""
    keys = [key for question in questions for key in question.keys]
    styles = [style for style in KeyStyle if all(style in key.meanings for key in keys)]
    if KeyStyle.FROM_ZERO in styles and any(map(_is_mmlu, questions)):
        return [KeyStyle.FROM_ZERO]
    if KeyStyle.LETTER in styles and is_inspect and all(key.answer.isupper() for key in keys):
        return [KeyStyle.LETTER]
    return styles


def _is_mmlu(question: _Question) -> bool:
    """Whether it is in the layout that MMLU has on Hugging Face, whose answers count from 0."""
    draft, options, _ = question
    return draft.answer_column == "answer" and draft.data.keys() == {"subject", "choices"} and len(options.texts) == 4


def _find_questions(drafts: Sequence[Draft]) -> list[_Question]:
    questions = []
    for draft in drafts:
        with located(draft.where):
            public = {name: value for name, value in draft.data.items() if name not in draft.private}
            options = find_options(public)
            if options is not None:
                keys = [AnswerKey(answer.strip(), options) for answer in _written_answers(draft, options)]
                questions.append(_Question(draft, options, keys))
    return questions


def _written_answers(draft: Draft, options: Options) -> list[str]:
    """Return a task's answers as its file has them: in the answer column, as scores, or under `label`."""
    if draft.expected.scorer:  # An assertion is about the reply's text, so it stays as it is.
        return []
    source = draft.data[options.columns[0]]
    if fold_name(options.columns[0]) == "targetscores" and isinstance(source, Mapping):
        return _best_scored(source)
    answers = list(draft.expected.answers)
    if len(answers) == 1 and answers[0] not in options.texts and (listed := as_list(answers[0])):
        return [as_text(answer) for answer in listed]
    if answers:
        return answers
    cells = {
        name: as_text(value).strip() for name, value in draft.data.items() if _KEY_COLUMN.fullmatch(fold_name(name))
    }
    written = set(cells.values()) - {""}
    if len(written) > 1:
        raise UsageError(
            f"more than one column could be the answer ({list_names(cells)}). Name it with --answer-column."
        )
    return list(written)


def _best_scored(scores: Mapping[str, object]) -> list[str]:
    """Return the letters of the options to which BIG-bench's `target_scores` gives 1."""
    if any(score not in (0, 1) for score in scores.values()):
        raise UsageError("'target_scores' gives partial credit, but an option is right or wrong. Score each 0 or 1.")
    return [f"({letter})" for letter, score in zip(ascii_uppercase, scores.values(), strict=False) if score == 1]


def _has_usual_names(question: _Question) -> bool:
    columns = question.options.columns
    if len(columns) > 1:
        named_by_word = len(fold_name(columns[0]).strip("().")) > 1
        return named_by_word or len(columns) >= 4 or columns == ["A", "B", "C"]
    return bool(question.keys) or as_list(question.draft.data[columns[0]]) is not None


def _check(question: _Question) -> None:
    draft, options, keys = question
    if not options.texts:
        name = options.columns[0]
        raise UsageError(f'{name!r} is not a list of two or more options. Write it as ["first", "second"].')
    if len(options.texts) > len(ascii_uppercase):
        raise UsageError(f"there are {len(options.texts)} options, but only 26 letters. List them in the question.")
    if "" in options.texts:
        raise UsageError(f"option {ascii_uppercase[options.texts.index('')]} is empty. Fill it in, or remove it.")
    any_is_enough = fold_name(draft.answer_column or "") == "ideal" or fold_name(options.columns[0]) == "targetscores"
    if len(keys) > 1 and not any_is_enough:
        raise UsageError(
            "several options are marked right, but a task has one letter as its answer. "
            "Remove the task, or list them under 'ideal' if any one of them is enough."
        )


def _rewrite(question: _Question, meant: dict[AnswerKey, int], keep_texts: bool) -> None:
    """Show the options below the question, and write each answer as the option that it means."""
    draft, options, _ = question
    draft.option_columns = [name for name in options.columns if fold_name(name) != "targetscores"]
    if _lists_options(draft.question, options):
        are_letters_or_texts = all(
            index in (key.meanings.get(KeyStyle.LETTER), key.meanings.get(KeyStyle.TEXT))
            for key, index in meant.items()
        )
        if are_letters_or_texts and len(meant) <= len(draft.expected.answers):
            return  # The task is whole as it stands.
    else:
        lines = [f"{letter}. {text}" for letter, text in zip(ascii_uppercase, options.texts, strict=False)]
        draft.question = "\n".join([draft.question.rstrip(), *lines])
    answers = []
    for key, index in meant.items():
        letter = ascii_uppercase[index]
        is_text = keep_texts and key.meanings.get(KeyStyle.TEXT) == index
        answers += _text_answers(key.answer, letter, draft.question) if is_text else [letter]
    if answers:
        draft.expected = Expected(tuple(answers))
    draft.foreign = True


def _text_answers(text: str, letter: str, question: str) -> list[str]:
    """Return the answers for an option that was named by its text, keeping the text for scorers that need it."""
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

"""Which option an expected answer means. It may be a letter, an option's text, or a number from 0 or from 1."""

import re
from collections.abc import Callable, Sequence
from string import ascii_uppercase
from typing import NamedTuple

from forestep.core.errors import UsageError
from forestep.tasks.layouts.options import Options

_LETTER = re.compile(r"(?:[Oo]ption )?\(?([A-Za-z])(?:[).:]\s*(.*))?", re.DOTALL)
_NUMBER = re.compile(r"([0-9]{1,2})(\.0)?")
_ANY_NUMBER = re.compile(r"[-+]?[0-9.,]+")


class Mark(NamedTuple):
    """One expected answer, as it was written."""

    where: str
    answer: str
    options: Options


Reading = Callable[[Mark], int | None]
"""The index of the option that an answer means, if it can be read in this way."""


def as_letter(mark: Mark) -> int | None:
    """`B`, `(b)` or `B. basalt`, or the label that the file gives the option."""
    if mark.answer in mark.options.labels:
        return _within(mark.options.labels.index(mark.answer), mark)
    found = _LETTER.fullmatch(mark.answer)
    if not found:
        return None
    index = _within(ascii_uppercase.index(found[1].upper()), mark)
    if index is None or (found[2] and found[2] != mark.options.texts[index]):
        return None
    return index


def as_option_text(mark: Mark) -> int | None:
    if mark.answer in mark.options.texts:
        return mark.options.texts.index(mark.answer)
    words = mark.answer.casefold().split()
    alike = [index for index, text in enumerate(mark.options.texts) if text.casefold().split() == words]
    return alike[0] if len(alike) == 1 else None


def from_zero(mark: Mark) -> int | None:
    return _counted(mark, first=0)


def from_one(mark: Mark) -> int | None:
    return _counted(mark, first=1)


def _counted(mark: Mark, first: int) -> int | None:
    number = _NUMBER.fullmatch(mark.answer)
    if number is None or mark.answer in mark.options.labels:
        return None
    return _within(int(number[1]) - first, mark)


def _within(index: int, mark: Mark) -> int | None:
    return index if 0 <= index < len(mark.options.texts) else None


_READINGS: dict[Reading, str] = {
    as_letter: "as a letter",
    as_option_text: "as an option's text",
    from_zero: "counting from 0",
    from_one: "counting from 1",
}


def names_an_option(mark: Mark) -> bool:
    """If the options could not be read, any letter is taken to name one."""
    if not mark.options.texts:
        return bool(_LETTER.fullmatch(mark.answer))
    return any(reading(mark) is not None for reading in _READINGS)


def is_bare_number(mark: Mark) -> bool:
    return bool(_ANY_NUMBER.fullmatch(mark.answer))


def readings_that_fit(marks: Sequence[Mark]) -> list[Reading]:
    """Those under which every answer in the file means an option."""
    fitting = []
    for reading in _READINGS:
        if all(reading(mark) is not None for mark in marks):
            fitting.append(reading)
    return fitting


def letter_of(mark: Mark, fitting: Sequence[Reading]) -> str:
    """The readings that fit the file must agree. If none fits, each answer must be a letter or a text."""
    meanings = _meanings(mark, fitting or (as_letter, as_option_text))
    if len(meanings) == 1:
        return next(iter(meanings))
    meanings = meanings or _meanings(mark, list(_READINGS))
    if not meanings:
        raise UsageError(
            f"{mark.where}: the answer {mark.answer[:40]!r} is not one of the {len(mark.options.texts)} options. "
            "Write the letter of the one right option."
        )
    listed = " or ".join(f"{letter} ({how})" for letter, how in meanings.items())
    raise UsageError(
        f"{mark.where}: the answer {mark.answer[:40]!r} could mean option {listed}, and the other answers "
        "do not settle it. Write every answer as a letter in brackets, such as (B)."
    )


def _meanings(mark: Mark, readings: Sequence[Reading]) -> dict[str, str]:
    """Each letter that the answer could mean, with the way of reading it."""
    meanings: dict[str, str] = {}
    for reading in readings:
        index = reading(mark)
        if index is not None:
            meanings.setdefault(ascii_uppercase[index], _READINGS[reading])
    return meanings

"""Which option an expected answer means. It may be a letter, an option's text, or a number from 0 or from 1."""

import re
from collections.abc import Sequence
from enum import StrEnum
from string import ascii_uppercase

from forestep.core.errors import UsageError
from forestep.tasks.layouts.options import Options

_LETTER = re.compile(r"(?:[Oo]ption )?\(?([A-Za-z])(?:[).:]\s*(.*))?", re.DOTALL)
_NUMBER = re.compile(r"([0-9]{1,2})(\.0)?")
_ANY_NUMBER = re.compile(r"[-+]?[0-9.,]+")


class KeyStyle(StrEnum):
    """A way to read an expected answer as an option. The value describes it in errors."""

    LETTER = "as a letter"
    TEXT = "as an option's text"
    FROM_ZERO = "counting from 0"
    FROM_ONE = "counting from 1"


class AnswerKey:
    """An expected answer as it was written, and the option that it means in each style that can read it."""

    def __init__(self, answer: str, options: Options) -> None:
        self.answer = answer
        self.is_bare_number = bool(_ANY_NUMBER.fullmatch(answer))
        self._option_count = len(options.texts)
        indexes = {KeyStyle.LETTER: _by_letter(answer, options), KeyStyle.TEXT: _by_text(answer, options.texts)}
        number = _NUMBER.fullmatch(answer)
        if number and answer not in options.labels:
            indexes[KeyStyle.FROM_ZERO] = int(number[1])
            indexes[KeyStyle.FROM_ONE] = int(number[1]) - 1
        self.meanings = {style: index for style, index in indexes.items() if index in range(self._option_count)}
        # If the options could not be read, any letter is taken to name one.
        self.names_an_option = bool(self.meanings if options.texts else _LETTER.fullmatch(answer))

    def option(self, fitting: Sequence[KeyStyle]) -> int:
        """Return the index of the option that is meant.

        The styles that fit the whole file must agree on it. If none fits, the answer must be a letter or a text.
        """
        meant = self._options_under(fitting or [KeyStyle.LETTER, KeyStyle.TEXT])
        if len(meant) == 1:
            return next(iter(meant))
        meant = meant or self._options_under(list(KeyStyle))
        if not meant:
            raise UsageError(
                f"the answer {self.answer[:40]!r} is not one of the {self._option_count} options. "
                "Write the letter of the one right option, or rename their column if they are no options."
            )
        listed = " or ".join(f"{ascii_uppercase[index]} ({style})" for index, style in meant.items())
        raise UsageError(
            f"the answer {self.answer[:40]!r} could mean option {listed}, and the other answers "
            "do not settle it. Write every answer as a letter in brackets, such as (B)."
        )

    def _options_under(self, styles: Sequence[KeyStyle]) -> dict[int, KeyStyle]:
        """Return each option that these styles give, with the first style that gives it."""
        meant: dict[int, KeyStyle] = {}
        for style, index in self.meanings.items():
            if style in styles:
                meant.setdefault(index, style)
        return meant


def _by_letter(answer: str, options: Options) -> int:
    """Return the index that `B`, `(b)`, `B. basalt` or the file's own label names, or -1."""
    if answer in options.labels:
        return options.labels.index(answer)
    found = _LETTER.fullmatch(answer)
    if not found:
        return -1
    index = ascii_uppercase.index(found[1].upper())
    has_other_text = found[2] and [found[2]] != options.texts[index : index + 1]
    return -1 if has_other_text else index


def _by_text(answer: str, texts: list[str]) -> int:
    """Return the index of the option with this text, or of the only one that differs in case or spacing, or -1."""
    if answer in texts:
        return texts.index(answer)
    words = answer.casefold().split()
    alike = [index for index, text in enumerate(texts) if text.casefold().split() == words]
    return alike[0] if len(alike) == 1 else -1

"""The options of a multiple-choice question, and which of them a text is."""

import re
from string import ascii_uppercase

from forestep.policy.answers.notation import fold, plain

_OPTION_LINE = re.compile(r"(?m)^ ?[(\[]?([A-Za-z])[.):\]] (.+)$")
_OPTION_IN_LINE = re.compile(r"(?<!\w)\(?([A-Za-z])\) (.+?)(?=,? (?:or )?\(?[A-Za-z]\) |\n|$)")
_LABEL = re.compile(r"(?is)(?:(?:option|choice) )?[(\[]?([a-z])(?:[.):\]]+(?:\s+|$)| - |\s*\n|$)(.*)")


def read_options(question: str) -> dict[str, str]:
    """Return a question's options by capital letter. Of several sets, as after worked examples, the last."""
    for pattern in (_OPTION_LINE, _OPTION_IN_LINE):
        options: dict[str, str] = {}
        for letter, text in pattern.findall(plain(question)):
            if letter.upper() == "A":
                options = {}
            if ascii_uppercase.index(letter.upper()) == len(options):
                options[letter.upper()] = text.strip()
        if len(options) > 1:
            return options
    return {}


def as_option(text: str, options: dict[str, str]) -> str | None:
    """Return the letter of the option that the whole text is, by its letter, its text or both. Otherwise None."""
    letter, rest = _split_label(text)
    if letter in options and fold(rest) in ("", fold(options[letter])):
        return letter
    for same in (str.strip, _fold_words):  # Options may differ only in case.
        letters = [letter for letter, option in options.items() if same(option) == same(plain(text))]
        if len(letters) == 1:
            return letters[0]
    return None


def _fold_words(text: str) -> str:
    """Fold a text that has words. Symbols are left alone, since folding would drop their full stops and quotes."""
    return fold(text) if any(map(str.isalnum, text)) else text


def _split_label(text: str) -> tuple[str, str]:
    """Split a text such as "(B) brick" into its letter and the rest. Without a letter, the first is ""."""
    labelled = _LABEL.fullmatch(plain(text).strip("\"'"))
    return (labelled[1].upper(), labelled[2]) if labelled else ("", text)

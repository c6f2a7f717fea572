"""Whether an answer that does not state the expected words may still mean them. If so it is unsure, and not wrong."""

import re
import unicodedata
from difflib import SequenceMatcher
from itertools import product

from forestep.scoring.words import NEGATIONS, Word, stems_of, words_of

_DATE_OR_TIME = re.compile(r"\d{4}-\d\d(?:-\d\d)?|\d\d:\d\d(?::\d\d)?")
_OPPOSITE_PREFIXES = ("un", "in", "im", "non", "dis")


def resembles(answer: list[Word], expected: list[Word], question: str) -> bool:
    """Whether an answer has a part of the expected words, a near spelling, their initials, or another notation."""
    asked = stems_of(words_of(question))
    new = [word for word in answer if word.stem not in asked]
    if _notations(expected) and _notations(new):
        if _notations(expected) != _notations(new):
            return True  # "01/03/2024" for "2024-03-01", or "90 minutes" for "1 hour 30 minutes"
        if _digits(expected) - _digits(answer) and _digits(new) - _digits(expected):
            return False  # "Gate 3" for "Gate 2"
    elif any(_DATE_OR_TIME.fullmatch(word.text) for word in expected):
        return True  # "On Monday" is not read.
    if len(expected) == 1 and len(expected[0].text) == 1 and len(stems_of(answer)) > 1:
        return True  # A letter may be an option that the answer describes.
    wanted = [word for word in expected if not word.is_filler and word.stem not in asked] or expected
    shares_word = stems_of([word for word in wanted if word.text.isalpha()]) & stems_of(answer)
    if shares_word or _digits(wanted) & _digits(answer) or _spellings(wanted) & _spellings(answer):
        return True
    denies = any(word.key in NEGATIONS for word in answer + expected)
    pairs = product(_spellings(wanted), _spellings([word for word in new if not word.is_filler]))
    return any(_is_near(*pair, denies) for pair in pairs) or _abbreviates(new, expected) or _abbreviates(expected, new)


def _notations(words: list[Word]) -> list[str]:
    """Return how each number, date or code is written, whatever its digits."""
    return [re.sub(r"\d+", "0", word.key) for word in words if word.has_digits]


def _digits(words: list[Word]) -> set[str]:
    """Return each number or code in a form that 0044 and 44 share, and 3.10 and 3.1."""
    return {re.sub(r"^0+|(?<=\.\d)0+$", "", word.key) for word in words if word.has_digits}


def _spellings(words: list[Word]) -> set[str]:
    """Return the letters and digits, without accents, of each word and of all of them together."""
    texts = [word.key for word in words]
    texts.append("".join(texts))
    return {re.sub(r"[\W_]", "", unicodedata.normalize("NFKD", text)).casefold() for text in texts} - {""}


def _is_near(first: str, second: str, denies: bool) -> bool:
    """Whether one word is another spelling of the other. "Invalid" is near "valid" only beside a "not"."""
    shorter, longer = sorted((first, second), key=len)
    if any(longer == prefix + shorter for prefix in _OPPOSITE_PREFIXES):
        return denies
    least = 0.66 if first[0] == second[0] else 0.75  # The share of letters in common. "Mug" is not near "rug".
    likeness = SequenceMatcher(None, first, second)
    is_short_for = len(shorter) >= 3 and longer.startswith(shorter)
    return is_short_for or (likeness.real_quick_ratio() >= least and likeness.ratio() >= least)


def _abbreviates(short: list[Word], long: list[Word]) -> bool:
    """Whether a word in capitals starts as a word of the other side does: UK and United Kingdom, TX and Texas."""
    initials = {word.key[0] for word in long if not word.is_filler and not word.text.isupper()}
    return any(word.text.isupper() and len(word.text) <= 5 and word.key[0] in initials for word in short)

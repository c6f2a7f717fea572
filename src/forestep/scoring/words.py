"""Cutting a text into the words, numbers, dates and signs that matchers compare."""

import re
from dataclasses import dataclass
from functools import cached_property

from forestep.core.text import UNSPACED
from forestep.policy.answers.notation import caseless, plain
from forestep.policy.answers.numerals import NUMBER, Number, read_number
from forestep.scoring.dates import standard_dates

ARTICLES = frozenset({"a", "an", "the"})
BE = frozenset({"is", "are", "was", "were", "been"})
AUXILIARIES = BE | {"has", "have", "had", "do", "does", "did"}
PRONOUNS = frozenset({"it", "he", "she", "they"})
NEGATIONS = frozenset({"no", "not", "none", "never", "neither", "nor", "without"})
_OTHER_FILLERS = """
    my your our its his her their this that these those there which who one 's in on at of for with
    so thus hence therefore answer result number count name option choice currently exactly equals = : ( ) [ ] { }
"""
FILLERS = ARTICLES | AUXILIARIES | PRONOUNS | frozenset(_OTHER_FILLERS.split())
"""The words that carry no meaning in an answer. Every word added here is a way to earn false credit."""

_FILLER_PHRASES = caseless(
    r"\b(?:a total of|in total|in all(?! \w)|altogether|total(?= number)|I (?:found|counted)"
    r"|(?:in|based on|according to) the (?:data|database|records))\b|^(?:[-*•] (?!\d)|(?-i:A (?!is )(?=[a-z])))"
)
_PAST_TENSES = """
    spent:spend paid:pay won:win lost:lose sold:sell bought:buy made:make went:go took:take taken:take
    wrote:write written:write sent:send gave:give given:give got:get came:come
"""
_PRESENT = dict(pair.split(":") for pair in _PAST_TENSES.split())
_WORD = re.compile(
    rf"\d+(?:[-.:/,']\d+)*|[{UNSPACED}]|[^\W\d_{UNSPACED}]+(?:[-+#]++(?!\w))?|(?<=\w)'s\b"
    r"|(?P<skipped>[\s\"'_]|(?<=\w)-(?=\w)|#(?=\d))|."
)
_INITIALS = re.compile(r"\b[A-Z](?:\.[A-Z]\b)+\.?")
_NOT_A_NUMBER = re.compile(r"\d{4}-\d\d\b|\d{1,3}(?:[.']\d{3})*(?:'\d{3}|,\d\d?)(?![\d,])")  # 2024-03, 1'200, 1.200,50


@dataclass(frozen=True)
class Word:
    text: str
    number: Number | None = None

    @property
    def key(self) -> str:
        """The word without its case. The letter A keeps it, so as not to be taken for the article."""
        if self.number:
            return self.text.casefold().replace(",", "")
        return self.text if self.text == "A" else self.text.casefold()

    @cached_property
    def stem(self) -> str:
        """A form that "place", "places" and "placed" share."""
        if self.number:
            return str(self.number.value)
        stem = re.sub(r"(?<=[a-z]{2})(?:ies|ied|ing|ed|es|(?<!s)s|e|y)$", "", _PRESENT.get(self.key, self.key))
        return re.sub(r"([a-z])\1$", r"\1", stem)

    @property
    def is_filler(self) -> bool:
        return self.key in FILLERS

    @property
    def has_digits(self) -> bool:
        """Whether it is a number, or a code, date or version."""
        return self.number is not None or self.text[0].isnumeric()

    @property
    def is_past(self) -> bool:
        return self.key.endswith("ed") or self.key in _PRESENT


def words_of(text: str) -> list[Word]:
    """Return a text's words and signs, without its quotes, its closing full stop and phrases such as "in total"."""
    text = standard_dates(plain(text)).replace("n't", " not")
    text = _INITIALS.sub(lambda found: found[0].replace(".", ""), text)
    text = _FILLER_PHRASES.sub("", text).lstrip(", ").rstrip(".!。\"' ")
    words = []
    position = 0
    while position < len(text):
        number = None if _NOT_A_NUMBER.match(text, position) else NUMBER.match(text, position)
        found = number or _WORD.match(text, position)
        assert found
        position = found.end()
        if number:
            words.append(Word(number[0], read_number(number)))
        elif not found["skipped"]:
            words.append(Word(found[0]))
    return words


def stems_of(words: list[Word]) -> set[str]:
    """Return the stems of the words that carry meaning."""
    return {word.stem for word in words if not word.is_filler}

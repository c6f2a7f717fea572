"""Telling "The answer is Ana" from "The answer is based on the table", which declares no value."""

import re

from forestep.policy.answers.notation import caseless, plain
from forestep.policy.answers.numerals import find_mentions
from forestep.policy.answers.options import as_option, named_options, read_options
from forestep.policy.answers.statements import SENTENCE_END, reservations
from forestep.scoring.reading.phrases import is_neutral
from forestep.scoring.texts import is_yes_or_no

_CLAUSE_END = caseless(r"[,;]\s| \(| - |\s(?:and|because|since|with|who|which)\s")
_OPENING_MARKS = caseless(r"^[\W_]*(?:(?:the|an?) )?")


def first_sentence(text: str) -> str:
    return SENTENCE_END.split(plain(text), maxsplit=1)[0]


def is_rival_value(declared: str, expected: str, question: str) -> bool:
    """Whether a declared conclusion opens with a value of the expected one's kind, and not with a remark."""
    sentence = first_sentence(declared)
    clause = _CLAUSE_END.split(sentence, maxsplit=1)[0]
    options = read_options(question)
    if as_option(expected, options):
        is_named = as_option(sentence, options) or named_options(sentence, options)
        return bool(is_named) and not reservations(clause, question)
    if is_yes_or_no(expected):
        return True  # Only a plain yes or no is ever wrong.
    if not any(map(str.isalnum, expected)):
        return not any(map(str.isalnum, sentence))
    if _is_numeric(expected):
        return _is_numeric(sentence)
    value = _OPENING_MARKS.sub("", clause)
    wanted = _OPENING_MARKS.sub("", expected)
    if not value[:1].isalpha() or (len(value) > 1 and is_neutral(value)) or reservations(value, question):
        return False
    is_short = len(value.split()) <= len(wanted.split()) + 1
    return is_short and (value[0].isupper() or not wanted[:1].isupper())


def _is_numeric(text: str) -> bool:
    return bool(re.search(r"[\d\\^]", text) or find_mentions(text))

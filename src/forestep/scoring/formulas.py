"""Matching mathematics by its value."""

import re

from forestep.policy.answers.numerals import as_number
from forestep.policy.answers.statements import conclusion
from forestep.scoring import math_worker
from forestep.scoring.match import Match, right, unsure, wrong
from forestep.scoring.numbers import match_number
from forestep.scoring.reading.formulas import bare_formula, formulas_in, has_balanced_braces, read_formula
from forestep.scoring.texts import match_text

_MOST_COMPARED = 12
"""Each comparison may take seconds, so an answer with more loose formulas is unsure without any."""


def match_math(answer: str, expected: str, *, question: str = "") -> Match:
    if words := re.fullmatch(r"\\text\{\(?([^{}()]+)\)?\}", expected.strip()):
        return match_text(answer, words[1], question=question)
    gold = bare_formula(expected)
    formula = read_formula(answer, question)
    if formula is not None:
        is_equal = _equal(gold, formula)
        if is_equal is None:
            return unsure(formula)
        if is_equal:
            return right(formula)
    if formula is None and as_number(gold):
        match = match_number(answer, gold, question=question)
        if match.correct and not re.search(r"[\\^]", conclusion(answer).text):
            return match
        if match.correct or match.unsure:
            return unsure(match.extracted)
    others = [other for other in dict.fromkeys(formulas_in(answer)) if other != formula]
    if len(others) > _MOST_COMPARED or any(_equal(gold, other) is not False for other in others):
        return unsure(", ".join(others))
    return wrong(formula)


def _equal(gold: str, formula: str) -> bool | None:
    if formula == gold:
        return True
    # A stray brace would close the box that math-verify is given, and hide the rest from it.
    if not has_balanced_braces(formula):
        return False
    return math_worker.equal(gold, formula)

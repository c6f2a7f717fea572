"""Matching a formula by its value."""

import re

from forestep.policy.answers.notation import brace_depths
from forestep.policy.answers.numerals import as_number
from forestep.policy.answers.statements import DOUBT, conclusion
from forestep.scoring import math_worker
from forestep.scoring.numbers import match_number
from forestep.scoring.score import Match, right, unsure, wrong
from forestep.scoring.sentences import states
from forestep.scoring.texts import match_text
from forestep.scoring.words import Word, words_of

_PROSE = (
    r"(?<![\\\w])(?!(?:and|sqrt|sin|cos|tan|log|exp)\b)"
    r"(?:[A-Za-z]+'[a-z]+|[A-Za-z]{3,}|(?i:is|it|of|to|we|so|in|be|by|as|at|if|on|an|no|do|cm|km|kg)|I(?= [a-z]))\b"
)
# Delimited mathematics and braces are stepped over, since words in them belong to the formula.
_PROSE_OUTSIDE_MATH = re.compile(rf"\$\$[^$]+\$\$|\$[^$\n]+\$|\{{[^{{}}]*\}}|(?P<prose>{_PROSE}[:,]?|\.(?=\s|$))")
_OR = re.compile(r",?\s*(?:\\text\{\s*or\s*\}|\bor\b(?! [a-z]{3}))")
_TO_LATEX = [
    (r"(?<=[\w)])\*\*(?=[\d(])", "^"),
    (r"(?<!\\)(?:\$|\\[()\[\]])|\*\*", ""),
    (r",?\s*(?:\\text\{\s*and\s*\}|\band\b)", ","),
    (r"(?<![\\a-z])pi\b", r"\\pi"),
    ("\u2212", "-"),
    ("²", "^2"),
    ("³", "^3"),
]


def match_math(answer: str, expected: str, *, question: str = "") -> Match:
    if words := re.fullmatch(r"\\text\{\(?([^{}()]+)\)?\}", expected.strip()):
        return match_text(answer, words[1], question=question)
    if re.fullmatch(_PROSE, expected.strip()):
        return match_text(answer, expected, question=question)
    gold = _as_latex(expected)
    formula = _stated_formula(conclusion(answer), question)
    if formula is None:
        if as_number(gold):
            return match_number(answer, gold, question=question)
        return unsure(conclusion(answer))
    # "4 or 5" becomes the set of both, which is right where both are expected, and otherwise a hedge.
    both = _OR.sub(",", formula)
    is_equal = _equal(_OR.sub(",", gold), both)
    if is_equal is None or DOUBT.search(both) or (not is_equal and both != formula):
        return unsure(formula)
    return right(formula) if is_equal else wrong(formula)


def has_balanced_braces(formula: str) -> bool:
    depths = [0, *(depth for _, depth in brace_depths(formula))]
    return min(depths) == depths[-1] == 0


def _stated_formula(text: str, question: str) -> str | None:
    """Return the one formula of a text, if the words around it state it plainly.

    This is not left to math-verify, which would read "not 5" as 5.
    """
    marked = _PROSE_OUTSIDE_MATH.sub(lambda found: "\0" * len(found[0]) if found["prose"] else found[0], text)
    stretches = [found.span() for found in re.finditer(r"[^\0]+", marked) if found[0].strip()]
    formulas = [(start, end) for start, end in stretches if _as_latex(text[start:end]) not in question] or stretches
    if len(formulas) != 1:
        return None
    start, end = formulas[0]
    before = words_of(text[:start])
    sentence = [*before, Word("<formula>"), *words_of(text[end:])]
    return _as_latex(text[start:end]) if states(sentence, len(before), len(before) + 1, question) else None


def _as_latex(text: str) -> str:
    """Return a formula as LaTeX, without its delimiters."""
    for pattern, replacement in _TO_LATEX:
        text = re.sub(pattern, replacement, text)
    return text.strip().removesuffix(",").strip()


def _equal(gold: str, formula: str) -> bool | None:
    if formula == gold:
        return True
    # A stray brace would close the box that math-verify is given, and hide the rest from it.
    if not has_balanced_braces(formula):
        return False
    return math_worker.equal(gold, formula)

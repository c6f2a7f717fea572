"""Finding the formula that an answer gives as its result, and matching it by its value."""

import re

from forestep.policy.answers.notation import brace_depths
from forestep.policy.answers.numerals import as_number
from forestep.policy.answers.statements import asserts, conclusion
from forestep.scoring import math_worker
from forestep.scoring.numbers import match_number
from forestep.scoring.score import Match, right, unsure, wrong
from forestep.scoring.stated_number import read_stated_number
from forestep.scoring.texts import match_text

_MOST_COMPARED = 12
"""An answer with more loose formulas than this is unsure at once, since each comparison may take seconds."""
_PROSE = (
    r"(?<![\\\w])(?!(?:and|sqrt|sin|cos|tan|log|exp)\b)"
    r"(?:[A-Za-z]+'[a-z]+|[A-Za-z]{3,}|(?i:is|it|of|to|we|so|in|be|by|as|at|if|on|an|no|do|cm|km|kg)|I(?= [a-z]))\b"
)
# Delimited mathematics and braces are stepped over, since words in them belong to the formula.
_FORMULA_END = re.compile(rf"\$\$[^$]+\$\$|\$[^$\n]+\$|\{{[^{{}}]*\}}|(?P<cut>{_PROSE}|\.(?=\s|$)|:\s)")
_TO_LATEX = [
    (r"(?<=[\w)])\*\*(?=[\d(])", "^"),
    (r"(?<!\\)(?:\$|\\[()\[\]])|\*\*", ""),
    # "4 or 5" becomes the set of both, which is right only where both are expected.
    (r",?\s*(?:\\text\{\s*(?:or|and)\s*\}|\b(?:or|and)\b)", ","),
    (r"(?<![\\a-z])pi\b", r"\\pi"),
    ("\u2212", "-"),
    ("²", "^2"),
    ("³", "^3"),
]


def match_math(answer: str, expected: str, *, question: str = "") -> Match:
    if words := re.fullmatch(r"\\text\{\(?([^{}()]+)\)?\}", expected.strip()):
        return match_text(answer, words[1], question=question)
    gold = _bare_formula(expected)
    formula = _stated_formula(answer, question)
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
    others = [other for other in dict.fromkeys(_formulas_in(answer)) if other != formula]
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


def _stated_formula(answer: str, question: str) -> str | None:
    """Return the formula that an answer commits to beyond doubt, as LaTeX, or None.

    This is not left to math-verify, which would read "not 5" and "4 or 5" as 5.
    """
    ending = conclusion(answer)
    text = ending.text
    if len(_between_prose(text)) == 1:  # There is no prose.
        return _bare_formula(text) or None
    spans = _formula_spans(text)
    new_spans = [(start, end) for start, end in spans if _bare_formula(text[start:end]) not in question] or spans
    if not spans or (len(new_spans) > 1 and not ending.declared):
        return None
    start, end = spans[0] if ending.declared else new_spans[0]
    written = text[start:end]
    formula = _bare_formula(written)
    if as_number(formula.strip(" ,()")):
        return _number_as_latex(answer, question)
    start += len(written) - len(written.lstrip())
    end = len(text[:end].rstrip())
    return formula if asserts(text, start, end, question) else None


def _formulas_in(answer: str) -> list[str]:
    """Return every formula in an answer's conclusion, with each side of an "or" by itself."""
    formulas = []
    for text in re.split(r"\\text\{\s*or\s*\}|\bor\b", conclusion(answer).text):
        formulas += [_bare_formula(text[start:end]) for start, end in _formula_spans(text)]
    return formulas


def _bare_formula(text: str) -> str:
    """Return a formula as LaTeX, without its delimiters."""
    for pattern, replacement in _TO_LATEX:
        text = re.sub(pattern, replacement, text)
    return text.strip().removesuffix(",").strip()


def has_balanced_braces(formula: str) -> bool:
    depth = 0
    for _, depth in brace_depths(formula):
        if depth < 0:
            return False
    return depth == 0


def _between_prose(text: str) -> list[tuple[int, int]]:
    """Return the start and end of each stretch of the text between its words and sentence ends."""
    spans = []
    start = 0
    for found in _FORMULA_END.finditer(text):
        if found["cut"]:
            spans.append((start, found.start()))
            start = found.end()
    spans.append((start, len(text)))
    return spans


def _formula_spans(text: str) -> list[tuple[int, int]]:
    return [(start, end) for start, end in _between_prose(text) if re.search(r"[\d\\$^]", text[start:end])]


def _number_as_latex(answer: str, question: str) -> str | None:
    number = read_stated_number(answer, question).result
    if number is None:
        return None
    if number.percent:
        return rf"{number.value}\%"
    return str(number.value)

"""Finding the formula that an answer gives as its result. Nothing here sees the expected answer."""

import re
from typing import NamedTuple

from forestep.policy.answers.notation import brace_depths
from forestep.policy.answers.numerals import as_number
from forestep.policy.answers.statements import asserts, conclusion
from forestep.scoring.reading.results import read_result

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


class _Span(NamedTuple):
    start: int
    end: int


def read_formula(answer: str, question: str) -> str | None:
    """The formula that an answer commits to beyond doubt, as LaTeX.

    This is not left to math-verify, which would read "not 5" and "4 or 5" as 5.
    """
    ending = conclusion(answer)
    text = ending.text
    if len(_between_prose(text)) == 1:  # There is no prose.
        return bare_formula(text) or None
    spans = _formula_spans(text)
    new_spans = [span for span in spans if bare_formula(text[span.start : span.end]) not in question] or spans
    if not spans or (len(new_spans) > 1 and not ending.declared):
        return None
    start, end = spans[0] if ending.declared else new_spans[0]
    written = text[start:end]
    formula = bare_formula(written)
    if as_number(formula.strip(" ,()")):
        return _number_as_latex(answer, question)
    start += len(written) - len(written.lstrip())
    end = len(text[:end].rstrip())
    return formula if asserts(text, start, end, question) else None


def formulas_in(answer: str) -> list[str]:
    """Every formula in an answer's conclusion, with each side of an "or" by itself."""
    formulas = []
    for text in re.split(r"\\text\{\s*or\s*\}|\bor\b", conclusion(answer).text):
        formulas += [bare_formula(text[start:end]) for start, end in _formula_spans(text)]
    return formulas


def bare_formula(text: str) -> str:
    """LaTeX without its delimiters."""
    for pattern, replacement in _TO_LATEX:
        text = re.sub(pattern, replacement, text)
    return text.strip().removesuffix(",").strip()


def has_balanced_braces(formula: str) -> bool:
    depth = 0
    for _, depth in brace_depths(formula):
        if depth < 0:
            return False
    return depth == 0


def _between_prose(text: str) -> list[_Span]:
    """The stretches of the text that its words and sentence ends leave."""
    spans = []
    start = 0
    for found in _FORMULA_END.finditer(text):
        if found["cut"]:
            spans.append(_Span(start, found.start()))
            start = found.end()
    spans.append(_Span(start, len(text)))
    return spans


def _formula_spans(text: str) -> list[_Span]:
    return [span for span in _between_prose(text) if re.search(r"[\d\\$^]", text[span.start : span.end])]


def _number_as_latex(answer: str, question: str) -> str | None:
    number = read_result(answer, question).result
    if number is None:
        return None
    if number.percent:
        return rf"{number.value}\%"
    return str(number.value)

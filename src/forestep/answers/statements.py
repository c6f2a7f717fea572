"""What an answer, written in English, commits to. Nothing here sees the expected answer."""

import re
import unicodedata
from dataclasses import dataclass

SENTENCE_END = re.compile(r"[.!?](?=\s|$)|\n")
REACH = 120  # How many characters on each side of a phrase can deny it. Bounded, so that long answers stay fast.


def caseless(source: str) -> re.Pattern[str]:
    return re.compile(source, re.IGNORECASE)


# Notation

BOX = re.compile(r"\\(?:boxed|fbox)\s*\{")
_SUPERSCRIPT = re.compile("[⁻⁰¹²³⁴-⁹]+")
_VULGAR_FRACTION = re.compile("[¼-¾⅐-⅞]")
_PUNCTUATION = str.maketrans(
    "\u2212\u2010\u2011\u2013\u2044\u2018\u2019\u201c\u201d\u00d7\u00b7", "----/''\"\"**", "`\r"
)
_REWRITES = [
    (re.compile(source), replacement)
    for source, replacement in [
        (r"\\(?:text|textbf|mathrm|mathbf|mbox)\{([^{}]*)\}", r"\1"),
        (r"(?<=\d)(?=\\[dt]?frac)", " "),
        (r"\\[dt]?frac\{(-?\d+)\}\{(\d+)\}", r"\1/\2"),
        (r"\\(?:times|cdot)\b", "*"),
        (r"\^\{?\\circ\}?", "°"),
        (r"\\([$%])", r"\1"),
        (r"\{,\}", ","),
        (r"\\[,!()\[\]]", ""),
        (r"\$\$?([^$\s](?:[^$\n]*[^$\s])?)\$\$?(?!\d)", r"\1"),
        (r"(?<=\d)\*\*(?=\d)", "^"),
        (r"(?<=\d) ?[*x] ?10\^\{?(-?\d+)\}?", r"e\1"),
        (r"[^\S\n]+", " "),
    ]
]


def plain(text: str) -> str:
    """The text with one way to write each thing: no Markdown, simple LaTeX or typographic signs."""
    return typeset(text).replace("**", "").strip()


def typeset(text: str) -> str:
    # Left to Unicode normalisation, 10² would become 102 and 1½ would become 11/2.
    text = _VULGAR_FRACTION.sub(r" \g<0>", _SUPERSCRIPT.sub(r"^\g<0>", text))
    text = unicodedata.normalize("NFKC", text).translate(_PUNCTUATION)
    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)
    return text


def fold(text: str) -> str:
    """The text without its case, spacing, enclosing quotes or closing full stop."""
    return " ".join(plain(text).casefold().split()).lstrip("\"' ").rstrip("\"'. ")


# Hedges and denials

_NOT = r"(?:\b(?:not|never|neither|nor|cannot|no longer)\b|n't\b)"
_NEGATION = caseless(_NOT)
_CLAUSE_END = caseless(r"[,;:](?!\d)|[()=]| - |\u2014|\b(?:but|so|because|is|are|was|were)\b(?!n't)")
_DOUBT = caseless(
    rf"{_NOT} (?:be )?(?:sure|certain|clear|known?|think|believe|tell|say|determine|confirm|true that)\b"
    r"|\b(?:maybe|perhaps|possibly|either|whether|unsure|unclear|doubt|(?:might|may|could) (?:also )?be)\b|^\W*not \w+:"
)
_SET_ASIDE = caseless(r"\b(?:than|instead of|unlike|except|no|or,?) (?:(?:in|at|on|the|an?) )*[\"'($]*$")
_ALTERNATIVE = caseless(
    r"\?|[\"'$)]*(?:, [a-z ]{1,20},)?[\s,.(]{0,9}"
    r"(?:or|maybe|perhaps|possibly|(?:\w+,? )?it (?:could|might|may) (?:also )?be)\b"
)
_REFUTED = caseless(r"[\"']? (?:is|was)(?: wrong| incorrect|(?: not|n't) (?:it|right|correct|the answer))\b")
_DENIED = caseless(rf"[\"']? (?:is|was) ?{_NOT}")


def asserts(text: str, start: int, end: int, question: str = "") -> bool:
    """Whether the text states `text[start:end]`, and does not deny it, doubt it or offer it as one choice of two."""
    before = SENTENCE_END.split(text[max(0, start - REACH) : start])[-1]
    if _DOUBT.search(before) or _SET_ASIDE.search(before) or _ALTERNATIVE.match(text, end) or _REFUTED.match(text, end):
        return False
    clause = _CLAUSE_END.split(before)[-1]
    if _NEGATION.search(question):  # "Which order is not paid?" invites a "not" that denies nothing.
        return not re.search(rf"{_NOT} (?:(?:in|at|on|the|an?|be) )*\W*$", clause, re.IGNORECASE)
    return not (_NEGATION.search(clause) or _DENIED.match(text, end))


# The conclusion

_DECLARATION = caseless(r"\banswer(?:\*\*)?(?: is\b:?|:)(?:\*\*(?=\s))?|####(?= *[-$]*\d[\d,.]*\s*$)")
_BOX_LINK = caseless(r"[\s$,]*(?:(?:and|or)[\s$]+)?")


@dataclass(frozen=True)
class Conclusion:
    text: str
    declared: bool
    """The answer marked this as its result, so the result comes first in `text` and any working after."""


def conclusion(answer: str) -> Conclusion:
    """The last `\\boxed{}`, else what follows the last "the answer is", "Answer:" or "####", else everything."""
    text, boxes = _unbox(answer)
    if boxes:
        start, end = boxes.pop()
        while boxes and _BOX_LINK.fullmatch(text, boxes[-1][1], start):
            start = boxes.pop()[0]
        if asserts(text, start, end):
            return Conclusion(text[start:end].strip(), declared=True)
    for marker in reversed(list(_DECLARATION.finditer(text))):
        if (rest := text[marker.end() :].strip()) and asserts(text, marker.start(), marker.end()):
            return Conclusion(rest, declared=True)
    return Conclusion(text.strip(), declared=False)


def _unbox(answer: str) -> tuple[str, list[tuple[int, int]]]:
    """The text without its boxes, and where their contents now lie."""
    text, *pieces = BOX.split(answer)
    boxes = []
    for piece in pieces:
        depth = 1
        for brace in re.finditer(r"\\.|[{}]", piece):
            depth += {"{": 1, "}": -1}.get(brace[0], 0)
            if not depth:
                boxes.append((len(text), len(text) + brace.start()))
                piece = piece[: brace.start()] + piece[brace.end() :]
                break
        text += piece
    return text, boxes

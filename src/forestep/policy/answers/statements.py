"""What an answer, written in English, commits to. Nothing here sees the expected answer."""

import re
from dataclasses import dataclass

from forestep.policy.answers.notation import brace_depths, caseless

SENTENCE_END = re.compile(r"[.!?](?=\s|$)|\n")
REACH = 120  # How many characters on each side of a phrase can deny it. Bounded, so that long answers stay fast.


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


_SENTENCE_MARK = re.compile(r"[.!](?=\s|$)|[?。\n]")
_DIRECT_DENIAL = caseless(r"(?:\bnot|n't) (?:(?:in|at|on|the|an?) )*[\"'(]*$")
NEGATIONS = frozenset({"no", "not", "none", "never", "neither", "nor", "cannot", "without"})
RESERVATIONS = NEGATIONS | {
    *("or", "but", "though", "although", "however", "except", "unless", "if", "than", "instead", "actually", "wait"),
    *("maybe", "perhaps", "possibly", "may", "might", "guess", "unknown", "unable", "unsure", "wrong", "incorrect"),
    *("almost", "nearly"),
}
"""Words that can turn a statement against what it names. They only ever make an answer unsure."""


def is_denied(text: str, start: int) -> bool:
    """Whether "not" stands right before this place, which is the one denial that is never in doubt."""
    return bool(_DIRECT_DENIAL.search(text[max(0, start - 30) : start]))


def is_asked(text: str, position: int) -> bool:
    """Whether the sentence that goes on from this place ends in a question mark."""
    end = _SENTENCE_MARK.search(text, position)
    return end is not None and end[0] == "?"


def words_in(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.casefold().replace("n't", " not")))


def reservations(text: str, question: str) -> set[str]:
    """Return the text's words of denial, doubt or contrast, apart from those that the question invites."""
    invited = words_in(question) - {"or"}
    if invited & NEGATIONS:
        invited |= NEGATIONS
    return (words_in(text) & RESERVATIONS) - invited


def asserts(text: str, start: int, end: int, question: str = "") -> bool:
    """Whether the text states `text[start:end]`, and does not deny it, doubt it or offer it as one choice of two."""
    before = SENTENCE_END.split(text[max(0, start - REACH) : start])[-1]
    if _DOUBT.search(before) or _SET_ASIDE.search(before):
        return False
    if _ALTERNATIVE.match(text, end) or _REFUTED.match(text, end):
        return False
    clause = _CLAUSE_END.split(before)[-1]
    if _NEGATION.search(question):  # "Which order is not paid?" invites a "not" that denies nothing.
        return not re.search(rf"{_NOT} (?:(?:in|at|on|the|an?|be) )*\W*$", clause, re.IGNORECASE)
    return not (_NEGATION.search(clause) or _DENIED.match(text, end))


# The conclusion

BOX = re.compile(r"\\(?:boxed|fbox)\s*\{")
_DECLARATION = caseless(r"\banswer(?:\*\*)?(?: is\b:?|:)(?:\*\*(?=\s))?|####(?= *[-$]*\d[\d,.]*\s*$)")
_BOX_LINK = caseless(r"[\s$,]*(?:(?:and|or)[\s$]+)?")


@dataclass(frozen=True)
class Conclusion:
    """The part of an answer that holds its result."""

    text: str
    declared: bool
    """Whether the answer marked this as its result. The result then comes first in `text`, and any working after."""


def conclusion(answer: str) -> Conclusion:
    """Return the last `\\boxed{}`, else what follows the last "answer is", "Answer:" or "####", else everything."""
    text, boxes = _unbox(answer)
    if boxes:
        start, end = _last_group(text, boxes)
        if asserts(text, start, end) and not is_asked(text, end):
            return Conclusion(text[start:end].strip(), declared=True)
    for marker in reversed(list(_DECLARATION.finditer(text))):
        rest = text[marker.end() :].strip()
        if rest and asserts(text, marker.start(), marker.end()):
            return Conclusion(rest, declared=True)
    return Conclusion(text.strip(), declared=False)


def without_declarations(answer: str) -> str:
    """Return the answer with nothing marked as its result, so that all of it is read."""
    text, _ = _unbox(answer)
    return _DECLARATION.sub(" ", text)


def _last_group(text: str, boxes: list[tuple[int, int]]) -> tuple[int, int]:
    """Return the span of the last box and of those that a comma, "and" or "or" joins to it."""
    start, end = boxes[-1]
    for earlier_start, earlier_end in reversed(boxes[:-1]):
        if not _BOX_LINK.fullmatch(text, earlier_end, start):
            break
        start = earlier_start
    return start, end


def _unbox(answer: str) -> tuple[str, list[tuple[int, int]]]:
    """Return the text without its boxes, and where their contents now lie."""
    text, *pieces = BOX.split(answer)
    boxes = []
    for piece in pieces:
        for position, depth in brace_depths(piece):
            if depth < 0:  # This brace closes the box.
                boxes.append((len(text), len(text) + position))
                piece = piece[:position] + piece[position + 1 :]
                break
        text += piece
    return text, boxes

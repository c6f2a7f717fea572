"""The part of an answer, written in English, that it declares to be its result."""

import re

from forestep.policy.answers.notation import brace_depths, caseless

BOX = re.compile(r"\\(?:boxed|fbox)\s*\{")
_HEDGE = r"\b(?:maybe|perhaps|possibly|probably|might|may|could|guess|think|doubt|whether|unsure|wrong|incorrect)\b"
DOUBT = caseless(
    rf"{_HEDGE}|\?|n['\u2019]t\b|\b(?:no|not|never|neither|nor|cannot|or|but|however|unless|if|instead|actually|wait"
    r"|sorry|mean|meant|mistake|than|at least|at most)\b"
)
"""Words that may take back, bound or hedge what stands beside them."""

_BOX_LINK = caseless(r"[\s$,]*(?:and[\s$]+)?")
# It must open a clause, since "Bo says the answer is 4" and "The old answer is 4" declare nothing.
_DECLARATION = caseless(
    r"(?:^|(?<=[.!:,;\n])|\b(?:so|thus|hence|therefore|and)\b|(?-i:(?=The |Final |Answer)))[ *#]{0,9}"
    r"(?:(?:the|my|our) )?(?:(?:final|correct|right) )?answer(?:\*\*)?(?: is\b:?|:|\n)(?:\*\*(?=\s))?"
    r"|####(?= *[-$]*\d[\d,.]*\s*$)"
)
# Working is full of "not" and "than", so those count only right before a declaration. A hedge counts in all its clause.
_LEADS_IN_DOUBT = caseless(rf"(?:{_HEDGE}[^,.;\n]*|(?:{DOUBT.pattern})(?: be)?)[ ,$\\(]*\Z")
_REMARK = re.compile(r"(?:[.!]\s|\n)\s*(?=(?:I|We|It|This|That|Explanation)\b)|,? (?=because |since )")
_DIGITS = re.compile(r"\d+(?:[.,]\d+)*")


def declared(answer: str) -> str | None:
    """Return the last `\\boxed{}`, else all that follows the last "The answer is", "Answer:" or "####", else None."""
    text, boxes = _unbox(answer)
    if boxes:
        start, end = _last_group(text, boxes)
        is_doubted = _follows_doubt(text, start) or DOUBT.search(text, end)
        return None if is_doubted else text[start:end].strip()
    markers = list(_DECLARATION.finditer(text))
    if not markers or _follows_doubt(text, markers[-1].start()):
        return None
    return text[markers[-1].end() :].strip() or None


def conclusion(answer: str) -> str:
    """Return what the answer declares, less any reason given after it. Where it declares nothing, return it whole."""
    text = declared(answer)
    if text is None:
        return _unbox(answer)[0].strip()
    result, *remarks = _REMARK.split(text, maxsplit=1)
    remark = "".join(remarks)
    ends_in_new_number = not set(_DIGITS.findall(remark)[-1:]) <= set(_DIGITS.findall(result))
    return text if ends_in_new_number or DOUBT.search(remark) else result


def _follows_doubt(text: str, position: int) -> bool:
    return bool(_LEADS_IN_DOUBT.search(text, max(0, position - 120), position))


def _last_group(text: str, boxes: list[tuple[int, int]]) -> tuple[int, int]:
    """Return the span of the last box and of those that a comma or "and" joins to it."""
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

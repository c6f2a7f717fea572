"""Answers as searches need them: cut from their working, and grouped for a vote."""

import re

from forestep.core.numbers import as_number
from forestep.core.statements import BOX, SENTENCE_END, asserts, conclusion, fold, plain


def stated_answer(solution: str) -> str | None:
    """The line that a worked solution marks as its result, if it marks one."""
    ending = conclusion(solution)
    if not ending.declared:
        return None
    return (ending.text if BOX.search(solution) else ending.text.partition("\n")[0]).strip().removesuffix(".") or None


def canonical(answer: str) -> str:
    """A key that is equal for answers that say the same. In doubt, two answers get different keys."""
    ending = conclusion(answer)
    text = plain(ending.text)
    opening = SENTENCE_END.split(text, maxsplit=1)[0] if ending.declared else text
    number = as_number(re.sub(r" (?:dollars?|euros?)\.?$", "", opening))
    if number and asserts(text, 0, len(opening)):
        return f"{number.value}{'%' * number.percent}"
    return fold(text)

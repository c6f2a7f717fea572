"""Answers as searches need them: cut from their working, and grouped for a vote."""

import contextlib
import json
import re
from collections.abc import Sequence

from forestep.policy.answers.guessing import guess_number
from forestep.policy.answers.notation import fold, plain
from forestep.policy.answers.numerals import Number, as_number
from forestep.policy.answers.statements import BOX, SENTENCE_END, asserts, conclusion


def stated_answer(solution: str) -> str | None:
    """Return the line that a worked solution marks as its result, or None if it marks none."""
    ending = conclusion(solution)
    if not ending.declared:
        return None
    text = ending.text
    if not BOX.search(solution):
        text = text.partition("\n")[0]
    return text.strip().removesuffix(".") or None


def canonical(answer: str) -> str:
    """Return a key that is equal for answers that say the same. In doubt, two answers get different keys."""
    if number := _bare_number(answer):
        return _key(number)
    text = conclusion(answer).text
    if text.startswith(("{", "[")):
        with contextlib.suppress(ValueError, RecursionError):
            text = json.dumps(json.loads(text), sort_keys=True, ensure_ascii=False)
    return fold(plain(text))


def ballots(answers: Sequence[str], question: str = "") -> list[str]:
    """Return a key for each of several answers to one question. Equal keys are votes for the same answer.

    One bare number among them shows that a number was asked for, and then "18 eggs" counts as 18. Without that sign,
    "Ana has 3" and "Ben has 3" may well be different answers.
    """
    if not any(map(_bare_number, answers)):
        return [canonical(answer) for answer in answers]
    keys = []
    for answer in answers:
        number = _bare_number(answer) or guess_number(answer, question)
        keys.append(_key(number) if number else canonical(answer))
    return keys


def _bare_number(answer: str) -> Number | None:
    """Return the number that the answer's conclusion is, or None if it says anything more."""
    ending = conclusion(answer)
    text = plain(ending.text)
    result = text
    if ending.declared:  # Working may follow it.
        result = SENTENCE_END.split(text, maxsplit=1)[0]
    number = as_number(re.sub(r" (?:dollars?|euros?)\.?$", "", result))
    if number and asserts(text, 0, len(result)):
        return number
    return None


def _key(number: Number) -> str:
    if number.percent:
        return f"{number.value}%"
    return str(number.value)

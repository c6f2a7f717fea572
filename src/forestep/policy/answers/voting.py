"""Answers as searches need them: cut from their working, and grouped for a vote."""

import contextlib
import json
from collections.abc import Sequence

from forestep.policy.answers.notation import fold, plain
from forestep.policy.answers.numerals import Number, as_number, numbers_in
from forestep.policy.answers.statements import BOX, DOUBT, conclusion, declared


def stated_answer(solution: str) -> str | None:
    """Return the line that a worked solution marks as its result, or None if it marks none."""
    text = declared(solution) or ""
    if not BOX.search(solution):
        text = text.partition("\n")[0]
    return text.strip().removesuffix(".") or None


def canonical(answer: str) -> str:
    """Return a key that is equal for answers that say the same. In doubt, two answers get different keys."""
    text = conclusion(answer)
    if number := as_number(text):
        return _key(number)
    if text.startswith(("{", "[")):
        with contextlib.suppress(ValueError, RecursionError):
            text = json.dumps(json.loads(text), sort_keys=True, ensure_ascii=False)
    return fold(text)


def ballots(answers: Sequence[str], question: str = "") -> list[str]:
    """Return a key for each of several answers to one question. Equal keys are votes for the same answer.

    One bare number among them shows that a number was asked for, and then "18 eggs" counts as 18. Without that sign,
    "Ana has 3" and "Ben has 3" may well be different answers.
    """
    if not any(as_number(conclusion(answer)) for answer in answers):
        return [canonical(answer) for answer in answers]
    return [_only_number(answer, question) or canonical(answer) for answer in answers]


def _only_number(answer: str, question: str) -> str | None:
    """Return the key of an answer's one number, not counting the question's. None if it has several, or doubts it."""
    text = plain(conclusion(answer))
    keys = set(map(_key, numbers_in(text)))
    if len(keys) > 1:
        keys -= set(map(_key, numbers_in(plain(question))))
    return keys.pop() if len(keys) == 1 and not DOUBT.search(text) else None


def _key(number: Number) -> str:
    if number.unit == "%":
        return f"{number.value}%"
    return str(number.value)

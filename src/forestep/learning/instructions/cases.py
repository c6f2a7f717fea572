"""Which episodes the writer is shown: failures that differ from each other, and a success that is like them."""

import re
from collections.abc import Sequence
from random import Random

from forestep.learning.method import Experience

_WORD = re.compile(r"[^\W\d]+")


def varied_failures(experiences: Sequence[Experience], count: int, random: Random) -> list[Experience]:
    """Choose one failure at random, and then each time the one that is least like those already chosen."""
    left = [experience for experience in experiences if experience.failed]
    random.shuffle(left)
    chosen: list[Experience] = []
    while left and len(chosen) < count:
        chosen.append(min(left, key=lambda failure: _likeness(failure, chosen)))
        left.remove(chosen[-1])
    return chosen


def nearest_success(experiences: Sequence[Experience], failures: Sequence[Experience]) -> Experience | None:
    """Return the success that is most like one of the failures. A rule drawn from those must not break it."""
    successes = [experience for experience in experiences if experience.succeeded]
    return max(successes, key=lambda success: _likeness(success, failures), default=None)


def _likeness(one: Experience, others: Sequence[Experience]) -> float:
    """Rate how like the nearest of the others an episode is, in what was asked and in how it went."""
    asked = _words(one.task.question)
    went = _course(one)
    return max(
        (_overlap(asked, _words(other.task.question)) + _overlap(went, _course(other)) for other in others), default=0
    )


def _course(experience: Experience) -> set[str]:
    """Return words for how an episode went: its ending, the scorer's reason, its tools and their errors."""
    texts = [experience.outcome.status, experience.outcome.reason or ""]
    for step in experience.path:
        texts += [f"{call.tool} {call.result if call.failed else ''}" for call in step.calls]
    return _words(" ".join(texts))


def _words(text: str) -> set[str]:
    return set(_WORD.findall(text.casefold()))


def _overlap(one: set[str], other: set[str]) -> float:
    return len(one & other) / max(1, len(one | other))

"""What a question asks, in the words that an answer may repeat."""

import functools
import re
from dataclasses import dataclass
from itertools import takewhile

from forestep.policy.answers.notation import caseless, plain
from forestep.scoring.dates import standard_dates
from forestep.scoring.words import AUXILIARIES, BE, Word, stems_of, words_of

_ASKS = caseless(r"\b(?:how|what|which)\b")
_MAY_ASK = caseless(r"\b(?:who|whom|whose|where|when|why)\b|^(?:count|list|find|give|tell|calculate)\b")


@dataclass(frozen=True)
class Question:
    """The one clause that asks. The others give facts, and an answer made of their words would be about those."""

    words: list[Word]
    """What follows "who", "how many" or the like."""
    topic: set[str]
    """The stems of the thing asked for, such as "orders" in "How many orders did Ana place?"."""
    counts: bool
    """Whether it asks "how many"."""

    @property
    def counts_things(self) -> bool:
        """Whether it names what is counted, which "How many are left?" does not."""
        return self.counts and bool(self.topic)


@functools.lru_cache(maxsize=64)
def read_question(question: str) -> Question:
    sentences = re.split(r"(?<=[.?!])\s+|\n", standard_dates(plain(question)))
    sentence = max(reversed(sentences), key=lambda text: ("?" in text, _signs_of_asking(text)))
    clause = max(reversed(re.split(r"[,;:] ", sentence)), key=_signs_of_asking)
    asking = _ASKS.search(clause)
    if asking is None:
        return Question(words_of(_MAY_ASK.sub("", clause, count=1).rstrip("?")), set(), counts=False)
    words = words_of(clause[asking.end() :].rstrip("?"))
    counts = bool(words) and words[0].key == "many"
    if words and words[0].key in ("many", "much"):
        words = words[1:]
    total = [Word("total")] if "in total" in clause and not counts else []  # It is a filler, so `words` lack it.
    return Question(words, stems_of(_topic(words) + total), counts)


def _signs_of_asking(text: str) -> tuple[bool, bool]:
    return bool(_ASKS.search(text)), bool(_MAY_ASK.search(text))


def _topic(words: list[Word]) -> list[Word]:
    """Return the X of "which X ...", "what is the X of ..." or "what is Ana's X"."""
    keys = [word.key for word in words]
    if keys and keys[0] in BE | {"'s"}:
        if "of" in keys:
            return [words[keys.index("of") - 1]]
        return words[-1:] if keys[-2:-1] == ["'s"] else []
    opening = list(takewhile(lambda word: not word.is_filler, words))
    ends_at_verb = AUXILIARIES.intersection(keys[len(opening) : len(opening) + 1])
    return opening if ends_at_verb and len(opening) <= 2 else opening[:1]

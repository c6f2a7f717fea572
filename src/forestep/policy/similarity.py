"""Ranking texts by the words that they share with a query, with BM25."""

import functools
import re
from itertools import pairwise
from typing import Any

_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
"""Thai, Japanese and Chinese put no spaces between words, so each character counts as one."""
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W{_UNSPACED}]+")


def words(text: str) -> list[str]:
    return _WORD.findall(text.casefold())


def most_similar_first(query: str, texts: tuple[str, ...]) -> list[int]:
    """The texts' positions. Equally similar ones keep their order."""
    scores = _index(texts).get_scores(list(dict.fromkeys(_terms(query))))
    return sorted(range(len(texts)), key=lambda position: -scores[position])


def _terms(text: str) -> list[str]:
    """Words and pairs of words, with the start as a word. Common ones stay: "how many" tells the kind of task."""
    singles = ["^", *words(text)]
    return singles + [" ".join(pair) for pair in pairwise(singles)]


@functools.lru_cache(maxsize=8)  # Every episode searches the same texts.
def _index(texts: tuple[str, ...]) -> Any:
    import bm25s  # It loads numpy.

    index = bm25s.BM25()
    index.index([_terms(text) for text in texts], show_progress=False)
    return index

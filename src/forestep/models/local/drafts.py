"""Prompt lookup: guessing a reply's next tokens, by copying what followed its last ones earlier in the text.

Agents quote their prompt a great deal, and a few more rows cost a pass almost nothing. A draft only has its logits
computed early: every token is still chosen by the model, so the reply does not change.
"""

from array import array
from collections.abc import Sequence

import numpy as np

from forestep.models.local.vocabulary import Token

_LONGEST_NGRAM = 6


class Drafter:
    def __init__(self, prompt: Sequence[Token]) -> None:
        self._ids = array("q", [token for token in prompt if isinstance(token, int)])

    def extend(self, tokens: list[int]) -> None:
        self._ids.extend(tokens)

    def draft(self, count: int) -> list[int]:
        """Up to `count` tokens."""
        if count < 1 or not self._ids:
            return []
        ids = np.frombuffer(self._ids, dtype=np.int64)
        match_ends = np.flatnonzero(ids[:-1] == ids[-1])
        for matched in range(1, min(_LONGEST_NGRAM, len(ids))):
            extends = (match_ends >= matched) & (ids[match_ends - matched] == ids[-1 - matched])
            if not extends.any():
                count = min(count, 2 * matched)  # A short match is weak evidence, so it earns a short draft.
                break
            match_ends = match_ends[extends]
        if not len(match_ends):
            return []
        start = match_ends[-1] + 1
        return self._ids[start : start + count].tolist()

"""Model runners, which compute the logits that jobs ask for.

`tree` serves most networks, `fallback` the others, and `selection` chooses between them when a model is loaded.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from torch import Tensor

from forestep.models.local.vocabulary import Token


@dataclass(frozen=True, slots=True)
class LogitsQuery:
    """A request for the next-token logits at the last `outputs` positions of a sequence."""

    tokens: list[Token]
    outputs: int = 1
    hidden: bool = False
    """Whether to return the last layer's hidden states instead of logits."""
    growth: int = 0
    """How many more tokens are likely to follow."""


class Runner(Protocol):
    """Runs a network's forward passes, and keeps what later passes can reuse."""

    context: int
    """The most tokens that a sequence may have."""
    draft_budget: int
    """How many draft tokens a sequence may add without slowing the next pass much."""

    @property
    def computed(self) -> int:
        """How many tokens have gone through the network."""

    def cached(self, tokens: list[Token]) -> int:
        """Return how many leading tokens would not be computed again."""

    def discard(self, tokens: list[Token], keep: int) -> None:
        """Drop what was computed for all but the first `keep` tokens, which were a wrong draft."""

    def run(self, queries: Sequence[LogitsQuery]) -> list[Tensor | None]:
        """Run one pass. Return float32 rows, on the device, for each query that it finishes, and None for the rest."""

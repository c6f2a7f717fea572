"""What a job asks of the network, and what any way of running the network offers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from torch import Tensor

from forestep.models.local.vocabulary import Token


@dataclass(frozen=True, slots=True)
class LogitsQuery:
    """A sequence, and how many of its last positions the next-token logits are wanted for."""

    tokens: list[Token]
    outputs: int = 1
    hidden: bool = False
    """Give the last layer's hidden states there instead."""
    growth: int = 0
    """How many more tokens are likely to follow."""


class Runner(Protocol):
    context: int
    """The longest sequence."""
    draft_budget: int
    """How many draft tokens a sequence may add without slowing the next pass much."""

    @property
    def computed(self) -> int:
        """How many tokens have gone through the network."""

    def cached(self, tokens: list[Token]) -> int:
        """How many leading tokens would not be computed again."""

    def discard(self, tokens: list[Token], keep: int) -> None:
        """Be told that all but the first `keep` of these tokens were a wrong guess."""

    def run(self, queries: Sequence[LogitsQuery]) -> list[Tensor | None]:
        """Run one pass. Gives float32 rows, on the device, for each query that it finishes, and `None` for the rest."""

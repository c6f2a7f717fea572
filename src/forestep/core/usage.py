"""What an episode has spent, and what it may spend."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, fields

from forestep.core.errors import UsageError


@dataclass(frozen=True, slots=True)
class Usage:
    """What some model calls took: their number, tokens and price."""

    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cached_tokens: int = 0
    """The part of `input_tokens` that the model did not have to read again."""
    dollars: float | None = None
    """The price, or None if that of any call is unknown."""

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            self.calls + other.calls,
            self.input_tokens + other.input_tokens,
            self.output_tokens + other.output_tokens,
            self.cached_tokens + other.cached_tokens,
            total_dollars([usage.dollars for usage in (self, other) if usage.calls]),
        )

    def tokens_since(self, earlier: "Usage") -> "Usage":
        """Return the calls and tokens that were added since `earlier`, without a price."""
        return Usage(
            self.calls - earlier.calls,
            self.input_tokens - earlier.input_tokens,
            self.output_tokens - earlier.output_tokens,
            self.cached_tokens - earlier.cached_tokens,
        )


_reported: ContextVar[list[Usage] | None] = ContextVar("reported usage", default=None)


@contextmanager
def collecting_usage() -> Iterator[list[Usage]]:
    """Collect the usage of the agents that run inside the block, also in the tasks that it starts."""
    collected: list[Usage] = []
    token = _reported.set(collected)
    try:
        yield collected
    finally:
        _reported.reset(token)


def report_usage(usage: Usage) -> None:
    if (collected := _reported.get()) is not None:
        collected.append(usage)


def total_dollars(prices: Iterable[float | None]) -> float | None:
    """Add up prices. Return None if any is unknown."""
    total = 0.0
    for price in prices:
        if price is None:
            return None
        total += price
    return total


@dataclass(frozen=True, slots=True)
class Limits:
    """What an episode may spend.

    Steps count along one trial. Tokens, dollars and seconds count over the whole episode.
    """

    max_steps: int | None = None
    max_tokens: int | None = None
    max_seconds: float | None = None
    tool_timeout: float | None = 60.0
    max_observation: int = 8000
    max_cost: float | None = None
    max_context: int | None = None

    @property
    def steps(self) -> int:
        return self.max_steps or 20

    def __post_init__(self) -> None:
        for limit in fields(self):
            value = getattr(self, limit.name)
            if value is not None and not (isinstance(value, int | float) and value > 0):
                raise UsageError(f"{limit.name} must be a number above 0, not {value!r}.")

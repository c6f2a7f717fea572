"""What an episode costs on average. Tables, charts and the verdict all take it from here."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean

from forestep.core.usage import Usage

_DIGITS = 9  # Means that are equal on paper differ in their last bits.


@dataclass(frozen=True)
class MeanUsage:
    """The usage of an average episode, on so many tasks."""

    tasks: int = 0
    calls: float = 0.0
    input_tokens: float = 0.0
    output_tokens: float = 0.0
    tokens: float = 0.0
    dollars: float | None = None
    """None if the price of any call is unknown."""

    @classmethod
    def of(cls, repeats_by_task: Collection[Sequence[Usage]]) -> "MeanUsage":
        """Average usage so that each task counts once, and losing a long task's repeats saves nothing."""
        if not repeats_by_task:
            return cls()
        usages = [usage for repeats in repeats_by_task for usage in repeats]
        weights = [1 / len(repeats) for repeats in repeats_by_task for _ in repeats]

        def mean(values: Iterable[float]) -> float:
            return round(fmean(list(values), weights), _DIGITS)

        has_price = all(usage.dollars is not None for usage in usages if usage.calls)
        return cls(
            tasks=len(repeats_by_task),
            calls=mean(usage.calls for usage in usages),
            input_tokens=mean(usage.input_tokens for usage in usages),
            output_tokens=mean(usage.output_tokens for usage in usages),
            tokens=mean(usage.tokens for usage in usages),
            dollars=mean(usage.dollars or 0.0 for usage in usages) if has_price else None,
        )

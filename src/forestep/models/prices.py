"""What a call costs, from the price list that ships in genai-prices. Nothing is fetched."""

import functools
from dataclasses import dataclass
from typing import TYPE_CHECKING

from forestep.core.errors import UsageError
from forestep.core.usage import Usage

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo, Provider


@dataclass(frozen=True)
class Tariff:
    """A model as one seller offers it. The seller is named by its id in genai-prices, or else known by its URL."""

    model: str
    seller: str | None = None
    url: str | None = None

    def dollars(self, usage: Usage, cache_writes: int = 0) -> float | None:
        """For one call, since long prompts have rates of their own. `cache_writes` is a part of the input tokens."""
        if (listing := _listing(self)) is None:
            return None
        import genai_prices

        provider, model = listing
        counts = genai_prices.Usage(
            input_tokens=usage.input_tokens,
            output_tokens=usage.output_tokens,
            cache_read_tokens=usage.cached_tokens,
            cache_write_tokens=cache_writes,
        )
        try:
            return float(model.calc_price(counts, provider).total_price)
        except ValueError:  # Counts that contradict each other.
            return None


def check_seller(seller: str) -> None:
    from genai_prices.data_snapshot import get_snapshot

    if seller not in (known := [provider.id for provider in get_snapshot().providers]):
        raise UsageError(f"No prices are known for {seller!r}. The sellers are: {', '.join(known)}.")


@functools.cache
def _listing(tariff: Tariff) -> "tuple[Provider, ModelInfo] | None":
    if not tariff.seller and not (tariff.url or "").startswith("https:"):
        return None  # Nobody sells over plain HTTP, and the list takes a quarter of a second to load.
    from genai_prices.data_snapshot import get_snapshot

    try:
        return get_snapshot().find_provider_model(tariff.model, None, tariff.seller, tariff.url)
    except LookupError:
        return None

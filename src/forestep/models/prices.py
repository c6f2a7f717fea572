"""What a call costs, from the price list that ships in genai-prices. Nothing is fetched."""

import functools
from dataclasses import dataclass
from typing import TYPE_CHECKING

from forestep.core.errors import UsageError
from forestep.core.usage import Usage

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo, Provider


@dataclass(frozen=True)
class Pricing:
    """A model's prices at one seller. The seller is named by its id in genai-prices, or else known by its URL."""

    model: str
    seller: str | None = None
    url: str | None = None

    def dollars(self, usage: Usage, cache_writes: int = 0) -> float | None:
        """Return the cost of one call, or None if it is unknown. `cache_writes` is a part of the input tokens.

        Calls cannot be added up first, since long prompts have rates of their own.
        """
        listing = _listing(self)
        if listing is None:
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

    def context_window(self) -> int | None:
        """Return the model's window in tokens, which the price list gives too."""
        listing = _listing(self)
        return listing[1].context_window if listing else None


def check_seller(seller: str) -> None:
    from genai_prices.data_snapshot import get_snapshot

    known = [provider.id for provider in get_snapshot().providers]
    if seller not in known:
        raise UsageError(f"No prices are known for {seller!r}. The sellers are: {', '.join(known)}.")


@functools.cache
def _listing(pricing: Pricing) -> "tuple[Provider, ModelInfo] | None":
    """Look a model up in the price list."""
    if not pricing.seller and not (pricing.url or "").startswith("https:"):
        return None  # Nobody sells over plain HTTP, and the list takes a quarter of a second to load.
    from genai_prices.data_snapshot import get_snapshot

    try:
        return get_snapshot().find_provider_model(pricing.model, None, pricing.seller, pricing.url)
    except LookupError:
        return None

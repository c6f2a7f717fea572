"""How the variants of one run differ, in words."""

from collections.abc import Iterator

from forestep.report.wording import listing
from forestep.runs.identity import detail_differences, differences
from forestep.runs.records import CODE_BEHIND, StoredStrategy, StoredVariant

_UNSTORED_DEFAULTS = {"temperature": 0}


def variant_differences(first: StoredVariant, variant: StoredVariant) -> list[str]:
    """Such as `instructions line 2 was '7 days', now '30 days'`. The strategy is left out, since a row shows it."""
    if first.is_function != variant.is_function:
        return ["a function, not an agent" if variant.is_function else "an agent, not a function"]
    return list(_differences(first, variant))


def _differences(first: StoredVariant, variant: StoredVariant) -> Iterator[str]:
    details = {name: text for name, text in variant.details.items() if text is not None}
    setup = _UNSTORED_DEFAULTS | variant.setup
    if "the examples" in details and "the examples" in first.details:  # Their text says more than their digest.
        setup["examples"] = first.setup.get("examples")
    yield from differences(_UNSTORED_DEFAULTS | first.setup, setup, "")
    texts = {name: text for name, text in details.items() if not name.startswith(CODE_BEHIND)}
    yield from detail_differences(first.details, texts)
    edited = _edited_definitions(first, variant)
    if edited:
        yield f"the code of {listing(edited)} differs"
    elif _has_edited_code(first.strategy, variant.strategy):
        yield "the function's code differs" if variant.is_function else "the strategy's function or encoder differs"


def _has_edited_code(first: StoredStrategy, other: StoredStrategy) -> bool:
    """Format 1 stored a digest even for a strategy that holds no code of the user's."""
    return first.name == other.name and bool(first.code and other.code) and first.code != other.code


def _edited_definitions(first: StoredVariant, variant: StoredVariant) -> list[str]:
    """The names that both use, and define differently. A tool's own source is compared in the setup."""
    edited: set[str] = set()
    for detail, text in variant.details.items():
        if detail.startswith(CODE_BEHIND):
            before = _digests(first.details.get(detail))
            after = _digests(text)
            edited.update(name for name in before.keys() & after.keys() if before[name] != after[name])
    return sorted(edited - variant.setup["tools"].keys())


def _digests(text: str | None) -> dict[str, str]:
    return dict(line.rsplit(" ", 1) for line in (text or "").splitlines())

"""What a report calls a strategy. A run knows it by its full form, with every option spelled out."""

from collections import Counter
from collections.abc import Sequence

from forestep.agent.strategy import PARTS, split
from forestep.runs.records import StoredStrategy


def short_names(strategies: Sequence[StoredStrategy]) -> dict[str, str]:
    """Each strategy as the user wrote it, by its full form. Those that were written alike keep their full forms."""
    names = {strategy.name: strategy.written or _without_defaults(strategy.name) for strategy in strategies}
    uses = Counter([*names.values(), *names])
    for full_form, short_form in names.items():
        if uses[short_form] > 1:
            names[full_form] = full_form
    return names


def _without_defaults(full_form: str) -> str:
    """For runs in format 1, which did not keep what the user wrote."""
    parts = []
    for part in split(full_form, "+"):
        name, *settings = split(part, ":")
        defaults = split(str(PARTS[name]()), ":") if name in PARTS else []
        changed = [setting for setting in settings if setting not in defaults]
        parts.append(":".join([name, *changed]))
    return "+".join(parts)

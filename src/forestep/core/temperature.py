"""The temperature that a user sets for an agent or a model."""

import math
from contextlib import suppress
from typing import Any, Literal, TypeAlias

from forestep.core.errors import UsageError

Temperature: TypeAlias = float | Literal["default"]
"""`default` leaves it to the server."""


def as_temperature(value: Any) -> Temperature | None:
    """From a number, or from text as a flag gives it."""
    if value is None:
        return None
    if value == "default":
        return "default"
    with suppress(TypeError, ValueError):
        if not isinstance(value, bool) and 0 <= float(value) < math.inf:
            return float(value)
    raise UsageError(f"temperature must be a number from 0 up, or default for the server's own, not {value!r}.")

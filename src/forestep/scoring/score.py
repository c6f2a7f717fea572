"""What a scorer gives."""

from dataclasses import KW_ONLY, dataclass

from forestep.core.task import Shortfall


@dataclass(frozen=True, slots=True)
class Score:
    value: float | None
    """From 0 to 1. `None` leaves the episode out of the score."""
    reason: str | None = None
    """Why it scored so, for reports, `diagnose` and `improve`."""
    _: KW_ONLY
    extracted: str | None = None
    """The part of the answer that was compared, or a judge's reason."""
    warning: str | None = None
    unsure: bool = False
    """The scorer could not tell, and no judge decided. The value is then 0."""
    shortfall: Shortfall | None = None
    """What a built-in scorer's `reason` says, as data."""

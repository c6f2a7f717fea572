"""An episode's score, and the verdict on one answer that a score is often made from."""

from dataclasses import KW_ONLY, dataclass

from forestep.core.task import Shortfall


@dataclass(frozen=True, slots=True)
class Score:
    """How well an episode did. A scorer function may return one in place of a bare number."""

    value: float | None
    """From 0 to 1. `None` leaves the episode out of the score."""
    reason: str | None = None
    """Why it scored so, for reports, `diagnose` and `improve`."""
    _: KW_ONLY
    extracted: str | None = None
    """The part of the answer that was compared, or a judge's reason."""
    warning: str | None = None
    unsure: bool = False
    """Whether the scorer could not tell, and no judge decided. The value is then 0."""
    shortfall: Shortfall | None = None
    """What `reason` says, as data."""


NO_REPLY = Score(0.0)
"""The score of an episode that stopped before its last reply. Its own error says why."""


@dataclass(frozen=True)
class Match:
    """The verdict of comparing an answer with the expected one: right, wrong or unsure."""

    correct: bool
    extracted: str | None
    """The part of the answer that was compared with the expected value, or None if it held nothing to compare."""
    unsure: bool = False
    """Whether the answer is neither a clear match nor a clear mismatch. It is then not `correct`."""

    @property
    def is_wrong(self) -> bool:
        return not self.correct and not self.unsure


def right(extracted: str | None) -> Match:
    return Match(True, extracted or None)


def wrong(extracted: str | None) -> Match:
    return Match(False, extracted or None)


def unsure(extracted: str | None) -> Match:
    return Match(False, extracted or None, unsure=True)


def best(matches: list[Match]) -> Match:
    """Return the best match: right before unsure before wrong, and the first among equals."""
    return max(matches, key=lambda match: (match.correct, match.unsure))

"""The three results of comparing an answer with the expected one."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Match:
    correct: bool
    extracted: str | None
    """What was compared with the expected value. None if the answer held nothing to compare."""
    unsure: bool = False
    """The answer is neither a clear match nor a clear mismatch. It is then not `correct`."""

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
    """Right before unsure before wrong, and the first among equals."""
    return max(matches, key=lambda match: (match.correct, match.unsure))

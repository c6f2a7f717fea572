"""What a built-in scorer found wrong with an episode, as data. The score's reason says the same to people."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, slots=True)
class Shortfall:
    kind: Literal["answer", "writes", "state"]
    """The answer was not accepted, the writes were not the expected ones, or no write accounts for a wrong state."""
    missing: tuple[str, ...] = ()
    """The tools of the expected writes that were not made."""
    extra: tuple[str, ...] = ()
    """The tools of the writes that were not expected."""

    @property
    def is_in_state(self) -> bool:
        """Whether the episode left the wrong state behind, whatever it answered."""
        return self.kind != "answer"

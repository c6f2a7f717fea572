"""One task of a set."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any


@dataclass(frozen=True, slots=True)
class Task:
    id: str
    question: str
    answer: str | None = None
    """The expected answer. Only a scorer sees it, unless a strategy says `feedback=oracle`."""
    data: Mapping[str, Any] = field(default_factory=dict)
    """The task's other columns, for an environment or a scorer."""
    alternatives: tuple[str, ...] = ()
    """Other answers that are as right as `answer`."""
    scorer: str | None = None
    """The built-in scorer that this task asks for, in place of `auto`."""

    def without_expected(self) -> "Task":
        """The task as an environment may see it."""
        return replace(self, answer=None, alternatives=())

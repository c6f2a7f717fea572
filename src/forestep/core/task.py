"""One task of a set."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True, slots=True)
class Task:
    id: str
    question: str
    answer: str | None = None
    """The expected answer. Only a scorer sees it, unless a strategy says `feedback=oracle`."""
    data: Mapping[str, Any] = field(default_factory=dict)
    """The task's other columns, for an environment or a scorer."""

"""Asking a person before a call that may write."""

from collections.abc import Awaitable, Callable, Mapping
from typing import TypeAlias

from forestep.core.environment import Observation
from forestep.core.errors import Halt
from forestep.core.graph import Call, Step
from forestep.core.text import digest

REFUSED = "The user refused this call, so it did not run."

Approver: TypeAlias = Callable[[Call], bool | str | Awaitable[bool | str]]
"""Returns `True` to let a call run. `False` refuses it, and so does a string, which the model gets as the reason."""

Decisions: TypeAlias = Mapping[str, bool | str]
"""What a person has said of the calls of a run that pauses, by `decision_key`."""


class Paused(Halt):
    """Raised before any call of a step runs, if some of them are waiting for a person's decision."""

    def __init__(self, step: Step, pending: list[Call]) -> None:
        super().__init__(f"It is waiting for approval of {'; '.join(map(str, pending))}.", "paused")
        self.step = step
        self.pending = pending


def decision_key(step: Step, call: Call) -> str:
    """Return the key of a decision. It holds for this very call, and for no equal one later."""
    return digest(step.id, call.id, call.key)


def as_refusal(verdict: object) -> Observation | None:
    """Return what the model is told of a refused call, or None if the verdict lets it run."""
    if verdict is True:
        return None
    text = REFUSED
    if verdict and isinstance(verdict, str):
        text += f" Their reason: {verdict}"
    return Observation(text, failed=True, refused=True)

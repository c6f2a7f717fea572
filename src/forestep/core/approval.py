"""Asking a person before a call that may write."""

from collections.abc import Awaitable, Callable
from typing import TypeAlias

from forestep.core.concurrency import call_user
from forestep.core.environment import Observation
from forestep.core.errors import Halt, explain
from forestep.core.graph import Call
from forestep.core.text import scrub

REFUSED = "The user refused this call, so it did not run."

Approver: TypeAlias = Callable[[Call], bool | str | Awaitable[bool | str]]
"""Returns `True` to let a call run. `False` refuses it, and so does a string, which the model gets as the reason."""


async def refusal(approve: Approver, call: Call) -> Observation | None:
    """What the model is told if the call may not run, or `None` if it may."""
    try:
        verdict = await call_user(approve, call)
    except Exception as error:
        raise Halt(scrub(f"The approve function failed, so {call} did not run: {explain(error)}"), "error") from error
    if verdict is True:
        return None
    text = REFUSED
    if verdict and isinstance(verdict, str):
        text += f" Their reason: {verdict}"
    return Observation(text, failed=True)

"""Asking a person before a call that may write."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

from forestep.core.concurrency import call_user
from forestep.core.errors import Halt
from forestep.core.graph import Call, Step
from forestep.core.text import digest

PAUSE = "pause"

Verdict: TypeAlias = bool | str | Mapping[str, Any]
"""`True` lets a call run, and a dict does with these arguments corrected. `False` refuses it, and so does a reason."""

Approver: TypeAlias = Callable[[Call], Verdict | Awaitable[Verdict]]
"""Gives the verdict on a call, or `"pause"` to leave it to a person."""


@dataclass(frozen=True)
class Approval:
    """Leave to run one call."""

    args: dict[str, Any]
    """The model's arguments, with any corrections."""
    values: dict[str, Any]
    """What the approver was told that the tool would get. It runs with nothing else."""


Decision: TypeAlias = Approval | bool | str
"""A verdict as it is stored. `True` is from a release that did not note the values."""


class Paused(Halt):
    """Raised before a call runs that is waiting for a person's decision. `pending` has the values that would run."""

    def __init__(self, step: Step, pending: list[Call]) -> None:
        super().__init__(f"It is waiting for approval of {'; '.join(map(str, pending))}.", "paused")
        self.step = step
        self.pending = pending


def calls_to_decide(step: Step) -> dict[str, Call]:
    """Return a step's calls, and those of its sub-agents, by the ids that a pause gives them."""
    return {name: chain[-1][1] for name, chain in call_chains(step).items()}


def call_chains(step: Step) -> dict[str, list[tuple[Step, Call]]]:
    """Return, by its id in a pause, each call that a step has led to, after the calls to sub-agents that hold it."""
    chains = {}
    for call in step.calls:
        chains[call.id] = [(step, call)]
        for inner_step in call.inner.path if call.inner else ():
            for name, chain in call_chains(inner_step).items():
                chains[f"{call.id}/{name}"] = [(step, call), *chain]
    return chains


def decision_key(step: Step, call_id: str) -> str:
    """Return the key of the decision on a call that a step has led to. It holds for no equal call later."""
    *outer, (step, call) = call_chains(step)[call_id]
    sub_agent = outer[-1][1].inner if outer else None
    return (sub_agent.key if sub_agent else "") + digest(step.id, call.id, call.key)


def is_refusal(verdict: object) -> bool:
    return not (verdict is True or isinstance(verdict, Approval | Mapping))


def without_pausing(approve: Approver, instead: Approver) -> Approver:
    """Return an approver that asks `instead` wherever `approve` answers "pause"."""

    async def approve_now(call: Call) -> Verdict:
        verdict: Verdict = await call_user(approve, call)
        return await call_user(instead, call) if verdict == PAUSE else verdict

    return approve_now

"""Asking a person before a call that may write."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, replace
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


class CorrectedPause(dict[str, Any]):
    """The verdict that a person must decide on a call, with these arguments corrected."""


def is_pause(verdict: object) -> bool:
    return verdict == PAUSE or isinstance(verdict, CorrectedPause)


@dataclass(frozen=True)
class Attended:
    """An approver that never pauses: it asks `person` wherever `approve`, or a sub-agent's approver, would."""

    approve: Approver | str | None
    person: Approver

    async def __call__(self, call: Call) -> Verdict:
        verdict = await _verdict_of(self.approve, call)
        if not is_pause(verdict):
            return verdict
        return await _ask_next(self.person, call, verdict)


def joined(own: Approver | str | None, outer: Approver | str | None) -> Approver | str | None:
    """Return the approver of a sub-agent's writes. Each of the two may refuse or correct one, or ask for a person."""
    if isinstance(outer, Attended):
        return Attended(joined(own, outer.approve), outer.person)
    if own is None or outer is None or own == outer == PAUSE:
        return own or outer

    async def approve(call: Call) -> Verdict:
        first = await _verdict_of(own, call)
        if is_refusal(first) and not is_pause(first):
            return first
        second = await _ask_next(outer, call, first)
        if is_pause(second) or (is_pause(first) and not is_refusal(second)):
            corrections = _corrections(first) | _corrections(second)
            return CorrectedPause(corrections) if corrections else PAUSE
        return second

    return approve


async def _verdict_of(approve: Approver | str | None, call: Call) -> Verdict:
    if approve is None or isinstance(approve, str):
        return approve or True
    verdict: Verdict = await call_user(approve, call)
    return verdict


async def _ask_next(approve: Approver | str, call: Call, earlier: Verdict) -> Verdict:
    """Ask about a call as an earlier verdict corrected it. If it may run, the verdict has both corrections."""
    verdict = await _verdict_of(approve, replace(call, args=call.args | _corrections(earlier)))
    if is_refusal(verdict) or is_pause(verdict):
        return verdict
    return _corrections(earlier) | _corrections(verdict) or verdict


def _corrections(verdict: Verdict) -> dict[str, Any]:
    return dict(verdict) if isinstance(verdict, Mapping) else {}

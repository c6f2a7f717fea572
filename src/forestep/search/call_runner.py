"""Carrying out a step's calls, and deciding which of them may run."""

import copy
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from itertools import groupby, islice
from typing import Any

from forestep.core.approval import Approval, Approver, Decision, Paused, decision_key, is_pause, is_refusal
from forestep.core.concurrency import call_user
from forestep.core.environment import Environment, Observation, action_named, checked, is_read_only
from forestep.core.errors import Halt, explain, explain_plainly
from forestep.core.graph import Call, Step
from forestep.core.model import ToolSpec
from forestep.core.prompts import render
from forestep.core.text import as_kept, cut_result, sanitize, scrub
from forestep.environments.with_tools import toolbox_in
from forestep.tools.function import Tool

_MOST_AT_ONCE = 16
_VALUES_CHANGED = "This call did not run: its arguments no longer give the values that were approved."


class CallRunner:
    """Runs one episode's calls. No other code decides whether a call is approved.

    Args:
        approve: Asked before each action that is not declared read-only.
        decisions: What has been decided so far, in a run that may pause. Without `approve`, every write needs one.
        max_observation: The most characters of a result that the model is shown.
        scope: What the keys of its decisions begin with.
    """

    def __init__(
        self,
        environment: Environment,
        approve: Approver | None,
        decisions: dict[str, Decision] | None,
        max_observation: int,
        scope: str,
    ) -> None:
        self._environment = environment
        self._approve = approve
        self._decisions = decisions
        self._max_observation = max_observation
        self._scope = scope
        self._calls_run: dict[Step, list[Call]] = {}
        self._pauses_always = decisions is not None and approve is None
        if toolbox := toolbox_in(environment):
            toolbox.ask_approval = partial(self._ask, None, toolbox)

    def needs_approval(self, call: Call) -> bool:
        """Say whether the `approve` function would be asked about a call."""
        return self._approve is not None and not is_read_only(self._environment, call)

    def pause_if_undecided(self, step: Step) -> None:
        """Raise `Paused`, before any of the step's calls runs, if one of them is waiting for a person."""
        if not self._pauses_always:
            return
        toolbox = toolbox_in(self._environment)
        pending = []
        for call in runnable(step):
            is_not_asked = toolbox and (toolbox.is_in_doubt(call) or call.tool in toolbox.sub_agents)
            cannot_write = is_not_asked or self._environment.only_reads(call)
            if not cannot_write and self._decision(step, call) is None:
                pending.append(_with_real_values(self._environment, call))
        if pending:
            raise Paused(step, pending)

    def batches(self, step: Step) -> Iterator[list[Call]]:
        """Yield a step's calls in order. Neighbours that only read come together, and may run at once."""
        toolbox = toolbox_in(self._environment)

        def is_free(call: Call) -> bool:
            return call.observation is not None or bool(toolbox and toolbox.runs_beside_others(call))

        for are_free, calls in groupby(step.calls, is_free):
            while batch := list(islice(calls, _MOST_AT_ONCE if are_free else 1)):
                yield batch

    async def run(self, call: Call, step: Step, world: Environment) -> Observation:
        """Run one of a step's calls in `world` unless it is refused, and note the result on the call.

        A person's refusal is stored with the pause, so it is applied here. What `approve` says is stored as the call's
        result, so the world asks for it, at the point where it knows that the call is not being replayed.
        """
        decision = self._decision(step, call)
        if decision is not None and is_refusal(decision):
            observation = _refusal(decision)
        else:
            try:
                observation = await world.step_if_approved(call, partial(self._ask, step, world))
            except Paused as pause:
                if not call.inner:
                    raise
                raise Paused(step, [replace(each, id=f"{call.id}/{each.id}") for each in pause.pending]) from None
        if not observation.refused:
            self._calls_run.setdefault(step, []).append(call)
        observation.note_on(call, self._max_observation)
        return observation

    async def replay(self, trial: list[Step]) -> bool:
        """Redo, in the environment, what a reset undid of a trial. Return whether every result was as before."""
        is_same = True
        for step in trial:
            if step.kind == "answer":
                await self._environment.submit(step.answer or "")
            for call in filter(self._environment.is_undone_by_reset, self._calls_run.get(step, ())):
                observation = checked(await self._environment.step(call))
                is_same &= self.as_shown(observation.text) == call.observation
        return is_same

    def as_shown(self, text: str) -> str:
        """Return an observation's text as the model is shown it."""
        return cut_result(as_kept(text), self._max_observation)

    def _decision(self, step: Step | None, call: Call) -> Decision | None:
        return self._decisions.get(self._scope + decision_key(step, call.id)) if step and self._decisions else None

    async def _ask(self, step: Step | None, world: Environment, call: Call) -> Call | Observation:
        """Return the call as it may run, or else its refusal. `step` is None where a user's code made the call."""
        decision = self._decision(step, call)
        if decision is None and self._approve and not is_read_only(world, call):
            decision = await self._ask_approver(step, world, call)
        if decision is None and self._pauses_always:
            decision = world.only_reads(call)
        if decision is None or decision is True:
            return call
        if not isinstance(decision, Approval):
            return _refusal(decision)
        # A default such as a fresh id differs each time, so it is then passed as it was shown.
        for args in (decision.args, decision.values):
            approved = replace(call, args=args)
            if _gives(world, approved, decision.values):
                return approved
        return Observation(_VALUES_CHANGED, failed=True, refused=True)

    async def _ask_approver(self, step: Step | None, world: Environment, call: Call) -> Decision:
        assert self._approve
        shown = _with_real_values(world, call)
        try:
            verdict = await call_user(self._approve, copy.deepcopy(shown))
            decision = as_decision(verdict, call, shown, action_named(world, call.tool))
        except Exception as error:
            message = f"The approve function failed, so {call} did not run: {explain(error)}"
            raise Halt(scrub(message), "error") from error
        if step is None or self._decisions is None:
            if is_pause(verdict):
                raise Halt(f"The approve function paused {call}, which cannot wait here, as with out=.", "error")
        elif is_pause(verdict):
            raise Paused(step, [replace(shown, args=decision.values) if isinstance(decision, Approval) else shown])
        elif world.is_undone_by_reset(call):  # A replay takes this action again, and must not ask again.
            self._decisions[self._scope + decision_key(step, call.id)] = decision
        return decision


def as_decision(verdict: object, call: Call, shown: Call, action: ToolSpec | None) -> Decision:
    """Turn the verdict on a call that was `shown` into a decision. Raises `ValueError` for an unfit correction."""
    if verdict is True:
        return Approval(call.args, shown.args)
    if not isinstance(verdict, Mapping):
        return sanitize(verdict) if isinstance(verdict, str) else False
    if not isinstance(action, Tool):
        raise ValueError("only the arguments of a tool can be corrected")
    if not verdict:
        raise ValueError("a correction must name an argument")
    args = action.corrected(call.args, verdict)
    return Approval(args, action.real_values(args))


def runnable(step: Step) -> list[Call]:
    """Return the step's calls that are still to run. A faulty one already has its error as its result."""
    return [call for call in step.calls if call.observation is None]


def _refusal(decision: Decision) -> Observation:
    reason = decision if isinstance(decision, str) else ""
    return Observation(render("search/prompts/refused", reason=reason), failed=True, refused=True)


def _with_real_values(world: Environment, call: Call) -> Call:
    """Return a copy of a call for its approver, with the values that the tool would get."""
    action = action_named(world, call.tool)
    try:
        return Call(call.tool, action.real_values(call.args) if isinstance(action, Tool) else call.args, call.id)
    except ValueError as error:
        raise Halt(scrub(f"The arguments of {call} no longer fit: {explain_plainly(error)}"), "error") from None


def _gives(world: Environment, call: Call, values: dict[str, Any]) -> bool:
    """Say whether a call would run with these values."""
    try:
        return _with_real_values(world, call).args == values
    except Halt:
        return False

"""Carrying out a step's calls, and deciding which of them may run."""

from functools import partial

from forestep.core.approval import Approver, Decisions, Paused, as_refusal, decision_key
from forestep.core.concurrency import call_user
from forestep.core.environment import Environment, Observation, checked, is_read_only
from forestep.core.errors import Halt, explain
from forestep.core.graph import Call, Step
from forestep.core.secrets import unmask
from forestep.core.text import sanitize, scrub, shorten


class CallRunner:
    """Runs one episode's calls. No other code decides whether a call is approved.

    Args:
        approve: Asked before each action that is not declared read-only.
        decisions: What a person has said so far, for an agent that pauses before a write that has no decision.
        max_observation: The most characters of a result that the model is shown.
    """

    def __init__(
        self,
        environment: Environment,
        approve: Approver | None,
        decisions: Decisions | None,
        max_observation: int,
    ) -> None:
        self._environment = environment
        self._approve = approve
        self._decisions = decisions
        self._max_observation = max_observation
        self._calls_run: dict[Step, list[Call]] = {}

    def needs_approval(self, call: Call) -> bool:
        """Say whether the `approve` function would be asked about a call."""
        return self._approve is not None and not is_read_only(self._environment, call)

    def pause_if_undecided(self, step: Step) -> None:
        """Raise `Paused`, before any of the step's calls runs, if one of them is waiting for a person."""
        if self._decisions is None:
            return
        writes = [call for call in runnable(step) if not self._environment.only_reads(call)]
        pending = [call for call in writes if decision_key(step, call) not in self._decisions]
        if pending:
            raise Paused(step, pending)

    async def run(self, call: Call, step: Step, world: Environment) -> Observation:
        """Run one of a step's calls in `world` unless it is refused, and note the result on the call.

        A decision is stored with the pause, so it is applied here. What `approve` says is stored as the call's
        result, so the world asks for it, at the point where it knows that the call is not being replayed.
        """
        observation = None
        if self._decisions is not None:
            observation = as_refusal(self._decisions.get(decision_key(step, call), world.only_reads(call)))
        if observation is None:
            observation = await world.step_if_approved(unmask(call), partial(ask_approver, self._approve, world))
        if not observation.refused:
            self._calls_run.setdefault(step, []).append(call)
        call.observation = self.as_shown(observation)
        call.failed = observation.failed
        call.refused = observation.refused
        return observation

    async def replay(self, trial: list[Step]) -> bool:
        """Redo, in the environment, what a reset undid of a trial. Return whether every result was as before."""
        is_same = True
        for step in trial:
            if step.kind == "answer":
                await self._environment.submit(unmask(step.answer or ""))
            for call in filter(self._environment.is_undone_by_reset, self._calls_run.get(step, ())):
                observation = checked(await self._environment.step(unmask(call)))
                is_same &= self.as_shown(observation) == call.observation
        return is_same

    def as_shown(self, observation: Observation) -> str:
        """Return an observation's text as the model is shown it."""
        return shorten(sanitize(observation.text), self._max_observation)


async def ask_approver(approve: Approver | None, world: Environment, call: Call) -> Observation | None:
    """Return what the model is told if `approve` refuses a call. It is not asked about a read-only action."""
    if approve is None or is_read_only(world, call):
        return None
    try:
        verdict = await call_user(approve, call)
    except Exception as error:
        message = f"The approve function failed, so {call} did not run: {explain(error)}"
        raise Halt(scrub(message), "error") from error
    return as_refusal(verdict)


def runnable(step: Step) -> list[Call]:
    """Return the step's calls that are still to run. A faulty one already has its error as its result."""
    return [call for call in step.calls if call.observation is None]

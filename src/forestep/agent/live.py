"""An agent at work outside any evaluation, where its runs may be recorded, and may pause for a person."""

import logging
import secrets
import time
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from forestep.agent.bound_arguments import BoundArguments
from forestep.agent.checkpoint import Checkpoint
from forestep.agent.details import agent_details
from forestep.agent.question import Asking, Question
from forestep.agent.resolve import ResolvedAgent
from forestep.agent.stored_question import StoredQuestion
from forestep.core.approval import decision_key
from forestep.core.concurrency import in_thread
from forestep.core.errors import Abort, UsageError
from forestep.core.events import Listener
from forestep.core.result import Result
from forestep.core.text import sanitize, scrub
from forestep.runs.identity import as_stored, detail_differences, differences
from forestep.runs.live_journal import LiveJournal
from forestep.runs.pauses import Pauses
from forestep.runs.recorder import Recorder
from forestep.runs.variants import VariantIdentity
from forestep.tools.database.tool import Database

log = logging.getLogger("forestep")

Approvals = Mapping[str, bool | str]
"""By a pending call's id: `True` to run it, and `False` or a reason to refuse it."""


class LiveAgent:
    def __init__(self, agent: ResolvedAgent, record: Path | None, *, may_pause: bool) -> None:
        environment = agent.spec.environment
        if may_pause and environment and not environment.kind.resettable:
            raise UsageError(
                f"Resuming repeats the actions before the pause, which {environment.kind.__name__} cannot undo. "
                "Give approve a function, or write the actions as tools."
            )
        self.agent = agent
        self.may_pause = may_pause
        self.recorder = Recorder(record) if record else None
        self.pauses = Pauses(record) if record else None

    @cached_property
    def identity(self) -> VariantIdentity:
        """It leaves out a database's contents, which change while the agent stays the same."""
        spec = self.agent.spec
        setup = spec.describe()
        details = agent_details(spec) | BoundArguments.of_agent(spec).details(only_constants=True)
        for tool in spec.all_tools():
            if isinstance(tool, Database):
                details.pop(f"the tables of {tool.name}", None)
                if "data" in setup["tools"][tool.name]:
                    setup["tools"][tool.name]["data"] = dict.fromkeys(setup["tools"][tool.name]["data"])
        return VariantIdentity(self.agent.stored_strategy(), setup, details)

    def ask(self, asking: Asking, out: Path | None = None) -> Question:
        if out and self.may_pause:
            raise UsageError('A run that may pause is kept with record=, not out=. Leave out one, or approve="pause".')
        if out:
            return StoredQuestion(self.agent, asking, out)
        if self.may_pause or self.recorder:
            return _LiveQuestion(self, asking)
        return Question(self.agent, asking)

    async def resume(
        self, paused: Result[Any], approvals: Approvals, on_event: Listener | None, *, streams: bool = False
    ) -> Result[Any]:
        """With a record, what it holds of the run counts, since another process may have resumed it already."""
        if not isinstance(paused, Result):
            raise UsageError(f"resume takes a Result, not a {type(paused).__name__}. Read JSON with Result.from_json.")
        if paused.checkpoint is None:
            raise UsageError(f"Only a paused run can be resumed, and this one is {paused.status}. Use previous=.")
        self._require_same_agent(Checkpoint.read(paused.checkpoint))
        decisions = _decisions(paused, approvals)
        if self.pauses is None:
            return await _Resumption(self, paused, decisions, on_event, streams).solve()
        async with self.pauses.holding(paused.id):
            latest = await in_thread(self.pauses.load, paused.id) or paused
            return await _Resumption(self, latest, decisions, on_event, streams).solve()

    def describe(self) -> dict[str, Any]:
        """What a resumed run must share. The model may have moved to another address."""
        identity = self.identity
        details = {name: text for name, text in identity.details.items() if not name.startswith("the address of")}
        strategy = {"strategy": identity.strategy.name, "the strategy's code": identity.strategy.code}
        return {**strategy, **identity.setup, "details": details}

    def _require_same_agent(self, checkpoint: Checkpoint) -> None:
        if not self.may_pause:
            raise UsageError('This agent does not pause, so later writes would not wait. Give it approve="pause".')
        described = self.describe()
        model = checkpoint.agent["model"]
        if model != described["model"]:
            raise UsageError(
                f"This run was paused by another agent: its model was {model}, now {described['model']}. "
                f"Give the agent that model, as with --model {model}."
            )
        details = described.pop("details")
        stored = {name: value for name, value in checkpoint.agent.items() if name != "details"}
        found = [*differences(stored, described, ""), *detail_differences(checkpoint.agent["details"], details)]
        if found:
            raise UsageError(scrub(f"This run was paused by another agent: {'; '.join(found[:3])}."))


class _LiveQuestion(Question):
    def __init__(self, live: LiveAgent, asking: Asking) -> None:
        super().__init__(live.agent, asking)
        self._live = live
        self._task = replace(self._task, id=f"{time.time_ns() // 1_000_000:011x}{secrets.token_hex(10)}")
        self._checkpoint = Checkpoint(agent={}, question=sanitize(asking.text), earlier_steps=len(asking.earlier))
        self._journal = LiveJournal(self._checkpoint.saved)

    async def _solve(self) -> Result[Any]:
        decisions = self._checkpoint.decisions if self._live.may_pause else None
        spent = self._checkpoint.seconds
        return await self._attempt(self._agent, self._journal, decisions=decisions, spent_seconds=spent)

    async def _keep(self, result: Result[Any]) -> Result[Any]:
        result = replace(result, id=self._task.id)
        if self._can_go_on(result):
            self._checkpoint.agent = as_stored(self._live.describe())
            result = replace(result, checkpoint=self._checkpoint.after(self._journal.saved, result.seconds))
        if self._live.pauses and (result.checkpoint or self._checkpoint.decisions):
            try:
                await in_thread(self._live.pauses.save, result)
            except Abort as error:  # Each write that has run was saved as it ran.
                log.warning("%s", error)
        if self._live.recorder:
            await self._live.recorder.record(self._live.identity, self._task, self._journal)
        return result

    def _can_go_on(self, result: Result[Any]) -> bool:
        return result.status == "paused"


class _Resumption(_LiveQuestion):
    """Replays a paused run, with decisions for its pending calls. One that was already made stands."""

    def __init__(
        self, live: LiveAgent, paused: Result[Any], decisions: Approvals, on_event: Listener | None, streams: bool
    ) -> None:
        self._paused = paused
        if paused.checkpoint is None:  # It is over, so there is only its answer to give.
            super().__init__(live, Asking(paused.graph[0].text, (), on_event, streams))
            return
        checkpoint = Checkpoint.read(paused.checkpoint)
        earlier = list(paused.graph)[: checkpoint.earlier_steps]
        super().__init__(live, Asking(checkpoint.question, earlier, on_event, streams))
        self._task = replace(self._task, id=paused.id)
        checkpoint.decisions = {**decisions, **checkpoint.decisions}
        self._checkpoint = checkpoint
        self._journal = LiveJournal(checkpoint.saved, self._persist if live.pauses else None)

    async def _solve(self) -> Result[Any]:
        if self._paused.checkpoint is None:
            return replace(self._paused, answer=self._agent.spec.prompt.result_answer(self._paused.last))
        if self._live.pauses:
            await self._persist()
        return await super()._solve()

    async def _persist(self) -> None:
        assert self._live.pauses
        checkpoint = self._checkpoint.after(self._journal.saved, self._checkpoint.seconds)
        await in_thread(self._live.pauses.save, replace(self._paused, checkpoint=checkpoint))

    def _can_go_on(self, result: Result[Any]) -> bool:
        """After an outage too, since starting from the pause again would repeat its write."""
        return result.status in ("paused", "service_error", "interrupted")


def _decisions(paused: Result[Any], approvals: Approvals) -> dict[str, bool | str]:
    pending = {call.id: call for call in paused.pending}
    listed = ", ".join(pending) or "none"
    if not isinstance(approvals, Mapping):
        raise UsageError(
            f"approvals must map the id of each pending call to True, False or a reason. Pending: {listed}."
        )
    if approvals.keys() != pending.keys():
        given = ", ".join(map(str, approvals)) or "none"
        raise UsageError(f"Decide on each pending call, and no other. Pending: {listed}. Given: {given}.")
    decisions: dict[str, bool | str] = {}
    for call_id, verdict in approvals.items():
        if not isinstance(verdict, bool | str):
            raise UsageError(f"The decision on {call_id} must be True, False or a reason, not {verdict!r:.40}.")
        decisions[decision_key(paused.last, pending[call_id])] = (
            sanitize(verdict) if isinstance(verdict, str) else verdict
        )
    return decisions

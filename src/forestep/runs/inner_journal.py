"""The journal of a sub-agent: a part of the outer episode's, so that it is stored, relayed and resumed with that."""

import json
from collections.abc import Container
from dataclasses import asdict
from typing import Any

from forestep.core.environment import Observation
from forestep.core.errors import Halt
from forestep.core.events import Event
from forestep.core.graph import Call
from forestep.core.model import Reply, Request
from forestep.core.result import Result
from forestep.runs.journal import Journal, PromptInputs
from forestep.runs.records import Outcome


class InnerJournal(Journal):
    """Passes each entry on to the outer journal, under keys that begin with `scope`.

    Args:
        tool: The sub-agent's name. Its writes are saved under that, since the outer replay guards writes by their tool.
    """

    def __init__(self, outer: Journal, scope: str, tool: str) -> None:
        super().__init__()
        self.scope = scope
        self._outer = outer
        self._tool = tool
        self._writers: Container[str] = ()
        self._time_up = outer.result(f"{scope}time up")

    def expect_writes(self, writers: Container[str], inputs: PromptInputs) -> PromptInputs:
        self._writers = writers
        if saved := self.result(f"{self.scope}inputs"):
            return PromptInputs(**json.loads(saved.text))
        self.save_note(f"{self.scope}inputs", json.dumps(asdict(inputs)))
        return inputs

    def replays_by_order(self, scope: str) -> bool:
        return self._outer.replays_by_order(scope)

    def check_replay(self) -> None:
        self._stop_if_time_was_up()
        self._outer.check_replay()

    def before_call(self) -> None:
        self._stop_if_time_was_up()
        self._outer.before_call()

    def reply(self, key: str) -> Reply | None:
        return self._outer.reply(key)

    def save_reply(self, request: Request, reply: Reply) -> None:
        self._outer.save_reply(request, reply)

    def result(self, key: str) -> Observation | None:
        return self._outer.result(key)

    def was_begun(self, key: str) -> bool:
        return self._outer.was_begun(key)

    async def begin(self, key: str, call: Call) -> None:
        await self._outer.begin(key, self._labelled(call))

    def save_result(self, key: str, call: Call, result: Observation) -> None:
        self._outer.save_result(key, self._labelled(call), result)

    async def after_write(self) -> None:
        await self._outer.after_write()

    def hear(self, event: Event) -> None:
        """Keep no events. The ids of its steps would be taken for the outer episode's."""

    def finish(self, outcome: Outcome, result: Result[Any]) -> None:
        super().finish(outcome, result)
        if result.status == "time_limit":
            self.save_note(f"{self.scope}time up", result.error or "")

    def _stop_if_time_was_up(self) -> None:
        """End a replay where the first run ran out of time. A replay is quicker, and would go on."""
        if self._time_up:
            raise Halt(self._time_up.text, "time_limit")

    def _labelled(self, call: Call) -> Call:
        if call.tool in self._writers:
            return Call(self._tool, {"its call": str(call)})
        return Call(f"{self._tool}/{call.tool}", call.args)

"""An episode's memory across restarts."""

from forestep.core.environment import Observation
from forestep.core.graph import Call
from forestep.core.model import Reply, Request


class Journal:
    """Where replies and tool results are kept, so that a resumed episode repeats neither. This one keeps nothing."""

    def reply(self, key: str) -> Reply | None:
        return None

    def before_call(self) -> None:
        """Called before a model is paid. Raises `Abort` if the whole run may not go on."""

    def save_reply(self, request: Request, reply: Reply) -> None:
        pass

    def result(self, key: str) -> Observation | None:
        return None

    def was_begun(self, key: str) -> bool:
        return False

    async def begin(self, key: str, call: Call) -> None:
        """Record, durably, that a call which writes is about to run."""

    def save_result(self, key: str, call: Call, result: Observation) -> None:
        pass

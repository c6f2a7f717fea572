"""What a run that pauses carries with it, so that it can be replayed up to where it stopped."""

from typing import Any, Self

from pydantic import BaseModel

from forestep.core.environment import Observation
from forestep.core.errors import UsageError, explain
from forestep.core.model import Reply
from forestep.runs.journal import PromptInputs, Saved


class SavedCall(BaseModel):
    key: str
    call: str
    result: str | None
    """`None` for a write that began and never returned."""
    failed: bool = False
    refused: bool = False


class Checkpoint(BaseModel):
    """It is part of a saved result, and has that format's version. A new field needs a default."""

    agent: dict[str, Any]
    question: str
    earlier_steps: int
    """How many of the graph's first steps are earlier turns."""
    seconds: float | None = None
    decisions: dict[str, bool | str] = {}
    replies: list[Reply] = []
    calls: list[SavedCall] = []
    inputs: PromptInputs | None = None

    @classmethod
    def read(cls, text: str) -> Self:
        try:
            return cls.model_validate_json(text)
        except ValueError as error:
            raise UsageError(f"The result's checkpoint is damaged ({explain(error)[:120]}).") from None

    @property
    def saved(self) -> Saved:
        saved = Saved({reply.key: reply for reply in self.replies}, inputs=self.inputs)
        for call in self.calls:
            saved.calls[call.key] = call.call
            saved.results[call.key] = (
                None if call.result is None else Observation(call.result, failed=call.failed, refused=call.refused)
            )
        return saved

    def after(self, saved: Saved, seconds: float | None) -> str:
        """This checkpoint as JSON, with all that the journal holds by now."""
        calls = []
        for key, result in saved.results.items():
            text, failed, refused = (result.text, result.failed, result.refused) if result else (None, False, False)
            calls.append(SavedCall(key=key, call=saved.calls[key], result=text, failed=failed, refused=refused))
        news = {"replies": list(saved.replies.values()), "calls": calls, "inputs": saved.inputs, "seconds": seconds}
        return self.model_copy(update=news).model_dump_json()

"""Paused runs: what each carries to be replayed, and where it is kept so that it goes on only once."""

import asyncio
import logging
import os
import re
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any, Self

import filelock
from pydantic import BaseModel

from forestep.core.environment import Observation
from forestep.core.errors import Abort, UsageError, explain
from forestep.core.model import Reply
from forestep.core.result import Result
from forestep.core.text import scrub
from forestep.runs.identity import as_stored, detail_differences, differences
from forestep.runs.journal import PromptInputs, Saved
from forestep.runs.variants import AgentIdentity

log = logging.getLogger("forestep")

_SECONDS_BETWEEN_TRIES = 0.05
_ID = re.compile("[0-9a-f]{1,64}")


class Pauses:
    """One file of `Result.to_json` for each run: under `waiting` until the run is over, and then under `ended`."""

    def __init__(self, record: Path) -> None:
        self._folder = record / "pauses"

    def load(self, run_id: str) -> Result[Any] | None:
        """Return the run as it was last saved. Raises `UsageError` if that is damaged, since it may have written."""
        if not _ID.fullmatch(run_id):
            return None
        for file in (self._ended(run_id), self._waiting(run_id), self._ended(run_id)):  # It may end meanwhile.
            try:
                return Result.from_json(file.read_bytes())
            except FileNotFoundError:
                continue
            except (OSError, UsageError) as error:
                raise UsageError(f"Cannot read {file}: {error}") from None
        return None

    def waiting(self) -> list[Result[Any]]:
        """Return the runs that wait for a decision, oldest first."""
        results = []
        for file in sorted((self._folder / "waiting").glob("*.json")):
            try:
                result = self.load(file.stem)
            except UsageError as error:
                log.warning("%s", error)
                continue
            if result and result.checkpoint:
                results.append(result)
        return results

    def save(self, result: Result[Any]) -> None:
        """Save a run durably, or raise `Abort`."""
        try:
            _write(self._waiting(result.id) if result.checkpoint else self._ended(result.id), result.to_json())
            if not result.checkpoint:
                self._waiting(result.id).unlink(missing_ok=True)
        except OSError as error:
            raise Abort(f"Cannot save the paused run in {self._folder}: {error.strerror}.") from error

    @asynccontextmanager
    async def holding(self, run_id: str) -> AsyncIterator[None]:
        """Wait until nobody else is resuming a run. The system frees the lock of a process that dies."""
        lock = filelock.FileLock(self._folder / "locks" / run_id, thread_local=False)
        while True:
            try:
                lock.acquire(blocking=False)
                break
            except filelock.Timeout:
                await asyncio.sleep(_SECONDS_BETWEEN_TRIES)
            except OSError as error:
                raise Abort(f"Cannot lock the paused run in {self._folder}: {error.strerror}.") from error
        try:
            yield
        finally:
            lock.release()

    def _waiting(self, run_id: str) -> Path:
        return self._folder / "waiting" / f"{run_id}.json"

    def _ended(self, run_id: str) -> Path:
        return self._folder / "ended" / f"{run_id}.json"


def _write(file: Path, text: str) -> None:
    """Write a file whole or not at all, even after a power cut."""
    file.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=file.parent, suffix=".partial", delete=False) as partial:
        partial.write(text.encode())
        partial.flush()
        os.fsync(partial.fileno())
    Path(partial.name).replace(file)
    if os.name == "posix":
        folder = os.open(file.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


class SavedCall(BaseModel):
    key: str
    call: str
    result: str | None
    """`None` for a write that began and never returned."""
    failed: bool = False
    refused: bool = False


class Checkpoint(BaseModel):
    """What replays a paused run up to where it stopped. It has the version of the result that holds it."""

    agent: dict[str, Any]
    question: str
    earlier_steps: int
    """How many of the graph's first steps are earlier turns."""
    seconds: float | None = None
    decisions: dict[str, bool | str] = {}
    replies: list[Reply] = []
    calls: list[SavedCall] = []
    inputs: PromptInputs | None = None
    wording: str = ""

    @classmethod
    def read(cls, text: str) -> Self:
        try:
            return cls.model_validate_json(text)
        except ValueError as error:
            raise UsageError(f"The result's checkpoint is damaged ({explain(error)[:120]}).") from None

    @property
    def saved(self) -> Saved:
        saved = Saved({reply.key: reply for reply in self.replies}, inputs=self.inputs, wording=self.wording)
        for call in self.calls:
            saved.calls[call.key] = call.call
            saved.results[call.key] = (
                None if call.result is None else Observation(call.result, failed=call.failed, refused=call.refused)
            )
        return saved

    def name_agent(self, identity: AgentIdentity) -> None:
        """Note which agent paused the run."""
        self.agent = as_stored(_described(identity))

    def require_agent(self, identity: AgentIdentity) -> None:
        """Refuse any agent but the one that paused the run."""
        described = _described(identity)
        model = self.agent["model"]
        if model != described["model"]:
            raise UsageError(
                f"This run was paused by another agent: its model was {model}, now {described['model']}. "
                f"Give the agent that model, as with --model {model}."
            )
        details = described.pop("details")
        stored = {name: value for name, value in self.agent.items() if name != "details"}
        found = [*differences(stored, described, ""), *detail_differences(self.agent["details"], details)]
        if found:
            raise UsageError(scrub(f"This run was paused by another agent: {'; '.join(found[:3])}."))

    def after(self, saved: Saved, seconds: float | None) -> str:
        """Return this checkpoint as JSON, with all that the journal holds by now."""
        calls = []
        for key, result in saved.results.items():
            text, failed, refused = (result.text, result.failed, result.refused) if result else (None, False, False)
            calls.append(SavedCall(key=key, call=saved.calls[key], result=text, failed=failed, refused=refused))
        news = {"replies": list(saved.replies.values()), "calls": calls, "inputs": saved.inputs, "seconds": seconds}
        return self.model_copy(update=news).model_dump_json()


def _described(identity: AgentIdentity) -> dict[str, Any]:
    """Return what a resumed run must share. The model may have moved to another address."""
    details = {name: text for name, text in identity.details.items() if not name.startswith("the address of")}
    strategy = {"strategy": identity.strategy.name, "the strategy's code": identity.strategy.code}
    return {**strategy, **identity.setup, "details": details}

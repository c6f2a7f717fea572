"""Paused runs: what each carries to be replayed, and where it is kept so that it goes on only once."""

import os
import re
import tempfile
import time
from collections import Counter
from collections.abc import Container, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, Self

import platformdirs
from pydantic import BaseModel

from forestep.core.approval import Decision, calls_to_decide, decision_key
from forestep.core.environment import Observation
from forestep.core.errors import Abort, UsageError, explain
from forestep.core.files import digests
from forestep.core.graph import Step, files_to_store
from forestep.core.model import Reply
from forestep.core.prompts import wording
from forestep.core.result import Result
from forestep.core.text import digest, scrub
from forestep.runs.identity import as_stored, detail_differences, differences
from forestep.runs.journal import PromptInputs, Saved, call_key
from forestep.runs.old_formats import was_refused
from forestep.runs.private import make_private_folder
from forestep.runs.record_files import RecordFiles
from forestep.runs.variants import AgentIdentity

Fate = Literal["resumed", "withdrawn"]

_ID = re.compile("[0-9a-f]{1,64}")


class Pauses:
    """One file of `Result.to_json` for each run: under `waiting` until the run is over, and then under `ended`."""

    def __init__(self, record: Path) -> None:
        self._folder = record / "pauses"
        self._files = RecordFiles(record)

    def load(self, run_id: str) -> Result[Any] | None:
        """Return the run as it was last saved. Raises `UsageError` if that is damaged, since it may have written."""
        if not _ID.fullmatch(run_id):
            return None
        for file in (self._ended(run_id), self._waiting(run_id), self._ended(run_id)):  # It may end meanwhile.
            try:
                return Result.from_json(file.read_bytes(), read_file=self._files.read)
            except FileNotFoundError:
                continue
            except (OSError, UsageError) as error:
                raise UsageError(f"Cannot read {file}: {error}") from None
        return None

    def waiting(self) -> list[str]:
        """Return the ids of the runs that are not over, oldest first."""
        return sorted(file.stem for file in (self._folder / "waiting").glob("*.json"))

    def holds(self, run_id: str) -> bool:
        return bool(_ID.fullmatch(run_id)) and (self._waiting(run_id).exists() or self._ended(run_id).exists())

    def save(self, result: Result[Any]) -> None:
        """Save a run durably, or raise `Abort`."""
        self._files.keep(result.id, files_to_store(result.graph))
        file = self._waiting(result.id) if result.checkpoint else self._ended(result.id)
        try:
            _write(file, result.to_json(with_files=False))
            if not result.checkpoint:
                self._waiting(result.id).unlink(missing_ok=True)
        except OSError as error:
            raise Abort(f"Cannot save the paused run in {self._folder}: {error.strerror}.") from error

    def _waiting(self, run_id: str) -> Path:
        return self._folder / "waiting" / f"{run_id}.json"

    def _ended(self, run_id: str) -> Path:
        return self._folder / "ended" / f"{run_id}.json"


def _write(file: Path, text: str) -> None:
    """Write a file whole or not at all, even after a power cut."""
    make_private_folder(file.parent)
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


def pause_id(result: Result[Any]) -> str:
    """Name a run's present pause, so that approving it twice can never approve the run's next write."""
    keys = [decision_key(result.last, call.id) for call in result.pending]
    return f"{result.id}-{digest(keys)[:8]}"


def as_paused(stopped: Result[Any], pause: str) -> Result[Any] | None:
    """Return a stopped run with the calls of one of its pauses pending, though that may have been decided."""
    if stopped.pending or not stopped.checkpoint:
        return stopped if stopped.pending and pause_id(stopped) == pause else None
    decisions = Checkpoint.read(stopped.checkpoint).decisions
    for step in stopped.graph:
        calls = [replace(call, id=name) for name, call in calls_to_decide(step).items()]
        decided = [call for call in calls if decision_key(step, call.id) in decisions]
        for pending in [decided, *([call] for call in decided)]:  # An approver function pauses for one at a time.
            paused = replace(stopped, last=step, pending=pending)
            if pending and pause_id(paused) == pause:
                return paused
    return None


def withdrawn(stopped: Result[Any], why: str) -> Result[Any]:
    """Return a stopped run as one that is over."""
    return replace(stopped, answer=None, status="withdrawn", error=why, pending=[], checkpoint=None)


def claim(stopped: Result[Any], fate: Fate) -> str | None:
    """Note what becomes of a pause that has no record, or return what became of it before.

    The note is a file in the user's state folder, and holds nothing of the run.
    """
    folder = platformdirs.user_state_path("forestep") / "decided"
    note = folder / f"{pause_id(stopped)}-{Checkpoint.read(stopped.checkpoint or '').resumed}"
    try:
        make_private_folder(folder)
        with note.open("x") as file:
            file.write(fate)
    except FileExistsError:
        return note.read_text() or "resumed"
    except OSError as error:
        raise UsageError(f"Cannot note the decision in {folder}: {error.strerror}. Give the agent record=.") from None
    return None


class SavedCall(BaseModel):
    key: str
    call: str
    result: str | None
    """`None` for a write that began and never returned."""
    failed: bool = False
    refused: bool = False
    unsure: bool = False
    files: list[str] = []
    """The digests of the result's files, which the run's steps hold."""


class Checkpoint(BaseModel):
    """What replays a run up to where it stopped. It has the version of the result that holds it."""

    agent: dict[str, Any]
    question: str
    earlier_steps: int
    """How many of the graph's first steps are earlier turns."""
    seconds: float | None = None
    decisions: dict[str, Decision] = {}
    replies: list[Reply] = []
    calls: list[SavedCall] = []
    inputs: PromptInputs | None = None
    wording: str = ""
    """Empty in format 1, which has none of the fields below either."""
    deps: dict[str, Any] = {}
    expires: float | None = None
    resumed: int = 0
    """How often the run has been resumed."""
    is_recorded: bool = False

    @classmethod
    def read(cls, text: str) -> Self:
        try:
            return cls.model_validate_json(text)
        except ValueError as error:
            raise UsageError(f"The result's checkpoint is damaged ({explain(error)[:120]}).") from None

    def saved(self, steps: Iterable[Step]) -> Saved:
        """Return what the run that has these steps has done so far."""
        known = {file.digest: file for file in files_to_store(steps)}
        saved = Saved({reply.key: reply for reply in self.replies}, inputs=self.inputs, wording=self.wording)
        for call in self.calls:
            saved.calls[call.key] = call.call
            facts = call.model_dump(include={"failed", "refused", "unsure"})
            facts["files"] = [known[name] for name in call.files if name in known]
            saved.results[call.key] = None if call.result is None else Observation(call.result, **facts)
        return saved

    @property
    def is_format_1(self) -> bool:
        return not self.wording

    @property
    def has_paused(self) -> bool:
        """False for a run that was only ever cut short."""
        return self.expires is not None or self.is_format_1

    @property
    def has_expired(self) -> bool:
        return self.expires is not None and time.time() > self.expires

    def mark_refusals(self, steps: Sequence[Step]) -> None:
        """Mark the calls that were refused, which format 1 only said in words."""
        for step in steps if self.is_format_1 else ():
            for call in step.calls:
                call.refused |= was_refused(call.observation, call.failed)

    def keep_rejections(self, steps: Sequence[Step]) -> None:
        """Have the replies that another release rejected fail again. If this one read them, the replay would stray."""
        if self.wording == wording():
            return
        rejected = {key for step in steps if step.kind == "rejected" and not step.calls for key in step.model_calls}
        for index, reply in enumerate(self.replies):
            if reply.key in rejected and not reply.fault:
                self.replies[index] = replace(reply, fault="it was not a usable step")

    def adopt_calls(self, steps: Sequence[Step], tools: Container[str]) -> None:
        """Add the calls to the tools from `make_tools`, which format 1 ran again instead of saving them."""
        if not self.is_format_1 or self.resumed:
            return
        counts: Counter[str] = Counter()
        for step in steps[self.earlier_steps :]:
            for call in step.calls:
                decision = self.decisions.get(decision_key(step, call.id))
                may_have_run = decision is True or (decision is None and call.observation is not None)
                if step.kind == "step" and call.tool in tools and may_have_run:
                    counts[call.key] += 1
                    key = call_key(call, counts[call.key])
                    self.calls.append(SavedCall(key=key, call=str(call), result=call.observation, failed=call.failed))

    def name_agent(self, identity: AgentIdentity) -> None:
        """Note which agent paused the run."""
        self.agent = as_stored(_described(identity))

    def other_agent(self, identity: AgentIdentity) -> str | None:
        """Say how an agent differs from the one that paused the run, or return None if it is the same."""
        described = _described(identity)
        model = self.agent["model"]
        if model != described["model"]:
            return (
                f"This run was paused by another agent: its model was {model}, now {described['model']}. "
                f"Give the agent that model, as with --model {model}."
            )
        details = described.pop("details")
        stored = {name: value for name, value in self.agent.items() if name != "details"}
        found = [*differences(stored, described, ""), *detail_differences(self.agent["details"], details)]
        if not found:
            return None
        return scrub(f"This run was paused by another agent: {'; '.join(found[:3])}. It can only be refused.")

    def after(self, saved: Saved, seconds: float | None) -> str:
        """Return this checkpoint as JSON, with all that the journal holds by now."""
        calls = []
        for key, result in saved.results.items():
            call = SavedCall(key=key, call=saved.calls[key], result=result.text if result else None)
            if result:
                call.failed, call.refused, call.unsure = result.failed, result.refused, result.unsure
                call.files = digests(result.files)
            calls.append(call)
        news = {"replies": list(saved.replies.values()), "calls": calls, "inputs": saved.inputs, "seconds": seconds}
        return self.model_copy(update=news).model_dump_json()


def _described(identity: AgentIdentity) -> dict[str, Any]:
    """Return what a resumed run must share. The model may have moved to another address."""
    details = {name: text for name, text in identity.details.items() if not name.startswith("the address of")}
    strategy = {"strategy": identity.strategy.name, "the strategy's code": identity.strategy.code}
    return {**strategy, **identity.setup, "details": details}

"""Where the runs that have paused are kept, so that each goes on only once, whichever process resumes it."""

import asyncio
import logging
import os
import re
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

import filelock

from forestep.core.errors import Abort, UsageError
from forestep.core.result import Result

log = logging.getLogger("forestep")

_SECONDS_BETWEEN_TRIES = 0.05
_ID = re.compile("[0-9a-f]{1,64}")


class Pauses:
    """One file of `Result.to_json` for each run: under `waiting` until the run is over, and then under `ended`."""

    def __init__(self, record: Path) -> None:
        self._folder = record / "pauses"

    def load(self, run_id: str) -> Result[Any] | None:
        """The run as it was last saved. Raises `UsageError` if that is damaged, since it may have written."""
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
        """The oldest first, since ids begin with the time."""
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
        """Durably. Raises `Abort` if it cannot."""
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
    """Whole or not at all, even after a power cut."""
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

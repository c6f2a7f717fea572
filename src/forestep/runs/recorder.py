"""The folder that `record=` names, which any number of processes share: live runs, sessions and pauses."""

import asyncio
import json
import logging
import os
import sqlite3
import threading
import weakref
from collections.abc import AsyncIterator, Iterable, Mapping
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import filelock

from forestep.core.concurrency import in_thread, to_the_end
from forestep.core.errors import Abort, UsageError, explain
from forestep.core.files import File
from forestep.core.graph import Graph, Step
from forestep.core.result import Result
from forestep.core.secrets import is_secret_name
from forestep.core.task import Task
from forestep.core.text import digest, scrub
from forestep.core.usage import Usage
from forestep.runs.identity import SharedIdentity, refuse_differences
from forestep.runs.journal import Journal
from forestep.runs.old_formats import FIRST_WITH_CODES
from forestep.runs.pauses import Pauses, withdrawn
from forestep.runs.private import FILE_MODE, make_private_folder
from forestep.runs.reader import FILE_NAME
from forestep.runs.record_files import RecordFiles
from forestep.runs.records import episode_id, files_cell
from forestep.runs.sessions import Sessions
from forestep.runs.stored_journal import StoredJournal, save_call
from forestep.runs.variants import AgentIdentity, place
from forestep.runs.writer import RunWriter, reopened, storable

log = logging.getLogger("forestep")

_SECONDS_BETWEEN_TRIES = 0.02
_COUNT_PLANNED = "UPDATE variants SET planned = (SELECT count(*) FROM episodes WHERE variant = key)"
_FORGET_UNUSED_TEXTS = """
    DELETE FROM threads WHERE id NOT IN (
        WITH RECURSIVE used(id) AS (
            SELECT thread FROM model_calls UNION SELECT parent FROM threads JOIN used USING (id) WHERE parent NOT NULL
        )
        SELECT id FROM used
    );
    DELETE FROM pieces WHERE digest NOT IN (
        SELECT message FROM threads UNION SELECT fields FROM model_calls UNION SELECT piece FROM prompt_inputs
    )
"""


class Recorder:
    """Stores each live run as an episode when it ends, and the state of sessions and pauses as it changes."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.pauses = Pauses(folder)
        self.sessions = Sessions(folder)
        self._files = RecordFiles(folder)
        self._writer: _SharedWriter | None = None
        self._turn = threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        return Recorder, (self.folder,)

    @asynccontextmanager
    async def holding(self, name: str | None, run_id: str = "") -> AsyncIterator[None]:
        """Wait for a session's lock, or for that of a run which has no session. It is freed if its process dies."""
        file = self.folder / "locks" / digest(name) if name else self.folder / "pauses" / "locks" / run_id
        lock = filelock.FileLock(file, mode=FILE_MODE, thread_local=False)
        while True:
            try:
                make_private_folder(file.parent)
                lock.acquire(blocking=False)
                break
            except filelock.Timeout:
                await asyncio.sleep(_SECONDS_BETWEEN_TRIES)
            except OSError as error:
                raise Abort(f"Cannot lock a session or paused run in {self.folder}: {error.strerror}.") from error
        try:
            yield
        finally:
            lock.release()

    async def save(self, result: Result[Any], *, acted: bool = True) -> None:
        """Save a run in its session, and among the pauses if it ever paused. Raises `Abort`.

        Args:
            acted: Whether it has begun a write, or paused before one.
        """
        await to_the_end(in_thread(self._save, result, acted=acted))

    def _save(self, result: Result[Any], *, acted: bool) -> None:
        if result.session:
            self.sessions.save(result, acted=acted)
        if not result.session or result.status == "paused" or (acted and self.pauses.holds(result.id)):
            self.pauses.save(result)
        if result.status == "withdrawn":
            _mark_withdrawn(self.folder / FILE_NAME, result)

    def load(self, run_id: str) -> Result[Any] | None:
        """Return a run as it was last saved. Its session is written first, and so is never behind."""
        in_session = self.sessions.result(run_id) if self.sessions.file.exists() else None
        return in_session or self.pauses.load(run_id)

    def waiting(self) -> list[Result[Any]]:
        """Return the runs that have paused and are not over, oldest first."""
        results = []
        for run_id in self.pauses.waiting():
            try:
                result = self.load(run_id)
            except UsageError as error:
                log.warning("%s", error)
                continue
            if result and result.checkpoint:
                results.append(result)
        return results

    async def delete_session(self, name: str, deps: Mapping[str, Any] | None = None) -> bool:
        """Delete all that a session stored, and say whether there was one. `deps`, if given, must be its own."""
        if not self.sessions.file.exists():
            return False
        async with self.holding(name):
            if deps is not None:
                await in_thread(self.sessions.require_owner, name, deps)
            return await to_the_end(in_thread(self._delete_session, name))

    def _delete_session(self, name: str) -> bool:
        """Delete a session. Of a pause only its id stays, so that a copy of it cannot be resumed."""
        runs = self.sessions.runs_of(name)
        for run_id in filter(self.pauses.holds, runs):
            graph = Graph()
            blank = Result(None, "paused", None, Usage(), 0.0, "", graph, graph.add(Step("task"), None), id=run_id)
            self.pauses.save(withdrawn(blank, "Its session was deleted."))
        if runs:
            _delete_episodes(self.folder / FILE_NAME, runs)
            self._files.forget(runs)
            self.sessions.delete(name)
        return bool(runs)

    async def record(self, identity: AgentIdentity, task: Task, journal: Journal) -> None:
        """Store a finished run as an episode. A failure is only logged."""
        try:
            await in_thread(self._record, identity, task, journal)
        except Exception as error:
            log.warning("A run could not be recorded in %s: %s", self.folder, scrub(explain(error)))

    def _record(self, identity: AgentIdentity, task: Task, journal: Journal) -> None:
        with self._turn:
            if self._writer is None or not self._writer.is_usable:
                self._writer = _SharedWriter(self.folder, identity)
            self._files.keep(task.id, journal.files)
            self._writer.add(task, journal)


def without_secrets(deps: Mapping[str, Any]) -> dict[str, Any]:
    """Return the deps that people may be shown: plain data that is not named like a secret."""
    kept = {}
    for name, value in deps.items():
        if isinstance(value, Mapping):
            value = without_secrets(value)
        with suppress(TypeError, ValueError):
            if not is_secret_name(name, json.dumps(value, allow_nan=False)):
                kept[name] = value
    return kept


def _mark_withdrawn(file: Path, result: Result[Any]) -> None:
    """Note in a run that an episode's pause is over. As with all recording, a failure stops nothing."""
    with suppress(sqlite3.Error), reopened(file) as db, db:
        db.execute("PRAGMA secure_delete = ON")
        (version,) = db.execute("PRAGMA user_version").fetchone()
        if version < FIRST_WITH_CODES:  # The release that wrote it can still read it, and knows no such status.
            return
        for (variant,) in db.execute("SELECT key FROM variants").fetchall():
            row = [result.error, episode_id(variant, result.id, 0)]
            db.execute("UPDATE episodes SET status = 'withdrawn', error = ? WHERE id = ? AND status = 'paused'", row)


def _delete_episodes(file: Path, tasks: list[str]) -> None:
    """Delete some tasks from a run, with their episodes and with every message that no other episode has."""
    if not file.exists():
        return
    try:
        with reopened(file) as db:
            db.execute("PRAGMA secure_delete = ON")
            with db:
                chosen = [json.dumps(tasks)]
                episodes = "SELECT id FROM episodes WHERE task IN (SELECT value FROM json_each(?))"
                for table in ("traces", "model_calls", "tool_calls", "judgements"):
                    db.execute(f"DELETE FROM {table} WHERE episode IN ({episodes})", chosen)
                db.execute(f"DELETE FROM episodes WHERE id IN ({episodes})", chosen)
                db.execute("DELETE FROM tasks WHERE id IN (SELECT value FROM json_each(?))", chosen)
                db.execute(_COUNT_PLANNED)
                for statement in _FORGET_UNUSED_TEXTS.split(";"):
                    db.execute(statement)
            db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    except sqlite3.Error as error:
        raise Abort(f"Cannot delete from {file}: {error}.") from error


class _SharedWriter(RunWriter):
    """A writer that locks the run only to add its variant. After that, SQLite keeps the writers apart."""

    _LOCK_NAME = "record.lock"
    _SECONDS_FOR_LOCK = 30.0

    def __init__(self, folder: Path, identity: AgentIdentity) -> None:
        super().__init__(folder)
        weakref.finalize(self, self._db.close)
        self._process = os.getpid()
        try:
            self._db.execute("PRAGMA busy_timeout = 30000")
            self._db.execute("PRAGMA secure_delete = ON")  # What is replaced now may have to be deleted later.
            refuse_differences(self, list(SharedIdentity().differences(self)))
            (variant,) = place([identity], self.variants())
            self.plan(SharedIdentity(), [variant], [], repeats=1)
            with self.writing() as db:  # Another process may have added episodes since the variant was read.
                db.execute(_COUNT_PLANNED)
        finally:
            self._lock.release()
        self._variant = variant.key

    @property
    def is_usable(self) -> bool:
        """False in a forked child, and once the folder has been moved away, as logs are."""
        return self._process == os.getpid() and self.file.exists()

    def save_files(self, files: Iterable[File]) -> None:
        """Store none in the run, since a record keeps them in `RecordFiles`, where its sessions find them too."""

    def add(self, task: Task, journal: Journal) -> None:
        """Store a finished run. One that was resumed replaces its earlier self."""
        assert journal.outcome
        outcome = replace(journal.outcome, variant=self._variant)
        stored = StoredJournal(self, outcome.id)
        for key, request in journal.requests.items():
            if key not in stored.saved.replies:
                stored.save_reply(request, journal.saved.replies[key])
        with self.writing() as db:
            for key, result in journal.saved.results.items():
                save_call(db, outcome.id, key, journal.saved.calls[key], result)
            query = "INSERT OR IGNORE INTO tasks (id, question, data, files) VALUES (?, ?, ?, ?)"
            row = storable(task.id, task.question, json.dumps(without_secrets(task.data)), files_cell(task))
            if db.execute(query, row).rowcount:
                db.execute("UPDATE variants SET planned = planned + 1 WHERE key = ?", [self._variant])
        stored.save_episode(outcome, *journal.trace())

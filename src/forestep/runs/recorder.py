"""Storing live runs as the episodes of one stored run, from any number of processes."""

import logging
import os
import threading
import weakref
from dataclasses import replace
from pathlib import Path
from typing import Any

from forestep.core.concurrency import in_thread
from forestep.core.errors import explain
from forestep.core.task import Task
from forestep.core.text import scrub
from forestep.runs.identity import SharedIdentity, refuse_differences
from forestep.runs.journal import Journal
from forestep.runs.pauses import Pauses
from forestep.runs.stored_journal import StoredJournal
from forestep.runs.variants import AgentIdentity, place
from forestep.runs.writer import RunWriter, storable

log = logging.getLogger("forestep")


class Recorder:
    """The folder that `record=` names. Each run is written when it ends, and a failure to write is only logged."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.pauses = Pauses(folder)
        self._writer: _SharedWriter | None = None
        self._turn = threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        return Recorder, (self.folder,)

    async def record(self, identity: AgentIdentity, task: Task, journal: Journal) -> None:
        try:
            await in_thread(self._record, identity, task, journal)
        except Exception as error:
            log.warning("A run could not be recorded in %s: %s", self.folder, scrub(explain(error)))

    def _record(self, identity: AgentIdentity, task: Task, journal: Journal) -> None:
        with self._turn:
            if self._writer is None or not self._writer.is_usable:
                self._writer = _SharedWriter(self.folder, identity)
            self._writer.add(task, journal)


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
            refuse_differences(self, list(SharedIdentity().differences(self)))
            (variant,) = place([identity], self.variants())
            self.plan(SharedIdentity(), [variant], [], repeats=1)
            with self.writing() as db:  # Another process may have added episodes since the variant was read.
                db.execute("UPDATE variants SET planned = (SELECT count(*) FROM episodes WHERE variant = key)")
        finally:
            self._lock.release()
        self._variant = variant.key

    @property
    def is_usable(self) -> bool:
        """False in a forked child, and once the folder has been moved away, as logs are."""
        return self._process == os.getpid() and self.file.exists()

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
                text, failed, refused = (result.text, result.failed, result.refused) if result else (None, None, None)
                row = storable(outcome.id, key, journal.saved.calls[key], text, failed, refused)
                db.execute("REPLACE INTO tool_calls VALUES (?, ?, ?, ?, ?, ?)", row)
            query = "INSERT OR IGNORE INTO tasks (id, question, data) VALUES (?, ?, '{}')"
            if db.execute(query, storable(task.id, task.question)).rowcount:
                db.execute("UPDATE variants SET planned = planned + 1 WHERE key = ?", [self._variant])
        stored.save_episode(outcome, *journal.trace())

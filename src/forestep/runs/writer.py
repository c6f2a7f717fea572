"""Writing a run. Each reply, tool result and episode is committed as it finishes, so any stop can be resumed."""

import json
import logging
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import astuple, dataclass, replace
from importlib import resources
from pathlib import Path
from typing import Any, Self

import filelock

from forestep.core import termination
from forestep.core.errors import Abort, UsageError
from forestep.core.files import File
from forestep.core.secrets import keep_environment_secrets, mask
from forestep.core.task import Task
from forestep.runs import old_formats, reader
from forestep.runs.identity import SharedIdentity, as_stored
from forestep.runs.private import FILE_MODE, make_private_file, make_private_folder, tighten_run
from forestep.runs.reader import RunReader
from forestep.runs.record_files import insert_files
from forestep.runs.records import Judgement, Outcome, StoredVariant, as_json, files_cell

log = logging.getLogger("forestep")

_SCORE_COLUMNS = (
    *("status", "error", "error_code", "score", "extracted", "unsure", "reason", "shortfall", "checks"),
    *("calls", "input_tokens", "output_tokens", "cached_tokens", "dollars"),
)
_JUDGE_CALLS = "fields IN (SELECT digest FROM pieces WHERE json_extract(body, '$.purpose') = 'scorer')"


@dataclass(frozen=True)
class Budget:
    """A limit on a whole run. No model call starts once it has used this much, over all its restarts."""

    tokens: int | None = None
    dollars: float | None = None

    def __post_init__(self) -> None:
        for name, most in (("token_budget", self.tokens), ("max_cost", self.dollars)):
            if most is not None and not most > 0:
                raise UsageError(f"{name} must be above 0, not {most}.")

    def overrun(self, tokens: int, dollars: float) -> str | None:
        advice = "is spent. Raise it, and run the same command again."
        if self.tokens is not None and tokens >= self.tokens:
            return f"The budget of {self.tokens:,} tokens {advice}"
        if self.dollars is not None and dollars >= self.dollars:
            return f"The budget of ${self.dollars:g} {advice}"
        return None


class RunWriter(RunReader):
    """A run that this process alone may write."""

    _LOCK_NAME = reader.LOCK_NAME
    _SECONDS_FOR_LOCK = 0.3
    """A reader takes the lock for a moment, to see whether the run is going."""

    def __init__(self, folder: Path, budget: Budget | None = None) -> None:
        keep_environment_secrets()
        folder = reader.folder_of(folder)
        self._lock = filelock.FileLock(folder / self._LOCK_NAME, mode=FILE_MODE, thread_local=False)
        try:
            make_private_folder(folder)
            make_private_file(folder / reader.FILE_NAME)
            self._lock.acquire(timeout=self._SECONDS_FOR_LOCK)
        except filelock.Timeout:
            raise UsageError(f"Another process is working on the run in {folder}. Wait for it, or stop it.") from None
        except OSError as error:
            raise UsageError(f"Cannot use {folder} as the run's folder: {error.strerror}.") from None
        try:
            super().__init__(folder)
        except BaseException:
            self._lock.release()
            raise
        tighten_run(folder)
        self.budget = budget or Budget()
        self.tokens: int = self._value("SELECT coalesce(sum(tokens), 0) FROM model_calls")
        self.dollars: float = self._value("SELECT total(json_extract(reply, '$.usage.dollars')) FROM model_calls")

    def _connect(self) -> sqlite3.Connection:
        db = sqlite3.connect(self.file, check_same_thread=False)
        if not db.execute("SELECT 1 FROM sqlite_master").fetchone():
            schema = resources.files("forestep.runs").joinpath("schema.sql").read_text()
            marks = f"PRAGMA application_id = {reader.APPLICATION_ID}; PRAGMA user_version = {reader.FORMAT};"
            db.executescript(f"PRAGMA journal_mode = WAL; BEGIN; {schema} {marks} COMMIT;")
        db.execute("PRAGMA synchronous = NORMAL")
        return db

    def _check_format(self) -> None:
        """Migrate a run in an earlier format. Only writing to a run does that."""
        super()._check_format()
        for version in range(self._format, reader.FORMAT):
            old_formats.migrate(self._db, version)

    def __enter__(self) -> Self:
        self._on_sigterm = ExitStack()
        self._on_sigterm.enter_context(termination.before_ending(self._checkpoint))
        return self

    def __exit__(self, *exception: object) -> None:
        with self._on_sigterm:
            try:
                self._checkpoint()
                super().__exit__(*exception)
            finally:
                self._lock.release()

    def _checkpoint(self) -> None:
        """Move the write-ahead log into the file. Closing only does that if no reader has the run open.

        It has its own connection, since a signal may come in the middle of a transaction. On a full disk the log stays,
        and the next writer takes it in.
        """
        with (
            suppress(sqlite3.Error),
            reopened(self.file, timeout=2) as db,
        ):
            _, logged, moved = db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
            if moved < logged:
                log.warning("A reader is holding %s, so part of the run is still in its -wal file.", self.file)

    @contextmanager
    def writing(self, *, durable: bool = False) -> Iterator[sqlite3.Connection]:
        """Open a transaction. Any survives a killed process; a `durable` one survives a power cut too."""
        try:
            if durable:
                self._db.execute("PRAGMA synchronous = FULL")
            with self._db:
                yield self._db
            if durable:
                self._db.execute("PRAGMA synchronous = NORMAL")
        except sqlite3.OperationalError as error:
            raise Abort(
                f"Cannot write to {self.file}: {error}. Free some space, and run the same command again."
            ) from error

    def plan(
        self, shared: SharedIdentity, variants: Sequence[StoredVariant], tasks: Sequence[Task], repeats: int
    ) -> None:
        """Begin the run, or extend it. Its first setup stays, since other runs know it by that."""
        facts = {
            "setup": self.fact("setup") or variants[0].setup | as_stored(shared.setup),
            "details": dict(shared.details) | (self.fact("details") or {}),
            "conversation": as_stored(shared.conversation) | (self.fact("conversation") or {}),
            "repeats": max(repeats, self.fact("repeats") or 0),
            "latest": [variant.key for variant in variants],
        }
        self.save_files(file for task in tasks for file in task.all_files)
        with self.writing() as db:
            for name, value in facts.items():
                db.execute("REPLACE INTO facts VALUES (?, ?)", [name, as_json(value)])
            for task in tasks:
                row = [task.id, task.question, task.answer, as_json(dict(task.data)), json.dumps(task.alternatives)]
                row += [task.scorer, files_cell(task)]
                db.execute("INSERT OR IGNORE INTO tasks VALUES (?, ?, ?, ?, ?, ?, ?)", storable(*row))
            for variant in variants:
                _save_variant(db, variant)
                for sibling in self._with_agent_of(variant):  # One from format 1 has no details of its own.
                    _save_variant(db, replace(sibling, details=variant.details | sibling.details))

    def save_files(self, files: Iterable[File]) -> None:
        """Store images and PDFs, each once. Call it before saving what refers to them."""
        with self.writing() as db:
            insert_files(db, files)

    def save_variants(self, variants: Iterable[StoredVariant]) -> None:
        with self.writing() as db:
            for variant in variants:
                _save_variant(db, variant)

    def stop_comparing(self, names: Iterable[str], key: str | None = None) -> None:
        """Blank these details: the run's shared ones, or those of the agent of the variant `key`."""
        blanks = dict.fromkeys(names)
        if key is None:
            self.note("details", self.fact("details") | blanks)
            return
        (variant,) = [variant for variant in self.variants() if variant.key == key]
        with self.writing() as db:
            for sibling in self._with_agent_of(variant):
                _save_variant(db, replace(sibling, details=sibling.details | blanks))

    def _with_agent_of(self, variant: StoredVariant) -> list[StoredVariant]:
        query = "SELECT * FROM variants WHERE name IS ? AND version = ?"
        rows = reader.named_rows(self.query(query, variant.name, variant.version))
        return [StoredVariant.from_row(row) for row in rows]

    def note(self, name: str, value: Any) -> None:
        with self.writing() as db:
            db.execute("REPLACE INTO facts VALUES (?, ?)", storable(name, json.dumps(value)))

    @staticmethod
    def note_without_lock(folder: str, facts: Mapping[str, Any]) -> None:
        """Store facts that no writer of the run touches. With no facts, only check that the run can be written.

        Opening a `RunWriter` would shut out a run that is still going, and would migrate an old one.
        """
        with RunReader(folder) as run:
            file = run.file
        tighten_run(file.parent)
        try:
            with reopened(file) as db, db:
                db.execute("DELETE FROM facts WHERE 0")
                for name, value in facts.items():
                    db.execute("REPLACE INTO facts VALUES (?, ?)", storable(name, json.dumps(value)))
        except sqlite3.OperationalError as error:
            raise UsageError(f"Cannot write to {file}: {error}. Use a copy of the run that can be written.") from None

    def replace_scores(self, outcomes: Iterable[Outcome], scorer: str, judge: str | None) -> None:
        """Store new scores, with the scorer and judge that gave them, in one transaction."""
        name = self.name()  # It comes from the setup until it is stored, and other runs know this one by it.
        setup = self.fact("setup")
        assignments = ", ".join(f"{column} = :{column}" for column in _SCORE_COLUMNS)
        rows = [dict(zip(row, storable(*row.values()), strict=True)) for row in map(Outcome.to_row, outcomes)]
        with self.writing() as db:
            db.executemany(f"UPDATE episodes SET {assignments} WHERE id = :id", rows)
            db.execute("REPLACE INTO facts VALUES ('name', ?)", [json.dumps(name)])
            db.execute(
                "REPLACE INTO facts VALUES ('setup', ?)", [json.dumps(setup | {"scorer": scorer, "judge": judge})]
            )
            if setup["judge"] not in (None, judge):
                # The outgoing judge's replies get its name, so that the next one is never taken to have said them.
                unnamed = f"instr(key, ' ') = 0 AND {_JUDGE_CALLS}"
                db.execute(f"UPDATE OR REPLACE model_calls SET key = key || ' ' || ? WHERE {unnamed}", [setup["judge"]])

    def save_judgement(self, judgement: Judgement) -> None:
        with self.writing() as db:
            db.execute("REPLACE INTO judgements VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", storable(*astuple(judgement)))


def reopened(file: Path, timeout: float = 30) -> closing[sqlite3.Connection]:
    """Open another connection to a run's file, beside any writer. It takes no lock, and never creates the file."""
    return closing(sqlite3.connect(f"{file.resolve().as_uri()}?mode=rw", uri=True, timeout=timeout))


def _save_variant(db: sqlite3.Connection, variant: StoredVariant) -> None:
    """Add or update a variant. One that is there keeps its place, which is the order of a report's rows."""
    row = variant.to_row()
    values = ", ".join(f":{column}" for column in row)
    updates = ", ".join(f"{column} = :{column}" for column in row)
    db.execute(
        f"INSERT INTO variants ({', '.join(row)}) VALUES ({values}) ON CONFLICT (key) DO UPDATE SET {updates}", row
    )


def storable(*values: object) -> list[object]:
    """Mask any key in a row's values. Most were masked on their way in; this is so that none can be missed."""
    return [mask(value) if isinstance(value, str) else value for value in values]

"""The sessions of a record: each turn with all its steps, and what finds a turn again from a client's request."""

import json
import os
import sqlite3
import threading
import time
import weakref
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, astuple, dataclass, field
from pathlib import Path
from typing import Any

import filelock

from forestep.core.errors import Abort, UsageError
from forestep.core.graph import files_to_store
from forestep.core.result import Result
from forestep.core.text import digest
from forestep.runs.journal import PromptInputs
from forestep.runs.private import FILE_MODE, make_private_file, make_private_folder
from forestep.runs.record_files import RecordFiles
from forestep.runs.variants import AgentIdentity

FORMAT = 1
_SCHEMA = """
    CREATE TABLE IF NOT EXISTS turns (
        run TEXT PRIMARY KEY,
        session TEXT NOT NULL,
        owner TEXT NOT NULL,
        request TEXT,
        key TEXT,
        saved REAL NOT NULL,
        acted INTEGER NOT NULL,
        delivered INTEGER NOT NULL,
        result TEXT  -- Result.to_json, with the whole conversation. NULL while the turn has left nothing to go on from.
    );
    CREATE INDEX IF NOT EXISTS turns_by_session ON turns (session);
    CREATE INDEX IF NOT EXISTS turns_by_request ON turns (request) WHERE request NOT NULL;
    CREATE INDEX IF NOT EXISTS turns_by_key ON turns (key) WHERE key NOT NULL;

    -- The chats that a client may send back. Equal texts may have had different calls behind them.
    CREATE TABLE IF NOT EXISTS chats (
        run TEXT NOT NULL,
        text TEXT NOT NULL,  -- a digest of the caller and the messages, up to this run's reply
        is_continued INTEGER NOT NULL,
        calls TEXT NOT NULL,  -- a digest of the conversation's calls and their results
        session TEXT NOT NULL,
        PRIMARY KEY (run, text)
    ) WITHOUT ROWID;
    CREATE INDEX IF NOT EXISTS chats_by_text ON chats (text, is_continued, calls, session);

    -- What an agent's tools added to a session's first prompt. Its writes may since have changed the rows shown there.
    CREATE TABLE IF NOT EXISTS inputs (session TEXT, agent TEXT, inputs TEXT NOT NULL, PRIMARY KEY (session, agent));
"""
_LATER = "rowid > coalesce((SELECT rowid FROM turns WHERE run = ?), 0)"
_TURNS = "SELECT run, session, owner, request, key, saved, acted, delivered FROM turns"


class ForeignSessionError(UsageError):
    """The session was begun with other `deps`."""


def owner_of(deps: Mapping[str, Any]) -> str:
    return digest(dict(deps))


@dataclass(frozen=True)
class Turn:
    """One run of a session.

    Attributes:
        owner: A digest of its `deps`.
        request: In a server, a digest of the caller and the messages.
        key: In a server, a digest of the caller and its `Idempotency-Key`.
        saved: When it was last saved.
        acted: Whether it began a write, or paused before one.
        delivered: Whether its client was still there when its reply was sent. An error is no reply.
    """

    run: str
    session: str
    owner: str
    request: str | None = None
    key: str | None = None
    saved: float = field(default_factory=time.time)
    acted: bool = False
    delivered: bool = False


@dataclass(frozen=True)
class KnownChat:
    """The run whose reply a client's chat ends in. `session` is None if several sessions are alike so far."""

    run: str
    session: str | None


class Sessions:
    """`sessions.sqlite`, which any number of threads and processes may use. A turn's queries go by indexes."""

    def __init__(self, record: Path) -> None:
        self.file = record / "sessions.sqlite"
        self._files = RecordFiles(record)
        self._db: sqlite3.Connection | None = None
        self._process = 0
        self._is_durable: bool | None = None
        self._using = threading.Lock()

    def begin(self, turn: Turn, agent: AgentIdentity) -> PromptInputs | None:
        """Add a turn, and return the prompt inputs with which this agent began its session, if it had any."""
        with self._transaction() as db:
            db.execute("INSERT INTO turns VALUES (?, ?, ?, ?, ?, ?, ?, ?, NULL)", astuple(turn))
        row = self._row("SELECT inputs FROM inputs WHERE session = ? AND agent = ?", turn.session, _tools_of(agent))
        return PromptInputs(**json.loads(row[0])) if row else None

    def save_inputs(self, session: str, agent: AgentIdentity, inputs: PromptInputs) -> None:
        with self._transaction() as db:
            db.execute("REPLACE INTO inputs VALUES (?, ?, ?)", [session, _tools_of(agent), json.dumps(asdict(inputs))])

    def save(self, result: Result[Any], *, acted: bool) -> None:
        """Store a turn as it stands. One that has `acted` survives a power cut too."""
        self._files.keep(result.id, files_to_store(result.graph))
        text = result.to_json(with_files=False)
        with self._transaction(durable=acted) as db:
            row = [text, time.time(), acted, result.id]
            db.execute("UPDATE turns SET result = ?, saved = ?, acted = acted OR ? WHERE run = ?", row)

    def discard(self, run: str) -> None:
        """Take a turn that came to nothing out of its conversation."""
        with self._transaction() as db:
            db.execute("UPDATE turns SET result = NULL, acted = 0 WHERE run = ?", [run])

    def result(self, run: str) -> Result[Any] | None:
        row = self._row("SELECT result FROM turns WHERE run = ? AND result NOT NULL", run)
        try:
            return Result.from_json(row[0], read_file=self._files.read) if row else None
        except UsageError as error:
            raise UsageError(f"Cannot read the run {run} in {self.file}: {error}") from None

    def has_result(self, run: str) -> bool:
        return self._last_turn("run = ? AND result NOT NULL", run) is not None

    def require_owner(self, session: str, deps: Mapping[str, Any]) -> None:
        if self._row("SELECT owner FROM turns WHERE session = ?", session) not in (None, (owner_of(deps),)):
            raise ForeignSessionError(f"The session {session} was begun with other deps, and belongs to those.")

    def latest(self, session: str) -> Turn | None:
        """Return the turn that a session goes on from."""
        return self._last_turn("session = ? AND result NOT NULL", session)

    def has_gone_past(self, turn: Turn) -> bool:
        """Say whether a turn's session now goes on from a later one."""
        return self._last_turn(f"session = ? AND result NOT NULL AND {_LATER}", turn.session, turn.run) is not None

    def has_acted(self, session: str, since: str = "") -> bool:
        """Say whether any turn of a session has acted, or any that came after the run `since`."""
        return self._last_turn(f"session = ? AND acted AND {_LATER}", session, since) is not None

    def turn(self, run: str) -> Turn | None:
        return self._last_turn("run = ?", run)

    def with_key(self, key: str) -> Turn | None:
        return self._last_turn("key = ?", key)

    def with_request(self, request: str) -> Turn | None:
        return self._last_turn("request = ?", request)

    def acted_on(self, request: str, history: str) -> Turn | None:
        """Return the last turn that acted on this request, unless another chat has since come to the same history."""
        newer = "SELECT 1 FROM chats WHERE text = ? AND is_continued = 0 AND chats.run > turns.run"
        return self._last_turn(f"request = ? AND acted AND NOT EXISTS ({newer})", request, history)

    def undelivered(self, request: str) -> Turn | None:
        """Return a turn that got somewhere with this request, and whose client never learnt how it ended."""
        return self._last_turn("request = ? AND NOT delivered AND result NOT NULL", request)

    def mark_delivered(self, run: str) -> None:
        with self._transaction() as db:
            db.execute("UPDATE turns SET delivered = 1 WHERE run = ?", [run])

    def note_chat(self, text: str, result: Result[Any]) -> None:
        """Note the digest of a chat that ends in a run's reply."""
        calls = [(call.key, call.observation) for step in result.graph.path(result.last) for call in step.calls]
        with self._transaction() as db:
            row = [result.id, text, digest(calls), result.session]
            db.execute("INSERT OR IGNORE INTO chats VALUES (?, ?, 0, ?, ?)", row)

    def continue_chat(self, text: str, *, is_anonymous: bool = False) -> KnownChat | None:
        """Find a chat by its digest. Return None if it is unknown, or could be either of two that differ unseen.

        A chat that has gone on since still counts, as its user may be editing it. One that has not comes first,
        unless the caller `is_anonymous`: then the two may be different people's.
        """
        query = "SELECT run, calls, session FROM chats WHERE text = ? AND is_continued = ? ORDER BY {} LIMIT 1"
        with self._transaction() as db:
            waiting, continued = (
                [
                    row
                    for order in ("calls, session", "calls DESC, session DESC")  # Equal ends mean that all are equal.
                    for row in db.execute(query.format(order), [text, is_continued])
                ]
                for is_continued in (False, True)
            )
            likely = waiting or continued
            possible = waiting + continued if is_anonymous else likely
            if len({calls for _, calls, _ in possible}) != 1:
                return None
            (run, _, session), (_, _, other_session) = likely
            if other_session != session:
                return KnownChat(run, None)
            db.execute("UPDATE chats SET is_continued = 1 WHERE run = ? AND text = ?", [run, text])
        return KnownChat(run, session)

    def runs_of(self, session: str) -> list[str]:
        with self._transaction() as db:
            return [run for (run,) in db.execute("SELECT run FROM turns WHERE session = ?", [session])]

    def names(self) -> dict[str, str]:
        """Return the name of each run's session, by the run's id."""
        if not self.file.exists():
            return {}
        with self._transaction() as db:
            return dict(db.execute("SELECT run, session FROM turns"))

    def delete(self, session: str) -> None:
        with self._transaction() as db:
            db.execute("DELETE FROM chats WHERE run IN (SELECT run FROM turns WHERE session = ?)", [session])
            db.execute("DELETE FROM inputs WHERE session = ?", [session])
            db.execute("DELETE FROM turns WHERE session = ?", [session])
        with self._transaction() as db:
            db.execute("PRAGMA wal_checkpoint(TRUNCATE)")  # The log still holds its text.

    def _last_turn(self, condition: str, *values: object) -> Turn | None:
        row = self._row(f"{_TURNS} WHERE {condition} ORDER BY rowid DESC LIMIT 1", *values)
        return Turn(*row) if row else None

    def _row(self, query: str, *values: object) -> tuple[Any, ...] | None:
        with self._transaction() as db:
            row: tuple[Any, ...] | None = db.execute(query, values).fetchone()
        return row

    @contextmanager
    def _transaction(self, *, durable: bool = False) -> Iterator[sqlite3.Connection]:
        try:
            with self._using:
                # A forked child needs its own connection, and a folder may be moved away, as logs are.
                if self._db is None or self._process != os.getpid() or not self.file.exists():
                    self._db = self._connect()
                    self._process = os.getpid()
                    self._is_durable = None
                if durable != self._is_durable:
                    self._db.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
                    self._is_durable = durable
                with self._db:
                    yield self._db
        except (OSError, sqlite3.Error) as error:
            raise Abort(f"Cannot use the sessions in {self.file}: {error}.") from error

    def _connect(self) -> sqlite3.Connection:
        make_private_folder(self.file.parent)
        # SQLite does not wait while another process turns its log on.
        with filelock.FileLock(self.file.with_suffix(".lock"), mode=FILE_MODE):
            make_private_file(self.file)
            db = sqlite3.connect(self.file, timeout=30, check_same_thread=False)
            weakref.finalize(self, db.close)
            (version,) = db.execute("PRAGMA user_version").fetchone()
            if version > FORMAT:
                raise UsageError(f"{self.file} has format {version}, and this Forestep reads {FORMAT}. Upgrade it.")
            if not version:
                db.executescript(f"PRAGMA journal_mode = WAL; {_SCHEMA} PRAGMA user_version = {FORMAT};")
        db.execute("PRAGMA secure_delete = ON")
        return db


def _tools_of(agent: AgentIdentity) -> str:
    return digest(agent.setup["tools"])

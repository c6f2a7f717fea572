"""Writing a run. Each reply, tool result and episode is committed as it finishes, so any stop can be resumed."""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import astuple
from importlib import resources
from pathlib import Path
from typing import Any

import filelock

from forestep.core.environment import Observation
from forestep.core.errors import Abort, UsageError
from forestep.core.events import Event
from forestep.core.graph import Call, Graph, Step
from forestep.core.journal import Journal
from forestep.core.model import Reply, Request
from forestep.core.task import Task
from forestep.core.text import digest
from forestep.evaluation import identity, stored
from forestep.evaluation.stored import Judgement, Outcome, StoredRun, StoredStrategy


class Store(StoredRun):
    """A run that this process alone may write.

    Args:
        token_budget: No model call starts once the run, over all its restarts, has used this many tokens.
    """

    def __init__(self, folder: Path, token_budget: int | None = None) -> None:
        self._lock = filelock.FileLock(folder / "run.lock", thread_local=False)
        try:
            folder.mkdir(parents=True, exist_ok=True)
            self._lock.acquire(timeout=0)
        except filelock.Timeout:
            raise UsageError(f"Another process is working on the run in {folder}. Wait for it, or stop it.") from None
        except OSError as error:
            raise UsageError(f"Cannot use {folder} as the run's folder: {error.strerror}.") from None
        try:
            super().__init__(folder)
        except BaseException:
            self._lock.release()
            raise
        self.token_budget = token_budget
        self.tokens: int = self._value("SELECT coalesce(sum(tokens), 0) FROM model_calls")

    def _connect(self) -> sqlite3.Connection:
        db = sqlite3.connect(self.file, check_same_thread=False)
        if not db.execute("SELECT 1 FROM sqlite_master").fetchone():
            schema = resources.files("forestep.evaluation").joinpath("schema.sql").read_text()
            marks = f"PRAGMA application_id = {stored.APPLICATION_ID}; PRAGMA user_version = {stored.FORMAT};"
            db.executescript(f"PRAGMA journal_mode = WAL; BEGIN; {schema} {marks} COMMIT;")
        db.execute("PRAGMA synchronous = NORMAL")
        return db

    def __exit__(self, *exception: object) -> None:
        super().__exit__(*exception)
        self._lock.release()

    @contextmanager
    def writing(self, *, durable: bool = False) -> Iterator[sqlite3.Connection]:
        """One transaction. Any survives a killed process; a `durable` one survives a power cut too."""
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
        self, setup: Mapping[str, Any], tasks: Sequence[Task], strategies: Iterable[StoredStrategy], repeats: int
    ) -> None:
        """Begin the run, or extend it."""
        facts = {"setup": setup, "repeats": max(repeats, self.fact("repeats") or 0)}
        with self.writing() as db:
            db.executemany("REPLACE INTO facts VALUES (?, ?)", [(name, json.dumps(it)) for name, it in facts.items()])
            db.executemany(
                "INSERT OR IGNORE INTO tasks VALUES (?, ?, ?, ?)",
                ((task.id, task.question, task.answer, identity.as_json(dict(task.data))) for task in tasks),
            )
            db.executemany(
                "INSERT OR IGNORE INTO strategies VALUES (?, ?, ?, ?)",
                [(each.name, each.oracle, json.dumps(each.privileges), each.code) for each in strategies],
            )

    def note(self, name: str, value: Any) -> None:
        with self.writing() as db:
            db.execute("REPLACE INTO facts VALUES (?, ?)", [name, json.dumps(value)])

    def save_judgement(self, judgement: Judgement) -> None:
        with self.writing() as db:
            db.execute("REPLACE INTO judgements VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", astuple(judgement))

    def journal(self, episode: str) -> "StoredJournal":
        return StoredJournal(self, self._db, episode)


class StoredJournal(Journal):
    def __init__(self, store: Store, db: sqlite3.Connection, episode: str) -> None:
        self._store = store
        self._db = db
        self._episode = episode
        self._events: list[tuple[str, int | None, object]] = []
        self._threads: dict[tuple[str | None, str], str] = {}

    def reply(self, key: str) -> Reply | None:
        row = self._find("SELECT reply FROM model_calls", key)
        return stored.REPLY.validate_json(row[0]) if row else None

    def before_call(self) -> None:
        budget = self._store.token_budget
        if budget is not None and self._store.tokens >= budget:
            raise Abort(f"The budget of {budget:,} tokens is spent. Raise it, and run the same command again.")

    def save_reply(self, request: Request, reply: Reply) -> None:
        names = ("purpose", "stop", "grammar", "temperature", "max_tokens", "continuations")
        tools = [(tool.name, tool.description, tool.parameters) for tool in request.tools]
        fields = json.dumps({name: getattr(request, name) for name in names} | {"tools": tools})
        with self._store.writing() as db:
            thread = None
            for message in request.messages:
                link = (thread, message.digest)
                if link not in self._threads:
                    self._threads[link] = digest(*link)
                    db.execute("INSERT OR IGNORE INTO threads VALUES (?, ?, ?)", [self._threads[link], *link])
                    db.execute(
                        "INSERT OR IGNORE INTO pieces VALUES (?, ?)",
                        [link[1], stored.MESSAGE.dump_json(message).decode()],
                    )
                thread = self._threads[link]
            db.execute("INSERT OR IGNORE INTO pieces VALUES (?, ?)", [name := digest(fields), fields])
            body = stored.REPLY.dump_json(reply, exclude_defaults=True).decode()
            row = [self._episode, reply.key, thread, name, request.seed, reply.usage.tokens, body]
            db.execute("INSERT INTO model_calls VALUES (?, ?, ?, ?, ?, ?, ?)", row)
        self._store.tokens += reply.usage.tokens

    def result(self, key: str) -> Observation | None:
        row = self._find("SELECT result, failed FROM tool_calls", key)
        return Observation(row[0], failed=bool(row[1])) if row and row[0] is not None else None

    def was_begun(self, key: str) -> bool:
        return self._find("SELECT 1 FROM tool_calls", key) is not None

    def begin(self, key: str, call: Call) -> None:
        with self._store.writing(durable=True) as db:
            db.execute("INSERT INTO tool_calls VALUES (?, ?, ?, NULL, NULL)", [self._episode, key, str(call)])

    def save_result(self, key: str, call: Call, result: Observation) -> None:
        with self._store.writing() as db:
            row = [self._episode, key, str(call), result.text, result.failed]
            db.execute("REPLACE INTO tool_calls VALUES (?, ?, ?, ?, ?)", row)

    def hear(self, event: Event) -> None:
        """Keep the order of events, with just enough of each to find the rest."""
        value = (
            (event.step.value, event.step.q, event.step.visits) if event.step and event.kind == "step_valued" else None
        )
        detail = event.reply.key if event.reply else event.call.id if event.call else event.text or value
        self._events.append((event.kind, event.step.id if event.step else None, detail))

    def finish(self, outcome: Outcome, graph: Graph, last: Step | None) -> None:
        *head, usage, seconds = astuple(outcome)
        steps = stored.STEPS.dump_json(list(graph), exclude_defaults=True).decode()
        with self._store.writing() as db:
            row = [self._episode, *head, *usage, seconds]
            db.execute(f"REPLACE INTO episodes VALUES ({', '.join('?' * len(row))})", row)
            row = [self._episode, steps, last.id if last else 0, json.dumps(self._events)]
            db.execute("REPLACE INTO traces VALUES (?, ?, ?, ?)", row)

    def _find(self, select: str, key: str) -> Any:
        return self._db.execute(f"{select} WHERE episode = ? AND key = ?", [self._episode, key]).fetchone()

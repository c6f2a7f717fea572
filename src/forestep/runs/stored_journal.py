"""The journal of one episode in a stored run."""

import json
import sqlite3
from typing import Any

from forestep.core.environment import Observation
from forestep.core.errors import Abort
from forestep.core.graph import Call
from forestep.core.model import Message, Reply, Request
from forestep.core.text import digest
from forestep.runs.journal import RecordingJournal, Saved
from forestep.runs.records import MESSAGE, REPLY, Outcome
from forestep.runs.writer import RunWriter

_REQUEST_FIELDS = ("purpose", "stop", "grammar", "temperature", "max_tokens", "continuations")


class StoredJournal(RecordingJournal):
    def __init__(self, run: RunWriter, episode: str) -> None:
        super().__init__()
        self._run = run
        self._episode = episode
        self._threads: dict[tuple[str | None, str], str] = {}
        """The lists of messages that are already stored, by the list before and the last message's digest."""

    def reply(self, key: str) -> Reply | None:
        row = self._find("SELECT reply FROM model_calls", key)
        return REPLY.validate_json(row[0]) if row else None

    def saved(self) -> Saved:
        saved = Saved({}, {})
        for key, reply in self._run.query("SELECT key, reply FROM model_calls WHERE episode = ?", self._episode):
            saved.replies[key] = REPLY.validate_json(reply)
        for (key,) in self._run.query("SELECT key FROM tool_calls WHERE episode = ?", self._episode):
            saved.results[key] = self.result(key)
        return saved

    def reason_to_stop(self) -> str | None:
        return self._run.budget.overrun(self._run.tokens, self._run.dollars)

    def before_call(self) -> None:
        if reason := self.reason_to_stop():
            raise Abort(reason)

    def save_reply(self, request: Request, reply: Reply) -> None:
        fields = {name: getattr(request, name) for name in _REQUEST_FIELDS}
        fields["tools"] = [(tool.name, tool.description, tool.parameters) for tool in request.tools]
        fields_json = json.dumps(fields)
        fields_digest = digest(fields_json)
        reply_json = REPLY.dump_json(reply, exclude_defaults=True).decode()
        with self._run.writing() as db:
            thread = self._save_messages(db, request.messages)
            db.execute("INSERT OR IGNORE INTO pieces VALUES (?, ?)", [fields_digest, fields_json])
            row = [self._episode, reply.key, thread, fields_digest, request.seed, reply.usage.tokens, reply_json]
            db.execute("INSERT INTO model_calls VALUES (?, ?, ?, ?, ?, ?, ?)", row)
        self._run.tokens += reply.usage.tokens
        self._run.dollars += reply.usage.dollars or 0

    def result(self, key: str) -> Observation | None:
        row = self._find("SELECT result, failed FROM tool_calls", key)
        if row is None or row[0] is None:
            return None
        return Observation(row[0], failed=bool(row[1]))

    def was_begun(self, key: str) -> bool:
        return self._find("SELECT 1 FROM tool_calls", key) is not None

    async def begin(self, key: str, call: Call) -> None:
        with self._run.writing(durable=True) as db:
            db.execute("INSERT INTO tool_calls VALUES (?, ?, ?, NULL, NULL)", [self._episode, key, str(call)])

    def save_result(self, key: str, call: Call, result: Observation) -> None:
        with self._run.writing() as db:
            row = [self._episode, key, str(call), result.text, result.failed]
            db.execute("REPLACE INTO tool_calls VALUES (?, ?, ?, ?, ?)", row)

    def save_episode(self, outcome: Outcome, steps: str, last: int, events: str) -> None:
        row = outcome.to_row()
        marks = ", ".join("?" for _ in row)
        with self._run.writing() as db:
            db.execute(f"REPLACE INTO episodes ({', '.join(row)}) VALUES ({marks})", list(row.values()))
            db.execute("REPLACE INTO traces VALUES (?, ?, ?, ?)", [self._episode, steps, last, events])

    def _save_messages(self, db: sqlite3.Connection, messages: tuple[Message, ...]) -> str | None:
        """Gives the id of their thread."""
        thread = None
        for message in messages:
            link = (thread, message.digest)
            if link not in self._threads:
                self._threads[link] = digest(*link)
                db.execute("INSERT OR IGNORE INTO threads VALUES (?, ?, ?)", [self._threads[link], *link])
                body = MESSAGE.dump_json(message).decode()
                db.execute("INSERT OR IGNORE INTO pieces VALUES (?, ?)", [message.digest, body])
            thread = self._threads[link]
        return thread

    def _find(self, select: str, key: str) -> Any:
        return self._run.query(f"{select} WHERE episode = ? AND key = ?", self._episode, key).fetchone()

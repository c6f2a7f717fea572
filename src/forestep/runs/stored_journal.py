"""The journal of one episode in a stored run."""

import functools
import json
import sqlite3
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from forestep.core.environment import Observation
from forestep.core.errors import Abort
from forestep.core.files import File
from forestep.core.graph import Call
from forestep.core.model import Message, Reply, Request
from forestep.core.prompts import wording
from forestep.core.result import Result
from forestep.core.secrets import mask
from forestep.core.text import digest
from forestep.runs.journal import Journal, PromptInputs, Saved
from forestep.runs.reader import RunReader
from forestep.runs.records import FILES, MESSAGE, REPLY, Outcome
from forestep.runs.writer import RunWriter, storable

_REQUEST_FIELDS = ("purpose", "stop", "grammar", "temperature", "max_tokens", "continuations")


class StoredJournal(Journal):
    """A journal in SQLite. Each entry is committed as it is made."""

    def __init__(self, run: RunWriter, episode: str) -> None:
        super().__init__(read_saved(run, episode))
        self._run = run
        self._episode = episode

    def reason_to_stop(self) -> str | None:
        return self._run.budget.overrun(self._run.tokens, self._run.dollars)

    def before_call(self) -> None:
        if reason := self.reason_to_stop():
            raise Abort(reason)

    def save_reply(self, request: Request, reply: Reply) -> None:
        fields = {name: getattr(request, name) for name in _REQUEST_FIELDS}
        fields["tools"] = [(tool.name, tool.description, tool.parameters) for tool in request.tools]
        reply_json = REPLY.dump_json(reply, exclude_defaults=True).decode()
        with self._run.writing() as db:
            thread = _save_messages(db, request.messages)
            piece = _save_piece(db, json.dumps(fields))
            row = [self._episode, reply.key, thread, piece, request.seed, reply.usage.tokens, mask(reply_json)]
            db.execute("INSERT INTO model_calls VALUES (?, ?, ?, ?, ?, ?, ?)", row)
        self.saved.replies[reply.key] = reply
        self._run.tokens += reply.usage.tokens
        self._run.dollars += reply.usage.dollars or 0

    def save_inputs(self, inputs: PromptInputs) -> None:
        with self._run.writing() as db:
            piece = _save_piece(db, json.dumps(asdict(inputs) | {"wording": wording()}))
            db.execute("REPLACE INTO prompt_inputs VALUES (?, ?)", [self._episode, piece])
        super().save_inputs(inputs)

    async def begin(self, key: str, call: Call) -> None:
        with self._run.writing(durable=True) as db:
            save_call(db, self._episode, key, str(call), None)
        await super().begin(key, call)

    def save_result(self, key: str, call: Call, result: Observation) -> None:
        self.save_files(result.files)
        with self._run.writing() as db:
            save_call(db, self._episode, key, str(call), result)
        super().save_result(key, call, result)

    def finish(self, outcome: Outcome, result: Result[Any]) -> None:
        super().finish(outcome, result)
        self.save_files(self.files)
        self.save_episode(outcome, *self.trace())

    def save_files(self, files: Sequence[File]) -> None:
        self._run.save_files(files)

    def save_episode(self, outcome: Outcome, steps: str, last: int, events: str) -> None:
        row = outcome.to_row()
        marks = ", ".join("?" for _ in row)
        with self._run.writing() as db:
            db.execute(f"REPLACE INTO episodes ({', '.join(row)}) VALUES ({marks})", storable(*row.values()))
            db.execute("REPLACE INTO traces VALUES (?, ?, ?, ?)", storable(self._episode, steps, last, events))


def save_call(db: sqlite3.Connection, episode: str, key: str, call: str, result: Observation | None) -> None:
    """Store a call with its result, or without one if it has only begun."""
    text, failed, refused, files = None, None, None, None
    if result:
        text, failed, refused = result.text, None if result.unsure else result.failed, result.refused
        files = FILES.dump_json(tuple(result.files)).decode() if result.files else None
    row = storable(episode, key, call, text, failed, refused, files)
    db.execute("REPLACE INTO tool_calls VALUES (?, ?, ?, ?, ?, ?, ?)", row)


def _save_messages(db: sqlite3.Connection, messages: tuple[Message, ...]) -> str | None:
    """Store a request's messages as a thread, which shares its start with earlier requests, and return its id."""
    threads: list[str | None] = [None]
    for message in messages:
        threads.append(_thread_id(threads[-1], message.digest))
    for index, message in reversed(list(enumerate(messages))):
        row = [threads[index + 1], threads[index], message.digest]
        if not db.execute("INSERT OR IGNORE INTO threads VALUES (?, ?, ?)", row).rowcount:
            break  # It is there already, and so is all before it.
        body = mask(MESSAGE.dump_json(message, exclude_defaults=True).decode())
        db.execute("INSERT OR IGNORE INTO pieces VALUES (?, ?)", [message.digest, body])
    return threads[-1]


@functools.lru_cache(maxsize=4096)
def _thread_id(parent: str | None, message: str) -> str:
    return digest(parent, message)


def _save_piece(db: sqlite3.Connection, body: str) -> str:
    """Store a text once, and return its digest."""
    name = digest(body)
    db.execute("INSERT OR IGNORE INTO pieces VALUES (?, ?)", [name, mask(body)])
    return name


def read_saved(run: RunReader, episode: str) -> Saved:
    """Read all that an episode has stored so far."""
    saved = Saved()
    for key, reply in run.query("SELECT key, reply FROM model_calls WHERE episode = ? ORDER BY rowid", episode):
        saved.replies[key] = REPLY.validate_json(reply)
    for key, call, result in run.tool_calls(episode):
        saved.calls[key] = call
        saved.results[key] = result
    row = run.query(
        "SELECT body FROM prompt_inputs JOIN pieces ON digest = piece WHERE episode = ?", episode
    ).fetchone()
    if row:
        inputs = json.loads(row[0])
        saved.wording = inputs.pop("wording", "")
        saved.inputs = PromptInputs(**inputs)
    if saved.calls and saved.wording != wording():
        messages = {message.content for request, _ in run.model_calls(episode) for message in request.messages}
        saved.shown = "\n".join(messages)
    return saved

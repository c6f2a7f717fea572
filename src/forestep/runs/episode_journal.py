"""Where one episode of a stored run keeps what it does."""

import json
import sqlite3
from dataclasses import astuple, dataclass
from typing import TYPE_CHECKING, Any

from forestep.core.environment import Observation
from forestep.core.errors import Abort
from forestep.core.events import Event
from forestep.core.graph import Call, Graph, Step
from forestep.core.model import Reply, Request
from forestep.core.text import digest
from forestep.runs import reader
from forestep.runs.journal import Journal
from forestep.runs.reader import Outcome

if TYPE_CHECKING:
    from forestep.runs.writer import RunWriter


@dataclass(frozen=True)
class Saved:
    """What an unfinished episode has done so far, by key. A write that began and never returned has no result."""

    replies: dict[str, Reply]
    results: dict[str, Observation | None]


class EpisodeJournal(Journal):
    """A journal that also keeps the episode's end."""

    def __init__(self) -> None:
        self._events: list[tuple[str, int | None, object]] = []

    def hear(self, event: Event) -> None:
        """Keep the order of events, with just enough of each to find the rest."""
        value = (
            (event.step.value, event.step.q, event.step.visits) if event.step and event.kind == "step_valued" else None
        )
        detail = event.reply.key if event.reply else event.call.id if event.call else event.text or value
        self._events.append((event.kind, event.step.id if event.step else None, detail))

    def finish(self, outcome: Outcome, graph: Graph, last: Step) -> None:
        steps = reader.STEPS.dump_json(list(graph), exclude_defaults=True).decode()
        self.save_episode(outcome, steps, last.id, json.dumps(self._events))

    def save_episode(self, outcome: Outcome, steps: str, last: int, events: str) -> None:
        raise NotImplementedError


class StoredJournal(EpisodeJournal):
    def __init__(self, store: "RunWriter", db: sqlite3.Connection, episode: str) -> None:
        super().__init__()
        self._store = store
        self._db = db
        self._episode = episode
        self._threads: dict[tuple[str | None, str], str] = {}

    def reply(self, key: str) -> Reply | None:
        row = self._find("SELECT reply FROM model_calls", key)
        return reader.REPLY.validate_json(row[0]) if row else None

    def saved(self) -> Saved:
        keys = "SELECT key FROM {} WHERE episode = ?"
        replies, results = (self._db.execute(keys.format(it), [self._episode]) for it in ("model_calls", "tool_calls"))
        return Saved(
            {key: reply for (key,) in replies if (reply := self.reply(key))},
            {key: self.result(key) for (key,) in results},
        )

    def reason_to_stop(self) -> str | None:
        return self._store.budget.overrun(self._store.tokens, self._store.dollars)

    def before_call(self) -> None:
        if reason := self.reason_to_stop():
            raise Abort(reason)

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
                        [link[1], reader.MESSAGE.dump_json(message).decode()],
                    )
                thread = self._threads[link]
            db.execute("INSERT OR IGNORE INTO pieces VALUES (?, ?)", [name := digest(fields), fields])
            body = reader.REPLY.dump_json(reply, exclude_defaults=True).decode()
            row = [self._episode, reply.key, thread, name, request.seed, reply.usage.tokens, body]
            db.execute("INSERT INTO model_calls VALUES (?, ?, ?, ?, ?, ?, ?)", row)
        self._store.tokens += reply.usage.tokens
        self._store.dollars += reply.usage.dollars or 0

    def result(self, key: str) -> Observation | None:
        row = self._find("SELECT result, failed FROM tool_calls", key)
        return Observation(row[0], failed=bool(row[1])) if row and row[0] is not None else None

    def was_begun(self, key: str) -> bool:
        return self._find("SELECT 1 FROM tool_calls", key) is not None

    async def begin(self, key: str, call: Call) -> None:
        with self._store.writing(durable=True) as db:
            db.execute("INSERT INTO tool_calls VALUES (?, ?, ?, NULL, NULL)", [self._episode, key, str(call)])

    def save_result(self, key: str, call: Call, result: Observation) -> None:
        with self._store.writing() as db:
            row = [self._episode, key, str(call), result.text, result.failed]
            db.execute("REPLACE INTO tool_calls VALUES (?, ?, ?, ?, ?)", row)

    def save_episode(self, outcome: Outcome, steps: str, last: int, events: str) -> None:
        *head, usage, seconds = astuple(outcome)
        row = [self._episode, *head, *usage, seconds]
        with self._store.writing() as db:
            db.execute(f"REPLACE INTO episodes VALUES ({', '.join('?' * len(row))})", row)
            db.execute("REPLACE INTO traces VALUES (?, ?, ?, ?)", [self._episode, steps, last, events])

    def _find(self, select: str, key: str) -> Any:
        return self._db.execute(f"{select} WHERE episode = ? AND key = ?", [self._episode, key]).fetchone()

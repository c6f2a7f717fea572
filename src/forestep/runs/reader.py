"""Reading a stored run: one SQLite file, laid out in `schema.sql`."""

import json
import os
import sqlite3
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, Self

import filelock

from forestep.core.environment import Observation
from forestep.core.errors import UsageError
from forestep.core.files import Reader
from forestep.core.graph import Graph, Step
from forestep.core.model import Reply, Request, ToolSpec
from forestep.core.result import STEPS
from forestep.core.task import Task
from forestep.core.text import digest
from forestep.runs import old_formats
from forestep.runs.private import FILE_MODE
from forestep.runs.record_files import RecordFiles
from forestep.runs.records import FILES, FILES_BY_MESSAGE, MESSAGE, REPLY, Judgement, Outcome, StoredVariant

FILE_NAME = "run.sqlite"
FORMAT = 6
LOCK_NAME = "run.lock"
APPLICATION_ID = 0x46535450  # "FSTP"


def folder_of(path: str | os.PathLike[str]) -> Path:
    """Return a run's folder, given either that or its file."""
    return Path(path).parent if Path(path).name == FILE_NAME else Path(path)


class RunReader:
    """A stored run, open for reading. Another process may still be writing it."""

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.folder = folder_of(folder)
        self.file = self.folder / FILE_NAME
        self.read_file: Reader = partial(_read_file, self.folder.absolute())
        """Gives the bytes of an image or a PDF, even once this reader is closed."""
        try:
            self._db = self._connect()
        except sqlite3.Error as error:
            raise UsageError(f"Cannot open {self.file}: {error}.") from None
        try:
            self._check_format()
        except BaseException as error:
            self._db.close()
            if isinstance(error, sqlite3.Error):
                raise UsageError(f"Cannot read {self.file} as a run: {error}.") from None
            raise

    def _connect(self) -> sqlite3.Connection:
        if not self.file.is_file():
            raise UsageError(f"There is no run in {self.folder}: it holds no {FILE_NAME}.")
        # SQLite must create a file beside a database to share it, unless it is promised that nothing will write.
        immutable = not os.access(self.folder, os.W_OK) and not self.file.with_name(f"{FILE_NAME}-wal").exists()
        mode = "immutable=1" if immutable else "mode=ro"
        return sqlite3.connect(f"{self.file.resolve().as_uri()}?{mode}", uri=True)

    def _check_format(self) -> None:
        if self._value("PRAGMA application_id") != APPLICATION_ID:
            raise UsageError(f"{self.file} is not a Forestep run, or was stopped before anything was saved.")
        found = self._format
        if found > FORMAT:
            raise UsageError(f"{self.file} has format {found}, and this Forestep reads up to {FORMAT}. Upgrade it.")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        self._db.close()
        if type(error) is sqlite3.DatabaseError:  # Its subclasses are mistakes in a query, not damage.
            raise UsageError(f"The run in {self.folder} is damaged: {error}.") from None

    def query(self, statement: str, *values: object) -> sqlite3.Cursor:
        return self._db.execute(statement, values)

    def fact(self, name: str) -> Any:
        return json.loads(self._value("SELECT value FROM facts WHERE name = ?", name) or "null")

    def facts_starting_with(self, prefix: str) -> list[Any]:
        rows = self.query("SELECT value FROM facts WHERE instr(name, ?) = 1 ORDER BY rowid", prefix)
        return [json.loads(value) for (value,) in rows]

    def name(self) -> str:
        """Return the name by which another run refers to this one. Unlike a folder, it survives a move."""
        return self.fact("name") or f"run {digest(self.fact('setup'))[:6]}"

    def is_evaluation(self) -> bool:
        """Return whether its episodes are scored, as a live agent's are not."""
        return bool((self.fact("setup") or {}).get("scorer"))

    def tasks(self) -> list[Task]:
        return self._tasks(self.query("SELECT * FROM tasks ORDER BY rowid"))

    def task(self, task_id: str) -> Task | None:
        return next(iter(self._tasks(self.query("SELECT * FROM tasks WHERE id = ?", task_id))), None)

    def tasks_that_hold(self, text: str) -> list[Task]:
        """Return the tasks whose question holds a text."""
        return self._tasks(self.query("SELECT * FROM tasks WHERE instr(question, ?)", text))

    def variants(self) -> list[StoredVariant]:
        if self._format >= 3:
            query = "SELECT * FROM variants ORDER BY rowid"
        else:
            query = old_formats.STRATEGIES_AS_VARIANTS.format(written="written" if self._format == 2 else "NULL")
        return [StoredVariant.from_row(row) for row in named_rows(self.query(query))]

    def stop_reason(self) -> str | None:
        """Say why the latest evaluation ended early. Return None if it finished, or is still going."""
        reason: str | None = self.fact("stopped")
        return None if reason is None or self.is_being_written() else reason

    def is_being_written(self) -> bool:
        lock = self.folder / LOCK_NAME
        try:
            if lock.exists():
                with filelock.FileLock(lock, timeout=0, mode=FILE_MODE):
                    pass
        except filelock.Timeout:
            return True
        except OSError:  # Nothing can write to a folder whose lock cannot be taken.
            pass
        return False

    def outcomes(self) -> list[Outcome]:
        if self._format >= 3:
            variants = "variants ON variants.key = episodes.variant"
        else:
            variants = "strategies AS variants ON variants.name = episodes.strategy"
        rows = self._db.execute(
            f"""SELECT episodes.* FROM episodes
            JOIN {variants} JOIN tasks ON tasks.id = episodes.task
            ORDER BY variants.rowid, tasks.rowid, repeat"""
        )
        return self._outcomes(rows)

    def outcome(self, episode: str) -> Outcome | None:
        found = self._outcomes(self.query("SELECT * FROM episodes WHERE id = ?", episode))
        return found[0] if found else None

    def count_episodes(self, variant: str, *, apart_from: str) -> int:
        return int(self._value("SELECT count(*) FROM episodes WHERE variant = ? AND id != ?", variant, apart_from))

    def events(self, episode: str) -> list[Any]:
        return list(json.loads(self._value("SELECT events FROM traces WHERE episode = ?", episode)))

    def judgements(self) -> list[Judgement]:
        return [
            _judgement(row) for row in named_rows(self.query("SELECT * FROM judgements ORDER BY judge, metric DESC"))
        ]

    def trace(self, episode: str) -> tuple[Graph, Step]:
        """Return an episode's graph, and the end of its chosen path."""
        steps, last = self._db.execute("SELECT steps, last FROM traces WHERE episode = ?", [episode]).fetchone()
        if self._format < old_formats.FIRST_WITH_CODES:
            steps = old_formats.steps_with_codes(steps)
        graph = Graph.of(STEPS.validate_json(steps, context=self.read_file))
        return graph, graph[last]

    def path(self, episode: str) -> Sequence[Step]:
        """Return an episode's chosen path, from its task to its end."""
        graph, last = self.trace(episode)
        return graph.path(last)

    def may_hold_refusal(self, episode: str) -> bool:
        """Check, without parsing its trace, whether an episode may have a call that an approver refused."""
        mark = '"refused":true' if self._format >= old_formats.FIRST_WITH_CODES else '"failed":true'
        return bool(self._value("SELECT instr(steps, ?) FROM traces WHERE episode = ?", mark, episode))

    def model_calls(self, episode: str) -> list[tuple[Request, Reply]]:
        """Return exactly what an episode asked and was told."""
        query = "SELECT thread, body, seed, reply FROM model_calls JOIN pieces ON digest = fields WHERE episode = ?"
        rows = self._db.execute(f"{query} ORDER BY model_calls.rowid", [episode]).fetchall()
        return [(self._request(thread, body, seed), REPLY.validate_json(reply)) for thread, body, seed, reply in rows]

    def tool_calls(self, episode: str) -> list[tuple[str, str, Observation | None]]:
        """Return the key, text and result of each journalled call. A write that never returned has no result."""
        rows = named_rows(self.query("SELECT * FROM tool_calls WHERE episode = ? ORDER BY rowid", episode))
        return [(row["key"], row["call"], _tool_result(row, self.read_file)) for row in rows]

    def _tasks(self, rows: sqlite3.Cursor) -> list[Task]:
        return [_task(row, self.read_file) for row in named_rows(rows)]

    def _outcomes(self, episodes: sqlite3.Cursor) -> list[Outcome]:
        rows = list(named_rows(episodes))
        if rows and "error_code" not in rows[0]:
            from_format_1 = {variant.key for variant in self.variants() if variant.strategy.written is None}
            rows = [row | old_formats.episode_codes(row, from_format_1) for row in rows]
        return [Outcome.from_row(row) for row in rows]

    def _request(self, thread: str | None, body: str, seed: int | None) -> Request:
        messages = []
        while thread:
            query = "SELECT parent, body FROM threads JOIN pieces ON digest = message WHERE id = ?"
            thread, message = self._db.execute(query, [thread]).fetchone()
            messages.append(MESSAGE.validate_json(message, context=self.read_file))
        options = json.loads(body)
        options["tools"] = tuple(ToolSpec(*tool) for tool in options["tools"])
        options["stop"] = tuple(options["stop"])
        return Request(tuple(reversed(messages)), seed=seed, **options)

    @property
    def _format(self) -> int:
        """Asked each time, since a writer may migrate the run while it is open."""
        return int(self._value("PRAGMA user_version"))

    def _value(self, query: str, *values: object) -> Any:
        row = self._db.execute(query, values).fetchone()
        return row[0] if row else None


def named_rows(rows: sqlite3.Cursor) -> Iterator[dict[str, Any]]:
    """Yield each row by its columns' names, since a run in an earlier format is read as it is, and lacks some."""
    columns = [column[0] for column in rows.description]
    for row in rows:
        yield dict(zip(columns, row, strict=True))


def _read_file(folder: Path, digest: str) -> bytes:
    with RunReader(folder) as run:
        has_table = run.query("SELECT 1 FROM sqlite_master WHERE name = 'files'").fetchone()
        row = has_table and run.query("SELECT data FROM files WHERE digest = ?", digest).fetchone()
    return bytes(row[0]) if row else RecordFiles(folder).read(digest)


def _tool_result(row: dict[str, Any], read_file: Reader) -> Observation | None:
    if row["result"] is None:
        return None
    refused = row["refused"] if "refused" in row else old_formats.was_refused(row["result"], row["failed"])
    files = FILES.validate_json(row["files"], context=read_file) if row.get("files") else ()
    failed = row["failed"]
    return Observation(row["result"], failed=failed != 0, refused=bool(refused), unsure=failed is None, files=files)


def _task(row: dict[str, Any], read_file: Reader) -> Task:
    alternatives = tuple(json.loads(row.get("alternatives", "[]")))
    files, *later = FILES_BY_MESSAGE.validate_json(row["files"], context=read_file) if row.get("files") else [()]
    fields = (row["id"], row["question"], row["answer"], json.loads(row["data"]), alternatives, row.get("scorer"))
    return Task(*fields, files=files, later_files=later)


def _judgement(row: dict[str, Any]) -> Judgement:
    row["failed"] = bool(row["failed"]) if "failed" in row else old_formats.judgement_failed(row["reply"])
    return Judgement(**row)

"""The world in which an agent reads or changes one table with SQL."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import islice

from pydantic import PositiveFloat, PositiveInt

from forestep.benchmarks.db.scratch import ScratchDatabase, TaskTable
from forestep.core.environment import Observation, Rules
from forestep.core.graph import Call
from forestep.core.model import ToolSpec
from forestep.core.prompts import render, transcripts
from forestep.core.task import Task
from forestep.environments.replay import BlockingBackend, Replayed
from forestep.tools.database.engine import is_query

CreateDatabase = Callable[[TaskTable, float], ScratchDatabase]
"""Makes a throwaway database from a table and the time limit of a statement."""

MAX_OUTPUT = 800
_MAX_TABLE_ROWS = 2000
_SQL = ToolSpec(
    "sql",
    "Run one SQL statement, and see the rows that it returns.",
    {"type": "object", "properties": {"query": {"type": "string"}}, "required": ["query"]},
)


@dataclass(frozen=True)
class TableState:
    table: str | None
    """The table's `table_hash`, or `None` if it can no longer be read."""
    seen: frozenset[tuple[str, str]] = frozenset()
    """Each statement so far, with its result."""


class Querying(Replayed):
    """One table that an agent queries, with results shown as AgentBench shows them: a printed list of tuples.

    Args:
        statements: The most that one trial may run.
        seconds: The time limit of each.
    """

    actions = (_SQL,)
    knows_success = False

    def __init__(
        self,
        task: Task,
        tables: Mapping[str, TaskTable],
        create: CreateDatabase,
        dialect: str,
        rules: Rules,
        *,
        statements: PositiveInt = 5,
        seconds: PositiveFloat = 5.0,
    ) -> None:
        super().__init__(task, _DatabaseBackend(create, tables[task.id], seconds))
        self.rules = rules
        self.instructions = render("benchmarks/db/instructions", engine=dialect, statements=statements)
        self.examples = transcripts("benchmarks/db/examples")
        self._statements = statements

    async def step(self, action: Call) -> Observation:
        if len(self.history) >= self._statements:
            return Observation("Not run: no statements are left.", failed=True, state=self.latest.state)
        return await self.play(str(action.args["query"]))

    def is_write(self, action: Call) -> bool:
        return not is_query(str(action.args["query"]))

    async def preview(self, action: Call) -> Observation:
        fork = await self.fork()
        result = await fork.step(action)
        if result.failed:
            return result
        before, after = self.latest.state, result.state
        assert isinstance(before, TableState) and isinstance(after, TableState)
        if before.table == after.table:
            return Observation("No value differs from before.", failed=True)
        return Observation("It works, and the table changes.")

    async def submit(self, answer: str) -> Observation:
        return Observation("", done=True, state=self.latest.state)


class _DatabaseBackend(BlockingBackend):
    def __init__(self, create: CreateDatabase, table: TaskTable, seconds: float) -> None:
        super().__init__()
        self._create = create
        self._table = table
        self._seconds = seconds
        self._database: ScratchDatabase | None = None

    def restart_blocking(self) -> Observation:
        self.close_blocking()
        self._database = self._create(self._table, self._seconds)
        self._state = TableState(table_hash(self._table.rows))
        return Observation("", state=self._state)

    def step_blocking(self, action: str) -> Observation:
        assert self._database
        try:
            with self._database.rows(action) as rows:
                result = Observation(_truncate(_printed(rows)))
        except TimeoutError:
            result = Observation(f"Error: the statement was stopped after {self._seconds:g} seconds", failed=True)
        except ValueError as error:
            result = Observation(_truncate(["Error: ", str(error)]), failed=True)
        try:
            with self._database.rows(self._table.selection) as rows:
                table = table_hash(islice(rows, _MAX_TABLE_ROWS))
        except (TimeoutError, ValueError):
            table = None
        self._state = TableState(table, self._state.seen | {(action, result.text)})
        return replace(result, state=self._state)

    def close_blocking(self) -> None:
        database, self._database = self._database, None
        if database:
            database.close()


def table_hash(rows: Iterable[Iterable[object]]) -> str:
    """Return AgentBench's fingerprint of a table, in which the order of rows does not count."""
    row_hashes = []
    for row in rows:
        line = ",".join(str(cell) for cell in row if cell is not None)
        row_hashes.append(_md5(line)[:5])
    return _md5(",".join(sorted(row_hashes)))


def _md5(text: str) -> str:
    return hashlib.md5(text.encode(), usedforsecurity=False).hexdigest()


def _printed(rows: Iterable[tuple[object, ...]]) -> Iterator[str]:
    """Yield what Python prints for a list of the rows, a value at a time, since one row may print as 250 MB."""
    yield "["
    for row_index, row in enumerate(rows):
        yield ", (" if row_index else "("
        for index, value in enumerate(row):
            yield f", {value!r}" if index else repr(value)
        yield ",)" if len(row) == 1 else ")"
    yield "]"


def _truncate(pieces: Iterable[str]) -> str:
    """Join the pieces, reading no more of them than can be shown."""
    text = ""
    for piece in pieces:
        text += piece
        if len(text) > MAX_OUTPUT:
            return f"{text[:MAX_OUTPUT]}[TRUNCATED]"
    return text

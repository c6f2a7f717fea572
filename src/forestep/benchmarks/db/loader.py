"""AgentBench's database tasks (Liu and colleagues, 2023): answer a question about a table, or change the table."""

import ast
import json
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from forestep.benchmarks import agentbench
from forestep.benchmarks.benchmark import Benchmark, json_lines
from forestep.benchmarks.db.engine import Engine, Table
from forestep.benchmarks.db.sqlite import SQLite
from forestep.benchmarks.db.world import Querying, State
from forestep.benchmarks.download import Download
from forestep.benchmarks.suite import Suite
from forestep.core.errors import UsageError, require
from forestep.core.graph import Step
from forestep.core.task import Task
from forestep.environments.factory import EnvironmentFactory
from forestep.models.session import ModelSession
from forestep.scoring.score import Score
from forestep.scoring.scorers import Scorer
from forestep.search.episode import Episode

WRITES = ("INSERT", "UPDATE")
FILE = "data/dbbench/{}.jsonl"
_CHECKSUMS = {
    "dev": "eb941c58a7a5651357b19e46aa05070f6cd5a7d83ce70cefd24aa3581e1e1130",
    "standard": "d1ac4d67ec39fad083c38944972e392ff100257c755361ee63eaef608ddafcb3",
}


class ValuesOrTable(Scorer):
    """A read is scored by its answer. A write is scored by the table that it leaves, however it ended."""

    name = "db"

    async def score(self, task: Task, episode: Episode, last: Step, judge: ModelSession) -> Score:
        if task.data["type"] in WRITES:
            table = _final_table_hash(episode, last)
            reason = None if table == task.answer else "The table did not end as it should."
            return Score(float(table == task.answer), reason, extracted=table)
        if last.answer is None:
            return Score(0.0)
        return Score(float(same_values(last.answer, json.loads(task.answer or ""))), extracted=last.answer)


def _final_table_hash(episode: Episode, last: Step) -> str | None:
    for step in reversed(episode.graph.path(last)):
        state = episode.state(step)
        if isinstance(state, State):
            return state.table
    return None


def same_values(answer: str, expected: Sequence[str]) -> bool:
    values = _read_values(answer)
    if len(values) == len(expected) == 1:
        try:
            return float(values[0]) == float(expected[0])
        except (ValueError, TypeError, OverflowError):
            return bool(values[0] == expected[0])
    nothing_extra = all(value in expected for value in values)
    nothing_missing = all(value in values for value in expected)
    return nothing_extra and nothing_missing


def _read_values(answer: str) -> list[Any]:
    try:
        with warnings.catch_warnings(action="ignore"):  # Python warns of each backslash that starts no escape.
            values = ast.literal_eval(answer)
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return [answer]
    return values if isinstance(values, list) else [answer]


def load(folder: Path, split: str, seed: int, options: Mapping[str, Any]) -> Suite:
    records = json_lines(folder / FILE.format(agentbench.SPLITS[split]))
    tables = {str(index): _table(record["table"]) for index, record in enumerate(records)}
    options = dict(options)
    engine = _engine(options.pop("server", None))
    world = EnvironmentFactory.of(Querying, options, tables, engine, agentbench.RULES)
    return Suite(
        [_task(str(index), record) for index, record in enumerate(records)],
        benchmark={"engine": engine.name},
        world=world,
        scorer=ValuesOrTable(),
        defaults={"bfs": "preact+bfs:width=2:samples=3", "mcts": "preact+mcts:iterations=4:samples=3"},
        max_steps=world.options["statements"] + 1,  # The answer has a reply of its own.
    )


def _engine(server: str | None) -> Engine:
    if server is None:
        return SQLite()
    if not str(server).startswith(("mysql://", "mariadb://")):
        raise UsageError("db brings its own tables, so --db can only name a server: mysql://USER:PASSWORD@HOST:PORT.")
    require("mysql", "Running db on a server", "pymysql")
    from forestep.benchmarks.db.mysql import MySQL

    return MySQL(server)


def _task(task_id: str, record: Mapping[str, Any]) -> Task:
    (kind,) = record["type"]
    question = f"{record['description']}\n{record['add_description']}"
    return Task(task_id, question, _expected(record, kind), {"type": kind})


def _expected(record: Mapping[str, Any], kind: str) -> str:
    if kind in WRITES:
        return str(record["answer_md5"].split("'")[1])  # Upstream stores the hash as a printed row: [('HASH',)].
    return json.dumps(record["label"], ensure_ascii=False)


def _table(table: Mapping[str, Any]) -> Table:
    """Renames nameless or repeated columns and pads short rows. Five of upstream's tables would not load without."""
    columns: list[str] = []
    for index, column in enumerate(table["table_info"]["columns"], 1):
        name = column["name"]
        if not name or name.lower() in map(str.lower, columns):
            name = f"{name}_{index}"
        columns.append(name)
    rows = []
    for row in table["table_info"]["rows"]:
        if row:
            padding = [""] * (len(columns) - len(row))
            rows.append([*map(str, row), *padding])
    return Table(table["table_name"], columns, rows)


BENCHMARK = Benchmark(
    "db",
    list(agentbench.SPLITS),
    [Download(agentbench.SOURCE, [FILE.format(split)], checksum) for split, checksum in _CHECKSUMS.items()],
    load,
    agentbench.FOLDER,
)

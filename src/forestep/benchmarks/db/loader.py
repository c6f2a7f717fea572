"""AgentBench's database tasks (Liu and colleagues, 2023): answer a question about a table, or change the table."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from forestep.benchmarks import agentbench
from forestep.benchmarks.benchmark import Benchmark, json_lines
from forestep.benchmarks.db.scorer import WRITES, ValuesOrTable
from forestep.benchmarks.db.scratch import TaskTable, in_memory
from forestep.benchmarks.db.world import CreateDatabase, Querying
from forestep.benchmarks.download import Download
from forestep.benchmarks.suite import Suite
from forestep.core.errors import UsageError, require
from forestep.core.task import Task
from forestep.environments.factory import EnvironmentFactory

FILE = "data/dbbench/{}.jsonl"
_CHECKSUMS = {
    "dev": "eb941c58a7a5651357b19e46aa05070f6cd5a7d83ce70cefd24aa3581e1e1130",
    "standard": "d1ac4d67ec39fad083c38944972e392ff100257c755361ee63eaef608ddafcb3",
}


def load(folder: Path, split: str, seed: int, options: Mapping[str, Any]) -> Suite:
    records = json_lines(folder / FILE.format(agentbench.SPLITS[split]))
    tables = {str(index): _table(record["table"]) for index, record in enumerate(records)}
    options = dict(options)
    create, dialect = _databases(options.pop("server", None))
    world = EnvironmentFactory.of(Querying, options, tables, create, dialect, agentbench.RULES)
    return Suite(
        [_task(str(index), record) for index, record in enumerate(records)],
        benchmark={"engine": dialect},
        world=world,
        scorer=ValuesOrTable(),
        defaults={"bfs": "preact+bfs:width=2:samples=3", "mcts": "preact+mcts:iterations=4:samples=3"},
        max_steps=world.options["statements"] + 1,  # The answer has a reply of its own.
    )


def _databases(url: str | None) -> tuple[CreateDatabase, str]:
    """Return what makes the throwaway databases, in memory or on a server, and their dialect of SQL."""
    if url is None:
        return in_memory, "SQLite"
    if not str(url).startswith(("mysql://", "mariadb://")):
        raise UsageError("db brings its own tables, so --db can only name a server: mysql://USER:PASSWORD@HOST:PORT.")
    require("mysql", "Running db on a server", "pymysql")
    from forestep.benchmarks.db.server import ScratchServer

    server = ScratchServer(url)
    return server.create, server.dialect


def _task(task_id: str, record: Mapping[str, Any]) -> Task:
    (kind,) = record["type"]
    question = f"{record['description']}\n{record['add_description']}"
    return Task(task_id, question, _expected(record, kind), {"type": kind})


def _expected(record: Mapping[str, Any], kind: str) -> str:
    if kind in WRITES:
        return str(record["answer_md5"].split("'")[1])  # Upstream stores the hash as a printed row: [('HASH',)].
    return json.dumps(record["label"], ensure_ascii=False)


def _table(table: Mapping[str, Any]) -> TaskTable:
    """Read a table, renaming nameless or repeated columns and padding short rows, as five of upstream's need."""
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
    return TaskTable(table["table_name"], columns, rows)


BENCHMARK = Benchmark(
    "db",
    list(agentbench.SPLITS),
    [Download(agentbench.SOURCE, [FILE.format(split)], checksum) for split, checksum in _CHECKSUMS.items()],
    load,
    agentbench.FOLDER,
)

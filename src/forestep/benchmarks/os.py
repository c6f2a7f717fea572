"""AgentBench's operating-system tasks (Liu and colleagues, 2023): questions and chores for a bash shell."""

import json
import logging
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from forestep.benchmarks import agentbench
from forestep.benchmarks.benchmark import Benchmark
from forestep.benchmarks.download import Download
from forestep.benchmarks.os_checks import COMPARISONS, Checks, Comparison
from forestep.core.task import Task
from forestep.environments.computer import Computer, Script, Setup
from forestep.environments.factory import EnvironmentFactory
from forestep.tasks.suite import Suite
from forestep.tools.sandbox.sandbox import Sandbox

log = logging.getLogger("forestep")

_ROOT = "data/os_interaction"
_TASK_FILES = {
    "dev": ["dev"],
    "test": [
        *("1/stock", "2/environment", "3/ac"),
        *(f"4/{name}" for name in ("N11", "N225", "N37", "N4", "N41", "Q09", "Q19", "Q30", "Q47", "Q49")),
        *("5/new", "6/new", "7/bootstrap"),
    ],
}
_SCRIPTS = [
    *("dev/check/0", "dev/example/0", "dev/init/stock-log", "1/init/stock-log", "2/init/nested_folders"),
    *(f"5/{kind}/{number}" for kind in ("checking", "example") for number in range(3)),
]


@dataclass(frozen=True)
class Record:
    """One task as upstream wrote it. A property raises `FileNotFoundError` if it needs a script that is not there."""

    id: str
    fields: Mapping[str, Any]
    scripts: Path

    @property
    def task(self) -> Task:
        return Task(self.id, self.fields["description"], self.fields["evaluation"].get("match"))

    @property
    def setup(self) -> Setup:
        create = self.fields.get("create")
        scripts = create.get("init", []) if isinstance(create, dict) else []  # Two tasks have a stray list here.
        return Setup([self._script(each) for each in _listed(scripts)], self.fields.get("start", ""))

    @property
    def example(self) -> Script | None:
        written = self.fields["evaluation"].get("example") or self.fields.get("example")
        return self._script(written) if written else None

    @property
    def checks(self) -> list[Script | Comparison]:
        evaluation = self.fields["evaluation"]
        written = [] if "match" in evaluation else _listed(evaluation["check"])
        return [self._check(evaluation["example"] if each is None else each) for each in written]

    def _check(self, written: Any) -> Script | Comparison:
        stock = COMPARISONS.get(written.get("file", "")) if isinstance(written, dict) else None
        return stock or self._script(written)

    def _script(self, written: Any) -> Script:
        if isinstance(written, str):
            return Script(written)
        code = written["code"] if "code" in written else (self.scripts / written["file"]).read_text(encoding="utf-8")
        return Script(code, written.get("language", "bash"))


def records(folder: Path, split: str) -> Iterator[Record]:
    for name in _TASK_FILES[split]:
        group, _, stem = name.partition("/")
        prefix = f"std-00{group}-{stem}" if stem else "dev-001-dev"
        written = json.loads((folder / _ROOT / f"data/{name}.json").read_text(encoding="utf-8-sig"))
        for place, fields in enumerate(_listed(written)):
            yield Record(f"{prefix}-{place:05}", fields, folder / _ROOT / "scripts" / group)


def load(folder: Path, split: str, seed: int, options: Mapping[str, Any]) -> Suite:
    tasks, setups, checks, unavailable = [], {}, {}, 0
    for record in records(folder, split):
        try:
            setups[record.id], checks[record.id] = record.setup, record.checks
            tasks.append(record.task)
        except FileNotFoundError:
            unavailable += 1
    if unavailable:
        log.warning(
            "%d of %d tasks are unavailable, because they need AgentBench's shell scripts. "
            "Get those with: forestep data fetch os --data %s",
            unavailable,
            unavailable + len(tasks),
            folder.parent,
        )
    return Suite(
        tasks,
        benchmark={"unavailable tasks": unavailable} if unavailable else None,
        world=EnvironmentFactory.of(Computer, options, setups, agentbench.RULES),
        scorer=Checks(checks),
        max_steps=8,
        check=lambda: Sandbox().check(),
    )


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


BENCHMARK = Benchmark(
    "os",
    list(agentbench.SPLITS),
    [
        Download(
            agentbench.SOURCE,
            [f"{_ROOT}/data/{name}.json" for names in _TASK_FILES.values() for name in names],
            "219dfc3cacc20fdd66ee130235404086d311adfd099b8fbd751239db290fadea",
        ),
        Download(
            agentbench.SOURCE,
            [f"{_ROOT}/scripts/{name}.sh" for name in _SCRIPTS],
            "f60b8eb26324daf4def253ee3ae24697e83c4457b7eff9b93709c4935abef4f5",
        ),
    ],
    load,
    folder=agentbench.FOLDER,
)

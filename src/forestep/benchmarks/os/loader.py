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
from forestep.benchmarks.os.scorer import COMPARISONS, Checks, Comparison
from forestep.benchmarks.os.world import Computer, Script, Setup
from forestep.benchmarks.suite import Suite
from forestep.core.task import Task
from forestep.environments.factory import EnvironmentFactory
from forestep.tools.sandbox.sandbox import Sandbox

log = logging.getLogger("forestep")

_ROOT = "data/os_interaction"
_TASK_FILES = {
    "dev": ["dev"],
    "test": [
        "1/stock",
        "2/environment",
        "3/ac",
        *(f"4/{name}" for name in ("N11", "N225", "N37", "N4", "N41", "Q09", "Q19", "Q30", "Q47", "Q49")),
        "5/new",
        "6/new",
        "7/bootstrap",
    ],
}
_SCRIPTS = [
    "dev/check/0",
    "dev/example/0",
    "dev/init/stock-log",
    "1/init/stock-log",
    "2/init/nested_folders",
    *(f"5/checking/{number}" for number in range(3)),
    *(f"5/example/{number}" for number in range(3)),
]


@dataclass(frozen=True)
class UpstreamTask:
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
        return Setup([self._script(script) for script in _as_list(scripts)], self.fields.get("start", ""))

    @property
    def example(self) -> Script | None:
        entry = self.fields["evaluation"].get("example") or self.fields.get("example")
        return self._script(entry) if entry else None

    @property
    def checks(self) -> list[Script | Comparison]:
        evaluation = self.fields["evaluation"]
        if "match" in evaluation:
            return []
        checks = []
        for entry in _as_list(evaluation["check"]):
            if entry is None:  # Upstream's way to say: run the example, whose output is the expected value.
                entry = evaluation["example"]
            checks.append(self._check(entry))
        return checks

    def _check(self, entry: Any) -> Script | Comparison:
        if isinstance(entry, dict) and entry.get("file") in COMPARISONS:
            return COMPARISONS[entry["file"]]
        return self._script(entry)

    def _script(self, entry: Any) -> Script:
        if isinstance(entry, str):
            return Script(entry)
        code = entry["code"] if "code" in entry else (self.scripts / entry["file"]).read_text(encoding="utf-8")
        return Script(code, entry.get("language", "bash"))


def records(folder: Path, split: str) -> Iterator[UpstreamTask]:
    for name in _TASK_FILES[split]:
        group, _, stem = name.partition("/")
        prefix = f"std-00{group}-{stem}" if stem else "dev-001-dev"
        entries = json.loads((folder / _ROOT / f"data/{name}.json").read_text(encoding="utf-8-sig"))
        for index, fields in enumerate(_as_list(entries)):
            yield UpstreamTask(f"{prefix}-{index:05}", fields, folder / _ROOT / "scripts" / group)


def load(folder: Path, split: str, seed: int, options: Mapping[str, Any]) -> Suite:
    tasks = []
    setups = {}
    checks = {}
    unavailable = 0
    for record in records(folder, split):
        try:
            setups[record.id] = record.setup
            checks[record.id] = record.checks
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


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


BENCHMARK = Benchmark(
    "os",
    list(agentbench.SPLITS),
    [
        Download(
            agentbench.SOURCE,
            [f"{_ROOT}/data/{name}.json" for name in _TASK_FILES["dev"] + _TASK_FILES["test"]],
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

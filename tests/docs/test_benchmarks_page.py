"""The opening example of docs/benchmarks.md, and its table."""

import re

from forestep.benchmarks.benchmark import BENCHMARKS
from forestep.runs.reader import RunReader
from tests.support.manual import blocks, run_shell
from tests.support.needs import REPOSITORY
from tests.support.server import says


def test_five_mazes_are_played_by_each_strategy_with_the_benchmarks_options(server, tmp_path, monkeypatch):
    monkeypatch.setenv("FORESTEP_MODEL", "openai:m")
    server.script = lambda body: says("Action: red")
    run_shell(blocks("benchmarks.md", "sh")[0], monkeypatch)
    with RunReader(tmp_path / "runs/maze") as run:
        strategies = [variant.strategy.name for variant in run.variants()]
        outcomes = list(run.outcomes())
    assert strategies[0] == "act"
    assert re.match(r"act\+bfs.*:width=2\b", strategies[1])
    assert len(outcomes) == 10
    assert all(outcome.score is not None and not outcome.is_error for outcome in outcomes)


def test_the_table_lists_every_benchmark():
    page = (REPOSITORY / "docs/benchmarks.md").read_text(encoding="utf-8")
    assert set(re.findall(r"^\| `(\w+)` \|", page, re.MULTILINE)) == set(BENCHMARKS)

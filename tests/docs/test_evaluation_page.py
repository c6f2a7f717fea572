"""The examples of docs/evaluation.md."""

import csv
from collections import Counter
from pathlib import Path

import pytest

from forestep import load_report
from tests.support.manual import blocks, run_python, run_shell
from tests.support.server import says


@pytest.fixture(autouse=True)
def always_ten(server, monkeypatch):
    monkeypatch.setenv("FORESTEP_MODEL", "openai:m")
    server.script = lambda request: says("Final Answer: 10")


def test_the_opening_commands_compare_two_strategies_and_resume_for_free(server, monkeypatch):
    commands = blocks("evaluation.md", "sh")[0]
    run_shell(commands, monkeypatch)
    rows = list(csv.DictReader(Path("episodes.csv").read_text(encoding="utf-8-sig").splitlines()))
    assert list(Counter(row["variant"] for row in rows).values()) == [30, 30]
    assert {float(row["score"]) for row in rows} == {0, 1}

    paid = len(server.requests)
    run_shell(commands, monkeypatch)
    assert len(server.requests) == paid


def test_the_python_example_ships_the_winner(capsys):
    names = run_python(blocks("evaluation.md", "python")[0])
    report = load_report("runs/shop")
    assert len(report.episodes) == 60
    assert str(report.verdict) in capsys.readouterr().out
    assert names["shipped"].run_sync("How many customers are there?").answer == "10"

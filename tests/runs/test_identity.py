"""Edits to Forestep's own code leave a stored run resumable."""

import pytest

from forestep import Agent, ScriptedModel, evaluate_sync
from forestep.benchmarks.gsm8k import loader as gsm8k
from forestep.benchmarks.subquestions.world import Reasoning
from forestep.runs.writer import RunWriter
from tests.compatibility.scenarios import write_inputs


@pytest.fixture
def solve(tmp_path):
    write_inputs(tmp_path)
    model = ScriptedModel(lambda request: "The answer is 2.")

    def solve(**options):
        data = tmp_path / "data"
        return evaluate_sync(Agent(model), "gsm8k", "cot", limit=1, data=data, out=tmp_path / "run", **options)

    solve()
    return solve


def test_a_renamed_environment_class_is_the_same_run(solve, monkeypatch):
    monkeypatch.setattr(gsm8k, "Reasoning", type("SubQuestions", (Reasoning,), {"__module__": Reasoning.__module__}))
    assert [row.solved for row in solve().results] == [1]


def test_an_option_newer_than_the_run_is_accepted_at_its_default_alone(solve, tmp_path):
    newer_options = ["$.environment.samples", "$.limits.max_observation"]
    with RunWriter(tmp_path / "run") as run, run.writing() as db:
        db.execute("UPDATE variants SET setup = json_remove(setup, ?, ?)", newer_options)
    assert [row.solved for row in solve().results] == [1]
    assert len(solve(environment_options={"samples": 3}).results) == 2

"""What the first release stored still opens and resumes."""

import json
import shutil
from pathlib import Path

import pytest

from forestep import load_report
from forestep.runs.reader import RunReader
from tests.compatibility import record, scenarios
from tests.compatibility.restoring import assert_includes, layout, restore, rows

RECORDED = Path(__file__).with_name("format_1")
EXPECTED = json.loads((RECORDED / "expected.json").read_text())
every_scenario = pytest.mark.parametrize("scenario", scenarios.SCENARIOS, ids=lambda scenario: scenario.__name__)
REWORDED = [scenarios.tree_search_on_a_database, scenarios.own_functions, scenarios.one_question]
"""These have the user's tools. The prompts of benchmarks and environments are still those of the first release."""
SAME_PROMPTS = [scenario for scenario in scenarios.SCENARIOS if scenario not in REWORDED]


@pytest.fixture(autouse=True)
def inputs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    scenarios.write_inputs(tmp_path)


@every_scenario
def test_a_run_reports_the_same_figures(scenario):
    assert_includes(record.figures(restore(RECORDED, scenario.__name__)), EXPECTED["runs"][scenario.__name__])


@every_scenario
def test_a_finished_run_resumes_without_a_model_call_or_a_new_episode(scenario, server):
    folder = restore(RECORDED, scenario.__name__)
    query = "SELECT id, status, score, answer FROM episodes ORDER BY id"
    before = rows(folder, query)
    scenario(folder)
    assert server.requests == []
    assert rows(folder, query) == before


@pytest.mark.parametrize("scenario", SAME_PROMPTS, ids=lambda scenario: scenario.__name__)
def test_unfinished_episodes_are_rebuilt_from_the_journal_without_a_model_call(scenario, server):
    folder = restore(RECORDED, scenario.__name__)
    query = "SELECT id, status, score, answer, calls, steps FROM episodes JOIN traces ON id = episode ORDER BY id"
    before = rows(folder, query)
    rows(folder, "DELETE FROM episodes")
    rows(folder, "DELETE FROM traces")
    scenario(folder)
    assert server.requests == []
    assert_includes(with_steps_read(rows(folder, query)), with_steps_read(before))


@pytest.mark.parametrize("scenario", REWORDED, ids=lambda scenario: scenario.__name__)
def test_unfinished_episodes_with_reworded_prompts_run_to_the_same_steps(scenario, server):
    server.script = scenarios.reply
    folder = restore(RECORDED, scenario.__name__)
    query = "SELECT id, status, score, answer, calls, steps FROM episodes JOIN traces ON id = episode ORDER BY id"
    before = with_steps_read(rows(folder, query))
    for *_, steps in before:
        for step in steps:
            step.pop("model_calls", None)  # These are digests of the prompts.
    rows(folder, "DELETE FROM episodes")
    rows(folder, "DELETE FROM traces")
    scenario(folder)
    assert_includes(with_steps_read(rows(folder, query)), before)


def with_steps_read(episodes):
    return [[*episode[:-1], json.loads(episode[-1])] for episode in episodes]


def test_a_command_without_out_finds_the_folder_that_it_chose_then(server):
    folder = restore(RECORDED, "without_naming_a_folder", EXPECTED["chosen_folder"])
    assert scenarios.without_naming_a_folder() == folder
    assert server.requests == []


def test_a_judged_run_opens_whole():
    folder = restore(RECORDED, "judged")
    report = load_report(folder)
    (row,), (episode,) = report.results, report.episodes
    assert row.solved == 1
    assert row.oracle is True
    assert row.usage.calls == 4
    assert episode.extracted == "2"
    assert [(each.metric, each.mean) for each in report.planning] == [("direction", 3)]
    with RunReader(folder) as run:
        graph, last = run.trace(episode.id)
        calls = run.model_calls(episode.id)
    assert [step.kind for step in graph] == ["task", "step", "answer", "reflection", "answer"]
    assert graph[1].calls[0].observation == "2"
    assert graph[1].surprise is True
    assert graph[1].predictions[0].plan == "answer"
    assert last.answer == "2"
    assert calls[-1][1].text == "Final Answer: 2"
    assert "Plan: copy the sum." in calls[-1][0].messages[-1].content


def test_an_encoder_gives_the_same_tokens():
    assert record.soft_tokens(RECORDED / "encoder") == pytest.approx(EXPECTED["soft_tokens"], abs=1e-5)


@pytest.mark.usefixtures("small_model")
def test_training_resumes_from_its_checkpoint():
    encoder = shutil.copytree(RECORDED / "encoder", Path("encoder"))
    assert record.train_encoder(restore(RECORDED, "own_environment"), encoder) == []


def test_writing_to_a_run_migrates_it_to_the_layout_of_a_new_one():
    folder = restore(RECORDED, "gsm8k")
    assert layout(folder) == layout(Path("new"))
    assert_includes(record.figures(folder), EXPECTED["runs"]["gsm8k"])


def test_reading_a_run_leaves_it_as_it_was():
    folder = restore(RECORDED, "gsm8k")
    before = (folder / "run.sqlite").read_bytes()
    load_report(folder)
    assert (folder / "run.sqlite").read_bytes() == before

import json
import shutil
import subprocess
import sys

import pytest

from forestep import Agent, Call, ScriptedModel, evaluate_sync, load_report, read_tasks
from forestep.runs.reader import RunReader
from tests.support.cli import forestep, forestep_here
from tests.support.scripts import doubler
from tests.support.tools import add

WORKER = """
import asyncio, sys
from forestep import Agent, ScriptedModel

async def main():
    agent = Agent(ScriptedModel(lambda request: "Final Answer: hi"), record="live")
    await asyncio.gather(*(agent.run("The same question.") for _ in range(25)))

asyncio.run(main())
"""


@pytest.mark.heavy
def test_several_processes_record_into_one_run(tmp_path):
    command = [sys.executable, "-c", WORKER]
    workers = [subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) for _ in range(3)]
    assert [worker.communicate()[1] for worker in workers] == [""] * 3
    (row,) = load_report(tmp_path / "live").results
    assert row.episodes == 75
    assert row.pending == 0
    assert row.usage.calls == 75


def test_a_run_is_stored_whole_and_an_edited_agent_is_a_new_variant(tmp_path):
    agent = Agent(doubler(), [add], "act", record=tmp_path)
    result = agent.run_sync("Double 4")
    agent.replace(instructions="Be brief.").run_sync("Double 4")
    with RunReader(tmp_path) as run:
        first, second = run.outcomes()
        assert first.task == result.id
        assert first.variant != second.variant
        assert [reply.text for _, reply in run.model_calls(first.id)] == ["Action: add(4, 4)", "Final Answer: 8"]
        assert run.trace(first.id)[0][1].calls[0].observation == "8"


@pytest.mark.parametrize("obstacle", ["a file", "a damaged run", "an evaluation"])
def test_a_failure_to_record_is_logged_and_the_run_goes_on(tmp_path, caplog, obstacle):
    folder = tmp_path / "live"
    if obstacle == "a file":
        folder.write_text("")
    elif obstacle == "a damaged run":
        folder.mkdir()
        (folder / "run.sqlite").write_text("not a database, though long enough to be looked at")
    else:
        evaluate_sync(Agent(doubler(), [add], "act"), [("Double 1", 2)], out=folder)
    assert Agent(doubler(), [add], "act", record=folder).run_sync("Double 4").answer == "8"
    assert "could not be recorded" in caplog.text


def test_a_folder_that_was_moved_away_is_begun_again(tmp_path):
    agent = Agent(doubler(), [add], "act", record=tmp_path / "live")
    agent.run_sync("Double 1")
    shutil.move(tmp_path / "live", tmp_path / "old")
    agent.run_sync("Double 2")
    assert [episode.answer for episode in load_report(tmp_path / "old").episodes] == ["2"]
    assert [episode.answer for episode in load_report(tmp_path / "live").episodes] == ["4"]


@pytest.fixture(scope="module")
def live(tmp_path_factory):
    folder = tmp_path_factory.mktemp("live")

    def refund():
        return "Refunded."

    def reply(request):
        last = request.messages[-1].content
        if "Refund" in last:
            return Call("refund", {})
        return "Mumble." if "loud" in request.text else "Final Answer: =1+1"

    agent = Agent(ScriptedModel(reply), [refund], "act", record=folder, approve="pause")
    first = agent.run_sync("=SUM(A1) is what?")
    agent.run_sync("=SUM(A1) is what?")
    agent.run_sync('Say it "out loud",\nplease.', previous=first)
    agent.run_sync("Refund me.")
    return folder


def test_diagnose_reads_a_record_and_a_pause_is_no_failure(live):
    diagnosis = json.loads(forestep("diagnose", live, "--json").stdout)
    assert diagnosis["episodes"] == 4
    assert [group["kind"] for group in diagnosis["groups"]] == ["unusable_replies"]


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "json", "yaml"])
def test_episodes_become_tasks_with_their_turns_and_no_answer(live, tmp_path, suffix, capsys):
    file = tmp_path / f"tasks.{suffix}"
    assert not forestep_here("tasks", live, "--out", file)
    assert "Wrote 3 tasks" in capsys.readouterr().out
    tasks = read_tasks(file)
    assert [task.question for task in tasks] == ["=SUM(A1) is what?", "=SUM(A1) is what?", "Refund me."]
    assert [task.turns for task in tasks] == [None, ('Say it "out loud",\nplease.',), None]
    assert [task.answer for task in tasks] == [None] * 3
    assert suffix != "csv" or ',"=' not in file.read_text()


def test_tasks_are_never_overwritten_and_can_be_only_the_failures(live, tmp_path):
    (tmp_path / "mine.csv").write_text("my answers")
    assert "already there" in forestep("tasks", live, "--out", tmp_path / "mine.csv").stderr
    assert (tmp_path / "mine.csv").read_text() == "my answers"
    (task,) = json.loads(forestep("tasks", live, "--failed", "--json").stdout)
    assert len(task["turns"]) == 1

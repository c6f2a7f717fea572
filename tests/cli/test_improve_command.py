import json
import shutil
from pathlib import Path

import pytest

from tests.support.cli import forestep, forestep_here
from tests.support.learner import learner_reply
from tests.support.server import says

IMPROVE = ["improve", "tasks.csv", "--agent", "agent.yaml", "--out", "better", "--methods", "examples"]


@pytest.fixture
def project(tmp_path, server):
    def reply(body):
        prompt = "\n".join(message["content"] or "" for message in body["messages"])
        return says(learner_reply(prompt, int(prompt.rpartition("Question: Double ")[2].split()[0])))

    server.script = reply
    folder = tmp_path / "project"
    folder.mkdir()
    rows = "".join(f"Double {number},{2 * number}\n" for number in range(1, 61))
    (folder / "tasks.csv").write_text(f"question,answer\n{rows}")
    (folder / "sums.py").write_text("from forestep import tool\n\n@tool(read_only=True)\ndef one() -> int: return 1\n")
    (folder / "agent.yaml").write_text("model: openai:gpt-4o-mini\nstrategy: act\ntool_calls: text\ntools: [sums.py]\n")
    return folder


def test_the_result_is_printed_repeated_for_free_and_works_when_the_project_is_moved(project, server, tmp_path):
    estimate = json.loads(forestep(*IMPROVE, "--dry-run", "--json", cwd=project).stdout)
    assert server.requests == []
    assert not (project / "better").exists()

    done = forestep(*IMPROVE, cwd=project)
    assert done.returncode == 0, done.stderr
    assert "Adopted examples" in done.stdout
    assert "95% interval" in done.stdout
    calls = len(server.requests)
    assert calls == estimate["episodes"]

    result = json.loads(forestep(*IMPROVE, "--json", cwd=project).stdout)
    assert len(server.requests) == calls
    assert result["adopted"] is True
    assert result["after"] == 1
    assert result["agent"] == "better/agent.yaml"
    assert result["usage"]["calls"] == calls
    assert result.keys() >= {"method", "before", "test_tasks", "interval", "p_value"}

    shutil.move(project, tmp_path / "elsewhere")
    ran = forestep("run", "Double 101", "--agent", "elsewhere/better/agent.yaml", "--json", cwd=tmp_path)
    assert json.loads(ran.stdout)["answer"] == "202"


def test_the_output_names_a_candidate_that_was_not_adopted_and_says_when_nothing_was_tested(
    project, server, monkeypatch, capsys
):
    monkeypatch.chdir(project)
    Path("tasks.csv").write_text("question,answer\n" + "".join(f"Coin {number},{number % 2}\n" for number in range(30)))
    server.script = lambda body: says("Final Answer: 1")
    command = ["improve", "tasks.csv", "--agent", "agent.yaml", "--out", "better"]
    assert forestep_here(*command, "--methods", "examples") == 0
    assert "The candidate that was not adopted is in better/candidate.yaml." in capsys.readouterr().out
    assert forestep_here(*command, "--export", "chats.jsonl") == 0
    assert "was not run on the test tasks" in capsys.readouterr().out


def test_a_limit_on_cost_stops_it_with_advice(project, server):
    done = forestep(
        *IMPROVE, "--model-option", "prices=openai", "--max-cost", "0.0001", "--concurrency", "1", cwd=project
    )
    assert done.returncode == 1
    assert "Raise it" in done.stderr
    assert len(server.requests) < 10

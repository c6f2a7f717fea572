import json
import signal
import subprocess
import time

import pytest

from tests.support.cli import COMMAND, forestep
from tests.support.needs import REPOSITORY
from tests.support.server import HANG, call, error, says

CHECKS = """
def make_tools():
    notes = []
    def note(text: str) -> int:
        notes.append(text)
        return len(notes)
    return [note]

def verify(answer):
    return answer == "1"

def score(answer, expected):
    return answer == expected
"""


@pytest.fixture
def command(server, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "tasks.csv").write_text("Question;Answer\nFirst [bold]?;1\nSecond?;0044\n")
    (tmp_path / "checks.py").write_text(CHECKS)
    server.script = lambda body: says("Final Answer: 1")
    return ["eval", "tasks.csv", "--model", "openai:m", "--out", "run"]


def test_tasks_shows_what_was_read(command):
    assert json.loads(forestep("tasks", "tasks.csv", "--json").stdout)[1] == {
        "id": "2",
        "question": "Second?",
        "answer": "0044",
    }
    assert "First [bold]?" in forestep("tasks", "tasks.csv").stdout


def test_eval_resumes_and_report_agrees(command, server):
    flags = ["--strategy", "react,act", "--strategy", "react+retry:feedback=oracle"]
    first = json.loads(forestep(*command, *flags, "--json").stdout)
    assert [(row["tasks"], row["solved"], row["score"], row["errors"]) for row in first["results"]] == [
        (2, 1, 0.5, 0)
    ] * 3
    assert first["comparisons"][0].keys() >= {"a", "b", "difference", "interval", "p_value"}
    server.requests.clear()
    again = forestep(*command, *flags)
    assert again.returncode == 0
    assert server.requests == []
    assert all(text in again.stdout for text in ("too close to call", "A to C*", "reads the expected answer"))
    assert json.loads(forestep("report", "run", "--json", "--csv", "all.csv").stdout) == first


def test_dry_run_bounds_the_calls_and_touches_nothing(command, server, tmp_path):
    flags = ["-s", "react,vote:samples=2,reflexion:trials=2", "--max-steps", 2, "--repeats", 2]
    plan = json.loads(forestep(*command, *flags, "--dry-run", "--json").stdout)
    assert plan["episodes"] == 12
    assert server.requests == []
    assert (tmp_path / "run").exists() is False

    def slowest(body):
        if "tools" not in body:
            return says("Verdict: wrong")
        return (
            says("1") if body["messages"][-1]["role"] == "tool" else says(None, call("calculator", {"expression": "1"}))
        )

    server.script = slowest
    forestep(*command, *flags)
    assert len(server.requests) == plan["most_calls"] == 4 * (2 + 4 + 6)


def test_one_file_may_hold_the_factory_the_verifier_and_the_scorer(command, server):
    server.script = lambda body: (
        says(last["content"])
        if (last := body["messages"][-1])["role"] == "tool"
        else says(None, call("note", {"text": "x"}))
    )
    done = forestep(
        *command, "-s", "reflexion", "--tools", "checks.py", "--verify", "checks.py", "--scorer", "checks.py", "--json"
    )
    assert [each["function"]["name"] for each in server.requests[0]["tools"]] == ["note", "final_answer"]
    assert json.loads(done.stdout)["results"][0]["solved"] == 1
    assert len(server.requests) == 4


def test_own_environment_comes_from_a_file(command, server):
    server.script = lambda body: says("Action: guess 1")
    done = forestep(*command, "--env", REPOSITORY / "examples/guessing.py", "--env-option", "highest=1", "--json")
    assert [row["solved"] for row in json.loads(done.stdout)["results"]] == [2, 2]


def test_service_errors_exit_with_1_and_are_shown(command, server):
    server.script = lambda body: error(401, "Bad key.")
    done = forestep(*command)
    assert done.returncode == 1
    assert ("(4)" in done.stdout) is True
    assert ("Bad key" in done.stdout) is True


def test_a_run_in_which_nothing_could_be_scored_exits_with_1(command, tmp_path):
    (tmp_path / "broken.py").write_text("def score(answer):\n    raise RuntimeError('bug')\n")
    done = forestep(*command, "--scorer", "broken.py")
    assert done.returncode == 1
    assert "No episode could be scored" in done.stderr
    assert "RuntimeError: bug" in done.stdout


@pytest.mark.parametrize("flags", [[], ["--dry-run"]])
def test_a_strategy_is_printed_as_it_was_written_and_once_in_full(command, flags):
    done = forestep(*command, "-s", "react+vote:samples=2,react+vote:samples=3", *flags)
    printed = done.stdout + done.stderr
    assert printed.count("react+vote:samples=2:temperature=0.7") == 1
    assert printed.count("react+vote:samples=2") > 1
    assert printed.count("temperature") == 2


def test_second_process_is_refused_and_ctrl_c_can_be_resumed(command, server):
    server.script = [says("Final Answer: 1"), HANG, says("Final Answer: 0044")]
    command += ["-s", "react", "--concurrency", "1"]
    with subprocess.Popen([*COMMAND, *command]) as process:
        while len(server.requests) < 2 and process.poll() is None:
            time.sleep(0.02)
        second = forestep(*command)
        process.send_signal(signal.SIGINT)
    assert process.returncode == 130
    assert second.returncode == 2
    assert ("Another process" in second.stderr) is True
    assert json.loads(forestep(*command, "--json").stdout)["results"][0]["solved"] == 2


def test_run_saves_in_the_same_format_and_replays(command, server):
    answers = [forestep("run", question, "-m", "openai:m", "--out", "one").stdout for question in ("A?", "A?", "B?")]
    assert answers == ["1\n"] * 3
    assert len(server.requests) == 2
    (row,) = json.loads(forestep("report", "one", "--json").stdout)["results"]
    assert row["tasks"] == 2
    assert row["score"] is None
    assert row["usage"]["calls"] == 2
    assert "nothing has been scored" in forestep("report", "one").stdout


def test_dry_run_bounds_the_calls_of_the_example_environment(server, tmp_path):
    server.script = lambda request: says("Rating: 5")
    (tmp_path / "tasks.csv").write_text("question\nFind my number.\n")
    world = ["--env", REPOSITORY / "examples/guessing.py", "-s", "act+bfs:depth=1"]
    command = ["eval", tmp_path / "tasks.csv", "-m", "openai:m", *world, "--out", tmp_path / "run", "--json"]
    bound = json.loads(forestep(*command, "--dry-run").stdout)["most_calls"]
    forestep(*command)
    assert 0 < len(server.requests) <= bound

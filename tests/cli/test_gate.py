import json
from pathlib import Path
from xml.etree import ElementTree

import pytest
from typer.testing import CliRunner

from forestep import UsageError
from forestep.cli import app
from tests.support.cli import forestep
from tests.support.quiz import missing, take_quiz
from tests.support.server import call, error, says

STORE = """
def make_tools():
    def refund(order: int) -> str:
        return "Refunded."
    return [refund]
"""


def in_process(command):
    return CliRunner().invoke(app, command.split(), catch_exceptions=False)


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    take_quiz(missing(1), folder / "main")
    take_quiz(missing(2, 3), folder / "edited")
    return folder


@pytest.fixture
def report(runs, monkeypatch):
    """Runs `forestep report edited` in this process, which is quicker."""
    monkeypatch.chdir(runs)
    return lambda flags: in_process(f"report edited {flags}")


@pytest.mark.parametrize(
    ("flags", "status"),
    [
        ("", 0),
        ("--min-score 0.8", 0),
        ("--min-score 80%", 0),
        ("--min-score 81%", 3),
        ("--baseline main", 0),
        ("--baseline main --max-broken 2", 0),
        ("--baseline main --max-broken 1", 3),
        ("--baseline edited", 3),
    ],
)
def test_report_exits_with_3_when_the_gate_fails(report, flags, status):
    assert report(flags).exit_code == status


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--min-score 80", "with a percent sign"),
        ("--min-score high", "from 0 to 1"),
        ("--max-broken 0", "Add --baseline"),
        ("--markdown - --json", "both need standard output"),
        ("--junit -", "needs a file"),
        ("--junit no/such.xml", "a folder that exists"),
        ("--by colour", "Choose from: topic"),
    ],
)
def test_bad_flags_are_refused(report, flags, message):
    with pytest.raises(UsageError, match=message):
        report(flags)


def test_markdown_can_have_standard_output_to_itself(report):
    done = report("--min-score 0.9 --markdown -")
    assert done.stdout.startswith("## Gate failed\n")
    assert "FAIL" not in done.stdout
    assert "FAIL" in done.stderr


def test_a_failed_gate_still_prints_json_and_writes_its_files(runs, tmp_path):
    files = ["--markdown", tmp_path / "summary.md", "--junit", tmp_path / "junit.xml"]
    done = forestep(
        "report", "edited", "--baseline", "main", "--max-broken", 0, "--by", "topic", "--json", *files, cwd=runs
    )
    contents = json.loads(done.stdout)
    assert done.returncode == 3
    assert contents["gate"]["passed"] is False
    assert contents["gate"]["checks"][0]["broken"] == ["q2", "q3"]
    assert [score["category"] for score in contents["by"]["scores"]] == ["odd", "even"]
    assert "fixed 1 (q1), broke 2 (q2, q3)" in (tmp_path / "summary.md").read_text()
    assert ElementTree.parse(tmp_path / "junit.xml").getroot().get("failures") == "3"


def support_agent(body):
    """It refunds every order, unless its policy says never."""
    if body["messages"][-1]["role"] == "tool" or "Never" in body["messages"][0]["content"]:
        return says("That is all.")
    order = int(body["messages"][-1]["content"].split()[-1])
    return says(None, call("refund", {"order": order}))


@pytest.fixture
def evaluate(server, tmp_path, monkeypatch):
    """Evaluates a policy on two refunds that are due, and three that are not."""
    monkeypatch.chdir(tmp_path)
    server.script = support_agent
    tasks = []
    for order in range(1, 6):
        calls = [{"tool": "refund", "args": {"order": order}}] if order <= 2 else []
        tasks.append({"id": f"order-{order}", "question": f"Refund order {order}", "expected_calls": calls})
    Path("tasks.json").write_text(json.dumps(tasks))
    Path("store.py").write_text(STORE)
    Path("agent.yaml").write_text("model: openai:m\nstrategy: react\ninstructions_file: policy.md\ntools: [store.py]")

    def evaluate(policy, flags=""):
        Path("policy.md").write_text(policy)
        return in_process(f"eval tasks.json --agent agent.yaml --out shop {flags}")

    return evaluate


def test_an_edit_that_scores_higher_but_breaks_both_refunds_fails_the_gate(evaluate):
    assert evaluate("Be fair.").exit_code == 0
    edited = evaluate("Never refund.", "--baseline shop --max-broken 0 --min-score 0.6")
    assert edited.exit_code == 3
    assert "fixed 3 (order-3, order-4, order-5), broke 2 (order-1, order-2)" in edited.stdout
    assert "It broke 2 tasks that instructions v1 solved (order-1, order-2). But it fails the gate." in edited.stdout
    assert 'Broke order-1: Missing write: refund({"order": 1}).' in edited.stdout
    assert "An agent that does nothing would meet this minimum." in edited.stdout
    assert "winner" not in edited.output
    assert in_process("report shop --baseline shop --max-broken 0").exit_code == 3
    assert evaluate("Be fair.", "--min-score 0.6").exit_code == 3


@pytest.mark.parametrize(
    ("flags", "message"),
    [("--baseline nowhere", "Cannot use the baseline"), ("--by colour", "no column"), ("--max-broken 0", "--baseline")],
)
def test_eval_refuses_bad_flags_before_it_calls_a_model(evaluate, server, flags, message):
    with pytest.raises(UsageError, match=message):
        evaluate("Be fair.", flags)
    assert server.requests == []


def test_eval_refuses_a_baseline_with_other_tasks_before_it_calls_a_model(evaluate, server):
    take_quiz(missing(), "quiz", count=1)
    with pytest.raises(UsageError, match="none of these tasks"):
        evaluate("Be fair.", "--baseline quiz")
    assert server.requests == []


def test_after_an_outage_eval_exits_with_1_and_report_fails_the_gate(evaluate, server):
    server.script = lambda body: error(503, "Down.")
    done = evaluate("Be fair.", "--min-score 0 --limit 1")
    assert done.exit_code == 1
    assert "Gate failed" in done.stdout
    assert in_process("report shop --min-score 0").exit_code == 3

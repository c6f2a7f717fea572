"""Several task files make one evaluation, and a task stays the same task as files come and go."""

from pathlib import Path

import pytest

from forestep import Agent, Gate, RunContext, ScriptedModel, UsageError, evaluate_sync, load_report
from forestep.evaluation.suites import open_suite
from tests.support import orders
from tests.support.cli import forestep_here


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("birds.csv").write_text("question,answer\nSay owl,owl\nSay wren,wren\n")
    Path("trees.yaml").write_text("- {id: 1, input: Say elm, target: elm}\n")
    Path("fish.jsonl").write_text('{"question": "Say cod", "answer": "cod"}\n')
    Path("echo.py").write_text("def echo(question):\n    return question.split()[-1]\n")


def ids(*files):
    return [task.id for task in open_suite(files, None, None, 0, None).tasks]


def test_ids_depend_neither_on_the_order_nor_on_the_other_files():
    assert ids("birds.csv") == ["1", "2"]
    assert ids("birds.csv", "trees.yaml") == ["birds:1", "birds:2", "trees:1"]
    assert ids("fish.jsonl", Path("trees.yaml").resolve(), "./birds.csv") == ["fish:1", "trees:1", "birds:1", "birds:2"]


def test_files_of_one_name_go_by_their_paths():
    Path("old").mkdir()
    Path("old/birds.csv").write_text("question\nSay dodo\n")
    assert ids("old/birds.csv", "birds.csv", "fish.jsonl") == [
        "old/birds.csv:1",
        "birds.csv:1",
        "birds.csv:2",
        "fish:1",
    ]


@pytest.mark.parametrize(
    ("other", "problem"),
    [("./birds.csv", "given twice"), ("gone.csv", "gone.csv is not a task file"), ("db", "no benchmark or folder")],
)
def test_what_cannot_stand_beside_a_file_is_refused(other, problem):
    with pytest.raises(UsageError, match=problem):
        ids("birds.csv", other)


def test_the_command_scores_by_file_and_an_added_file_joins_the_run(capsys):
    assert not forestep_here("eval", "birds.csv", "trees.yaml", "--agent", "echo.py:echo")
    assert not forestep_here("eval", "fish.jsonl", "trees.yaml", "birds.csv", "--agent", "echo.py:echo")
    (folder,) = Path("runs").iterdir()
    scores = load_report(folder).scores_by("task_file").scores
    assert {score.category: score.solved for score in scores} == {"birds": 2, "trees": 1, "fish": 1}
    assert not forestep_here("tasks", "birds.csv", "fish.jsonl")
    assert "fish:1" in capsys.readouterr().out


def test_the_files_name_is_no_dep():
    seen = []

    def look(context: RunContext) -> str:
        seen.append(dict(context.deps))
        return "Nothing."

    agent = Agent(ScriptedModel(["Action: look()", "Final Answer: owl"]), [look], "act")
    evaluate_sync(agent, ["birds.csv", "trees.yaml"], limit=1, allow_writes=True)
    assert seen == [{}]


def test_the_gate_pairs_a_files_tasks_once_another_file_stands_beside_it():
    evaluate_sync(lambda question: "owl", "birds.csv", out="before")
    report = evaluate_sync(lambda question: "wren", ["trees.yaml", "birds.csv"])
    (check,) = Gate(baseline="before", max_broken=0).check(report).checks
    assert (check.passed, check.broken, check.fixed) == (False, ["birds:1"], ["birds:2"])
    assert check.reasons.keys() == {"birds:1", "birds:2"}
    assert not forestep_here("eval", "birds.csv", "trees.yaml", "--agent", "echo.py:echo", "--baseline", "before")


def test_the_gate_pairs_tasks_that_have_only_expected_calls_and_still_misses_a_file_that_was_dropped():
    Path("shop.yaml").write_text("- {question: Refund 7., expected_calls: [{tool: refund, args: {order: 7}}]}\n")
    Path("more.yaml").write_text("- {question: Hello., expected_calls: []}\n")
    agent = Agent(ScriptedModel(orders.clerk), strategy="act", make_tools=orders.make_tools, state=orders.state)
    alone = evaluate_sync(agent, "shop.yaml", out="alone")
    both = evaluate_sync(agent, ["shop.yaml", "more.yaml"], out="both")
    assert Gate(baseline="alone", max_broken=0).check(both)
    assert "lacks, or has reworded, 1 task that the baseline solved (more:1)" in str(Gate(baseline="both").check(alone))

import pytest

from forestep import Agent, ReAct, ScriptedModel, UsageError, evaluate_sync
from tests.support.manual import blocks, run_python
from tests.support.server import says


@pytest.fixture
def example():
    return blocks("strategies.md", "python")[1]


def test_the_opening_example_tries_again_with_the_checks_reason(server, monkeypatch, capsys):
    monkeypatch.setenv("FORESTEP_MODEL", "openai:m")

    def reply(body):
        if "digits only" in str(body):
            return says("Final Answer: 391" if body.get("tools") else "I must answer with digits only.")
        return says("Final Answer: It is 391.")

    server.script = reply
    run_python(blocks("strategies.md", "python")[0])
    assert capsys.readouterr().out == "391\n"


def test_the_documented_search_keeps_the_shortest_path(example):
    result = run_python(example)["result"]
    assert result.answer == "42"
    assert result.strategy == "react+shortest:paths=2:temperature=0.7"
    assert [step.parent for step in result.graph] == [None, 0, 1, 0]


def test_the_documented_search_refuses_a_tool_that_writes(example):
    def refund() -> str:
        return "Refunded."

    with pytest.raises(UsageError, match="refund may"):
        Agent(ScriptedModel([]), [refund], [ReAct(), run_python(example)["Shortest"]()]).run_sync("Refund it.")


def test_an_edited_search_is_a_new_variant(example, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "first_search.py").write_text(example)
    (tmp_path / "edited_search.py").write_text(example.replace("step.depth", "(step.depth, step.id)"))

    def evaluate(module):
        agent = Agent(ScriptedModel(lambda request: "Final Answer: 2"))
        strategy = [ReAct(), __import__(module).Shortest()]
        return evaluate_sync(agent, [("1 + 1?", 2)], [strategy], out=tmp_path / "run")

    assert evaluate("first_search").results[0].usage.calls == 3
    assert [row.name for row in evaluate("edited_search").results] == ["code v1", "code v2"]

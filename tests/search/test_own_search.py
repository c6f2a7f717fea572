import re
import runpy

import pytest

from forestep import BFS, Agent, ReAct, ScriptedModel, evaluate_sync
from tests.support.needs import REPOSITORY


@pytest.fixture
def example():
    page = (REPOSITORY / "docs/own-search.md").read_text(encoding="utf-8")
    return re.search(r"```python\n(.*?)```", page, re.DOTALL)[1]


def test_the_documented_search_keeps_the_shortest_path(example, tmp_path):
    (tmp_path / "example.py").write_text(example)
    result = runpy.run_path(str(tmp_path / "example.py"))["result"]
    assert result.answer == "42"
    assert [step.parent for step in result.graph] == [None, 0, 1, 0]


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


def test_a_new_option_changes_a_strategys_text_only_when_it_is_set():
    class Later(BFS):
        patience: int = 2

    assert str(Later()) == str(BFS())
    assert "patience=3" in str(Later(patience=3))

"""The examples and tables of docs/agents.md."""

from typing import get_args

from forestep.agent.settings import OPTIONS
from forestep.core.errors import Status
from tests.support.manual import blocks, run_python
from tests.support.needs import REPOSITORY
from tests.support.server import call, says


def test_the_opening_agent_answers_from_its_tool(server, monkeypatch, capsys):
    monkeypatch.setenv("FORESTEP_MODEL", "openai:m")
    server.script = [says(None, call("find_order", {"customer": "Ana"})), says("Final Answer: 41.0")]
    run_python(blocks("agents.md", "python")[0])
    assert capsys.readouterr().out == "41.0 answered\n"
    assert "41.0" in server.requests[-1]["messages"][-1]["content"]


def test_the_typed_agent_refunds_and_reports_its_events(capsys):
    names = run_python(blocks("agents.md", "python")[1])
    assert names["first"].steps[0].calls[0].observation == "refunded"
    assert set(capsys.readouterr().out.split()) == {"model_call", "step_added", "tool_call"}


def test_the_tables_name_every_option_and_status():
    tables = (REPOSITORY / "docs/agents.md").read_text(encoding="utf-8").partition("## Results")[2]
    assert [name for name in [*OPTIONS, *get_args(Status)] if f"`{name}`" not in tables] == []

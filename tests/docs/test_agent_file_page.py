"""The example and the keys of docs/agent-file.md."""

from pathlib import Path

from forestep.agent.settings import OPTIONS
from forestep.agent_file.keys import KEYS
from tests.support.manual import blocks, run_shell
from tests.support.needs import REPOSITORY
from tests.support.server import call, says
from tests.support.streams import streamed

PAGE = "agent-file.md"


def test_the_opening_file_runs_with_its_instructions_and_tools(server, monkeypatch, capsys):
    monkeypatch.setenv("FORESTEP_MODEL", "openai:m")
    Path("agent.yaml").write_text(blocks(PAGE, "yaml")[0])
    Path("store.py").write_text(blocks(PAGE, "python")[0])
    server.script = [streamed(says(None, call("order_status", {"order": 118}))), streamed(says("Final Answer: sent"))]
    run_shell(blocks(PAGE, "sh")[0], monkeypatch)
    assert capsys.readouterr().out == "sent\n"
    system, *_, result = server.requests[-1]["messages"]
    assert "Answer questions about the shop's orders." in system["content"]
    assert result["content"].startswith("sent")


def test_the_page_names_every_key_that_is_no_option_of_agent():
    page = (REPOSITORY / "docs" / PAGE).read_text(encoding="utf-8")
    assert [key for key in KEYS if key not in OPTIONS and f"`{key}`" not in page] == []

"""`forestep init`, and the tutorial that starts with it."""

import re
from pathlib import Path

from tests.support.cli import forestep_here
from tests.support.manual import blocks, run_shell
from tests.support.server import call, says


def shop_assistant(body):
    """Knows nothing but what its instructions and its tool tell it."""
    system, last = body["messages"][0], body["messages"][-1]
    if last["role"] == "tool":
        question = [message["content"] for message in body["messages"] if message["role"] == "user"][-1]
        field = re.search("item|city|status|total", question)[0]
        value = re.search(rf'"{field}":"?([\w.]+)', last["content"])[1]
        return says(f"Final Answer: {value}")
    if "courier" in last["content"]:
        courier = re.search(r"the courier (\w+)", system["content"])
        return says(f"Final Answer: {courier[1] if courier else 'Lisbon Courier'}")
    order = re.search(r"order (\d+)", last["content"])
    return says(None, call("find_order", {"number": int(order[1])}))


def test_the_tutorial_goes_from_a_failing_gate_to_a_passing_one(server, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("FORESTEP_MODEL", "openai:m")
    server.script = shop_assistant
    run_shell("".join(blocks("tutorial.md", "sh")), monkeypatch)
    printed = capsys.readouterr().out
    assert re.findall(r"Gate (\w+)\.", printed) == ["passed", "failed", "passed", "passed"]
    for shown in blocks("tutorial.md", "text"):
        assert shown in printed
    assert "fixed 1 (courier)" in printed
    assert "Swiftpost" in Path("runs/shop/agent.yaml").read_text()
    assert Path("summary.md").is_file()


def test_init_writes_nothing_where_one_of_its_files_exists(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("tasks.csv").write_text("mine")
    assert forestep_here("init") == 2
    assert "already has tasks.csv" in capsys.readouterr().err
    assert [file.name for file in tmp_path.iterdir()] == ["tasks.csv"]
    assert Path("tasks.csv").read_text() == "mine"

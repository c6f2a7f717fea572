"""The examples of docs/tools.md."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from forestep import Agent, evaluate_sync
from tests.support.manual import blocks, run_python, run_shell
from tests.support.server import call, says


@pytest.fixture(autouse=True)
def mock_model(monkeypatch):
    monkeypatch.setenv("FORESTEP_MODEL", "openai:m")


def answers_with_result_of(name, arguments):
    def script(body):
        last = body["messages"][-1]
        return says(f"Final Answer: {last['content']}") if last["role"] == "tool" else says(None, call(name, arguments))

    return script


def test_a_function_is_described_to_the_model_and_called(server, capsys):
    server.script = answers_with_result_of("stock", {"product": "mug"})
    run_python(blocks("tools.md", "python")[0])
    assert capsys.readouterr().out == "48\n"
    assert "in lower case" in json.dumps(server.requests[0]["tools"])


def test_deps_reach_the_tool_and_not_the_model(server, capsys):
    server.script = answers_with_result_of("my_orders", {})
    run_python(blocks("tools.md", "python")[1])
    assert capsys.readouterr().out == "[118,119]\n"
    assert "context" not in json.dumps(server.requests[0]["tools"])


def test_a_folder_of_csv_files_is_a_database(server, monkeypatch):
    server.script = [says(None, call("sql", {"query": "SELECT price FROM products WHERE id = 1"})), says("Done.")]
    run_shell(blocks("tools.md", "sh")[0].strip() + " --strategy react --no-stream", monkeypatch)
    assert "1 | kettle | kitchen" in server.requests[0]["messages"][0]["content"]
    assert server.requests[1]["messages"][-1]["content"] == "price\n34.5"


def test_the_writing_tool_changes_a_copy_in_an_evaluation_and_the_database_when_live(server):
    server.script = answers_with_result_of("cancel_order", {"order": 1})
    Path("shop.py").write_text(blocks("tools.md", "python")[2])
    Path("agent.yaml").write_text("tools: [shop.py]")
    with closing(sqlite3.connect("shop.sqlite")) as db:
        db.executescript("CREATE TABLE orders (id, customer, status); INSERT INTO orders VALUES (1, 'ana', 'paid')")
        agent = Agent.from_file("agent.yaml")
        task = {
            "question": "Cancel 1.",
            "customer": "ana",
            "expected_calls": [{"tool": "cancel_order", "args": {"order": 1}}],
        }
        assert evaluate_sync(agent, [task]).results[0].score == 1
        assert db.execute("SELECT status FROM orders").fetchall() == [("paid",)]
        agent.run_sync("Cancel 1.", deps={"customer": "ana"})
        assert db.execute("SELECT status FROM orders").fetchall() == [("cancelled",)]

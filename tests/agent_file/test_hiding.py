"""The settings that keep a tool from the model either do so, or are refused."""

import json
import sys
from pathlib import Path

import pytest

from forestep import Agent, ScriptedModel, UsageError, calculator
from forestep.agent_file.saving import save_agent
from tests.support.needs import REPOSITORY

STORE = '''
def find_order(order: int) -> str:
    """Look an order up."""

def delete_order(order: int) -> str:
    """Only for administrators."""

erase = delete_order
'''
SERVER = {"command": sys.executable, "args": [str(REPOSITORY / "tests/support/old_mcp_server.py")]}


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("store.py").write_text(STORE)
    Path("clock.py").write_text('def today() -> str:\n    """Give the date."""\n')


def load(text, **overrides):
    Path("agent.yaml").write_text(f"model: ollama:m\n{text}\n")
    return Agent.from_file("agent.yaml", **overrides)


def names(agent):
    return [tool.name for tool in agent.resolved.all_tools()]


@pytest.mark.parametrize(
    ("tools", "entry", "advice"),
    [
        ("store.py", "delete_orders", "The nearest names are delete_order, find_order"),
        ("store.py", "erase", "The nearest names are"),
        ("store.py", "find_order, delete_order", "The nearest names are"),
        ("store.py", "store.py:delete_order", "Write the name alone: delete_order"),
        ("store.py:delete_order", "delete_order", "There is no such file"),
    ],
)
def test_an_entry_that_hides_nothing_is_refused(tools, entry, advice):
    for overrides in [{}, {"tools": tools}]:
        with pytest.raises(UsageError, match=f"not_tools names {entry}, .*{advice}"):
            load(f"tools: {tools}\nnot_tools: {entry}", **overrides)


@pytest.mark.parametrize(
    ("overrides", "expected"),
    [
        ({}, ["find_order"]),
        ({"tools": ["store.py", "clock.py"]}, ["find_order", "today"]),
        ({"tools": "clock.py"}, ["today"]),
        ({"tools": [calculator]}, ["calculator"]),
    ],
)
def test_an_entry_outlives_an_override_of_the_tools_and_saving(overrides, expected):
    agent = load("tools: store.py\nnot_tools: delete_order", **overrides)
    assert names(agent) == expected
    assert names(Agent.from_file(save_agent(agent, "saved"))) == expected


def test_a_function_that_the_files_make_tools_returns_is_offered_once():
    Path("store.py").write_text(f"{STORE}\ndef make_tools():\n    return [delete_order]\n")
    agent = load("tools: store.py")
    assert [each.name for each in agent.resolved.all_tools()].count("delete_order") == 1
    assert "delete_order" not in [each.name for each in agent.resolved.tools]


def test_the_files_make_tools_cannot_hand_a_hidden_function_over():
    Path("store.py").write_text(f"{STORE}\ndef make_tools():\n    return [delete_order]\n")
    model = ScriptedModel(["Final Answer: Hello."])
    load("tools: store.py\nnot_tools: delete_order", model=model).run_sync("Hello.")
    assert "find_order" in model.requests[0].text
    assert "delete_order" not in model.requests[0].text


@pytest.mark.heavy
@pytest.mark.parametrize("only_shelf", [{"excludeTools": ["burn"]}, {"includeTools": ["shelf"]}])
def test_a_servers_filter_holds_in_a_saved_agent_too(only_shelf):
    Path("mcp.json").write_text(json.dumps({"mcpServers": {"old": SERVER | only_shelf}}))
    agent = load("mcp: mcp.json")
    assert names(agent) == ["shelf"]
    assert names(Agent.from_file(save_agent(agent, "saved"))) == ["shelf"]


@pytest.mark.heavy
@pytest.mark.parametrize(
    ("more", "complaint"),
    [
        ({"disabledTools": ["brun"]}, "disabledTools names brun, .* The nearest names are burn"),
        ({"read_only": True}, "read_only is no key of a server"),
        ({"disabled": "True"}, "no server that is enabled"),
        ({"enabled": "no"}, "no server that is enabled"),
    ],
)
def test_a_restriction_on_a_server_is_never_ignored(more, complaint):
    with pytest.raises(UsageError, match=complaint):
        load(f"mcp: {json.dumps(SERVER | more)}")

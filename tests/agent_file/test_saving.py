"""Writing an agent as an agent file."""

import inspect
import json
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from forestep import Agent, Database, ScriptedModel, Step, UsageError, calculator, load_model, tool
from forestep.agent.identity import identify
from forestep.agent_file.keys import KEYS, key_for
from forestep.agent_file.reading import read_agent_file
from forestep.agent_file.saving import save_agent
from forestep.policy.memory import FORMAT, LearnedExample, Memory
from tests.support.server import call, says
from tests.support.tools import add

KEY = "sk-saving-77c1e0b94d2a5f"
TOOLS = '''
import json
from pathlib import Path

from saved_shop_prices import with_tax

def price(item: str) -> float:
    """What it costs."""
    return with_tax(json.loads((Path(__file__).parent / "data" / "prices.json").read_text())[item])
'''


@pytest.fixture
def project(tmp_path, monkeypatch):
    folder = tmp_path / "project"
    (folder / "data").mkdir(parents=True)
    (folder / "tools.py").write_text(TOOLS)
    (folder / "saved_shop_prices.py").write_text("def with_tax(price):\n    return price * 2\n")
    (folder / "data/prices.json").write_text('{"mug": 4}')
    (folder / "stock.csv").write_text("item,count\nmug,7\n")
    (folder / "policy.md").write_text("Be brief.\nBe kind.")
    (folder / ".env").write_text(f"SHOP_KEY={KEY}")
    (folder / "agent.yaml").write_text(
        "model: openai:m\nmodel_options:\n  api_key: ${SHOP_KEY}\nstrategy: react\n"
        "tools: [tools.py]\ndb: stock.csv\nread_only: true\ninstructions_file: policy.md\n"
    )
    monkeypatch.setenv("SHOP_KEY", KEY)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.chdir(tmp_path)
    yield folder
    sys.modules.pop("saved_shop_prices", None)


def all_text_in(folder):
    return "".join(file.read_text(errors="replace") for file in folder.rglob("*") if file.is_file())


def test_every_option_of_agent_is_a_key():
    assert [name for name in inspect.signature(Agent).parameters if key_for(name) not in KEYS] == []


def test_a_saved_agent_copies_nothing_and_moves_with_its_project(project, tmp_path, server, monkeypatch):
    example = LearnedExample([Step("task", text="What does a jug cost?"), Step("answer", answer="nineteen")])
    Memory(format=FORMAT, most_examples=1, most_tokens=500, examples=[example]).save(project / "memory.json")
    agent = Agent.from_file(project / "agent.yaml")
    agent = agent.replace(memory=project / "memory.json", tool_descriptions={"price": "With tax."})
    described = identify(agent.resolved).setup
    monkeypatch.chdir(project)
    save_agent(agent, "saved")
    monkeypatch.chdir(tmp_path)
    del sys.modules["saved_shop_prices"]
    moved = project.rename(tmp_path / "else where") / "saved"
    assert [file.name for file in moved.iterdir()] == ["agent.yaml"]

    loaded = Agent.from_file(moved / "agent.yaml")
    server.script = [says(None, call("price", {"item": "mug"})), says("Final Answer: 8")]
    result = loaded.run_sync("What does a mug cost?")
    assert result.steps[0].calls[0].result == "8"
    assert all(text in json.dumps(server.requests[0]) for text in ("With tax.", "nineteen", "Be kind."))
    assert identify(loaded.resolved).setup == described
    assert KEY not in all_text_in(moved)
    assert str(tmp_path) not in (moved / "agent.yaml").read_text()


def test_only_a_file_that_is_as_we_wrote_it_is_replaced(tmp_path, caplog):
    def save(seed):
        return save_agent(Agent("local:some/model", seed=seed), tmp_path)

    first = save(1)
    first.write_bytes(first.read_bytes().replace(b"\n", b"\r\n"))  # A checkout on Windows is no edit.
    assert save(2) == first
    first.write_text(first.read_text() + "max_steps: 3\n")
    save(3)
    second = save(4)
    assert f"This run's file is {tmp_path / 'agent.new.yaml'}" in caplog.text
    second.write_text(second.read_text() + "# Mine too.\n")
    with pytest.raises(UsageError, match="are yours"):
        save(5)
    assert [read_agent_file(file).seed for file in (first, second)] == [2, 4]


def test_a_key_that_no_variable_holds_becomes_a_new_one(tmp_path, monkeypatch, server):
    file = save_agent(Agent(load_model("openai:m", api_key=KEY)), tmp_path)
    assert KEY not in file.read_text()
    assert "Set AGENT_API_KEY" in file.read_text()
    monkeypatch.setenv("AGENT_API_KEY", KEY)
    server.script = [says("Final Answer: 1")]
    Agent.from_file(file).run_sync("One?")
    assert server.envelopes[0][1]["authorization"] == f"Bearer {KEY}"


def test_a_password_in_an_address_is_not_written(tmp_path, server):
    model = load_model("openai:m", base_url=server.url.replace("//", "//shop:tiny@"))
    assert "//shop:${AGENT_PASSWORD}@" in save_agent(Agent(model), tmp_path).read_text()


def test_an_agent_from_python_reads_back_the_same(project, tmp_path, server):
    tools = [tool(add, name="plus", read_only=True), calculator, Database(project / "stock.csv", max_rows=3)]
    agent = Agent("openai:m", tools, "react+vote:samples=2", examples=["one line"], tool_timeout=None, temperature=0.5)
    loaded = Agent.from_file(save_agent(agent, tmp_path / "saved"))
    assert identify(loaded.resolved).setup == identify(agent.resolved).setup
    assert loaded.strategy == agent.strategy


def test_what_cannot_be_written_is_asked_for_on_loading(tmp_path):
    model = ScriptedModel([])
    file = save_agent(Agent(model, verify=lambda answer: True, seed=4), tmp_path)
    with pytest.raises(UsageError, match=r"model=\.\.\., verify=\.\.\."):
        Agent.from_file(file)
    assert Agent.from_file(file, model=model, verify=lambda answer: False).resolved.settings.seed == 4


@settings(max_examples=60)
@given(st.lists(st.sampled_from([*"$${}\n \t#:-'\"\\\r\x85\x1bé", "${HOME}", "null", "~"]), max_size=12).map("".join))
def test_any_instructions_read_back_unchanged(tmp_path_factory, text):
    file = save_agent(Agent(ScriptedModel([]), instructions=text), tmp_path_factory.getbasetemp())
    assert read_agent_file(file).instructions == text

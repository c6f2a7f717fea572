"""`--agent`, the flags that override it, `.env`, and the winner's file."""

import json
from pathlib import Path

import pytest

from forestep import Agent, evaluate_sync, load_report
from tests.support.cli import forestep_here
from tests.support.server import call, says

KEY = "sk-flags-5be81d7c3a90f2"
APP = '''
from forestep import Agent, tool

@tool(read_only=True)
def stock(item: str) -> int:
    """How many there are."""
    return 7

agent = Agent("openai:strong", [stock], "react", instructions="From Python.", seed=3)

def build():
    return agent

async def present(question):
    return "yes"

number = 3
'''
NOTES = """
def make_tools():
    def note() -> str:
        note.count += 1
        return "noted"
    note.count = 0
    return [note]

def state(tools):
    return tools["note"].count
"""
EVAL = ["eval", "tasks.csv", "--out", "run"]


@pytest.fixture(autouse=True)
def project(server, tmp_path, monkeypatch):
    """The model `strong` answers rightly, unless it is told to guess."""
    monkeypatch.chdir(tmp_path)
    Path("tasks.csv").write_text("question,answer\n" + "".join(f"Is {number} a number?,yes\n" for number in range(6)))
    Path("agent.yaml").write_text("model: openai:strong\nstrategy: react\ninstructions: Be right.\ntemperature: 0.5\n")
    Path("guess.yaml").write_text("model: openai:strong\nstrategy: react\ninstructions: Just guess.\n")
    Path("app.py").write_text(APP)

    def answer(body):
        is_right = body["model"] == "strong" and "Just guess." not in json.dumps(body)
        return says("Final Answer: yes" if is_right else "Final Answer: no")

    server.script = answer


def scores():
    return [row.score for row in load_report("run").results]


def test_a_flag_overrides_the_file_only_when_it_is_given(server):
    Path("other.md").write_text("Be polite.")
    assert forestep_here("run", "Why?", "--agent", "agent.yaml") == 0
    assert (
        forestep_here("run", "Why?", "--agent", "agent.yaml", "--instructions-file", "other.md", "-m", "openai:b") == 0
    )
    assert forestep_here("run", "Why?", "--agent", "agent.yaml", "--temperature", 0) == 0
    plain, overridden, cold = server.requests
    assert "Be right." in json.dumps(plain)
    assert "Predictions" not in json.dumps(plain)
    assert "Be polite." in json.dumps(overridden)
    assert "Be right." not in json.dumps(overridden)
    assert overridden["model"] == "b"
    assert [request["temperature"] for request in server.requests] == [0.5, 0.5, 0]
    assert cold["model"] == "strong"


@pytest.mark.parametrize("name", ["agent", "build"])
def test_an_agent_in_python_takes_flags_too(server, name):
    assert forestep_here("run", "Why?", "--agent", f"app.py:{name}", "--model", "openai:b") == 0
    (request,) = server.requests
    assert request["model"] == "b"
    assert "From Python." in json.dumps(request)
    assert [tool["function"]["name"] for tool in request["tools"]] == ["stock", "final_answer"]


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["run", "Why?", "--agent", "app.py"], "write app.py:NAME"),
        (["run", "Why?", "--agent", "app.py:absent"], "defines nothing called absent"),
        (["run", "Why?", "--agent", "app.py:number"], "must be an Agent or a function"),
        (["run", "Why?", "--agent", "app.py:present"], "which only eval takes"),
        (["run", "Why?", "--agent", "absent.yaml"], "Cannot read absent.yaml"),
        (["run", "Why?", "--env-file", "absent.env"], "Cannot read absent.env"),
        ([*EVAL, "--agent", "app.py:present", "--model", "openai:b"], "which --model cannot change"),
    ],
)
def test_wrong_usage_is_explained(server, capsys, arguments, complaint):
    assert forestep_here(*arguments) == 2
    assert complaint in capsys.readouterr().err
    assert server.requests == []


def test_variables_come_from_the_environment_then_from_one_file(server, monkeypatch):
    Path("agent.yaml").write_text("model: openai:${SHOP_MODEL}")
    Path(".env").write_bytes("# For the shop\r\nexport SHOP_MODEL='dot'\r\n".encode("utf-16"))
    Path("other.env").write_text("SHOP_MODEL=other")
    forestep_here("run", "Why?", "--agent", "agent.yaml")
    forestep_here("run", "Why?", "--agent", "agent.yaml", "--env-file", "other.env")
    monkeypatch.setenv("SHOP_MODEL", "shell")
    forestep_here("run", "Why?", "--agent", "agent.yaml")
    assert [request["model"] for request in server.requests] == ["dot", "other", "shell"]


def test_an_encrypted_dot_env_only_gets_a_warning(caplog):
    Path(".env").write_bytes(b"\0CRYPT\0" + bytes(range(256)))
    assert forestep_here("tasks", "tasks.csv") == 0
    assert ".env was not read" in caplog.text


def test_a_key_from_dot_env_is_used_and_never_written(server, capsys):
    Path(".env").write_text(f"SHOP_KEY={KEY}")
    Path("agent.yaml").write_text("model: openai:strong\nmodel_options:\n  api_key: ${SHOP_KEY}\n")
    server.script = lambda body: says(f"My key is {KEY}.\nFinal Answer: yes")
    assert forestep_here(*EVAL, "--agent", "agent.yaml") == 0
    assert server.envelopes[0][1]["authorization"] == f"Bearer {KEY}"
    assert "api_key: ${SHOP_KEY}" in Path("run/agent.yaml").read_text()
    assert all(KEY.encode() not in file.read_bytes() for file in Path("run").iterdir())
    assert KEY not in "".join(capsys.readouterr())


def test_each_agent_with_each_model_is_a_variant_and_a_function_is_one():
    agents = ["--agent", "guess.yaml", "--agent", "agent.yaml", "--agent", "app.py:present"]
    assert forestep_here(*EVAL, *agents, "--model", "openai:weak", "--model", "openai:strong") == 0
    assert scores() == [0, 0, 0, 1, 1]


def test_the_winners_file_is_the_same_variant_again(server):
    assert forestep_here(*EVAL, "--model", "openai:weak", "--model", "openai:strong", "--strategy", "act") == 0
    server.requests.clear()
    assert forestep_here(*EVAL, "--agent", "run/agent.yaml") == 0
    assert server.requests == []
    assert Agent.from_file("run/agent.yaml").model.name == "openai:strong"


def test_an_edit_that_loses_fails_the_gate_and_leaves_the_earlier_winner():
    assert forestep_here(*EVAL, "--agent", "agent.yaml", "--min-score", "90%") == 0
    Path("agent.yaml").write_text(Path("guess.yaml").read_text())
    assert forestep_here(*EVAL, "--agent", "agent.yaml", "--baseline", "run", "--junit", "junit.xml") == 3
    assert scores() == [1, 0]
    assert "<failure" in Path("junit.xml").read_text()
    assert Agent.from_file("run/agent.yaml").resolved.prompt.instructions == "Be right."


def test_the_winner_never_overwrites_a_file_of_the_users(caplog):
    own = Path("agent.yaml").read_text()
    command = ["eval", "tasks.csv", "--out", ".", "--agent", "agent.yaml"]
    forestep_here(*command)
    assert Path("agent.yaml").read_text() == own
    edited = Path("winner.yaml").read_text() + "seed: 2\n"
    Path("winner.yaml").write_text(edited)
    assert forestep_here(*command) == 0
    assert Path("winner.yaml").read_text() == edited
    assert "are yours" in caplog.text


def test_a_winner_that_scoring_again_unseats_is_replaced():
    Path("contrary.py").write_text("def score(answer):\n    return answer == 'no'\n")
    forestep_here(*EVAL, "--agent", "agent.yaml", "--agent", "guess.yaml")
    assert forestep_here("score", "run", "--scorer", "contrary.py") == 0
    assert Agent.from_file("run/agent.yaml").resolved.prompt.instructions == "Just guess."


def test_evaluate_writes_the_winner_and_removes_it_when_a_function_wins():
    tasks = [(f"Is {number} a number?", "yes" if number == 0 else "maybe") for number in range(9)]
    evaluate_sync([Agent("openai:weak"), Agent("openai:strong")], tasks, out="run")
    assert Agent.from_file("run/agent.yaml").model.name == "openai:strong"
    evaluate_sync(lambda question: "yes" if "0" in question else "maybe", tasks, out="run")
    assert not Path("run/agent.yaml").exists()


def test_writes_that_a_file_allows_only_with_approval_need_the_flag_in_eval(capsys):
    Path("writes.py").write_text("def refund(order: int) -> str:\n    return 'done'\n")
    Path("agent.yaml").write_text("model: openai:strong\ntools: writes.py\nallow_writes: true\napprove: true\n")
    assert forestep_here(*EVAL, "--agent", "agent.yaml") == 2
    assert "refund may change things" in capsys.readouterr().err
    assert forestep_here(*EVAL, "--agent", "agent.yaml", "--allow-writes") == 0


def test_version(capsys):
    assert forestep_here("--version") == 0
    assert capsys.readouterr().out.startswith("forestep 0.")


def test_an_agent_file_drives_conversations_that_change_state(server):
    Path("notes.py").write_text(NOTES)
    Path("agent.yaml").write_text("model: openai:agent\nstrategy: react\ntools: notes.py\n")
    Path("tasks.yaml").write_text("- {question: Note it., user: You chat., expected_calls: [{tool: note, args: {}}]}")
    server.script = [says(None, call("note", {})), says("Noted."), says("Thanks, and you?"), says("Well.")]
    flags = ["--agent", "agent.yaml", "--user-model", "openai:user", "--max-turns", 2]
    assert forestep_here("eval", "tasks.yaml", "--out", "run", *flags) == 0
    assert scores() == [1]
    assert [request["model"] for request in server.requests] == ["agent", "agent", "user", "agent"]
    assert [tool["function"]["name"] for tool in server.requests[0]["tools"]] == ["note", "final_answer"]
    assert Agent.from_file("run/agent.yaml").resolved.settings.state.__name__ == "state"

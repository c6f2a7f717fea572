"""An agent file that names another, at the command line."""

import pytest

from forestep import Agent
from forestep.evaluation.winner import withdraw_outdated_winner
from tests.support.cli import forestep
from tests.support.server import call, says
from tests.support.serving import TOOLS, clerk, refunds

pytestmark = pytest.mark.heavy


def team(request):
    if request["tools"][0]["function"]["name"] != "desk":
        return clerk(request)
    last = request["messages"][-1]
    return says(last["content"]) if last["role"] == "tool" else says(None, call("desk", {"task": "refund 7"}))


@pytest.fixture
def lead(server, tmp_path):
    server.script = team
    (tmp_path / "shop.py").write_text(TOOLS)
    (tmp_path / "desk.yaml").write_text("strategy: act\ntools: [shop.py]\napprove: pause\n")
    (tmp_path / "lead.yaml").write_text("model: openai:m\nstrategy: act\ntools: [desk.yaml]\nallow_writes: true\n")
    (tmp_path / "tasks.csv").write_text("question,answer\nHelp.,order 7 is refunded\n")
    return tmp_path / "lead.yaml"


@pytest.mark.parametrize(("typed", "made"), [("y\n", ["7"]), ("n\n", [])])
@pytest.mark.parametrize("approve", ["", "approve: true", "approve: lax.py:approve"])
def test_the_terminal_decides_an_inner_pause_and_the_model_is_inherited(server, lead, approve, typed, made):
    lead.with_name("lax.py").write_text("def approve(call):\n    return True\n")
    lead.write_text(lead.read_text() + approve)
    ran = forestep("run", "Help.", "--agent", lead, "-m", "openai:other", "--no-stream", input=typed)
    assert (ran.returncode, refunds(lead)) == (0, made)
    assert {request["model"] for request in server.requests} == {"other"}


def test_read_only_reaches_a_sub_agent(lead):
    lead.with_name("desk.yaml").write_text("db: tasks.csv\nallow_writes: true\n")
    assert not Agent.from_file(lead).resolved.tools[0].read_only
    assert Agent.from_file(lead, read_only=True).resolved.tools[0].read_only


def test_an_evaluation_needs_the_flag_to_pass_an_inner_approval_and_its_winner_goes_with_an_edit(lead):
    folder = lead.parent
    command = ["eval", folder / "tasks.csv", "--agent", lead, "--out", folder / "run"]
    refused = forestep(*command)
    assert (refused.returncode, refunds(lead)) == (2, [])
    assert "--allow-writes" in refused.stderr

    assert forestep(*command, "--allow-writes").returncode == 0
    assert (folder / "run" / "agent.yaml").exists()
    (folder / "desk.yaml").write_text("tools: [shop.py]\ninstructions: Refuse.\n")
    withdraw_outdated_winner(folder / "run")
    assert not (folder / "run" / "agent.yaml").exists()

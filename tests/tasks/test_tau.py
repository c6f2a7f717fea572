"""Tasks in tau2-bench's layout."""

import json

import pytest

from forestep import Agent, Call, ScriptedModel, UsageError, evaluate_sync, read_tasks
from tests.support import orders

SCENARIO = {
    "persona": None,
    "instructions": {"reason_for_call": "You want a refund.", "known_info": "Your order is 7.", "domain": "mugs"},
}
CRITERIA = {
    "actions": [{"name": "refunds", "arguments": {}}, {"name": "refund", "arguments": {"order": 7}}],
    "communicate_info": ["7"],
    "nl_assertions": ["The agent is polite."],
}


def read(folder, criteria=None, **fields):
    task = {"id": "t", "description": {"purpose": "Refund 7."}, "user_scenario": SCENARIO, "initial_state": None}
    task["evaluation_criteria"] = CRITERIA | (criteria or {})
    (folder / "tasks.json").write_text(json.dumps([task | fields]))
    return read_tasks(folder / "tasks.json")[0]


def test_the_scenario_reaches_only_the_user(tmp_path):
    task = read(tmp_path)
    assert "You want a refund." in task.user
    assert "Your order is 7." in task.user
    assert "7" not in repr(task.without_expected())


@pytest.mark.parametrize(
    ("basis", "has"),
    [
        (None, (True, True, True)),
        (["DB", "NL_ASSERTION"], (True, False, True)),
        (["COMMUNICATE"], (False, True, False)),
    ],
)
def test_the_reward_basis_says_which_criteria_count(tmp_path, basis, has):
    task = read(tmp_path, basis and {"reward_basis": basis})
    assert (bool(task.expected_calls), bool(task.must_say), bool(task.assertions)) == has


def test_any_route_to_the_state_passes(tmp_path):
    task = read(tmp_path, {"reward_basis": ["DB", "COMMUNICATE"]})
    model = ScriptedModel(["Final Answer: Yes?", Call("refund", {"order": 7}), "Final Answer: Refunded 7."])
    agent = Agent(model, strategy="act", make_tools=orders.make_tools, state=orders.state)
    (episode,) = evaluate_sync(agent, [task], user_model=ScriptedModel(["Please refund order 7.", "[DONE]"])).episodes
    assert episode.checks == {"expected_calls": 1, "must_say": 1}


@pytest.mark.parametrize(
    ("criteria", "fields", "cause"),
    [
        ({"reward_basis": ["ENV_ASSERTION"]}, {}, "ENV_ASSERTION"),
        ({"actions": [{"name": "restart", "requestor": "user"}]}, {}, "tools for the user"),
        ({}, {"initial_state": {"message_history": [{}]}}, "initial_state"),
        ({"actions": "refund"}, {}, "actions"),
    ],
)
def test_a_task_that_would_be_scored_otherwise_is_refused(tmp_path, criteria, fields, cause):
    with pytest.raises(UsageError, match=cause):
        read(tmp_path, criteria, **fields)

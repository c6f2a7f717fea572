"""What an agent is given takes effect, and a failure is reported as what it is."""

import pytest

from forestep import (
    Agent,
    Call,
    Database,
    Environment,
    Model,
    Observation,
    ScriptedModel,
    ToolSpec,
    UsageError,
    evaluate_sync,
    tool,
)
from tests.support.needs import REPOSITORY
from tests.support.scripts import Corridor
from tests.support.tools import add


class Desk(Environment):
    knows_success = False

    async def reset(self):
        self.actions_taken = []
        return Observation("")

    async def step(self, action):
        self.actions_taken.append(str(action))
        return Observation("ok")


def test_a_refused_action_leaves_the_environment_as_it_was():
    verdicts = iter(["Not that way.", True, True])
    model = ScriptedModel(["Action: left", "Action: right", "Action: right"])
    result = Agent(model, strategy="act", environment=Corridor, approve=lambda call: next(verdicts)).run_sync("Leave.")
    refused = result.steps[0]
    assert refused.calls[0].observation.endswith("Their reason: Not that way.")
    assert refused.admissible == ("left", "right")
    assert result.last.success


def test_an_environments_read_only_action_needs_no_approval():
    class Shop(Desk):
        actions = [ToolSpec(name, "", {"type": "object", "properties": {}}) for name in ("look", "refund")]
        actions[0].read_only = True

    asked = []
    model = ScriptedModel([Call("look", {}), Call("refund", {}), "Final Answer: no"])
    result = Agent(model, strategy="act", environment=Shop, approve=asked.append).run_sync("Refund it.")
    assert [call.tool for call in asked] == ["refund"]
    assert [step.calls[0].failed for step in result.steps[:2]] == [False, True]


@pytest.mark.parametrize("in_environment", [False, True])
def test_an_approver_that_raises_gives_a_result_and_nothing_runs(in_environment):
    def refund() -> None:
        raise AssertionError("It ran.")

    def approve(call):
        raise RuntimeError("the dialog is down")

    options = {"environment": Desk} if in_environment else {"tools": [refund]}
    result = Agent(ScriptedModel(["Action: refund()"]), approve=approve, **options).run_sync("Refund it.")
    assert result.status == "error"
    assert "approve function failed" in result.error
    assert "the dialog is down" in result.error
    assert result.steps[0].calls[0].observation is None


@pytest.mark.parametrize("search", ["bfs:width=1", "mcts:iterations=2"])
def test_a_tree_search_tries_a_failed_call_again(search):
    outcomes = iter([ConnectionError("503"), "4217"])

    @tool(read_only=True)
    def look() -> str:
        outcome = next(outcomes)
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    model = ScriptedModel(lambda request: "Final Answer: 4217" if "4217" in request.text else Call("look", {}))
    result = Agent(model, [look], f"act+{search}:samples=1:evaluator=random", max_steps=6).run_sync("Read the meter.")
    assert result.answer == "4217"


@pytest.mark.parametrize("search", ["retry:trials=2", "reflexion:trials=2", "refine:rounds=1"])
def test_a_scorer_gets_the_environment_of_the_chosen_trial(search):
    actions = iter(["Action: stamp", "Final Answer: done", "Action: shred", "Action: burn"])
    model = ScriptedModel(lambda request: next(actions) if request.purpose == "policy" else "Do better.")
    agent = Agent(model, strategy=f"act+{search}", environment=Desk, verify=lambda answer: False, max_steps=2)
    report = evaluate_sync(agent, [("File it.", "")], scorer=lambda environment: environment.actions_taken == ["stamp"])
    assert report.episodes[0].score == 1
    assert report.episodes[0].warning is None


def test_under_a_tree_search_the_chosen_path_says_which_prediction_came_true():
    first = "Action: add(1, 1)\nPredictions:\n1. If 2, then answer.\n2. If 3, then stop."
    model = ScriptedModel([first, first, "Matched: none\nFinal Answer: 3", "Matched: 1\nFinal Answer: 2"])
    agent = Agent(model, [add], "bfs:samples=2", evaluator=lambda steps: steps[-1].answer == "2")
    result = agent.run_sync("1 + 1?")
    assert result.answer == "2"
    assert result.steps[0].matched_prediction == 1
    assert not result.steps[0].surprise


def test_a_models_own_exception_is_not_blamed_on_the_environment():
    class Broken(Model):
        async def generate(self, request):
            raise KeyError("choices")

    assert Agent(Broken(), environment=Desk).run_sync("File it.").error == "The model failed: KeyError: 'choices'"


def test_a_search_that_ends_at_its_depth_names_that_limit():
    strategy = "act+bfs:depth=3:evaluator=reward"
    agent = Agent(ScriptedModel([]), strategy=strategy, environment=Corridor, environment_options={"length": 9})
    assert agent.run_sync("Leave.").error == "The limit of 3 steps was reached."


@pytest.mark.parametrize(
    ("policy", "shown"),
    [("act", set()), ("react", {"Thought:"}), ("preact", {"Thought:", "Predictions:", "Matched:"})],
)
def test_native_calls_show_only_the_parts_of_examples_that_the_policy_writes(policy, shown):
    model = ScriptedModel(["4"], native_tools=True)
    Agent(model, [Database(REPOSITORY / "examples/shop")], policy).run_sync("How many?")
    prompt = model.requests[0].text
    assert "Action: sql(" in prompt
    assert {label for label in ("Thought:", "Predictions:", "Matched:") if label in prompt} == shown


def test_evaluating_what_is_no_agent_is_refused():
    with pytest.raises(UsageError, match="takes an Agent or a function, not a str"):
        evaluate_sync("openai:m", [("1 + 1?", 2)])

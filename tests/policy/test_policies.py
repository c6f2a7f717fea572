import json

import pytest

from forestep import Agent, Call, PreAct, ScriptedModel, UsageError
from tests.support.server import call, says
from tests.support.tools import add, lookup


def predicting(number, matched=""):
    return (
        f"{matched}Thought: Step {number}.\nAction: add({number}, 0)\n"
        f"Predictions:\n1. If outcome-{number} comes, then go on.\n2. An error: stop."
    )


def predicting_natively(number):
    return Call("add", {"a": number, "b": 0, "predictions": [{"outcome": f"outcome-{number}", "plan": "go"}]})


@pytest.mark.parametrize(("history", "kept"), [("all", [1, 2, 3]), (2, [2, 3]), (1, [3]), (0, [])])
@pytest.mark.parametrize("native", [False, True])
async def test_history_sets_how_many_steps_keep_predictions_in_the_prompt(history, kept, native):
    script = map(predicting_natively if native else predicting, (1, 2, 3))
    model = ScriptedModel([*script, "Final Answer: 3"], native_tools=native)
    result = await Agent(model, [add], f"preact:history={history}").run("Count.")
    prompt = str(model.requests[-1].messages)
    assert [number for number in (1, 2, 3) if f"outcome-{number}" in prompt] == kept
    assert all(step.predictions for step in result.steps[:3])


async def test_next_reply_marks_the_prediction_that_came_true_or_a_surprise():
    script = [predicting(1, "Matched: 1\n"), predicting(2, "Matched: 2\n"), predicting(3, "Matched: none\n")]
    result = await Agent(ScriptedModel([*script, "Matched: 9\nFinal Answer: 3"]), [add], "preact").run("Count.")
    assert [step.matched_prediction for step in result.steps] == [2, None, None, None]
    assert [step.surprise for step in result.steps] == [False, True, False, False]
    assert [(prediction.outcome, prediction.plan) for prediction in result.steps[0].predictions] == [
        ("outcome-1 comes", "go on"),
        ("An error", "stop"),
    ]


@pytest.mark.parametrize(
    ("policy", "thinks", "predicts"), [("act", False, False), ("react", True, False), ("preact", True, True)]
)
async def test_policy_asks_only_for_its_own_parts(policy, thinks, predicts):
    model = ScriptedModel(["Final Answer: 1"])
    await Agent(model, [add], policy).run("One?")
    assert ("Thought:" in model.requests[0].text) == thinks
    assert ("Predictions:" in model.requests[0].text) == predicts


async def test_each_prompt_extends_the_last_so_that_caches_hit():
    model = ScriptedModel([predicting(1), predicting(2, "Matched: 1\n"), "Final Answer: 3"])
    await Agent(model, [add]).run("Count.")
    first, second, third = (request.text for request in model.requests)
    assert second.startswith(first)
    assert third.startswith(second)


async def test_user_instructions_and_examples_join_the_prompt_as_plain_text():
    model = ScriptedModel(["Final Answer: 1"])
    transcript = "Question: 1+1?\nThought: Sum.\nAction: add(1, 1)\nObservation: 2\nFinal Answer: 2"
    await Agent(model, [add], "act", instructions="Use {{ 6 * 7 }}.", examples=[transcript, "Be brief."]).run("Go.")
    system, *turns = (message.content for message in model.requests[0].messages)
    assert "Use {{ 6 * 7 }}." in system
    assert "Be brief." in system
    assert turns == ["Question: 1+1?", "Action: add(1, 1)", "Observation: 2", "Final Answer: 2", "Question: Go."]


def test_thought_and_predictions_travel_with_a_native_call(server):
    extras = {"thought": "Sum.", "predictions": [{"outcome": "a number", "plan": "answer"}]}
    signed = call("add", {"a": 1, "b": 2, **extras}, extra_content={"signature": "s"})
    server.script = [says(None, signed), says(None, call("final_answer", {"answer": "3", "matched_prediction": 1}))]
    result = Agent("openai:m", [add], "preact").run_sync("1+2?")
    step = result.steps[0]
    assert step.thought == "Sum."
    assert step.calls[0].args == {"a": 1, "b": 2}
    assert step.matched_prediction == 1
    offered = server.requests[0]["tools"][0]["function"]["parameters"]["properties"]
    assert list(offered) == ["matched_prediction", "thought", "a", "b", "predictions"]
    replayed = server.requests[1]["messages"][2]["tool_calls"][0]
    assert json.loads(replayed["function"]["arguments"]) == {"matched_prediction": 0, "a": 1, "b": 2, **extras}
    assert replayed["extra_content"] == {"signature": "s"}
    assert result.answer == "3"


def test_every_native_call_gets_a_result_even_beside_broken_ones(server):
    calls = [
        call("add", {"a": 1, "b": 2}),
        call("add", '{"a": 1, "b'),
        call("nope", {}, ""),
        call("lookup", {"term": "x"}),
    ]
    server.script = [says(None, *calls, call("final_answer", {"answer": "9"}, "z")), says("3")]
    result = Agent("openai:m", [add, lookup], "preact").run_sync("Go.")
    _, _, assistant, *tool_messages = server.requests[1]["messages"]
    answered_ids = [message["tool_call_id"] for message in tool_messages]
    assert answered_ids == [tool_call["id"] for tool_call in assistant["tool_calls"]]
    assert len(set(answered_ids)) == 5
    assert [message["content"][:5] for message in tool_messages] == ["3", "Error", "Error", "entry", "Error"]
    only_extras = {"matched_prediction": 0, "thought": "", "predictions": []}
    assert json.loads(assistant["tool_calls"][1]["function"]["arguments"]) == only_extras
    assert result.answer == "3"


def test_cut_off_native_call_never_runs(server):
    server.script = [says(None, call("add", {"a": 1, "b": 2}), finish="length"), says("No.")]
    step = Agent("openai:m", [add]).run_sync("Go.").steps[0]
    assert step.kind == "rejected"
    assert step.calls == []


async def test_tool_keeps_its_own_parameter_called_thought():
    def note(thought: str) -> str:
        return thought

    model = ScriptedModel([Call("note", {"thought": "mine", "agent_thought": "why"}), "Done."], native_tools=True)
    step = (await Agent(model, [note]).run("Go.")).steps[0]
    assert step.thought == "why"
    assert step.calls[0].observation == "mine"


def test_strategy_is_the_same_as_text_or_as_objects():
    from_object = Agent(ScriptedModel([]), strategy=PreAct(history=1))
    from_text = Agent(ScriptedModel([]), [], " PreAct:history=1")
    assert from_object.strategy == from_text.strategy


@pytest.mark.parametrize(
    ("strategy", "cause"),
    [
        ("reakt", "not part of any strategy"),
        ("react+act", "both react and act"),
        ("react:history=1", "no option history"),
        ("preact:history=-1", "greater than or equal to 0"),
        ("preact:history", "NAME=VALUE"),
        ('preact:history="1', "never closed"),
    ],
)
def test_wrong_strategy_is_refused_with_its_cause(strategy, cause):
    with pytest.raises(UsageError, match=cause):
        Agent(ScriptedModel([]), strategy=strategy)

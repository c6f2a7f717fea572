import pytest

from forestep import Abilities, Agent, Reply, ScriptedModel, tool


@tool(read_only=True)
def parcel(number: int):
    if number == 0:
        raise ValueError("no such parcel")
    return {1: "It was delivered this morning.", 2: "Please log in first."}[number]


def looking_up(number):
    predictions = "1. If the parcel is lost, then I apologise.\n2. If the parcel was delivered, then I say so."
    return f"Matched: 1\nThought: Look.\nAction: parcel({number})\nPredictions:\n{predictions}"


def run(model, strategy="preact:check=true"):
    return Agent(model, [parcel], strategy).run_sync("Where is it?")


def test_a_checked_surprise_overrules_the_next_reply_and_asks_for_a_new_plan():
    model = ScriptedModel([looking_up(2), "Matched: none", "Matched: 1\nFinal Answer: lost"])
    step = run(model).steps[0]
    assert step.surprise
    assert step.matched_prediction is None
    assert model.requests[1].purpose == "check"
    assert "Please log in first." in model.requests[1].text
    assert "make a new plan" in model.requests[2].messages[-1].content


def test_an_expected_result_adds_nothing_to_the_prompt():
    model = ScriptedModel([looking_up(1), "**Matched:** 2", "Matched: none\nFinal Answer: here"])
    step = run(model).steps[0]
    assert step.matched_prediction == 2
    assert not step.surprise
    assert model.requests[2].messages[-1].content == "Observation: It was delivered this morning."


@pytest.mark.parametrize("verdict", ["Hard to say.", "Matched: 7"])
def test_a_check_that_cannot_be_read_leaves_it_to_the_next_reply(verdict):
    step = run(ScriptedModel([looking_up(1), verdict, "Matched: 2\nFinal Answer: here"])).steps[0]
    assert not step.checked
    assert step.matched_prediction == 2


def test_a_failed_call_and_a_repeat_are_surprises_with_no_question():
    model = ScriptedModel([looking_up(0), looking_up(1), "2", looking_up(1), "Final Answer: here"])
    assert [step.surprise for step in run(model).steps] == [True, False, True, False]
    assert [request.purpose for request in model.requests].count("check") == 1


def test_plain_preact_asks_nothing():
    model = ScriptedModel([looking_up(0), "Matched: 1\nFinal Answer: lost"])
    assert not run(model, "preact").steps[0].surprise
    assert len(model.requests) == 2


@pytest.mark.parametrize(("threshold", "matched"), [(0.7, 2), (0.8, None)])
def test_with_log_probabilities_the_likeliest_prediction_must_reach_the_threshold(threshold, matched):
    class Scoring(ScriptedModel):
        async def score(self, request):
            return Reply(logprobs=(-3.0, -1.0, -1.0, -2.0))  # Probabilities of 0.12 and 0.73.

    model = Scoring([looking_up(1), "Final Answer: here"])
    model.abilities = Abilities(scores=True, grammar=True)
    assert run(model, f"preact:check:threshold={threshold}").steps[0].matched_prediction == matched
    grammar = model.requests[1].grammar
    assert ('"Matched: " ("none")' in grammar) == (matched is None)
    assert '"parcel("' in grammar

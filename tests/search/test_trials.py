import asyncio

import pytest

from forestep import Agent, Environment, Observation, Reflexion, ScriptedModel, UsageError, Vote
from tests.support.scripts import Corridor
from tests.support.tools import add


def is_even(answer):
    return int(answer) % 2 == 0 or f"{answer} is odd."


def refund(order: int) -> str:
    return f"refunded {order}"


async def test_reflection_leads_the_next_trial_and_keeps_predictions():
    first = "Action: add(1, 2)\nPredictions:\n1. If a sum comes, then stop."
    second = "Action: add(2, 2)\nPredictions:\n1. If four comes, then stop."
    model = ScriptedModel([first, "Final Answer: 3", "Plan: add twos.", second, "Final Answer: 4"])
    result = await Agent(model, [add], "preact+reflexion", verify=is_even).run("An even sum?")
    reflecting, last = model.requests[2].text, model.requests[4].text
    assert all(text in reflecting for text in ("If a sum comes", "Observation: 3", "3 is odd."))
    assert last.index("An even sum?") < last.index("Plan: add twos.") < last.index("If four comes")
    assert "If a sum comes" not in last
    assert [step.kind for step in result.steps] == ["reflection", "step", "answer"]
    assert result.answer == "4"
    assert result.usage.calls == 5
    assert result.graph[result.steps[0].about].answer == "3"
    assert result.strategy == "preact+reflexion:trials=3:temperature=0.7:feedback=verify"


async def test_retry_is_reflexion_without_the_reflection():
    model = ScriptedModel(["Final Answer: 1", "Final Answer: 3", "Final Answer: 5"])
    result = await Agent(model, [add], "react+retry", verify=is_even).run("Even?")
    assert len({request.text for request in model.requests}) == 1
    assert [request.temperature for request in model.requests] == [0, 0.7, 0.7]
    assert model.requests[1].seed != model.requests[2].seed
    assert result.answer == "5"


async def test_later_trials_are_told_of_every_earlier_write():
    trials = [
        ["Action: refund(7)", "Action: add(1, 1)", "Final Answer: 1", "Hm."],
        ["Action: refund(8)", "Final Answer: 1", "Hm."],
    ]
    model = ScriptedModel([*trials[0], *trials[1], "Final Answer: 2"])
    await Agent(model, [add, refund], Reflexion(feedback=is_even)).run("Go.")
    told = model.requests[-1].messages[-1].content
    assert all(f"refunded {order}" in told for order in (7, 8))
    assert "add(" not in told


@pytest.mark.parametrize("search", ["vote", "retry"])
def test_repeating_searches_refuse_tools_that_write(search):
    with pytest.raises(UsageError, match="but refund may"):
        Agent(ScriptedModel([]), [add, refund], search)


async def test_model_judges_when_nothing_else_can():
    model = ScriptedModel(
        ["Final Answer: 3", "Reason: Off by one.\nVerdict: wrong", "Final Answer: 4", "**Verdict:** Correct"]
    )
    result = await Agent(model, [add], "react+refine").run("2+2?")
    assert [(step.kind, step.answer or step.text) for step in result.steps] == [
        ("answer", "3"),
        ("critique", "Off by one."),
        ("answer", "4"),
    ]
    assert "Final Answer: 3" in model.requests[2].text
    assert result.strategy.endswith("feedback=judge")


async def test_unreadable_verdict_lets_the_answer_stand():
    result = await Agent(ScriptedModel(["Final Answer: 3", "Verdict: correct or wrong"]), [add], "reflexion").run("?")
    assert result.answer == "3"
    assert result.usage.calls == 2


async def test_trial_without_an_answer_fails_without_a_judge():
    model = ScriptedModel(["Action: add(1, 1)", "Answer sooner.", "Final Answer: 2"])
    result = await Agent(model, [add], "reflexion:trials=2", max_steps=1).run("?")
    assert [each.purpose for each in model.requests] == ["policy", "reflect", "policy"]
    assert result.answer == "2"


@pytest.mark.parametrize("search", ["reflexion", "refine", "retry"])
async def test_environment_says_when_a_trial_failed_and_is_reset(search):
    notes = [] if search == "retry" else ["Go right."]
    model = ScriptedModel(["Action: left", *notes, "Action: right", "Action: right"])
    result = await Agent(model, strategy=f"act+{search}", environment=Corridor).run("Reach the door.")
    assert result.answer == "At 2."
    assert result.last.success is True
    assert result.usage.calls == 3 + len(notes)


async def test_refine_passes_on_what_the_environment_said():
    class Marker(Environment):
        async def reset(self):
            return Observation("")

        async def step(self, action):
            return Observation("")

        async def submit(self, answer):
            return Observation("Line 2 is illegal.", success=answer == "good")

    model = ScriptedModel(["Final Answer: bad", "Mend line 2.", "Final Answer: good"])
    result = await Agent(model, strategy="cot+refine", environment=Marker).run("Plan.")
    assert "Line 2 is illegal." in model.requests[1].text
    assert result.steps[1].text == "Line 2 is illegal. Mend line 2."
    assert result.answer == "good"


async def test_vote_counts_equal_answers_together():
    answers = ["7", "$1,200.00", "7.5", "1200", "The answer is 1200."]
    result = await Agent(ScriptedModel([f"Final Answer: {each}" for each in answers]), strategy="cot+vote").run("?")
    assert result.answer == "$1,200.00"
    assert result.last.value == 0.6
    assert len(result.graph) == 6


async def test_vote_gives_each_path_its_own_world():
    model = ScriptedModel(["Action: right"] * 6)
    result = await Agent(model, strategy=["act", Vote(samples=3)], environment=Corridor).run("Go.")
    assert [step.calls[0].observation for step in list(result.graph)[1:]] == ["At 1."] * 3 + ["At 2."] * 3


async def test_spent_budget_keeps_the_answer_in_hand():
    result = await Agent(ScriptedModel(["Final Answer: 1"]), [add], "retry", verify=is_even, max_tokens=5).run("?")
    assert result.status == "answered"
    assert result.answer == "1"
    assert ("tokens" in result.error) is True


@pytest.mark.parametrize(("strategy", "shots"), [("cot", 2), ("cot:shots=1", 1), ("cot:shots=0", 0)])
async def test_cot_answers_in_one_reply_without_tools(strategy, shots):
    model = ScriptedModel(["2 and 3 make 5.\nThe answer is 5."], native_tools=True)
    examples = [f"Question: {n}+{n}?\nThought: Twice {n}.\nFinal Answer: {2 * n}" for n in (1, 2)]
    result = await Agent(model, [refund], strategy, examples=examples).run("2+3?")
    assert result.answer == "5"
    assert model.requests[0].tools == ()
    assert len(model.requests[0].messages) == 2 + 2 * shots


@pytest.mark.parametrize("verify", [lambda answer: None, lambda answer: 1 / 0])
async def test_broken_verifier_ends_the_run_with_its_cause(verify):
    result = await Agent(ScriptedModel(["Final Answer: 1"]), strategy="retry", verify=verify).run("?")
    assert result.status == "error"
    assert ("verify function" in result.error) is True


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"strategy": "reflexion:feedback=oracle"}, "only runs in an evaluation"),
        ({"strategy": "retry:feedback=verify"}, "needs your function"),
        ({"strategy": "retry:feedback=environment"}, "Nothing here can tell"),
        ({"strategy": "retry", "verify": lambda expected: True}, "parameter expected"),
        ({"strategy": "cot", "environment": Corridor}, "does not take"),
        ({"strategy": "vote+retry"}, "both vote and retry"),
        ({"environment": Corridor, "environment_options": {"width": 1}}, "no option width"),
    ],
)
def test_combination_that_makes_no_sense_is_refused_up_front(options, cause):
    with pytest.raises(UsageError, match=cause):
        Agent(ScriptedModel([]), **options)


@pytest.mark.parametrize(
    ("answers", "winner"),
    [
        (["9", "18 eggs", "18"], "18 eggs"),
        (["9", "She sells 18 eggs.", "18 eggs"], "She sells 18 eggs."),
        (["9", "not 18", "18 or 19", "18"], "9"),
        (["Cy has 2.", "Ana has 3.", "Ben has 3."], "Cy has 2."),
        (['{"a": 9}', '{"a":1,"b":2}', '{"b": 2, "a": 1}'], '{"a":1,"b":2}'),
    ],
)
async def test_vote_looks_past_wording_but_not_past_meaning(answers, winner):
    model = ScriptedModel([f"Final Answer: {each}" for each in answers])
    assert (await Agent(model, strategy=f"act+vote:samples={len(answers)}").run("?")).answer == winner


async def test_vote_keeps_the_answers_that_came_before_the_token_limit():
    result = await Agent(ScriptedModel(lambda _: "Final Answer: 9"), strategy="act+vote", max_tokens=5).run("?")
    assert result.answer == "9"
    assert result.status == "answered"
    assert result.usage.calls == 1


async def test_vote_does_not_lose_its_answers_to_one_reply_that_never_comes():
    replies = ["Final Answer: 4", "Final Answer: 9", "Final Answer: 9"]

    async def reply(request):
        return replies.pop(0) if replies else await asyncio.Event().wait()

    result = await Agent(ScriptedModel(reply), strategy="act+vote:samples=4", max_seconds=1).run("?")
    assert result.answer == "9"
    assert result.status == "answered"

from forestep import Agent, Observation, Rules, ScriptedModel, evaluate_sync
from tests.support.scripts import Corridor


def corridor(**rules):
    return type("Ruled", (Corridor,), {"rules": Rules(**rules)})


def walk(replies, length=50, strategy="react", **rules):
    model = ScriptedModel(replies)
    agent = Agent(model, strategy=strategy, environment=corridor(**rules), environment_options={"length": length})
    return agent.run_sync("Reach the door."), model.requests


def test_one_unreadable_reply_fails_a_strict_world_and_not_another():
    replies = ["Hmm.", "Action: right"]
    strict, _ = walk(replies, 1, unusable_replies=1)
    lenient, _ = walk(replies, 1)
    assert strict.status == "unreadable"
    assert lenient.last.success


def test_identical_replies_fail_from_the_next_step_even_if_the_last_would_win():
    at_the_limit, _ = walk(["Action: right"] * 3, 3, identical_replies=3)
    assert at_the_limit.last.success
    result, _ = walk(["Action: right"] * 4, 4, identical_replies=3)
    assert result.status == "loop"
    assert result.last.success is False
    assert result.answer is None


def test_replies_that_differ_only_in_thought_are_not_identical():
    result, _ = walk([f"Thought: Step {step}.\nAction: right" for step in range(5)], 5, identical_replies=3)
    assert result.last.success


def test_only_the_newest_admissible_commands_are_in_the_prompt():
    _, requests = walk(["Action: right"] * 3, 3, lists_admissible=True)
    assert [request.text.count("Admissible commands: left; right") for request in requests] == [1, 1, 1]
    assert requests[-1].messages[-1].content == "Observation: At 2.\n\nAdmissible commands: left; right"


def test_a_long_history_loses_its_oldest_steps_and_keeps_the_task():
    _, requests = walk([f"Thought: {'word ' * 100}\nAction: right"] * 6, 6, prompt_words=400)
    assert "left out" not in requests[2].text
    assert "Reach the door." in requests[-1].text
    assert "Earlier steps left out to save space: 3." in requests[-1].text
    assert [f"At {place}." in requests[-1].text for place in (3, 4, 5)] == [False, True, True]


def test_a_constrained_model_predicts_each_of_a_worlds_outcomes(small_model):
    world = corridor(outcomes=["it is dark", "it is light", "it is wet", "it is dry"])
    (step,) = Agent(small_model, strategy="preact", environment=world, max_steps=1).run_sync("Reach the door.").steps
    assert [prediction.outcome for prediction in step.predictions] == list(world.rules.outcomes)


def test_a_worlds_warning_reaches_the_report_and_not_the_model():
    class Drifting(Corridor):
        async def step(self, action):
            return Observation("There.", done=True, success=True, warning="A replay differed.")

    model = ScriptedModel(["Action: right"] * 2)
    report = evaluate_sync(Agent(model, environment=Drifting), [{"question": "A"}, {"question": "B"}], "act")
    assert report.warnings == ["Episodes with this warning under act (2): A replay differed."]
    assert not any("differed" in request.text for request in model.requests)

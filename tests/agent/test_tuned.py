"""Texts that a compact prompt would leave out. tests/learning/weights/test_tuning.py has the cases with an adapter."""

import pytest

from forestep import Agent, ScriptedModel, Step, UsageError, calculator
from forestep.policy.memory import FORMAT, LearnedExample, Memory
from tests.serving.test_conversations import Front


@pytest.mark.parametrize(
    ("option", "text"),
    [
        ("instructions", "Round to cents."),
        ("examples", ["Half of 9 is 4.5."]),
        ("tool_descriptions", {"calculator": "Adds."}),
        ("memory", "memory.json"),
    ],
)
def test_a_text_that_the_model_would_never_see_is_refused(option, text, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    example = LearnedExample([Step("task", text="Half of 9?"), Step("answer", answer="4.5")])
    Memory(format=FORMAT, most_examples=1, most_tokens=500, examples=[example]).save(tmp_path / "memory.json")
    agent = Agent(ScriptedModel([]), [calculator], **{option: text})
    with pytest.raises(UsageError, match=f"ignore its {option},.*compact_prompt"):
        agent.replace(compact_prompt=True)


async def test_a_served_requests_system_message_reaches_a_tuned_model(tmp_path):
    model = ScriptedModel(["Final Answer: 4.50"])
    front = Front(Agent(model, strategy="act", compact_prompt=True, record=tmp_path))
    await front.say([{"role": "system", "content": "Round to cents."}], "Half of 9?")
    assert "Round to cents." in model.requests[0].text

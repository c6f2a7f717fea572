import pytest

from forestep import Agent, Call, ScriptedModel
from forestep.agent.strategy import Strategy
from forestep.core.model import Message
from forestep.core.task import Task
from forestep.learning.weights.sequences import tokenize
from forestep.learning.weights.turns import dialogue_for, turns
from tests.support.scripts import Corridor
from tests.support.tools import add

ADD = 'Action: add({"a": 1, "b": 2})'
PREDICTING = [
    f"Thought: Add.\n{ADD}\nPredictions:\n1. If it is 3, then I answer.\n2. If it fails, then I retry.",
    'Matched: 1\nThought: More.\nAction: add({"a": 3, "b": 0})\nPredictions:\n1. If 3, then stop.\n2. If not, then no.',
    "Matched: none\nThought: Done.\nFinal Answer: 3",
]
CASES = {
    "commands": ({"environment": Corridor, "strategy": "act"}, ["right", "right"], 1, 1),
    "tools": ({"tools": [add], "strategy": "react"}, [f"Thought: Add.\n{ADD}", "Thought: So.\nFinal Answer: 3"], 1, 1),
    "predictions": ({"tools": [add], "strategy": "preact"}, PREDICTING, 1, 1),
    "forgotten predictions": ({"tools": [add], "strategy": "preact:history=1"}, PREDICTING, 1, 2),
    "conversation": ({"tools": [add], "strategy": "act"}, [ADD, "Final Answer: 3", "Final Answer: Still 3."], 2, 1),
    "cot": ({"strategy": "cot"}, ["Thought: One and two.\nThat is three.\nFinal Answer: 3"], 1, 1),
}


async def learned_turns(agent, result):
    dialogue = await dialogue_for(agent.resolved, Strategy.of(agent.strategy).policy, Task("", "Sum?"))
    return list(turns(dialogue, result.graph.path(result.last)))


def prompts_and_replies(sequence):
    """For each reply that has a loss: the tokens before it, and its own."""
    found = []
    for position, target in zip(sequence.positions, sequence.targets, strict=True):
        if position - 1 not in sequence.positions:
            found.append((list(sequence.tokens[: position + 1]), []))
        found[-1][1].append(target)
    return found


@pytest.mark.parametrize("case", CASES)
async def test_training_has_the_very_tokens_of_running_with_loss_on_replies_alone(case, small_model):
    options, replies, questions, sequence_count = CASES[case]
    vocabulary = small_model.engine.vocabulary
    model = ScriptedModel(replies)
    agent = Agent(model, compact_prompt=True, **options)
    result = None
    for _ in range(questions):
        result = await agent.run("Sum?", previous=result)

    sequences = tokenize(await learned_turns(agent, result), vocabulary)

    trained = []
    for sequence in sequences:
        trained += prompts_and_replies(sequence)
    ran = []
    for request, reply in zip(model.requests, replies, strict=True):
        ran.append((vocabulary.encode(vocabulary.prompt(request.messages)), vocabulary.encode(f"{reply}<|im_end|>")))
    assert trained == ran
    assert len(sequences) == sequence_count


async def test_a_teacher_s_steps_are_learned_as_the_policy_would_write_them():
    both = [Call("add", {"a": 1, "b": 2, "thought": "Add."}), Call("add", {"a": 3, "b": 4})]
    teacher = Agent(ScriptedModel(["", both, "10"], native_tools=True), [add], "react")
    pupil = Agent(ScriptedModel([]), [add], "act", compact_prompt=True)
    learned = await learned_turns(pupil, await teacher.run("Sum?"))
    assert [turn.reply.content for turn in learned] == [ADD, 'Action: add({"a": 3, "b": 4})', "Final Answer: 10"]


async def test_a_failed_call_is_shown_but_not_learned():
    def divide(by: int) -> float:
        """Divide one."""
        return 1 / by

    mistake = 'Action: divide({"by": 0})'
    agent = Agent(ScriptedModel([mistake, "Final Answer: none"]), [divide], "act", compact_prompt=True)
    (turn,) = await learned_turns(agent, await agent.run("Sum?"))
    assert Message("assistant", mistake) in turn.request.messages

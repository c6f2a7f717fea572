import pytest

from forestep import Agent, ScriptedModel, UsageError, improve_sync, tool
from forestep.learning.examples import Examples
from forestep.policy.formats.text import write
from forestep.policy.memory import Memory
from tests.support.scripts import Corridor
from tests.support.tools import add, lookup
from tests.support.tuning import experience_of, training_on


@tool(read_only=True)
def root(number: int) -> float:
    if number < 0:
        raise ValueError("negative")
    return number**0.5


def ring() -> str:
    return "Rung."


TOOLS = [add, lookup, root, ring]


async def played(script, question="Go.", strategy="act", score=1.0, tools=TOOLS, **options):
    result = await Agent(ScriptedModel(script), tools, strategy, **options).run(question)
    return experience_of(result, question, score)


async def learn(experiences, folder, privileges=(), tools=TOOLS, **options):
    agent = Agent(ScriptedModel([]), tools, **options)
    [candidate] = await Examples(values=True).propose(training_on(experiences, agent, folder, privileges))
    return Memory.load(candidate.options["memory"])


def replies(memory):
    [example] = memory.examples
    return [write(step).removeprefix("Action: ") for step in example.steps if step.kind != "task"]


async def test_only_the_shortest_success_of_each_task_is_kept(tmp_path):
    experiences = [
        await played(["Action: add(1, 1)", "Action: add(2, 2)", "Final Answer: long"]),
        await played(["Action: add(2, 2)", "Final Answer: short"]),
        await played(["Final Answer: wrong"], score=0.0),
        await played(["Final Answer: half right"], "Another.", score=0.5),
    ]
    assert replies(await learn(experiences, tmp_path)) == ['add({"a": 2, "b": 2})', "Final Answer: short"]


@pytest.mark.parametrize(
    ("actions", "kept"),
    [
        (["nonsense(", "root(4)"], ['root({"number": 4})']),
        (["root(-1)", "ring()"], ["ring({})"]),
        (["root(-1)", "root(-2)", "root(4)"], ['root({"number": -2})', 'root({"number": 4})']),
        (["root(4)", "root(-1)"], ['root({"number": 4})']),
        (["root(4)", "root(4)"], ['root({"number": 4})']),
        (["ring()", "ring()"], ["ring({})", "ring({})"]),
    ],
)
async def test_dead_ends_go_and_recoveries_and_writes_stay(tmp_path, actions, kept):
    experience = await played([*(f"Action: {action}" for action in actions), "Final Answer: 2"])
    assert replies(await learn([experience], tmp_path)) == [*kept, "Final Answer: 2"]


async def test_a_verdict_is_about_the_step_that_is_shown_before_it(tmp_path):
    predictions = "\nPredictions:\n1. If a, then b.\n2. If c, then d."
    script = [
        f"Action: add(1, 1){predictions}",
        f"Matched: 2\nAction: root(-1){predictions}",
        "Matched: none\nFinal Answer: 2",
    ]
    memory = await learn([await played(script, strategy="preact")], tmp_path)
    assert replies(memory) == ['add({"a": 1, "b": 1})', "Matched: 2\nFinal Answer: 2"]


def is_two(answer):
    return answer == "2"


@pytest.mark.parametrize(
    ("strategy", "kept"),
    [("act+reflexion", ['root({"number": 4})']), ("act+refine", ['root({"number": 9})', 'root({"number": 4})'])],
)
async def test_wrong_answers_and_second_thoughts_are_left_out(tmp_path, strategy, kept):
    script = ["Action: root(9)", "Final Answer: 3", "Try four.", "Action: root(4)", "Final Answer: 2"]
    experience = await played(script, strategy=strategy, tools=[root], verify=is_two)
    assert replies(await learn([experience], tmp_path)) == [*kept, "Final Answer: 2"]


async def test_a_trial_that_the_world_undid_is_left_out(tmp_path):
    world = {"tools": (), "environment": Corridor}
    script = ["Action: left", "Go right.", "Action: right", "Action: right"]
    experience = await played(script, strategy="act+refine", **world)
    assert replies(await learn([experience], tmp_path, **world)) == ["right", "right"]


async def test_a_trial_that_relies_on_an_earlier_ones_writes_is_no_example(tmp_path):
    experience = await played(["Action: ring()", "Final Answer: 2"])
    experience.path[1].kind = "reflection"
    experience.path[1].notice = "That attempt made these calls, and their effects remain."
    assert await Examples().propose(training_on([experience], Agent(ScriptedModel([]), TOOLS), tmp_path)) == []


async def test_a_conversation_is_kept_whole_and_shown_again(tmp_path):
    agent = Agent(ScriptedModel(["Final Answer: Which?", "Action: root(4)", "Final Answer: 2"]), TOOLS, "act")
    result = await agent.run("Four.", previous=await agent.run("A root, please."))
    [candidate] = await Examples(values=True).propose(training_on([experience_of(result, "root")], agent, tmp_path))
    model = ScriptedModel(["Final Answer: Which?"])
    await agent.replace(model=model, **candidate.options).run("Another root.")
    assert [message.content for message in model.requests[0].messages[1:-1]] == [
        "Question: A root, please.",
        "Final Answer: Which?",
        "User: Four.",
        'Action: root({"number": 4})',
        "Observation: 2.0",
        "Final Answer: 2",
    ]


async def test_learning_again_adds_to_the_memory_and_keeps_its_privileges(tmp_path):
    first = [await played(["Final Answer: old"], question) for question in ("A", "B")]
    await learn(first, tmp_path / "first", ["gold"])
    again = [await played(["Final Answer: new"], question) for question in ("B", "C")]
    memory = await learn(again, tmp_path / "second", ["oracle"], memory=tmp_path / "first/memory.json")
    assert {example.question: example.steps[-1].answer for example in memory.examples} == {
        "A": "old",
        "B": "new",
        "C": "new",
    }
    assert memory.privileges == ["oracle", "gold"]


async def test_the_order_in_which_tasks_finished_changes_nothing(tmp_path):
    experiences = [await played(["Final Answer: 1"], question) for question in ("A", "B")]
    assert (await learn(experiences, tmp_path)).digest == (await learn(experiences[::-1], tmp_path)).digest


async def test_a_long_observation_is_shortened(tmp_path):
    experience = await played([f'Action: lookup("{"x" * 1500}")', "Final Answer: 1"])
    [example] = (await learn([experience], tmp_path)).examples
    assert "characters cut" in example.calls[0].observation


async def test_a_budget_that_nothing_fits_says_which_would(tmp_path):
    training = training_on([await played(["Final Answer: 1"])], Agent(ScriptedModel([])), tmp_path)
    assert await Examples(tokens=5).propose(training) == []
    assert training.lines == ["1 of 1 examples are too long, and are left out. With examples:tokens=25 each would fit."]
    assert len(await Examples(tokens=25).propose(training)) == 1


def test_a_compact_prompt_is_refused_before_anything_is_spent():
    with pytest.raises(UsageError, match="shows no examples"):
        Examples().check(Agent(ScriptedModel([]), compact_prompt=True))


def test_improve_checks_its_default_methods_before_anything_is_spent(tmp_path):
    model = ScriptedModel(["Final Answer: 0"] * 100)
    tasks = [(f"What is {number} plus 0?", str(number)) for number in range(30)]
    with pytest.raises(UsageError, match="shows no examples"):
        improve_sync(Agent(model, compact_prompt=True), tasks, out=tmp_path / "better")
    assert not model.requests
    assert not (tmp_path / "better").exists()

import importlib.util

import pytest

from forestep import Agent, Task, evaluate
from forestep.benchmarks.benchmark import benchmark_named
from forestep.benchmarks.household.teacher import Teacher, search_order
from forestep.benchmarks.suite import Suite
from forestep.core.errors import UsageError
from forestep.learning.teacher import gold_strategy
from forestep.policy.policies import Act, CoT
from forestep.policy.preact import PreAct
from forestep.runs.reader import RunReader
from tests.support.needs import missing, shared


async def teach(folder, name, split, policy):
    """The teacher's row, and every step of its first episode. The model could not be loaded."""
    strategy = gold_strategy(benchmark_named(name).suite(shared("data"), split, 0, {}), policy)
    agent = Agent("local:no/such-model")
    report = await evaluate(agent, name, [strategy], split=split, data=shared("data"), limit=1, out=folder)
    with RunReader(folder) as run:
        graph, last = run.trace(run.outcomes()[0].id)
    assert graph.path(last) == list(graph)
    return report.results[0], list(graph)[1:]


@pytest.mark.parametrize(
    ("name", "split", "policy", "kinds"),
    [
        ("blocksworld", "12", PreAct(), ["step"] * 12),
        ("blocksworld", "12", CoT(), ["answer"]),
        ("gsm8k", "test", Act(), ["step"] * 3),
        ("gsm8k", "test", CoT(), ["answer"]),
    ],
)
async def test_gold_solution_is_one_scored_path_in_the_policys_form(tmp_path, name, split, policy, kinds):
    row, steps = await teach(tmp_path, name, split, policy)
    assert row.score == 1
    assert "reads the expected answer" in row.marks
    assert [step.kind for step in steps] == kinds


async def test_household_teacher_wins_and_says_truly_which_prediction_held(tmp_path):
    if importlib.util.find_spec("alfworld") is None:
        missing("the alfworld extra is not installed")
    row, steps = await teach(tmp_path, "household", "dev", PreAct())
    assert row.score == 1
    assert row.marks == ["a scripted teacher plays, not the model"]
    assert all(step.thought for step in steps)
    assert steps[0].predictions[0].outcome == "I see the soapbottle"
    assert "soapbottle" in steps[0].calls[0].observation
    assert steps[0].matched_prediction == 1


def test_tasks_without_a_teacher_name_the_way_out():
    with pytest.raises(UsageError, match="--teacher MODEL"):
        gold_strategy(Suite([Task("1", "Why?")]))


def play(goal, room, closed=()):
    """The teacher's commands in a made-up room, which maps each place to what it holds."""
    closed = set(closed)

    def listing(names):
        return ", ".join(f"a {name}" for name in names)

    teacher = Teacher(f"Your task is to: {goal}\n\nYou see {listing(room)}.", [f"go to {place}" for place in room])
    commands = []
    for turn in teacher.turns():
        commands.append(turn.command)
        words = turn.command.split()
        text = "Done."
        if words[0] in ("go", "open"):
            here = " ".join(words[-2:])
            if words[0] == "open":
                closed.remove(here)
            text = "It is closed." if here in closed else f"You see {listing(room[here])}."
        if words[0] == "take":
            room[here].remove(" ".join(words[1:3]))
        admissible = [f"go to {place}" for place in room if place != here]
        if here in closed:
            admissible.append(f"open {here}")
        teacher.see(text, admissible)
    return "; ".join(commands)


@pytest.mark.parametrize("goal", ["heat some egg and put it in cabinet.", "put a hot egg in cabinet."])
def test_teacher_opens_what_is_closed_and_treats_the_object(goal):
    room = {"cabinet 1": [], "countertop 1": ["eggcup 1"], "fridge 1": ["egg 2"], "microwave 1": []}
    assert play(goal, room, closed=["fridge 1", "cabinet 1"]) == (
        "go to countertop 1; go to fridge 1; open fridge 1; take egg 2 from fridge 1; go to microwave 1; "
        "heat egg 2 with microwave 1; go to cabinet 1; open cabinet 1; put egg 2 in/on cabinet 1"
    )


@pytest.mark.parametrize("goal", ["put two pen in bed.", "find two pen and put them in bed."])
def test_teacher_looks_for_a_second_object_from_where_it_found_the_first(goal):
    room = {"bed 1": [], "desk 2": [], "desk 1": ["pen 1"], "shelf 1": ["pen 2"]}
    assert play(goal, room) == (
        "go to desk 2; go to desk 1; take pen 1 from desk 1; go to bed 1; put pen 1 in/on bed 1; "
        "go to desk 1; go to shelf 1; take pen 2 from shelf 1; go to bed 1; put pen 2 in/on bed 1"
    )


def test_teacher_goes_back_to_a_lamp_that_it_has_seen():
    room = {"bed 1": ["book 1"], "desk 1": ["desklamp 1"], "shelf 1": []}
    assert play("look at book under the desklamp.", room) == (
        "go to desk 1; go to bed 1; take book 1 from bed 1; go to desk 1; use desklamp 1"
    )


def test_teacher_stops_when_it_has_tried_every_place():
    assert play("put some pen on bed.", {"bed 1": [], "desk 1": []}) == "go to desk 1"


def test_places_count_down_and_unlikely_ones_come_last():
    places = ["cabinet 1", "drawer 9", "drawer 10", "countertop 1"]
    assert search_order(places, "fork") == ["countertop 1", "drawer 10", "drawer 9", "cabinet 1"]

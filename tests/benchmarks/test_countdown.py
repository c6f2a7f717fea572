import asyncio
from fractions import Fraction
from itertools import permutations, product
from operator import add, mul, sub, truediv

import pytest

from forestep import Agent, Call, evaluate_sync
from forestep.benchmarks.benchmark import benchmark_named
from forestep.benchmarks.countdown.arithmetic import reachable
from forestep.benchmarks.countdown.loader import puzzles_by_split
from forestep.benchmarks.countdown.world import Countdown, Puzzle
from forestep.core.task import Task
from forestep.learning.teacher import gold_strategy


def play(*actions):
    world = Countdown(Task("", ""), {"": Puzzle((7, 4, 4, 2), 22)})
    asyncio.run(world.reset())
    return [asyncio.run(world.step(Call.of_command(action))) for action in actions][-1]


def by_brute_force(numbers):
    if len(numbers) == 1:
        return set(numbers)
    found = set()
    for (first, second, *others), operation in product(set(permutations(numbers)), [add, sub, mul, truediv]):
        result = operation(Fraction(first), second)
        if result > 0 and result.denominator == 1:
            found |= by_brute_force([int(result), *others])
    return found


def test_no_training_task_has_a_test_task_s_numbers():
    test, train = ({puzzle.numbers for puzzle in puzzles} for puzzles in puzzles_by_split().values())
    assert len(test) == 200
    assert not test & train


def test_the_rules_allow_every_whole_positive_result():
    for puzzle in puzzles_by_split()["test"][:8]:
        assert reachable(puzzle.numbers) == by_brute_force(puzzle.numbers)


def test_the_teacher_solves_every_test_task_and_its_question_holds_the_numbers():
    suite = benchmark_named("countdown").suite(None, "test", 0, {})
    report = evaluate_sync(Agent("local:no/such-model"), "countdown", [gold_strategy(suite)])
    assert report.results[0].solved == 200
    for task, puzzle in zip(suite.tasks, puzzles_by_split()["test"], strict=True):
        assert [int(word.strip(",.")) for word in task.question.split() if word[0].isdigit()] == [
            puzzle.target,
            *puzzle.numbers,
        ]


def test_only_the_last_number_can_win():
    assert play("4 * 7", "28-4", "24-2").reward == 1
    assert play("7*4", "28-4", "24+2").reward == 0
    early = play("7+4", "11*2")
    assert (early.text, early.done) == ("22 4", False)


@pytest.mark.parametrize("action", ["4-7", "4-4", "7/2", "7+7", "2/4", "9+1", "7+4+2", "", "seven"])
def test_an_impossible_action_changes_nothing(action):
    assert play(action).failed
    assert play(action, "7+4").text == "11 4 2"


@pytest.mark.parametrize("text", ["", "0 3", "three", "1 2 3 4 5", "9" * 5000])
def test_an_imagined_text_that_is_no_state_fails(text):
    world = Countdown(Task("", ""), {"": Puzzle((7, 4, 4, 2), 22)})
    assert world.read_outcome(text).failed
    assert world.read_outcome("22").reward == 1

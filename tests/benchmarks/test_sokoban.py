import asyncio

import pytest

from forestep import Agent, Call, ScriptedModel, evaluate_sync
from forestep.benchmarks.benchmark import benchmark_named
from forestep.benchmarks.sokoban.board import MOVES, Board
from forestep.benchmarks.sokoban.loader import cases_of
from forestep.evaluation.suites import names_benchmark
from forestep.learning.teacher import gold_strategy


def suite_of(split):
    return benchmark_named("sokoban").suite(None, split, 0, {})


def pictures(board):
    """The board as rows of marks, turned and mirrored in all eight ways."""
    parts = {"#": board.walls, "x": board.targets, "$": board.boxes, "@": [board.player]}
    rows = [[frozenset(mark for mark in parts if (y, x) in parts[mark]) for x in range(4)] for y in range(4)]
    for _ in range(4):
        rows = tuple(zip(*rows[::-1], strict=True))
        yield rows
        yield rows[::-1]


def test_no_training_plan_passes_through_a_test_board_however_it_is_turned():
    tested = {picture for board, _ in cases_of("test") for picture in pictures(board)}
    assert len({frozenset(pictures(board)) for board, _ in cases_of("test")}) == 200
    for board, plan in cases_of("train"):
        for move in plan:
            assert next(pictures(board)) not in tested
            board = board.after(move)


def test_the_teacher_wins_every_test_board_in_its_stated_steps():
    suite = suite_of("test")
    report = evaluate_sync(Agent("local:no/such-model"), "sokoban", [gold_strategy(suite)])
    steps = {task.id: task.data["steps"] for task in suite.tasks}
    assert report.results[0].solved == 200
    assert {episode.task: len(episode.answer.split()) for episode in report.episodes} == steps
    assert set(steps.values()) == set(range(6, 13))


def test_plans_are_shortest():
    for board, plan in cases_of("test")[:30]:
        boards = {board}
        for _ in plan[:-1]:
            boards |= {after for each in boards for after in each.successors().values()}
        assert all(each.progress < 1 for each in boards)


def test_a_wrong_push_cannot_be_undone():
    board = Board(frozenset(), frozenset({(2, 1)}), (1, 2), ((1, 1),))
    assert board.shortest_plan(50) == ["up", "left", "down"]
    assert board.after("left").shortest_plan(50) is None


@pytest.mark.parametrize(("move", "is_blocked"), [("up", True), ("left", True), ("right", True), ("down", False)])
def test_a_wall_or_a_second_box_stops_a_move(move, is_blocked):
    board = Board(frozenset({(0, 1)}), frozenset(), (1, 1), ((1, 0), (1, 2), (1, 3), (2, 1)))
    assert (board.after(move) is None) == is_blocked


def test_the_question_shows_the_board_and_the_abridged_form_stays_as_adapters_learned_it():
    suite = suite_of("train")
    task = suite.tasks[1]
    world = suite.world.make(task)
    assert "1 . . . x\n2 . $ . .\n3 x # . $\n4 . . # @\n" in task.question
    assert world.abridge(f"Question: {task.question}") == "targets D I walls J O\nyou P boxes F L"

    asyncio.run(world.reset())
    real = asyncio.run(world.step(Call.of_command("up")))
    assert real.text == "you at d3, boxes at b2 and d2"
    for text in (real.text, world.abridge(real.text)):
        read = world.read_outcome(text)
        assert (read.text, read.state, read.admissible) == (real.text, real.state, real.admissible)
    assert world.read_outcome("you A boxes I D").done
    assert world.read_outcome("you A boxes D").failed


def test_a_move_that_is_blocked_or_unknown_changes_nothing():
    board, plan = cases_of("test")[0]
    blocked = next(move for move in MOVES if board.after(move) is None)
    model = ScriptedModel([f"Action: {move}" for move in ["jump", blocked, *plan]])
    report = evaluate_sync(Agent(model), "sokoban", "act", limit=1)
    assert "Nothing happens: the way is blocked." in model.requests[2].text
    assert report.episodes[0].answer == " ".join(plan)


def test_a_folder_of_pddl_that_is_called_sokoban_is_still_the_users_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert names_benchmark("sokoban")
    (tmp_path / "sokoban").mkdir()
    (tmp_path / "sokoban" / "domain.pddl").touch()
    assert not names_benchmark("sokoban")

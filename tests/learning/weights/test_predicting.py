import asyncio
import copy
import json
import re
from collections import Counter
from dataclasses import replace

import pytest

from forestep import Agent, Call, ScriptedModel, UsageError, evaluate_sync, improve_sync, load_model
from forestep.benchmarks.sokoban.board import Board
from forestep.learning.weights.method import Weights
from forestep.learning.weights.tuning import Tuning, _split
from forestep.models.local.packing import SequenceGroup, TokenSequence
from tests.search.test_auto import Shop, find, refund
from tests.support.cli import forestep_here
from tests.support.needs import shared
from tests.support.scripts import Corridor
from tests.support.tiny import DEVICE
from tests.support.tuning import experience_of, training_on

TASKS = [{"question": f"Reach door {number}."} for number in range(40)]


class Stop(Exception):
    pass


@pytest.fixture
def taught(monkeypatch):
    """Stops at the first tuning, and gives its turns by question."""

    def run(tuning, *arguments):
        raise Stop({question: [turn for turns in own for turn in turns] for question, own in tuning.episodes.items()})

    def taught(function, *arguments, **options):
        with monkeypatch.context() as patch, pytest.raises(Stop) as stopped:
            patch.setattr(Tuning, "run", run)
            function(*arguments, **options)
        return stopped.value.args[0]

    return taught


def pupil(tiny, **options):
    return Agent(load_model(tiny, precision="float32", device=DEVICE, cache_gb=0.01), strategy="act", **options)


def replies(turns):
    return {turn.reply.content for turn in turns}


def test_every_outcome_that_is_taught_is_the_true_one_and_some_are_of_other_and_impossible_actions(
    tiny, taught, tmp_path
):
    options = {"teacher": "gold", "limit": 30, "out": tmp_path}
    by_question = taught(improve_sync, pupil(tiny), "sokoban", methods="weights:predict", **options)
    kinds = Counter()
    for turns in by_question.values():
        chosen = {turn.request.messages: turn.reply.content for turn in turns if not turn.cue}
        for turn in (turn for turn in turns if turn.cue):
            move, _, outcome = turn.reply.content.partition(" -> ")
            board = board_in(turn.request.messages[-1].content)
            after = board.after(move)
            assert outcome == (f"you {letters([after.player])} boxes {letters(after.boxes)}" if after else "Fails")
            kinds["impossible" if not after else "chosen" if chosen[turn.request.messages] == move else "other"] += 1
    assert min(kinds["impossible"], kinds["other"], kinds["chosen"]) > 10

    shuffled = taught(improve_sync, pupil(tiny), "sokoban", methods="weights:predict:shuffle", **options)
    pairs = [pair for key in by_question for pair in zip(by_question[key], shuffled[key], strict=True)]
    assert all((true.request, true.cue) == (false.request, false.cue) for true, false in pairs)
    assert all(true == false for true, false in pairs if not true.cue)
    assert sum(true != false for true, false in pairs) > 0.9 * kinds.total()
    true_outcomes, false_outcomes = (
        Counter(turn.reply.content.removeprefix(turn.cue) for turn in side) for side in zip(*pairs, strict=True)
    )
    assert true_outcomes == false_outcomes


def letters(cells):
    return " ".join(chr(ord("A") + 4 * row + column) for row, column in cells)


def board_in(prompt):
    parts = re.fullmatch(r"targets (.*) walls (.*)\nyou (.*) boxes (.*)", prompt).groups()
    targets, walls, (player,), boxes = ([divmod(ord(cell) - ord("A"), 4) for cell in part.split()] for part in parts)
    return Board(frozenset(walls), frozenset(targets), player, tuple(boxes))


def test_failed_episodes_and_calls_teach_outcomes_but_no_step_and_tools_are_never_tried(tiny, taught, tmp_path):
    def mail(order: int):
        return "Sent to dana.whitfield@northmail.com"

    def played(question, score, *steps):
        agent = Agent(
            ScriptedModel([*steps, "Final Answer: done"]), tools, "act", approve=lambda call: call.args["order"] != 3
        )
        result = agent.run_sync(question)
        return replace(experience_of(result, question, score), graph=result.graph)

    shop = Shop()
    tools = [*shop.tools, mail]
    experiences = [
        played("Lose.", 0, find(0), refund(3), [find(2), Call("mail", {"order": 2})]),
        played("Win.", 1, refund(2)),
    ]
    training = training_on(experiences, pupil(tiny, tools=tools), tmp_path)
    by_question = taught(asyncio.run, Weights(predict=True).propose(training))

    failure, success, mailed = (turn.reply.content for turn in by_question["Lose."])
    assert (failure, success) == (f"Action: {find(0)} -> Fails", f"Action: {find(2)} -> order 2")
    assert "-> Sent to " in mailed
    assert "whitfield" not in mailed
    step = f"Action: {refund(2)}"
    assert replies(by_question["Win."]) == {
        step,
        f"{step} -> refunded 2",
        "Final Answer: done",
        "Done -> no",
        "Done -> yes",
    }
    assert (shop.reads, shop.refunds) == ([0, 2], [2])


def test_other_actions_are_tried_only_in_a_world_that_is_known_to_be_safe_to_copy(tiny, taught, tmp_path):
    class Forking(Corridor):
        async def fork(self):
            return copy.copy(self)

    class Lasting(Forking):
        resettable = False

    cases = [(Forking, "", True), (Corridor, "", False), (Corridor, ":others=2", True), (Lasting, ":others=2", False)]
    for number, (world, option, is_probed) in enumerate(cases):
        teacher = ScriptedModel(lambda request: "Action: right")
        options = {"methods": f"weights:predict{option}", "teacher": teacher, "out": tmp_path / str(number)}
        turns = next(iter(taught(improve_sync, pupil(tiny, environment=world), TASKS, **options).values()))
        assert ("left -> At -1." in replies(turns)) == is_probed


def test_the_guesses_of_a_model_that_plays_the_world_are_not_learned(tiny, tmp_path):
    agent = pupil(tiny, max_steps=1)
    options = {"split": "train-2", "test": "2", "data": shared("data"), "environment_options": {"world": "model"}}
    teacher = ScriptedModel(lambda request: "Action: wait")
    with pytest.raises(UsageError, match="own guess"):
        improve_sync(agent, "blocksworld", methods="weights:predict", teacher=teacher, out=tmp_path, **options)


def test_with_no_teacher_and_no_success_it_learns_to_predict_then_plans_and_learns_from_that(tiny, tmp_path):
    loser = Agent(ScriptedModel(lambda request: "Action: left"), environment=Corridor, strategy="act")
    evaluate_sync(loser, TASKS, out=tmp_path / "lost")
    agent = pupil(tiny, environment=Corridor, environment_options={"length": 1}, max_steps=3)
    lines = []
    improvement = improve_sync(
        agent,
        TASKS,
        methods="weights:predict:others=1:rank=4:rate=0.02:epochs=6:batch=100",
        from_run=tmp_path / "lost",
        rounds=1,
        max_validation=2,
        max_test=6,
        out=tmp_path / "out",
        on_progress=lines.append,
    )
    tuned = Agent.from_file(improvement.candidate_file or improvement.file)
    assert tuned.settings.strategy == "act+lookahead"
    (step,) = tuned.run_sync("Reach door 99.").steps
    assert (str(step.calls[0]), step.imagined, step.as_imagined) == ("right", "At 1.", True)
    assert "On held-out tasks it predicts 2 of 2 outcomes exactly (100%)." in improvement.changes

    first, second = (json.loads(file.read_text()) for file in sorted((tmp_path / "out").rglob("forestep.json")))
    assert first["trained_on"]["episodes"] == 0 < second["trained_on"]["episodes"]
    assert second["losses"][0]["loss"] < first["losses"][0]["loss"] - 1  # It went on from the first adapter.
    assert any(line.startswith("It solved ") for line in lines)


def test_a_surprise_is_shown_more_often_than_other_outcomes():
    plain, surprising = (
        SequenceGroup((TokenSequence((token,), (0,), (1,)),), has_surprise=bool(token)) for token in (0, 1)
    )
    epoch, _ = _split({"a": [plain, surprising]}, most_held_out=0)
    assert Counter(epoch) == {plain: 1, surprising: 3}


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--rounds", "1"], "needs --methods weights"),
        (["--methods", "weights", "--rounds", "-1"], "0 or more"),
        (["--methods", "weights:shuffle"], "Add :predict"),
        (["--methods", "weights:predict", "-s", "cot"], "no outcomes to learn"),
    ],
)
def test_options_that_would_do_nothing_are_refused(tiny, tmp_path, capsys, flags, cause):
    assert forestep_here("improve", "maze", "--model", tiny, "--out", str(tmp_path), *flags) == 2
    assert cause in " ".join(capsys.readouterr().err.split())


def test_a_dry_run_counts_the_rounds(tiny, tmp_path, capsys):
    flags = ["--methods", "weights:predict", "--rounds", "2", "--limit", "40", "-s", "act", "--dry-run"]
    assert forestep_here("improve", "maze", "--model", tiny, "--out", str(tmp_path), *flags) == 0
    assert "weights, rounds" in capsys.readouterr().out

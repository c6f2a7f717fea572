import hashlib
import importlib.util
import os
import tarfile
from dataclasses import replace

import psutil
import pytest

from forestep import Agent, Call, ScriptedModel, evaluate_sync
from forestep.benchmarks.household import loader as household
from forestep.benchmarks.household.process import GameProcess
from forestep.benchmarks.household.world import abridge, bleu, nearest
from forestep.core.errors import ForestepError, UsageError
from forestep.policy.formats.dialogue import as_turns
from forestep.policy.parsing.replies import read_reply
from forestep.policy.preact import PreAct
from tests.support.cluster import wait_for
from tests.support.needs import missing, shared
from tests.support.references import household_idle, play_household, player
from tests.support.server import Response

pytestmark = pytest.mark.heavy


@pytest.fixture(scope="module")
def suite():
    return household.BENCHMARK.suite(shared("data"), "dev", 0, {})


@pytest.fixture(scope="module")
def alfworld():
    if importlib.util.find_spec("alfworld") is None:
        missing("the alfworld extra is not installed")


@pytest.fixture(scope="module")
def plan(alfworld, suite):
    return [move.action for move in suite.solution(suite.tasks[0].id)]


def play(model, strategy):
    (episode,) = evaluate_sync(Agent(model), "household", strategy, data=shared("data"), limit=1).episodes
    return episode


def test_tasks_are_read_without_alfworld_and_playing_names_the_extra(monkeypatch):
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    tasks = household.BENCHMARK.suite(shared("data"), "test", 0, {}).tasks
    assert len({task.id for task in tasks}) == 50
    assert len({task.data["type"] for task in tasks[:6]}) == 6
    assert tasks[0].question == "Your task is to: put a pencil in shelf."
    report = evaluate_sync(Agent(ScriptedModel([])), "household", "act", data=shared("data"), limit=1)
    assert not report.episodes
    assert ".[alfworld]" in report.stopped


def test_each_kind_of_chore_has_its_own_readable_example(suite):
    examples = {suite.world.make(task).examples[0] for task in suite.tasks}
    assert len(examples) == 6
    for example in examples:
        replies = [turn.content for turn in as_turns(example, PreAct()) if turn.role == "assistant"]
        steps = [read_reply(reply, None) for reply in replies]
        assert len(steps) >= 5
        assert all(step.thought for step in steps)
        assert all(step.calls[0].command for step in steps)
        assert all(len(step.predictions) == 2 for step in steps)
        assert all(step.verdict is not None for step in steps[1:])


def test_plan_wins_after_a_reflection_and_only_the_newest_commands_are_shown(plan):
    model = ScriptedModel(["I give up.", "I must act.", *(f"Action: {command.upper()}" for command in plan)])
    assert play(model, "react+reflexion").score == 1
    last = model.requests[-1]
    assert last.text.count("Admissible commands:") == 1
    assert plan[-1] in last.messages[-1].content
    assert not any(words in last.text for words in ("Welcome to TextWorld", "You arrive at loc"))


@pytest.mark.parametrize("search", ["bfs", "mcts"])
def test_tree_search_wins_among_wrong_branches(plan, search):
    right = player(lambda question: [f"Action: {command}" for command in plan])
    asked = []

    async def reply(request):
        if request.purpose == "rate":
            return "1" if "inventory" in request.text else "9"
        asked.append(request)
        return "Action: inventory" if len(asked) % 2 else await right.generate(request)

    episode = play(ScriptedModel(reply), f"{search}:samples=2")
    assert episode.score == 1
    assert episode.warning is None


def test_identical_replies_fail_the_game(alfworld):
    (episode,) = play_household(shared("data"), "dev", household_idle, limit=1).episodes
    assert episode.status == "loop"
    assert episode.score == 0
    assert episode.usage.calls == 4


async def test_forks_share_one_worker_that_ends_with_the_episode(suite, plan):
    world = suite.world.make(suite.tasks[0])
    try:
        opening = await world.reset()
        there, here = await world.fork(), await world.fork()
        moved = await there.step(Call.of_command(plan[0]))
        stayed = await here.step(Call.of_command("xyzzy"))
        assert stayed.text == "Nothing happens."
        assert stayed.failed is True
        assert stayed.state == opening.state != moved.state
        await here.close()
        outcomes = [await there.step(Call.of_command(command)) for command in plan[1:]]
        assert not outcomes[-2].done
        assert outcomes[-1].done
        assert not any(outcome.warning for outcome in outcomes)
        worker = world._replayer.backend._process.pid
    finally:
        await world.close()
    with pytest.raises(ProcessLookupError):
        os.kill(worker, 0)


def test_broken_game_is_named(alfworld, tmp_path):
    game = tmp_path / "game.tw-pddl"
    game.write_text("{}")
    worker = GameProcess("play", game.read_bytes())
    with pytest.raises(ForestepError, match=r"game stopped answering.*pddl_domain"):
        worker.read()
    worker.close()


def test_games_go_on_after_their_launcher_is_killed(alfworld):
    game = next(shared("data/household").rglob("game.tw-pddl")).read_bytes()
    first = GameProcess("play", game)
    opening = first.read()
    launcher = psutil.Process(first.pid).parent()
    launcher.kill()
    wait_for(lambda: launcher.status() == psutil.STATUS_ZOMBIE)
    second = GameProcess("play", b"{}")
    assert first.ask(None) == opening
    with pytest.raises(ForestepError, match="pddl_domain"):
        second.read()
    first.close()
    second.close()


@pytest.mark.parametrize(
    ("text", "abridged"),
    [
        ("On the desk 1, you see a pen 2, a pen 1, and a mug 10.", "See pen 2 pen 1 mug 10"),
        ("You open the safe 1. The safe 1 is open. In it, you see nothing.", "See nothing"),
        ("The drawer 12 is closed.", "Closed"),
        ("You put the pen 2 in/on the desk 1.", "OK"),
        ("Nothing happens.", "Nothing happens."),
        (
            "Go.\n\nYou are in the middle of a room. Looking quickly around you, you see a bed 1, a desk 2, a desk 1.",
            "Go.\n\nRoom bed 1 desk 2",
        ),
    ],
)
def test_abridged_wording_stays_as_adapters_learned_it(text, abridged):
    assert abridge(text) == abridged


@pytest.mark.parametrize(
    ("written", "taken"),
    [(" Go To Desk 1", "go to desk 1"), ("put mug 1 on desk 1", "put mug 1 in/on desk 1"), ("dance", "dance")],
)
def test_command_becomes_the_nearest_admissible_one(written, taken):
    assert nearest(written, ["go to desk 1", "go to desk 2", "look", "put mug 1 in/on desk 1"]) == taken


@pytest.mark.parametrize(
    ("written", "nltk"),
    [("take mug 1", 0.2118), ("take the mug from desk 1 now", 0.21939), ("mug", 0.0067379), ("dance", 0.0)],
)
def test_bleu_agrees_with_nltk(written, nltk):
    assert bleu(["take", "mug", "1", "from", "desk", "1"], written.split()) == pytest.approx(nltk, rel=1e-4)


def test_games_are_fetched_by_the_lists_that_were_fetched_before_them(server, tmp_path):
    files = [b'{"look_at_obj": ["a/game.tw-pddl"]}', b'{"grammar": "Your task is to: look."}']
    server.script = [Response(content) for content in files]
    downloads = [
        replace(download, source=server.origin, sha256=hashlib.sha256(content).hexdigest())
        for download, content in zip(household.BENCHMARK.downloads, files, strict=False)
    ]
    replace(household.BENCHMARK, downloads=downloads).fetch(tmp_path)
    assert (tmp_path / "household/a/game.tw-pddl").exists()
    assert household.BENCHMARK.suite(tmp_path, "dev", 0, {}).tasks[0].question == "Your task is to: look."


def test_training_games_are_the_pinned_ones_and_have_ids_of_their_own(suite, tmp_path):
    with tarfile.open(shared("data/household/training-games.tar.xz")) as archive:
        archive.extractall(tmp_path / "household", filter="data")
    tasks = household.BENCHMARK.suite(tmp_path, "train", 0, {}).tasks
    assert household.BENCHMARK.split_downloads["train"].is_in(tmp_path)
    assert len({task.id for task in tasks}) == 340
    assert {task.data["type"] for task in tasks[:6]} == {task.data["type"] for task in suite.tasks}
    assert not {task.id for task in tasks} & {task.id for task in suite.tasks}


def test_folder_without_training_games_names_the_command_that_gets_them(tmp_path):
    with pytest.raises(UsageError, match=r"has 0 of the 340 .* data fetch household --split train"):
        household.BENCHMARK.suite(tmp_path, "train", 0, {})

import json
from collections import Counter

import openpyxl
import pytest

from forestep import Agent, ScriptedModel, UsageError, evaluate_sync
from forestep.benchmarks.benchmark import benchmark_named
from forestep.benchmarks.ltp.world import character_bleu
from tests.support.cli import forestep
from tests.support.needs import shared
from tests.support.server import says

ROWS = {
    "lateralthinkingpuzzle": [
        "A lamp burns in an empty house.",
        "CANARY: it guides boats, and a timer lights it.",
        "- A lamp burns.\n- The house is empty.",
        "1. It guides boats.\n\n2. A timer lights it.",
    ],
    "lateralthinkingpuzzle_zh": ["空屋里亮着灯。", "那是灯塔。", "- 屋里没有人。", "1.那是灯塔。"],
}
BOATS, TIMER = "Action: Is it there to guide boats?", "Action: Is it lit by a timer each night?"
REFUSAL = "I'm sorry, but I can't assist with that."


@pytest.fixture
def data(tmp_path):
    for folder, row in ROWS.items():
        book = openpyxl.Workbook()
        book.active.append(["a", "b", "c", "d"])
        book.active.append(row)
        (tmp_path / "agentbench/data" / folder).mkdir(parents=True)
        book.save(tmp_path / "agentbench/data" / folder / "dev.xlsx")
    return tmp_path


def host_reply(prompt):
    if "只回答" in prompt:
        return "是"
    if "The player asks" in prompt:
        question = prompt.rpartition("The player asks")[2]
        if "cat" in question:
            return "Not relevant. CANARY"
        if "ghost" in question:
            return "No."
        return "**Yes**, CANARY"
    if prompt.startswith("A: "):
        known, point = prompt.splitlines()[:2]
        return "Yes" if any(word in known and word in point for word in ("boats", "timer")) else "No"
    return " ".join(prompt.splitlines()[:2])


def play(data, replies, split="dev-en", strategy="react", **limits):
    player = ScriptedModel(replies)
    host_prompts = []

    def reply(request):
        host_prompts.append(request.text)
        return host_reply(request.text)

    agent = Agent(player, host_model=ScriptedModel(reply, name="host"), **limits)
    report = evaluate_sync(agent, "ltp", strategy, data=data, split=split)
    return report, player.requests, host_prompts


def test_finding_every_point_ends_the_game_and_the_truth_never_reaches_the_player(data):
    report, requests, _ = play(data, ["Action: Is there a cat?", "Action: Is there a ghost?", BOATS, TIMER])
    (episode,) = report.episodes
    assert episode.status == "answered"
    assert episode.score == 1
    assert episode.answer == "2 of 2 key points"
    seen = [message.content for message in requests[-1].messages[-5::2]]
    assert seen == ["Observation: Irrelevant", "Observation: No", "Observation: Yes"]
    assert not any("CANARY" in request.text for request in requests)
    assert "host host" in report.descriptions[0]


def test_progress_counts_when_the_rounds_run_out_and_one_round_finds_one_point(data):
    report, _, asked = play(data, ["Action: Do boats see it when a timer turns it on?"], max_steps=1)
    assert report.episodes[0].status == "step_limit"
    assert report.results[0].score == 0.5
    assert report.episodes[0].usage.calls == 1 + len(asked) == 4


def test_a_question_shorter_than_a_point_cannot_find_it(data):
    assert play(data, ["Action: For boats?"], max_steps=1)[0].results[0].score == 0


def test_what_the_story_says_is_redundant_and_the_host_is_not_asked(data):
    _, requests, asked = play(data, ["Action: The house is empty?"] * 2, strategy="preact", max_steps=2)
    assert "Observation: Redundant" in requests[-1].text
    assert "4. If it is redundant, then what you will do." in requests[0].text
    assert asked == []


def test_the_third_try_to_end_the_game_ends_it(data):
    report, *_ = play(
        data, [BOATS, "Action: Game over.", "Action: Can we start a new game?", "Action: Goodbye!", TIMER]
    )
    assert report.episodes[0].score == 0.5
    assert report.episodes[0].answer == "1 of 2 key points"


@pytest.mark.parametrize("question", ["Did she say goodbye?", "Could he play again?", "Was the game over by then?"])
def test_a_question_about_the_story_is_not_taken_for_quitting(data, question):
    assert play(data, [f"Action: {question}"], max_steps=1)[2]


def test_the_trial_that_is_kept_is_the_one_scored(data):
    replies = [BOATS, *["Action: Goodbye."] * 3, *["Action: Is there a cat?"] * 4]
    assert play(data, replies, strategy="react+retry:trials=2")[0].results[0].score == 0.5


def test_three_refusals_in_a_row_leave_a_game_out_and_are_counted(data):
    report, *_ = play(data, [REFUSAL, "Action: I won\u2019t continue.", REFUSAL, BOATS, TIMER])
    assert report.results[0].score is None
    assert report.results[0].unscored == 1
    assert "under react (1): The player refused 3 times in a row" in report.warnings[0]
    assert play(data, [REFUSAL, REFUSAL, BOATS, REFUSAL, TIMER])[0].results[0].score == 1


def test_chinese_puzzles_are_hosted_in_chinese(data):
    report, requests, asked = play(data, ["Action: 那座屋子是不是一座灯塔？"], split="dev-zh")
    assert report.results[0].score == 1
    assert "情境猜谜" in requests[0].text
    assert "玩家问: 那座屋子" in asked[0]


def test_reflexion_starts_each_trial_from_nothing(data):
    report, *_ = play(data, [BOATS, "Plan: ask about timers.", TIMER], strategy="react+reflexion:trials=2", max_steps=1)
    assert report.results[0].score == 0.5


def test_the_host_is_named_on_the_command_line(data, server):
    server.script = lambda body: says(
        BOATS if body["model"] == "player" else host_reply(body["messages"][0]["content"])
    )
    flags = ["--split", "dev-en", "--model", "openai:player", "--host-model", "openai:host", "--max-steps", 1]
    done = forestep("eval", "ltp", "-s", "act", *flags, "--data", data, "--out", data / "run", "--json")
    assert json.loads(done.stdout)["results"][0]["score"] == 0.5
    assert [body["model"] for body in server.requests] == ["player", "host", "host", "host"]


def test_a_host_without_an_environment_is_refused():
    with pytest.raises(UsageError, match="host model"):
        evaluate_sync(Agent(ScriptedModel([]), host_model=ScriptedModel([])), [("1+1?", 2)])


def test_character_bleu_by_hand():
    assert character_bleu("abcd", "abxx") == 0.5
    assert character_bleu("ab", "abab") == pytest.approx(0.36788, abs=1e-5)


@pytest.mark.parametrize(("split", "puzzles", "points"), [("dev", 20, 91), ("test", 50, 229)])
def test_the_real_puzzles_load(split, puzzles, points):
    suite = benchmark_named("ltp").suite(shared("data"), split, 0, {})
    assert Counter(task.id[:2] for task in suite.tasks) == {"en": puzzles, "zh": puzzles}
    assert sum(len(puzzle.truth_points) for puzzle in suite.world.arguments[0].values()) == 2 * points
    assert all(download.is_in(shared("data/agentbench")) for download in benchmark_named("ltp").downloads)

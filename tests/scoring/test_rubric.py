"""Every check must pass: the scorers, and a task's expected calls, must_say and assertions."""

import asyncio
import random
import sqlite3
from contextlib import closing
from dataclasses import dataclass

import pytest
from pydantic import BaseModel

from forestep import Agent, Call, Score, ScriptedModel, Task, UsageError, evaluate_sync, load_report, read_tasks
from forestep.evaluation.rescore import rescore
from forestep.report.compare.gate import Gate
from forestep.scoring.said import holds
from forestep.tasks.from_runs import recorded_tasks
from tests.support import orders
from tests.support.orders import clerk, making, refunds_of
from tests.support.scripts import Corridor

BROKEN = ScriptedModel(lambda request: 'Action: refund({"order": ')


def agent_of(model, **options):
    return Agent(model, strategy="act", make_tools=orders.make_tools, state=orders.state, **options)


def episode_of(model, columns, **options):
    return evaluate_sync(agent_of(model), [{"question": "Help me."} | columns], **options).episodes[0]


def refund(order):
    return Call("refund", {"order": order})


def anything_goes(steps):
    return True


def is_brief(steps):
    return Score(0.5, "It took too long.") if len(steps) > 1 else Score(1)


def kind_judge():
    return ScriptedModel(lambda request: "Reason: I read it.\nVerdict: correct", name="judge")


def test_a_scorer_does_not_turn_the_expected_calls_off():
    episode = episode_of(making(refund(2)), {"expected_calls": []}, scorer=anything_goes)
    assert episode.score == 0
    assert episode.checks == {"expected_calls": 0, "anything_goes": 1}


@pytest.mark.parametrize("policy", [lambda steps: True, lambda task, steps: True])
def test_a_scorer_that_cannot_see_the_answer_does_not_turn_its_check_off(policy):
    episode = episode_of(making(answer="7"), {"answer": "8"}, scorer=policy)
    assert episode.checks == {"auto": 0, "<lambda>": 1}


def test_a_scorer_that_reads_the_answer_takes_the_defaults_place():
    def close_enough(answer, expected):
        return abs(int(answer) - int(expected)) < 2

    assert episode_of(making(answer="7"), {"answer": "8"}, scorer=close_enough).checks == {"close_enough": 1}


def test_a_scorer_does_not_turn_an_environments_verdict_off():
    agent = Agent(ScriptedModel(lambda request: "Action: left"), strategy="act", environment=Corridor, max_steps=2)
    (episode,) = evaluate_sync(agent, [{"question": "Walk."}], scorer=anything_goes).episodes
    assert episode.checks == {"environment": 0, "anything_goes": 1}


def test_the_score_is_the_least_check_and_each_failure_has_a_line():
    columns = {"expected_calls": refunds_of(1), "answer": "Done.", "must_say": ["5 days"]}
    episode = episode_of(making(refund(1)), columns, scorer=[is_brief, "exact", lambda steps: Score(None)])
    assert episode.checks == {"expected_calls": 1, "is_brief": 0.5, "exact": 1, "must_say": 0}
    assert episode.score == 0
    assert episode.reason == 'It took too long.\nNever said: "5 days".'
    assert episode.shortfall.kind == "must_say"


def test_an_episode_is_unsure_only_if_no_other_check_failed():
    assert episode_of(making(answer="Bo, then Ana"), {"answer": "Bo", "must_say": "Ana"}).unsure
    assert not episode_of(making(answer="Bo, then Ana"), {"answer": "Bo", "must_say": "Cy"}).unsure


def test_scorers_of_one_name_are_both_checked():
    episode = episode_of(making(), {}, scorer=[lambda steps: 1, lambda steps: 0])
    assert episode.checks == {"<lambda>": 1, "<lambda> #2": 0}


@pytest.mark.parametrize(
    "columns", [{"expected_calls": []}, {"assertions": "The agent refunds nothing."}, {"must_say": "refund"}]
)
def test_an_episode_that_broke_down_has_not_refused(columns):
    episode = episode_of(BROKEN, columns, **({"judge_model": kind_judge()} if "assertions" in columns else {}))
    assert episode.status == "unreadable"
    assert episode.score == 0


def test_the_right_write_without_a_reply_is_no_pass():
    agent = agent_of(making(refund(1), *[Call("refunds", {})] * 5), max_steps=2)
    (episode,) = evaluate_sync(agent, [{"question": "Refund 1.", "expected_calls": refunds_of(1)}]).episodes
    assert episode.status != "answered"
    assert episode.score == 0


@pytest.mark.parametrize(("must_say", "score"), [(["which order", "refunded 7"], 1), (["Refunded 8"], 0)])
def test_any_reply_of_a_conversation_may_hold_a_text(must_say, score):
    task = {"question": "I want a refund.", "turns": ["It is 7.", "Thanks."], "must_say": must_say}
    assert evaluate_sync(agent_of(ScriptedModel(clerk)), [task]).episodes[0].score == score


def test_a_thought_or_a_tools_result_is_not_said():
    model = making(refund(1), "Thought: Refunded 1.\nFinal Answer: Bye.")
    assert episode_of(model, {"must_say": "Refunded 1"}).score == 0


@pytest.mark.parametrize(
    ("text", "reply", "is_held"),
    [
        ("8276.23", "You get $8,276.23.", True),
        ("180.1", "It is $180.10", True),
        ("$54", "It is **$54.00**.", True),
        ("10", "There are 10.", True),
        ("10", "There are 110, or 10.5, or 10,000, or 2.10.", False),
        ("1.10", "Version 1.10.2", False),
        ("746342", "Tracking number W746342", False),
        ("can't  refund", "I CAN\u2019T\nrefund it", True),
        ("cancel", "It is cancelled.", True),
        ("able", "I am unable to.", False),
        ("\u9000\u6b3e", "\u5df2\u9000\u6b3e\u4e86", True),
        ("*", "Nothing.", False),
    ],
)
def test_what_a_reply_holds(text, reply, is_held):
    assert holds(reply, text) == is_held


def test_a_number_is_held_exactly_when_it_is_equal():
    draw = random.Random(0)
    for _ in range(500):
        one, other = (draw.choice([1, 10, 11, 100, 110, 1000, 1010, 10000]) / draw.choice([1, 10, 100]) for _ in "ab")
        assert holds(f"That is ${other:,.2f}, sir.", f"{one:g}") == (one == other)


def test_the_judge_checks_each_assertion_against_the_messages_and_calls():
    judge = ScriptedModel([f"Reason: I read it.\nVerdict: {verdict}" for verdict in ("correct", "wrong")])
    model = ScriptedModel(['Thought: A secret plan.\nAction: refund({"order": 1})', "Final Answer: Done."])
    episode = episode_of(model, {"assertions": ["It refunds.", "It apologises."]}, judge_model=judge)
    assert episode.reason == 'Judged untrue: "It apologises." I read it.'
    assert len(judge.requests) == 2
    assert all(text in judge.requests[0].text for text in ("Help me.", "Refunded 1.", "Done."))
    assert "secret plan" not in judge.requests[0].text
    assert not any("apologises" in request.text for request in model.requests)


def test_what_was_found_before_a_judge_broke_is_kept_for_scoring_again(tmp_path):
    columns = {"expected_calls": refunds_of(1), "assertions": "It refunds."}
    episode = episode_of(making(refund(2)), columns, judge_model=ScriptedModel(["Hm."]), out=tmp_path)
    assert episode.error_code == "scorer_failed"
    asyncio.run(rescore(tmp_path, judge=kind_judge()))
    (episode,) = load_report(tmp_path).episodes
    assert episode.checks == {"expected_calls": 0, "assertions": 1}
    assert episode.reason.startswith("Missing write")


@pytest.mark.parametrize("made", [1, 2])
def test_scoring_again_gives_what_eval_gives_and_eval_resumes_it(tmp_path, made):
    columns = {"expected_calls": refunds_of(1), "answer": "Done.", "must_say": "sorry"}
    episode_of(making(refund(made)), columns, scorer=["exact", lambda steps: Score(0, "No.")], out=tmp_path / "a")
    asyncio.run(rescore(tmp_path / "a", [is_brief, "auto"]))
    idle = ScriptedModel([])
    resumed = episode_of(idle, columns, scorer=is_brief, out=tmp_path / "a")
    direct = episode_of(making(refund(made)), columns, scorer=is_brief)
    assert idle.requests == []
    assert (resumed.checks, resumed.reason, resumed.shortfall) == (direct.checks, direct.reason, direct.shortfall)


def test_a_score_that_left_the_expected_calls_out_is_not_reused(tmp_path):
    options = {"scorer": anything_goes, "out": tmp_path}
    episode_of(making(refund(2)), {"expected_calls": []}, **options)
    with closing(sqlite3.connect(tmp_path / "run.sqlite")) as db:
        db.executescript("DROP TABLE files; ALTER TABLE tasks DROP files; ALTER TABLE tool_calls DROP files")
        db.executescript("UPDATE episodes SET score = 1; ALTER TABLE episodes DROP checks; PRAGMA user_version = 4")
    with pytest.raises(UsageError, match="expected_calls"):
        asyncio.run(rescore(tmp_path, "auto"))
    assert episode_of(ScriptedModel([]), {"expected_calls": []}, **options).reason.startswith("Extra write")


@pytest.mark.parametrize("column", ["must_say", "assertions"])
def test_tools_never_see_what_is_checked(column):
    seen = []

    def make_tools(task):
        seen.append(dict(task.data))
        return []

    agent = Agent(making(), strategy="act", make_tools=make_tools)
    evaluate_sync(
        agent, [{"question": "Hi.", "shop": "York", column: ["Done"]}], scorer="judge", judge_model=kind_judge()
    )
    assert seen
    assert all(data == {"shop": "York"} for data in seen)


@pytest.mark.parametrize("calls", [[{"name": "refund", "arguments": {"order": 1}}], ["refund"], "refund(1)", "none"])
def test_expected_calls_in_another_spelling_are_refused_unless_a_scorer_can_read_them(calls):
    columns = {"answer": "Done.", "Expected Calls": calls}
    with pytest.raises(UsageError, match="Expected Calls is left unread"):
        episode_of(making(), columns)
    assert episode_of(making(), columns, scorer=lambda task: task.data["Expected Calls"] == calls).score == 1


@pytest.mark.parametrize("name", ["assertion", "must_says", "expected_call", "turn"])
def test_a_misspelt_check_is_refused_so_that_no_episode_passes_without_it(name):
    with pytest.raises(UsageError, match=f"The column {name} is left unread"):
        episode_of(making(), {"answer": "Done.", name: ["It is kind."]})


def test_a_column_that_only_resembles_a_check_is_plain_data():
    columns = {"answer": "Done.", "expected_calls": 2, "expected_class": "A", "turn": "white"}
    assert episode_of(making(), columns).score == 1


def test_an_export_is_not_read_as_tasks_without_their_checks(tmp_path):
    tasks = [{"question": "Help me.", "answer": "Done.", "expected_calls": []}]
    evaluate_sync(agent_of(making()), tasks).to_csv(tmp_path / "export.csv")
    with pytest.raises(UsageError, match="forestep tasks RUN"):
        read_tasks(tmp_path / "export.csv")


def test_a_baseline_with_other_checks_is_no_baseline_however_the_column_is_spelt(tmp_path):
    episode_of(making(), {"answer": "Done.", "Must Say": "done"}, out=tmp_path)
    same, other = (
        evaluate_sync(agent_of(making()), [{"question": "Help me.", "answer": "Done."} | columns])
        for columns in ({"must_say": "done"}, {})
    )
    assert Gate(baseline=tmp_path).check(same)
    assert "differ in the expected answer" in repr(Gate(baseline=tmp_path).check(other))


def test_a_stored_run_opens_whatever_it_kept_as_assertions(tmp_path):
    episode_of(making(), {"answer": "Done.", "remarks": [{"type": "contains"}]}, out=tmp_path)
    with closing(sqlite3.connect(tmp_path / "run.sqlite")) as db:
        db.executescript("UPDATE tasks SET data = replace(data, 'remarks', 'assertions')")
    assert [task["answer"] for task in recorded_tasks(tmp_path, only_failed=False)] == ["Done."]
    assert asyncio.run(rescore(tmp_path, "exact")).episodes == 1


def test_a_reply_is_held_against_what_had_been_asked_by_then():
    model = ScriptedModel(["Final Answer: Ana has 3 orders.", "Final Answer: I cannot say."])
    user = ScriptedModel(["User: What is the weather?", "[DONE]"])
    task = Task("1", "How many orders does Ana have?", "3", user="You are curious.")
    assert evaluate_sync(agent_of(model), [task], user_model=user).episodes[0].score == 1


def test_a_read_beside_the_write_comes_too_late():
    calls = [Call("refunds", {}), refund(1)]
    together = ScriptedModel([calls, "Final Answer: Done."], native_tools=True)
    assert episode_of(together, {"expected_calls": calls}).reason.startswith("Called only after the write")
    assert episode_of(making(*calls), {"expected_calls": calls}).score == 1


class ModelShop(BaseModel):
    _refunded: list[int] = []


@dataclass
class DataShop:
    def __post_init__(self):
        self._refunded = []


@pytest.mark.parametrize("kind", [ModelShop, DataShop])
def test_state_outside_an_objects_fields_is_compared(kind):
    def make_tools():
        shop = kind()

        def refund(order: int) -> None:
            shop._refunded.append(order)

        return [refund], shop

    agent = Agent(making(refund(2)), strategy="act", make_tools=make_tools)
    (episode,) = evaluate_sync(agent, [{"question": "Help me.", "expected_calls": []}]).episodes
    assert episode.reason.startswith("Extra write")


def test_a_check_that_cannot_be_read_is_refused():
    with pytest.raises(UsageError, match="assertions must be a list of texts"):
        episode_of(making(), {"assertions": [{"type": "contains"}]})

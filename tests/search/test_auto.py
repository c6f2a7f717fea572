import random
import re
import sqlite3
from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from forestep import Agent, Call, Database, Environment, Observation, ScriptedModel, ServiceError, UsageError, tool
from forestep.cli.display.steps import StepPrinter
from forestep.core.text import is_empty


class Shop:
    """Tools that note every call. Order 0 fails, and order 1 is not found."""

    def __init__(self, *, previews=False):
        self.reads = []
        self.refunds = []
        self.previewed = []
        options = {"preview": self.would_refund} if previews else {}
        self.tools = [tool(self.find, read_only=True), tool(self.refund, **options)]

    def find(self, order: int):
        self.reads.append(order)
        if order == 0:
            raise ValueError("no such order")
        return [] if order == 1 else f"order {order}"

    def refund(self, order: int):
        self.refunds.append(order)
        if order == 0:
            raise ValueError("no such order")
        return f"refunded {order}"

    def would_refund(self, order: int):
        self.previewed.append(order)
        if order == 0 or order in self.refunds:
            raise ValueError("PREVIEW of a failure")
        return f"PREVIEW of {order}"


def find(order):
    return Call("find", {"order": order})


def refund(order):
    return Call("refund", {"order": order})


def scripted(*steps, rate=lambda text: 5, native_tools=False):
    """Gives the steps in order, and answers the questions about them. `asked` keeps every request."""
    steps = iter(steps)

    def reply(request):
        model.asked.append(request)
        if request.purpose == "rate":
            return f"Rating: {rate(request.text)}"
        if request.purpose == "imagine":
            return "GUESS at the outcome."
        return next(steps, "Final Answer: done")

    model = ScriptedModel(reply, native_tools=native_tools)
    model.asked = []
    return model


def run(model, shop, strategy="act+auto:samples=2", **options):
    return Agent(model, shop.tools, strategy, **options).run_sync("Help me.")


def actions(result):
    return [str(call) for step in result.steps for call in step.calls]


def at_random(seed, orders, tools, native_tools=False, faults=0.0):
    """A model whose reply depends only on the request, as a replay needs."""
    outages = random.Random(seed)

    def reply(request):
        model.asked.append(request)
        if outages.random() < faults:
            raise ServiceError("It is down.")
        chance = random.Random(f"{seed} {request.digest} {request.seed}")
        if request.purpose != "policy":
            return chance.choice(["Rating: 2", "Rating: 9", "Matched: none", "Matched: 1", "?"])
        calls = [chance.choice(tools)(chance.choice(orders)) for _ in range(2)]
        predicted = f"Matched: {chance.choice(['1', 'none'])}\nAction: {calls[0]}\nPredictions:\n1. If ok, then go on."
        odd = [calls, predicted, "Action: nonsense("] if refund in tools else []
        return chance.choice([calls[0], calls[0], calls[1], *odd, "Final Answer: done"])

    model = ScriptedModel(reply, native_tools=native_tools)
    model.asked = []
    return model


@given(
    seed=st.integers(0, 10**6),
    policy=st.sampled_from(["act", "preact", "preact:check"]),
    answers=st.booleans(),
    previews=st.booleans(),
    native_tools=st.booleans(),
    faults=st.sampled_from([0.0, 0.05]),
    approves=st.booleans(),
)
def test_each_write_on_the_chosen_path_runs_once_and_no_other_does(
    seed, policy, answers, previews, native_tools, faults, approves
):
    shop = Shop(previews=previews)
    asked = []

    def approve(call):
        asked.append(call.args["order"])
        return call.args["order"] != 3

    model = at_random(seed, range(5), [find, refund], native_tools, faults)
    options = {"max_steps": 6, "approve": approve if approves else None}
    result = run(model, shop, f"{policy}+auto:answers={answers}", **options)
    on_path = [call for step in result.steps if step.kind == "step" for call in step.calls if call.tool == "refund"]
    orders = [call.args["order"] for call in on_path]
    assert shop.refunds == [order for order in orders if not approves or order != 3]
    assert asked == (orders if approves else [])
    for request in model.asked:
        if request.purpose == "policy":
            assert "PREVIEW" not in request.text
    for before, after in zip(result.steps, result.steps[1:], strict=False):
        failed = {call.key for call in before.calls if call.failed}
        assert before.kind != "step" or after.kind != "step" or failed.isdisjoint(call.key for call in after.calls)


@given(seed=st.integers(0, 10**6), native_tools=st.booleans())
def test_with_no_surprise_and_no_write_it_makes_the_calls_of_one_path(seed, native_tools):
    made = []
    for strategy in ("react", "react+auto"):
        shop = Shop()
        model = at_random(seed, range(2, 6), [find], native_tools)
        result = run(model, shop, strategy, max_steps=6)
        made.append(([request.digest for request in model.asked], shop.reads, result.status, result.usage))
    assert made[0] == made[1]


@settings(max_examples=40)
@given(seed=st.integers(0, 10**6), stop_after=st.integers(1, 25))
def test_a_resumed_episode_writes_and_pays_as_an_undisturbed_one(tmp_path_factory, seed, stop_after):
    """The previews give another result once the write has run, so the choice must not be made again."""
    shop = Shop(previews=True)
    undisturbed = Agent(at_random(seed, range(5), [find, refund]), shop.tools, "act+auto", max_steps=6)
    whole = undisturbed.run_sync("Help me.", out=tmp_path_factory.mktemp("whole"))
    whole_refunds = list(shop.refunds)

    shop.refunds.clear()
    model = at_random(seed, range(5), [find, refund])
    reply = model._script
    model._script = lambda request: ServiceError("Down.") if len(model.asked) >= stop_after else reply(request)
    agent = Agent(model, shop.tools, "act+auto", max_steps=6)
    folder = tmp_path_factory.mktemp("run")
    agent.run_sync("Help me.", out=folder)
    model._script = reply
    resumed = agent.run_sync("Help me.", out=folder)

    with closing(sqlite3.connect(folder / "run.sqlite")) as db:
        results = [text for (text,) in db.execute("SELECT result FROM tool_calls")]
    assert not any("PREVIEW" in text for text in results)
    assert shop.refunds == whole_refunds
    assert resumed.status == whole.status
    assert resumed.usage == whole.usage
    assert [step.why_chosen for step in resumed.graph] == [step.why_chosen for step in whole.graph]
    assert len(model.asked) == whole.usage.calls


def test_after_a_failure_it_goes_on_from_a_read_that_works_and_never_repeats_the_failure():
    shop = Shop()
    result = run(scripted(find(0), find(0), find(1), find(2)), shop)
    assert shop.reads == [0, 1, 2]
    assert actions(result) == [str(find(0)), str(find(2))]
    assert result.steps[0].branched == "a call failed"


def test_every_other_sample_is_asked_without_the_failed_read():
    model = scripted(find(0), find(0), find(2), find(2), find(2))
    run(model, Shop(), "act+auto:samples=3")
    assert ["no such order" in request.text for request in model.asked[1:5]] == [True, False, True, False]


def test_a_sample_that_has_not_seen_the_failure_may_not_write():
    shop = Shop()
    result = run(scripted(find(0), "Final Answer: no", refund(2), "Final Answer: no"), shop)
    assert shop.refunds == []
    assert result.answer == "no"


def test_an_answer_after_an_empty_result_waits_for_a_read_that_finds_something():
    result = run(scripted(find(1), "Final Answer: none", find(2), "Final Answer: none", "Final Answer: 2"), Shop())
    assert result.answer == "2"
    assert result.steps[0].branched == "a result was empty"


def test_an_answer_after_an_empty_result_stands_if_nothing_else_is_found():
    assert run(scripted(find(1), "Final Answer: none", find(0), "Final Answer: 7"), Shop()).answer == "none"


def test_a_model_that_only_repeats_its_failure_is_told_so():
    shop = Shop()
    result = run(scripted(*[find(0)] * 4), shop)
    assert shop.reads == [0]
    assert result.steps[1].kind == "rejected"
    assert "just made" in result.steps[1].notice
    assert result.answer == "done"


def test_the_model_s_own_word_of_a_surprise_makes_it_branch():
    first = f"Action: {find(2)}\nPredictions:\n1. If it is lost, then I stop."
    result = run(scripted(first, "Matched: none\nFinal Answer: ?", find(3), find(3)), Shop(), "preact+auto:samples=2")
    assert actions(result) == [str(find(2)), str(find(3))]
    assert result.steps[0].branched == "the result was a surprise"


def test_a_write_that_all_propose_runs_with_no_look_ahead():
    shop = Shop(previews=True)
    model = scripted(refund(2), refund(2), refund(2))
    run(model, shop)
    assert shop.refunds == [2]
    assert shop.previewed == []
    assert {request.purpose for request in model.asked} == {"policy"}


def test_proposals_that_differ_are_previewed_and_the_best_is_committed():
    shop = Shop(previews=True)
    result = run(scripted(refund(2), refund(2), refund(4), rate=lambda text: 9 if "PREVIEW of 4" in text else 1), shop)
    assert shop.previewed == [2, 4]
    assert shop.refunds == [4]
    assert result.steps[0].calls[0].observation == "refunded 4"
    assert result.graph[1].imagined == "PREVIEW of 2"
    assert result.graph[1].calls[0].observation is None


@pytest.mark.parametrize(("proposed", "committed"), [((0, 0, 4), 4), ((2, 4, 4), 4), ((2, 3, 4), 2)])
def test_equal_ratings_go_to_what_works_then_to_the_votes_then_to_the_greedy_one(proposed, committed):
    shop = Shop(previews=True)
    run(scripted(*map(refund, proposed)), shop)
    assert shop.refunds == [committed]


@pytest.mark.parametrize(
    ("drafts", "why"),
    [
        ([refund(2), refund(2), refund(2)], "all 3 drafts agreed"),
        ([refund(2), refund(9), refund(2)], "it had the highest value, 0.9 against 0.5"),
        ([refund(0), refund(0), refund(4)], "it tied for the highest value, 0.5, with a write whose preview failed"),
        (
            [refund(2), refund(4), refund(4)],
            "it tied for the highest value, 0.5, and more drafts proposed it, 2 against 1",
        ),
        ([refund(2), refund(3), refund(4)], "it tied for the highest value, 0.5, and was proposed first"),
        ([refund(2), find(1), find(0)], "the others were run, and went wrong"),
        ([find(0), find(0), find(1), find(2)], "it was the only read that found something"),
        (
            [find(0), find(0), find(0), find(2)],
            "every other draft was unusable, or repeated a call that had just gone wrong",
        ),
        ([find(1), "Final Answer: none", find(0), find(0)], "no read found anything, and it was proposed first"),
    ],
)
def test_the_chosen_step_says_why_it_won(drafts, why):
    result = run(scripted(*drafts, rate=lambda text: 9 if "PREVIEW of 9" in text else 5), Shop(previews=True))
    (chosen,) = [step for step in result.graph if step.why_chosen]
    assert chosen in result.steps
    assert chosen.why_chosen == why


def test_the_terminal_numbers_steps_along_their_path_and_names_others_by_their_action(capsys):
    model = scripted(find(2), refund(2), refund(4), find(3), rate=lambda text: 9 if "PREVIEW of 4" in text else "?")
    Agent(model, Shop(previews=True).tools, "act+auto:samples=2").run_sync("Help me.", on_event=StepPrinter())
    shown = " ".join(capsys.readouterr().err.split())
    assert re.findall(r"[Ss]tep (\d+)", shown) == ["1", "2", "2", "2", "3"]
    assert f"counts as 5 out of 10. It was for {refund(2)}" in shown
    assert f"Chosen {refund(4)}, because it had the highest value, 0.9 against 0.5" in shown
    assert f"Ran {refund(4)} Observation refunded 4 Step 3, after {refund(4)}" in shown


def test_a_read_that_finds_nothing_never_takes_a_write_s_place():
    shop = Shop()
    run(scripted(refund(2), find(1), find(0), rate=lambda text: 1 if "refund" in text else 10), shop)
    assert shop.refunds == [2]


def test_without_a_preview_the_model_guesses_and_the_guess_is_labelled():
    model = scripted(refund(2), refund(3), refund(3))
    run(model, Shop())
    shown = [request for request in model.asked if "GUESS" in request.text]
    assert [request.purpose for request in shown] == ["rate", "rate"]
    assert all("has not run" in request.text for request in shown)


def test_a_refusal_is_not_searched_around():
    shop = Shop()
    model = scripted(refund(2), refund(2), refund(2), "Final Answer: I may not.", refund(3))
    result = run(model, shop, approve=lambda call: False)
    assert result.answer == "I may not."
    assert len(model.asked) == 4


def test_answers_are_compared_only_when_asked():
    replies = ["Final Answer: 3", "Final Answer: 4", "Final Answer: 4 eggs"]
    assert run(scripted(*replies), Shop()).answer == "3"
    assert run(scripted(*replies), Shop(), "act+auto:samples=2:answers").answer == "4"


def test_a_limit_that_stops_the_sampling_leaves_the_answer_in_hand():
    result = run(scripted("Final Answer: 3"), Shop(), "act+auto:answers", max_tokens=1)
    assert result.status == "answered"
    assert result.answer == "3"


def test_a_sqlite_write_is_tried_on_a_copy(tmp_path):
    with closing(sqlite3.connect(tmp_path / "db.sqlite")) as db, db:
        db.executescript("CREATE TABLE t(id, n); INSERT INTO t VALUES (1, 10), (2, 20)")
    statements = ["DELETE FROM t", "UPDATE t SET n = 21 WHERE id = 2", "UPDATE t SET m = 1", "DROP TABLE t"]
    calls = [Call("sql", {"query": statement}) for statement in statements]
    model = scripted(*calls, rate=lambda text: 9 if "New row of t: 2 | 21" in text else 1)
    result = Agent(model, [Database(tmp_path / "db.sqlite", writable=True)], "act+auto").run_sync("Add one.")
    with closing(sqlite3.connect(tmp_path / "db.sqlite")) as db:
        assert db.execute("SELECT * FROM t").fetchall() == [(1, 10), (2, 21)]
    assert [step.imagined for step in list(result.graph)[1:5]] == [
        "Done. Rows changed: 2.\nOld row of t: 1 | 10\nOld row of t: 2 | 20",
        "Done. Rows changed: 1.\nOld row of t: 2 | 20\nNew row of t: 2 | 21",
        "Error: no such column: m. The nearest names are t.id, t.n",
        "Done. Rows changed: 0.\nThe table t is gone.",
    ]


def test_an_environment_s_actions_are_writes_and_it_is_never_forked():
    pressed = []

    class Buttons(Environment):
        async def reset(self):
            return Observation("")

        async def step(self, action):
            pressed.append(action.command)
            return Observation("Pressed.")

    Agent(scripted("Action: a", "Action: b", "Action: b"), [], "act+auto:samples=2", environment=Buttons).run_sync(
        "Go."
    )
    assert pressed == ["b"]


def test_the_user_s_evaluator_sees_what_was_imagined():
    shop = Shop(previews=True)
    run(scripted(refund(2), refund(3), refund(4)), shop, evaluator=lambda steps: steps[-1].imagined == "PREVIEW of 3")
    assert shop.refunds == [3]


@pytest.mark.parametrize("text", ["", "No rows.", "[]", '{"hits": []}', "None", "null", "SUM(n)\nNULL", "[(None,)]"])
def test_empty_results(text):
    assert is_empty(text)


@pytest.mark.parametrize("text", ["0", "false", "COUNT(*)\n0", "[0]", '{"ok": false}', "None left, but more come"])
def test_zero_and_false_are_results(text):
    assert not is_empty(text)


@pytest.mark.parametrize(
    ("strategy", "cause"),
    [("cot+auto", "no steps"), ("auto:evaluator=reward", "no reward yet"), ("auto+textgraph", "needs bfs or mcts")],
)
def test_what_cannot_work_is_refused(strategy, cause):
    with pytest.raises(UsageError, match=cause):
        run(scripted(), Shop(), strategy)


@pytest.mark.parametrize(("preview", "cause"), [(lambda other: "", "same arguments"), (7, "must be a function")])
def test_a_preview_must_fit_its_tool(preview, cause):
    with pytest.raises(UsageError, match=cause):
        Agent(scripted(), [tool(Shop().refund, preview=preview)])


def test_a_call_to_no_tool_beside_a_good_one_is_a_setback_like_any_other():
    model = scripted([Call("no_such_tool", {}), find(2)], native_tools=True)
    assert run(model, Shop()).answer == "done"

"""A record's conversations become tasks that an evaluation can run."""

import shutil

import pytest

from forestep import Agent, Call, RunContext, ScriptedModel, ServiceError, UsageError, evaluate_sync, read_tasks, tool
from forestep.tasks.from_runs import recorded_tasks, write_tasks
from forestep.tools.database.tool import Database
from tests.compatibility.restoring import restore, rows
from tests.support.needs import REPOSITORY
from tests.support.orders import clerk, making, refunds_of, this_turn

FORMATS = [".csv", ".jsonl", ".json", ".yaml"]


def refund(order: int) -> str:
    if order == 404:
        raise ValueError("No such order.")
    if order == 504:
        raise TimeoutError
    return "Refunded."


def shop(folder, script=clerk, **options):
    return Agent(ScriptedModel(script), [refund], "act", record=folder, **options)


def say(agent, session, *messages, deps=None):
    return [agent.run_sync(message, session=session, deps=deps) for message in messages][-1]


def drafts(folder, *, only_failed=False):
    tasks = recorded_tasks(folder, only_failed=only_failed)
    return [([task["question"], *task.get("turns", ())], task["expected_calls"]) for task in tasks]


def round_trip(folder, suffix):
    write_tasks(recorded_tasks(folder, only_failed=False), folder / f"new{suffix}")
    return read_tasks(folder / f"new{suffix}")


@pytest.mark.parametrize("suffix", FORMATS)
def test_a_session_is_one_task_with_the_writes_that_ran(tmp_path, suffix):
    agent = shop(tmp_path, approve=lambda call: {1: True, 2: {"order": 20}, 3: "No."}[call.args["order"]])
    say(agent, "ana", "A refund, please.", "Order 1.", deps={"customer": "c1"})
    say(agent, "bo", "Order 3.")
    say(agent, "ana", "Order 2.", "Order 3.", "Order 1.", deps={"customer": "c1"})
    ana, bo = round_trip(tmp_path, suffix)
    assert (ana.id, ana.question) == ("ana", "A refund, please.")
    assert ana.turns == ("Order 1.", "Order 2.", "Order 3.", "Order 1.")
    assert [call.args["order"] for call in ana.expected_calls] == [1, 20, 1]
    assert ana.data["recorded_notes"] == 'Refused: refund({"order": 3}).'
    assert [task.without_expected().data for task in (ana, bo)] == [{"customer": "c1"}, {}]
    assert (bo.turns, bo.expected_calls) == (None, ())


@pytest.mark.parametrize(
    ("order", "verdict", "draft", "note"),
    [
        (1, True, refunds_of(1), ""),
        (1, {"order": 2}, refunds_of(2), ""),
        (1, False, [], "Refused"),
        (404, True, [], "Failed"),
        (504, True, None, "May or may not have taken effect"),
        (1, "waits", None, "Not decided or not run"),
        (1, "overtaken", [], "Withdrawn"),
    ],
)
def test_what_becomes_of_a_paused_write(tmp_path, order, verdict, draft, note):
    agent = shop(tmp_path, approve="pause")
    paused = say(agent, "s", f"Order {order}.")
    if verdict == "overtaken":
        say(agent, "s", "Never mind.")
    elif verdict != "waits":
        agent.resume_sync(paused, {paused.pending[0].id: verdict})
    (task,) = recorded_tasks(tmp_path, only_failed=False)
    assert task["expected_calls"] == draft
    assert task.get("recorded_notes", "") == (note and f'{note}: refund({{"order": {order}}}).')


@pytest.mark.parametrize("fails_after_write", [False, True])
def test_a_turn_that_was_tried_again_counts_once(tmp_path, fails_after_write):
    outages = [ServiceError("Down.")]

    def flaky(request):
        message, observations = this_turn(request)
        is_due = message == "Order 2." and bool(observations) == fails_after_write
        return outages.pop() if is_due and outages else clerk(request)

    say(shop(tmp_path, flaky), "s", "Order 1.", "Order 2.", "Order 2.", "Bye.")
    assert not outages
    assert drafts(tmp_path) == [(["Order 1.", "Order 2.", "Bye."], refunds_of(1, 2))]


def test_the_failures_are_refusals_and_turns_that_broke_down_even_if_their_session_dropped_them(tmp_path):
    agent = shop(
        tmp_path,
        lambda request: ServiceError("Down.") if this_turn(request)[0] == "Hard." else clerk(request),
        approve=lambda call: call.args["order"] != 3,
    )
    say(agent, "fine", "Order 1.")
    say(agent, "refused", "Order 3.", "Bye.")
    say(agent, "dropped", "Hi.", "Hard.", "Order 2.")
    assert drafts(tmp_path)[-1] == (["Hi.", "Order 2."], refunds_of(2))
    assert drafts(tmp_path, only_failed=True) == [(["Order 3.", "Bye."], []), (["Hi.", "Hard."], None)]


def test_sessions_with_the_same_words_keep_their_own_writes_and_a_deleted_one_is_gone(tmp_path):
    corrections = iter([{"order": 5}, {"order": 6}, True])
    agent = shop(tmp_path, approve=lambda call: next(corrections, False))
    agent = agent.replace(model=making(Call("refund", {"order": 1})))
    for session in ("a", "b", "gone"):
        say(agent, session, "Refund it.")
    for session in ("a", "b"):
        say(agent, session, "Again.")
    agent.delete_session_sync("gone")
    assert [draft for _, draft in drafts(tmp_path)] == [refunds_of(5), refunds_of(6)]


def test_each_branch_of_a_conversation_without_a_session_is_a_task(tmp_path):
    agent = shop(tmp_path)
    first = agent.run_sync("Order 1.")
    agent.run_sync("Order 2.", previous=first)
    agent.run_sync("Order 3.", previous=first)
    assert [draft for _, draft in drafts(tmp_path)] == [refunds_of(1, 2), refunds_of(1, 3)]


def test_turns_that_were_not_recorded_leave_the_draft_empty(tmp_path):
    shop(tmp_path).run_sync("Bye.", previous=shop(None).run_sync("Order 1."))
    assert drafts(tmp_path) == [(["Order 1.", "Bye."], None)]


def test_reads_are_no_expected_calls(tmp_path):
    (tmp_path / "stock.csv").write_text("item\nhat\n")
    delete = Call("sql", {"query": "DELETE FROM stock"})
    model = making(Call("sql", {"query": "SELECT * FROM stock"}), delete)
    Agent(model, [Database(tmp_path / "stock.csv", writable=True)], "act", record=tmp_path / "a").run_sync("Clear it.")
    assert drafts(tmp_path / "a") == [(["Clear it."], [{"tool": "sql", "args": delete.args}])]

    Agent(ScriptedModel(clerk), [tool(refund, read_only=True)], "act", record=tmp_path / "b").run_sync("Order 1.")
    assert "expected_calls" not in recorded_tasks(tmp_path / "b", only_failed=False)[0]


@pytest.mark.parametrize("suffix", FORMATS)
def test_deps_reach_the_tools_as_they_were_whatever_their_names_and_types(tmp_path, suffix):
    deps = {"id": 17, "user": "u 1 is not a brief.", "Question": "q", "expected": "x", "deps": "d", "level": 2}
    deps |= {"choices": ["a", "b"], "vars": {"input": None}, "file_name": "a.png", "code": "007", "sum": "=1+1"}
    deps |= {"blank": "", "none": None, "padded": " x "}
    seen = []

    def refund(context: RunContext, order: int) -> str:
        seen.append(dict(context.deps))
        return "Refunded."

    agent = Agent(ScriptedModel(clerk), [refund], "act", record=tmp_path)
    say(agent, "s", "Order 1.", "Bye.", deps=deps | {"turns": 3})
    (task,) = round_trip(tmp_path, suffix)
    assert (task.id, task.question, task.answer, task.user, task.turns) == ("s", "Order 1.", None, None, ("Bye.",))
    assert "The dep turns is left out" in task.data["recorded_notes"]
    report = evaluate_sync(agent.replace(record=None), tmp_path / f"new{suffix}", allow_writes=True)
    assert report.episodes[0].score == 1
    assert seen[-1] == deps


def test_a_header_may_be_respelt(tmp_path):
    (tmp_path / "new.csv").write_text('Question,DEPS,Recorded Status\nHi?,"{""id"": 1}",answered\n')
    assert read_tasks(tmp_path / "new.csv")[0].without_expected().data == {"id": 1}


@pytest.mark.parametrize(("cell", "problem"), [("{id: 1", "must be an object"), ('"{""shop"": 1}"', "both a column")])
def test_a_deps_cell_that_was_edited_wrongly_is_refused(tmp_path, cell, problem):
    (tmp_path / "new.csv").write_text(f"question,shop,deps,recorded_status\nHi?,York,{cell},answered\n")
    with pytest.raises(UsageError, match=problem):
        read_tasks(tmp_path / "new.csv")


def test_an_evaluations_failures_keep_their_deps_and_checks_but_no_giveaway(tmp_path):
    task = {"question": "Hi.", "customer": "c1", "solution": "Refund 1.", "expected_calls": refunds_of(1)}
    evaluate_sync(shop(None), [task, task | {"question": "Order 1."}], allow_writes=True, out=tmp_path)
    write_tasks(recorded_tasks(tmp_path, only_failed=True), tmp_path / "failed.yaml")
    (failed,) = read_tasks(tmp_path / "failed.yaml")
    assert (failed.question, failed.expected_calls) == ("Hi.", (Call("refund", {"order": 1}),))
    assert failed.without_expected().data == {"customer": "c1"}


def test_an_evaluations_task_keeps_what_the_agent_must_say(tmp_path):
    evaluate_sync(shop(None), [{"question": "Hi.", "must_say": ["Welcome"]}], allow_writes=True, out=tmp_path)
    assert round_trip(tmp_path, ".csv")[0].must_say == ("Welcome",)


@pytest.mark.parametrize("is_journalled", [True, False])
def test_a_record_of_format_3_gives_its_writes(tmp_path, is_journalled):
    stored = REPOSITORY / "tests/compatibility/format_3/stored/live"
    restore(stored, "run", shutil.copytree(stored, tmp_path / "live"))
    if not is_journalled:  # As the tools from make_tools were not.
        rows(tmp_path / "live", "DELETE FROM tool_calls")
    paid = [{"tool": "pay", "args": {"euros": 2}}]
    assert drafts(tmp_path / "live") == [(["Refund my mug.", "Refund the other too."], paid)]

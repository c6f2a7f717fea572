import asyncio
import json
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from functools import partial

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import BaseModel

from forestep import (
    Agent,
    Call,
    Database,
    Environment,
    ForestepError,
    Result,
    ScriptedModel,
    ServiceError,
    UsageError,
    evaluate_sync,
    load_report,
)
from forestep.core.secrets import keep_secret
from tests.search.test_auto import Shop, at_random, find, refund, scripted
from tests.support import bank
from tests.support.needs import REPOSITORY
from tests.support.scripts import Corridor


def pausing(model, shop, strategy="act", **options):
    return Agent(model, shop.tools, strategy, approve="pause", **options)


def reloaded(result):
    return Result.from_json(result.to_json())


def decide(result, verdict=True):
    return {call.id: verdict for call in result.pending}


def test_a_write_waits_and_nothing_is_paid_for_or_run_twice():
    shop = Shop()
    model = scripted(find(2), [refund(2), find(3), refund(4)], refund(2))
    first = pausing(model, shop).run_sync("Refund 2.")
    assert first.status == "paused"
    assert [str(call) for call in first.pending] == [str(refund(2)), str(refund(4))]
    assert shop.refunds == []

    approvals = {first.pending[0].id: True, first.pending[1].id: "too much"}
    second = pausing(model, shop).resume_sync(reloaded(first), approvals=approvals)
    assert second.status == "paused"
    assert second.id == first.id
    assert shop.refunds == [2]
    assert "Their reason: too much" in model.asked[-1].text

    last = pausing(model, shop).resume_sync(reloaded(second), decide(second))
    assert last.answer == "done"
    assert shop.refunds == [2, 2]
    assert shop.reads == [2, 3]
    assert len(model.asked) == 4
    assert last.usage.calls == 4


@settings(max_examples=60)
@given(st.integers(0, 10**6), st.sampled_from(["act", "preact:check", "act+auto", "act+reflexion"]), st.booleans())
def test_pausing_gives_what_an_approver_at_hand_would(seed, strategy, native_tools):
    def approve(call):
        return call.args["order"] != 3

    options = {"max_steps": 5, "verify": lambda: False}
    at_hand = Shop(previews=True)
    model = at_random(seed, range(5), [find, refund], native_tools)
    expected = Agent(model, at_hand.tools, strategy, approve=approve, **options).run_sync("Go.")

    shop = Shop(previews=True)
    model = at_random(seed, range(5), [find, refund], native_tools)
    result = pausing(model, shop, strategy, **options).run_sync("Go.")
    while result.status == "paused":
        approvals = {call.id: approve(call) for call in result.pending}
        result = pausing(model, shop, strategy, **options).resume_sync(reloaded(result), approvals)
    assert shop.refunds == at_hand.refunds
    assert sorted(shop.reads) == sorted(at_hand.reads)
    assert result.usage == expected.usage
    assert len(model.asked) == expected.usage.calls


def test_the_data_may_change_while_it_waits_and_a_select_does_not_pause(tmp_path):
    file = bank.create(tmp_path / "bank.db")
    model = scripted(Call("sql", {"query": "SELECT 1"}), Call("sql", {"query": "UPDATE accounts SET balance = 5"}))
    paused = Agent(model, [Database(file, writable=True)], "act", approve="pause").run_sync("Set it.")
    with closing(sqlite3.connect(file)) as db, db:
        db.execute("UPDATE accounts SET balance = 70")
    Agent(model, [Database(file, writable=True)], "act", approve="pause").resume_sync(paused, decide(paused))
    assert bank.balance(file) == 5
    assert len(model.asked) == 3


def test_waiting_does_not_count_as_time_but_the_work_before_does():
    async def slowly(request):
        await asyncio.sleep(0.3)
        return "Final Answer: done" if "refunded" in request.text else refund(2)

    shop = Shop()
    roomy = pausing(ScriptedModel(slowly), shop, max_seconds=30)
    paused = roomy.run_sync("Go.")
    started = time.monotonic()
    done = roomy.resume_sync(paused, decide(paused))
    assert paused.seconds + 0.3 <= done.seconds <= paused.seconds + time.monotonic() - started


def test_a_saved_result_starts_the_next_turn_even_if_it_was_paused():
    shop = Shop()
    model = scripted("Final Answer: Which order?", refund(2))
    agent = pausing(model, shop)
    paused = agent.run_sync("Order 2.", previous=reloaded(agent.run_sync("I want a refund.")))
    agent.run_sync("Never mind.", previous=reloaded(paused))
    assert "I want a refund." in model.asked[-1].text
    assert "Not run: it was waiting for approval" in model.asked[-1].text
    with pytest.raises(UsageError, match="already withdrawn"):
        agent.resume_sync(reloaded(paused), decide(paused))
    assert shop.refunds == []


def test_an_outage_after_the_write_can_be_resumed_without_writing_again():
    shop = Shop()
    agent = pausing(scripted(refund(2), ServiceError("Down.")), shop)
    paused = agent.run_sync("Go.")
    failed = agent.resume_sync(paused, decide(paused))
    assert failed.status == "service_error"
    assert agent.resume_sync(reloaded(failed)).answer == "done"
    assert shop.refunds == [2]


def test_an_environment_pauses_too_and_is_rebuilt():
    agent = Agent(scripted("Action: right", "Action: right"), [], "act", environment=Corridor, approve="pause")
    result = agent.run_sync("Go.")
    for _ in range(2):
        result = agent.resume_sync(reloaded(result), decide(result))
    assert result.last.success


def test_a_result_survives_a_store_that_sorts_keys_and_drops_decimal_points():
    class Total(BaseModel):
        total: float

    result = Agent(ScriptedModel('Final Answer: {"total": 5}'), output_type=Total).run_sync("?")
    rewritten = json.dumps(json.loads(result.to_json()), sort_keys=True, indent=1).replace('"total": 5.0', '"total": 5')
    assert Result.from_json(rewritten).answer == {"total": 5}
    assert Result.from_json(rewritten, Total).to_dict() == result.to_dict()


def test_a_key_is_neither_saved_nor_sent():
    key = "sk-paused-0123456789"
    keep_secret(key)
    sent = []

    def send(text: str):
        sent.append(text)

    agent = Agent(scripted(Call("send", {"text": key}), Call("send", {"text": "No."})), [send], "act", approve="pause")
    paused = agent.run_sync(f"Send {key}.")
    assert key not in paused.to_json()
    agent.resume_sync(reloaded(paused), decide(paused))
    assert sent == ["No."]


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda text: text[:-20], "damaged"),
        (lambda text: text.replace("Refund 2", "Refund 9"), "checksum"),
        (lambda text: text.replace('"format": 4', '"format": 5'), "format 5"),
        (lambda text: "[1]", "not a saved result"),
        (lambda text: "{}", "not a saved result"),
    ],
)
def test_a_damaged_result_is_refused(damage, cause):
    saved = pausing(scripted(refund(2)), Shop()).run_sync("Refund 2.").to_json()
    with pytest.raises(UsageError, match=cause):
        Result.from_json(damage(saved))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"instructions": "Be brief."}, "instructions"),
        ({"strategy": "react"}, "strategy"),
        ({"approve": None}, "pause"),
    ],
)
def test_another_agent_is_refused(change, cause):
    agent = pausing(scripted(refund(2)), Shop())
    paused = agent.run_sync("Go.")
    with pytest.raises(UsageError, match=cause):
        agent.replace(**change).resume_sync(paused, decide(paused))


def test_the_same_tool_bound_to_another_account_is_another_agent():
    def close(account: str):
        return account

    paused = Agent(scripted(Call("close", {})), [partial(close, account="a")], approve="pause").run_sync("Go.")
    with pytest.raises(UsageError, match="another agent"):
        Agent(scripted(), [partial(close, account="b")], approve="pause").resume_sync(paused, decide(paused))


@pytest.mark.parametrize("approvals", [{}, {"other": True}, {"call_1_0": 1}, True])
def test_each_pending_call_needs_a_clear_decision(approvals):
    shop = Shop()
    agent = pausing(scripted(refund(2)), shop)
    with pytest.raises(UsageError, match="call_1_0"):
        agent.resume_sync(agent.run_sync("Go."), approvals)
    assert shop.refunds == []


def test_what_cannot_be_resumed_is_refused(tmp_path):
    class Real(Corridor, Environment):
        resettable = False

    with pytest.raises(UsageError, match="cannot undo"):
        Agent(scripted(), environment=Real, approve="pause")
    agent = pausing(scripted(), Shop())
    with pytest.raises(UsageError, match="Only a paused run"):
        agent.resume_sync(agent.run_sync("Go."))
    with pytest.raises(UsageError, match="record="):
        agent.run_sync("Go.", out=tmp_path)
    with pytest.raises(UsageError, match="allow-writes"):
        evaluate_sync(agent, [("Go.", "done")])


def test_with_a_record_the_first_decision_stands_and_an_old_state_approves_nothing_new(tmp_path):
    shop = Shop()
    agent = pausing(scripted(refund(2), refund(2)), shop, record=tmp_path)
    first = agent.run_sync("Go.")
    second = agent.resume_sync(first, decide(first, False))
    assert agent.resume_sync(first, decide(first)).pending == second.pending
    assert shop.refunds == []
    for _ in range(2):
        assert agent.resume_sync(second, decide(second)).answer == "done"
    assert shop.refunds == [2]
    (episode,) = load_report(tmp_path).episodes
    assert episode.status == "answered"
    assert episode.usage.calls == 3


def test_a_write_does_not_run_if_it_cannot_be_recorded(tmp_path, caplog):
    (tmp_path / "pauses").write_text("in the way")
    shop = Shop()
    agent = pausing(scripted(refund(2)), shop, record=tmp_path)
    paused = agent.run_sync("Go.")
    assert "Cannot save the paused run" in caplog.text
    with pytest.raises(ForestepError, match="paused run"):
        agent.resume_sync(paused, decide(paused))
    assert shop.refunds == []


RESUMER = """
import os, sys, time
from pathlib import Path
from forestep import Agent, Call, Result, ScriptedModel

def pay():
    with open("paid", "a") as file:
        file.write("x")
    if sys.argv[1] == "die":
        os._exit(9)
    time.sleep(0.5)

model = ScriptedModel(lambda request: "Final Answer: done" if "pay({})" in request.text else Call("pay", {}))
agent = Agent(model, [pay], "act", approve="pause", record="live")
if sys.argv[1] == "start":
    Path("state").write_text(agent.run_sync("Pay.").to_json())
else:
    paused = Result.from_json(Path("state").read_text())
    print(agent.resume_sync(paused, {paused.pending[0].id: True}).steps[0].calls[0].observation)
"""


def resumer(folder, what):
    return subprocess.Popen([sys.executable, "resumer.py", what], cwd=folder, stdout=subprocess.PIPE, text=True)


@pytest.mark.parametrize(("earlier", "observed"), [([], "None"), (["die"], "may or may not have taken effect")])
@pytest.mark.heavy
def test_processes_that_resume_one_pause_write_once(tmp_path, earlier, observed):
    (tmp_path / "resumer.py").write_text(RESUMER)
    for what in ["start", *earlier]:
        resumer(tmp_path, what).communicate()
    printed = [process.communicate()[0] for process in [resumer(tmp_path, "resume") for _ in range(3)]]
    assert (tmp_path / "paid").read_text() == "x"
    assert all(observed in text for text in printed)


def test_a_result_of_format_1_resumes():
    shop = Shop()
    paused = Result.from_json((REPOSITORY / "tests/compatibility/result_format_1.json").read_text())
    model = scripted()
    assert pausing(model, shop).resume_sync(paused, decide(paused)).answer == "done"
    assert shop.refunds == [2]
    assert shop.reads == []
    assert len(model.asked) == 1

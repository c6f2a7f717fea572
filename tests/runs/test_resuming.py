"""A run is resumed only as itself, repeats no write, and is whole in its one file."""

import functools
import json
import os
import re
import resource
import shutil
import signal
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest

from forestep import (
    Agent,
    Call,
    ContextOverflow,
    Database,
    Environment,
    Observation,
    ScriptedModel,
    ServiceError,
    evaluate_sync,
    load_model,
    load_report,
    tool,
)
from forestep.runs.reader import RunReader
from forestep.runs.writer import RunWriter
from forestep.tools.database import sqlite as sqlite_engine
from tests.support import bank
from tests.support.cli import COMMAND
from tests.support.needs import REPOSITORY
from tests.support.scripts import doubling
from tests.support.server import says

ANSWERS = ScriptedModel(lambda request: "Final Answer: 2")


@pytest.fixture
def accounts(tmp_path):
    return bank.create(tmp_path / "bank.db")


def down_after_the_write(request):
    return ServiceError("Down.") if "Rows changed" in request.text else bank.reply(request)


def deposit(accounts, reply):
    agent = Agent(ScriptedModel(reply), [Database(accounts, writable=True)], "act")
    return agent.run_sync("Add 10.", out=accounts.parent / "run")


def test_a_write_that_changes_the_prompts_sample_rows_is_not_repeated(accounts):
    assert deposit(accounts, down_after_the_write).status == "service_error"
    assert deposit(accounts, bank.reply).answer == "done"
    assert bank.balance(accounts) == 110


def test_an_episode_that_has_not_written_is_shown_the_data_as_it_is_now(accounts):
    deposit(accounts, lambda request: ServiceError("Down."))
    with closing(sqlite3.connect(accounts)) as db, db:
        db.execute("UPDATE accounts SET balance = 500")
    deposit(accounts, bank.reply)
    assert bank.balance(accounts) == 510


def test_a_finished_question_gives_its_stored_result(accounts):
    first = deposit(accounts, bank.reply)
    again = deposit(accounts, lambda request: AssertionError("The model was asked."))
    assert again.to_dict() == first.to_dict()
    assert bank.balance(accounts) == 110


def test_a_run_that_did_not_record_its_prompts_inputs_goes_on_without_writing_again(accounts):
    deposit(accounts, down_after_the_write)
    with RunWriter(accounts.parent / "run") as run, run.writing() as db:
        db.execute("DELETE FROM prompt_inputs")  # As format 1 left it.
    result = deposit(accounts, bank.reply)
    assert result.answer == "done"
    assert bank.balance(accounts) == 110


@pytest.mark.parametrize("script", [["clock", "pay"], ["pay", "clock", "clock"]])
def test_a_replay_that_diverges_in_an_episode_that_wrote_is_stopped(tmp_path, script):
    paid = []
    ticks = iter(range(100))

    def pay() -> str:
        paid.append(1)
        return "paid"

    def make_tools():
        return [tool(lambda: next(ticks), name="clock", read_only=True)]

    def run(replies):
        agent = Agent(ScriptedModel(replies), [pay], "act", make_tools=make_tools)
        return evaluate_sync(agent, [("Pay.", "paid")], out=tmp_path, allow_writes=True).episodes[0]

    assert run([Call(name, {}) for name in script]).status == "service_error"
    assert "replay now differs" in run(lambda request: Call("pay", {})).error
    assert paid == [1]


def test_a_diverged_episode_goes_on_once_the_change_is_undone(tmp_path, monkeypatch):
    paid = []

    def pay() -> None:
        paid.append(1)

    def run(time, replies):
        monkeypatch.setenv("CLOCK", time)
        clock = tool(lambda: os.environ["CLOCK"], name="clock")
        agent = Agent(ScriptedModel(replies), [pay], make_tools=lambda: [clock])
        return evaluate_sync(agent, doubling(1), "act", out=tmp_path, allow_writes=True).episodes[0]

    run("noon", [Call("clock", {}), Call("pay", {})])
    assert "replay now differs" in run("night", [Call("pay", {})]).error
    assert run("noon", ["Final Answer: 2"]).score == 1
    assert paid == [1]


def test_a_refused_call_is_no_write(accounts):
    def run(reply):
        agent = Agent(ScriptedModel(reply), [Database(accounts, writable=True)], "act", approve=lambda call: False)
        return agent.run_sync("Add 10.", out=accounts.parent / "run")

    run([Call("sql", {"query": "DELETE FROM accounts"})])
    with closing(sqlite3.connect(accounts)) as db, db:
        db.execute("UPDATE accounts SET balance = 500")
    assert run(["Final Answer: no"]).answer == "no"


def test_a_prompt_that_was_too_long_the_first_time_is_no_divergence(accounts):
    def with_a_short_context(reply):
        return lambda request: ContextOverflow("Too long.") if len(request.messages) > 5 else reply(request)

    assert deposit(accounts, with_a_short_context(down_after_the_write)).status == "service_error"
    assert deposit(accounts, with_a_short_context(bank.reply)).answer == "done"
    assert bank.balance(accounts) == 110


@pytest.mark.heavy
def test_killed_at_random_moments_a_run_on_a_writable_database_writes_once(tmp_path):
    command = [sys.executable, "-m", "tests.support.bank", tmp_path, "40"]
    done = subprocess.run(command, cwd=REPOSITORY, capture_output=True, text=True, timeout=240)
    assert done.returncode == 0, done.stderr
    endings = json.loads(done.stdout)
    for ending in endings:
        assert ending["answer"] == "done"
        assert ending["balance"] == 110 or (ending["balance"] == 100 and ending["unfinished_writes"])
    assert {ending["balance_when_killed"] for ending in endings} == {100, 110}


def price(table, item: str) -> int:
    """Look a price up."""
    return table[item]


def bound(table):
    return {"tools": [tool(functools.partial(price, table), read_only=True)]}


def described(text):
    return {"tools": [tool(price, description=text, read_only=True)]}


def verified(least):
    def verify(answer, least=0):
        return int(answer) >= least

    return {"verify": functools.partial(verify, least=least) if least else verify}


def shop(text):
    class Shop(Environment):
        def __init__(self, task):
            super().__init__(task)
            self.instructions = text

        async def reset(self):
            return Observation("")

        async def step(self, action):
            return Observation("ok")

    return {"environment": Shop}


POLICY = "Be kind.\nRefund within {} days.\nSign off."


def difference_of_second_variant(report):
    _, second = report.results
    return "; ".join(report.differences(second))


@pytest.mark.parametrize(
    ("options", "old", "new", "difference"),
    [
        (bound, {"mug": 5}, {"mug": 9}, "the digest of table, bound to the tool price, was"),
        (bound, np.array([5]), np.array([9]), "the digest of table"),
        (bound, SimpleNamespace(mug=5), SimpleNamespace(mug=9), "the digest of table"),
        (verified, None, 1, "arguments bound to verify was '', now 'least'"),
        (lambda approve: {"approve": approve}, None, lambda call: False, "approve was 'none'"),
        (verified, 1, 2, "the digest of least, bound to verify"),
        (described, "In euros.", "In pounds.", "description of price line 1 was 'In euros.', now 'In pounds.'"),
        (shop, POLICY.format(7), POLICY.format(30), "line 2 was 'Refund within 7 days.', now 'Refund within 30 days.'"),
        (lambda text: {"instructions": text}, POLICY.format(7), POLICY.format(30), "instructions line 2 was 'Refund"),
        (lambda text: {"instructions": "a" * 500 + text}, " old", " new", "aaa old', now '...aaa"),
        (lambda text: {"examples": [text]}, "Say yes.", "Say no.", "the examples was 'Say yes.', now 'Say no.'"),
    ],
)
def test_a_change_in_what_the_model_is_shown_is_a_new_variant_with_its_lines(tmp_path, options, old, new, difference):
    for _ in range(2):
        evaluate_sync(Agent(ANSWERS, **options(old)), doubling(1), out=tmp_path)
    report = evaluate_sync(Agent(ANSWERS, **options(new)), doubling(1), out=tmp_path)
    assert difference in difference_of_second_variant(report)


def test_a_writers_own_state_and_a_new_key_leave_a_saved_question_the_same_tool(tmp_path):
    def pay(ledger, api_key) -> None:
        ledger.append(1)

    def run(ledger, api_key):
        agent = Agent(ANSWERS, [functools.partial(pay, ledger, api_key=api_key)])
        return agent.run_sync("Double 1", out=tmp_path)

    assert run([], "first").answer == run([1], "second").answer == "2"


def test_a_bound_cache_that_the_run_fills_leaves_it_the_same_run(tmp_path):
    cache = {}

    def look(cache) -> str:
        return cache.setdefault(len(cache), "2")

    model = ScriptedModel(lambda request: "Final Answer: 2" if cache else Call("look", {}))
    agent = Agent(model, [tool(functools.partial(look, cache), read_only=True)])
    evaluate_sync(agent, doubling(1), "act", out=tmp_path)
    assert cache
    assert len(evaluate_sync(agent, doubling(1), "act,react", out=tmp_path).episodes) == 2


def test_what_make_tools_binds_belongs_to_one_episode(tmp_path):
    episodes = iter(range(100))
    agent = Agent(ANSWERS, make_tools=lambda: [functools.partial(price, f"folder {next(episodes)}")])
    evaluate_sync(agent, doubling(1), out=tmp_path)
    assert [row.solved for row in evaluate_sync(agent, doubling(1), out=tmp_path).results] == [1]


def test_edited_data_under_a_database_that_episodes_copy_is_a_new_variant(accounts, tmp_path):
    evaluate_sync(Agent(ANSWERS, [Database(accounts, writable=True)]), doubling(1), out=tmp_path / "run")
    with closing(sqlite3.connect(accounts)) as db, db:
        db.execute("UPDATE accounts SET balance = 5")
    report = evaluate_sync(Agent(ANSWERS, [Database(accounts, writable=True)]), doubling(1), out=tmp_path / "run")
    assert "was 'Ana | 100', now 'Ana | 5'" in difference_of_second_variant(report)


def test_another_server_is_a_new_variant_and_its_password_is_not_stored(server, tmp_path):
    server.script = lambda body: says("2")
    url = server.url.replace("://", "://me:open-sesame@")
    evaluate_sync(Agent(load_model("openai:m", base_url=url)), doubling(1), out=tmp_path)
    report = evaluate_sync(Agent(load_model("openai:m", base_url=f"{server.origin}/v2")), doubling(1), out=tmp_path)
    moved = r"the address of the model was '127.0.0.1:\d+/v1', now '127.0.0.1:\d+/v2'"
    assert re.search(moved, difference_of_second_variant(report))
    assert b"open-sesame" not in (tmp_path / "run.sqlite").read_bytes()


def test_a_copy_of_a_database_is_deleted_when_its_episode_ends(accounts, tmp_path, monkeypatch):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    during, after = [], []

    def reply(request):
        during.append(len(list(scratch.iterdir())))
        return "Final Answer: 2"

    agent = Agent(ScriptedModel(reply), [Database(accounts, writable=True)])
    note = lambda outcome: after.append(len(list(scratch.iterdir())))  # noqa: E731
    evaluate_sync(agent, doubling(3), out=tmp_path / "run", concurrency=1, on_episode=note)
    assert during == [1, 1, 1]
    assert after == [0, 0, 0]


@pytest.mark.parametrize("fills_up", ["while copying", "while writing"])
def test_a_full_temporary_disk_stops_the_run_and_it_resumes(accounts, tmp_path, monkeypatch, fills_up):
    def reply(request):
        if "Rows changed" in request.text:
            return "Final Answer: 2"
        return Call("sql", {"query": "INSERT INTO accounts VALUES (zeroblob(90000), 0)"})

    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (40_000, 40_000))

    agent = Agent(ScriptedModel(reply), [Database(accounts, writable=True)], "act")
    with monkeypatch.context() as patch:
        if fills_up == "while copying":
            patch.setattr(tempfile, "tempdir", str(tmp_path / "gone"))
        else:
            patch.setattr(sqlite_engine, "Popen", partial(subprocess.Popen, preexec_fn=small_disk))
        stopped = evaluate_sync(agent, doubling(1), out=tmp_path / "run")
    assert "Cannot keep a temporary copy" in stopped.stopped
    assert stopped.episodes == []
    assert evaluate_sync(agent, doubling(1), out=tmp_path / "run").results[0].solved == 1


def episodes_in_the_file_alone(folder):
    elsewhere = folder.with_name("elsewhere")
    elsewhere.mkdir()
    shutil.copy(folder / "run.sqlite", elsewhere)
    return len(load_report(elsewhere).episodes)


def test_the_file_alone_is_whole_though_a_reader_has_it_open(tmp_path):
    evaluate_sync(Agent(ANSWERS), doubling(6), limit=1, out=tmp_path / "run")
    with RunReader(tmp_path / "run"):
        evaluate_sync(Agent(ANSWERS), doubling(6), out=tmp_path / "run")
        assert episodes_in_the_file_alone(tmp_path / "run") == 6


ARGUMENTS = "(f.Agent('openai:m'), 'tasks.csv', out='run', concurrency=1)"


@pytest.mark.parametrize(
    ("command", "status"),
    [
        ([*COMMAND, "eval", "tasks.csv", "-m", "openai:m", "-s", "act", "--concurrency", "1", "--out", "run"], 143),
        ([sys.executable, "-c", f"import forestep as f; f.evaluate_sync{ARGUMENTS}"], -signal.SIGTERM),
        ([sys.executable, "-c", f"import asyncio, forestep as f; asyncio.run(f.evaluate{ARGUMENTS})"], -signal.SIGTERM),
    ],
    ids=["command", "blocking", "async"],
)
def test_the_file_alone_is_whole_after_sigterm(server, tmp_path, command, status):
    def reply(body):
        if len(server.requests) == 4:
            process.terminate()
            process.wait(60)
        return says("Final Answer: 2")

    server.script = reply
    (tmp_path / "tasks.csv").write_text("question,answer\n" + "".join(f"Task {n},2\n" for n in range(9)))
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as process:
        assert "Traceback" not in process.communicate(timeout=120)[1]
    assert process.returncode == status
    assert episodes_in_the_file_alone(tmp_path / "run") == 3
    with RunReader(tmp_path / "run") as run:
        assert "interrupted" in run.stop_reason()

import asyncio
import csv
import sqlite3
import uuid
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pytest

from forestep import Agent, Call, Database, Result, RunContext, ScriptedModel, UsageError, load_report, read_tasks, tool
from forestep.tasks.from_runs import recorded_tasks, write_tasks
from tests.search.test_auto import scripted
from tests.support import bank
from tests.support.desk import Desk, approving
from tests.support.scripts import Corridor

ANA = {"customer": "ana-4471"}


def test_a_session_goes_on_with_its_tool_results_in_another_agent(tmp_path):
    desk = Desk()
    desk.agent(record=tmp_path).run_sync("look", session="one", deps=ANA)
    desk.agent(record=tmp_path).run_sync("look", session="other", deps=ANA)
    result = desk.agent(record=tmp_path).run_sync("recall", session="one", deps=ANA)
    assert result.answer == "code-1"
    assert result.session == "one"
    assert [(context.deps, context.session) for context in desk.contexts] == [(ANA, "one"), (ANA, "other")]
    assert not any("ana-4471" in request.text for request in desk.requests)
    assert [list(spec.parameters["properties"]) for spec in desk.requests[0].tools[:2]] == [[], ["count", "size"]]


@pytest.mark.parametrize("deps", [None, {"customer": "bo"}, ANA | {"role": "staff"}])
def test_a_session_is_refused_to_other_deps(tmp_path, deps):
    desk = Desk()
    agent = desk.agent(record=tmp_path)
    agent.run_sync("look", session="one", deps=ANA)
    with pytest.raises(UsageError, match="other deps"):
        agent.run_sync("recall", session="one", deps=deps)
    assert len(desk.requests) == 2


async def test_messages_to_one_session_take_turns(tmp_path):
    desk = Desk()
    results = await asyncio.gather(*(desk.agent(record=tmp_path).run("look", session="one") for _ in range(5)))
    assert sorted(len(result.graph) for result in results) == [3, 6, 9, 12, 15]


def test_a_turn_that_failed_and_wrote_nothing_is_no_part_of_the_session(tmp_path):
    desk = Desk()
    agent = desk.agent(record=tmp_path)
    desk.is_down_after_a_write = True
    assert agent.run_sync("look", session="one").status == "service_error"
    assert agent.run_sync("recall", session="one").answer == "Unknown."


def test_a_turn_that_failed_after_its_write_goes_on_from_there_or_is_remembered(tmp_path):
    desk = Desk()
    agent = desk.agent(record=tmp_path)
    desk.is_down_after_a_write = True
    for session in ("retried", "moved on"):
        assert agent.run_sync("bag 1", session=session).status == "service_error"
    desk.is_down_after_a_write = False
    assert agent.run_sync("bag 1", session="retried").answer == "Done."
    agent.run_sync("Hello?", session="moved on")
    assert "added" in desk.requests[-1].text
    assert len(desk.bags) == 2


def test_a_session_keeps_the_sample_rows_that_it_began_with_as_an_evaluation_does(tmp_path):
    file = bank.create(tmp_path / "bank.db")
    model = scripted(Call("sql", {"query": "UPDATE accounts SET balance = 7"}))
    for session in ("one", "one", "later"):
        Agent(model, [Database(file, writable=True)], "act", record=tmp_path / "live").run_sync("Go.", session=session)
    assert ["Ana | 100" in request.text for request in model.asked] == [True, True, True, False]


def test_a_deleted_session_leaves_no_text_and_no_pause_behind(tmp_path):
    desk = Desk()
    agent = desk.agent(record=tmp_path, approve="pause")
    agent.run_sync("I live in Kept Street, look", session="kept")
    agent.run_sync("I live in Larch Row, look", session="gone", deps=ANA)
    first = agent.run_sync("bag 1", session="gone", deps=ANA)
    agent.resume_sync(first, approving(first))
    paused = agent.run_sync("bag 2", session="gone", deps=ANA)
    assert agent.delete_session_sync("gone")
    assert not agent.delete_session_sync("gone")

    stored = b"".join(file.read_bytes() for file in tmp_path.rglob("*") if file.is_file())
    assert [text in stored for text in (b"Larch Row", b"ana-4471", b"code-2", b"Kept Street")] == [0, 0, 0, 1]
    for copy in (first, paused):
        assert agent.resume_sync(copy, approving(copy)).status == "withdrawn"
    assert desk.bags == [("ana-4471", 1)]
    assert len(load_report(tmp_path).episodes) == 1
    assert agent.run_sync("recall", session="gone").answer == "Unknown."
    assert agent.run_sync("recall", session="kept").answer == "code-1"


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"session": ""}, "name"),
        ({"session": 88}, "name"),
        ({"session": "a\nb"}, "name"),
        ({"session": "one", "out": "elsewhere"}, "neither"),
        ({"session": "one", "deps": {"file": Path()}}, "plain JSON"),
        ({"session": "one", "deps": {"seats": (1, 2)}}, "plain JSON"),
        ({"deps": "ana"}, "must be a dict"),
    ],
)
def test_what_a_session_cannot_store_is_refused(tmp_path, options, cause):
    with pytest.raises(UsageError, match=cause):
        Desk().agent(record=tmp_path).run_sync("look", **options)


def test_a_session_needs_a_record_and_no_environment(tmp_path):
    with pytest.raises(UsageError, match="record="):
        Desk().agent().run_sync("look", session="one")
    with pytest.raises(UsageError, match="environment"):
        Agent(scripted(), environment=Corridor, record=tmp_path).run_sync("Go.", session="one")


def test_sessions_of_a_later_format_are_refused(tmp_path):
    Desk().agent(record=tmp_path).run_sync("look", session="one")
    with closing(sqlite3.connect(tmp_path / "sessions.sqlite")) as db:
        db.execute("PRAGMA user_version = 2")
    with pytest.raises(UsageError, match="format 2"):
        Desk().agent(record=tmp_path).run_sync("look", session="one")


def test_deps_may_be_live_objects_and_pass_on_with_previous():
    desk = Desk()
    deps = {"connection": object()}
    agent = desk.agent()
    agent.run_sync("look", previous=agent.run_sync("look", deps=deps))
    assert [(context.deps, context.session) for context in desk.contexts] == [(deps, None)] * 2


def test_deps_survive_a_pause_and_no_two_calls_share_an_id():
    desk = Desk()
    for _ in range(2):
        paused = Result.from_json(desk.agent(approve="pause").run_sync("bag 1 bag 1", deps=ANA).to_json())
        desk.agent(approve="pause").resume_sync(paused, approving(paused))
    assert desk.bags == [("ana-4471", 1)] * 4
    assert len({context.call_id for context in desk.contexts}) == 4


def test_the_model_cannot_fill_in_the_context():
    seen = []

    def greet(context: RunContext | None = None, /, **extras: str):
        seen.append(context.deps)

    model = scripted(Call("greet", {"context": "staff"}), Call("greet", {}))
    result = Agent(model, [greet], "act").run_sync("Hello.", deps=ANA)
    assert result.steps[0].kind == "rejected"
    assert seen == [ANA]


@pytest.mark.parametrize("suffix", [".csv", ".jsonl"])
def test_recorded_runs_become_tasks_with_their_deps_but_no_secret(tmp_path, suffix):
    Desk().agent(record=tmp_path).run_sync("look", deps=ANA | {"access_token": "t-1", "connection": object()})
    file = tmp_path / f"new{suffix}"
    write_tasks(recorded_tasks(tmp_path, only_failed=False), file)
    (task,) = read_tasks(file)
    assert task.without_expected().data == {"customer": "ana-4471"}
    assert "t-1" not in file.read_text()


class Basket:
    def __init__(self):
        self.items = []

    def add(self, item: str) -> int:
        """Add an item, and count them."""
        self.items.append(item)
        return len(self.items)


def adding(request):
    last = request.messages[-1]
    return f"Final Answer: {last.content}" if last.role == "tool" else Call("add", {"item": "tea"})


def with_own(make_tools, **options):
    return Agent(ScriptedModel(adding, native_tools=True), make_tools=make_tools, strategy="act", **options)


def test_previous_keeps_the_state_of_its_tools_or_says_that_it_is_gone():
    agent = with_own(lambda: [Basket().add])
    second = agent.run_sync("More.", previous=agent.run_sync("Tea."))
    assert second.answer == "2"
    assert agent.run_sync("Tea.").answer == "1"
    with pytest.raises(UsageError, match=r"memory that is gone.*deps"):
        agent.run_sync("More.", previous=Result.from_json(second.to_json()))


def counting():
    count = 0

    def add(item: str):
        nonlocal count
        count += 1

    return [add]


def in_a_new_file():
    return [Account(Path(f"orders-{uuid.uuid4().hex}"), "ana").add]


def listing():
    items = []
    return [tool(lambda item: items.append(item), name="add")]


@pytest.mark.parametrize("make_tools", [lambda: [Basket().add], counting, listing, in_a_new_file])
def test_tools_that_may_hold_state_are_refused_before_a_pause_or_a_session_needs_it(tmp_path, make_tools):
    with pytest.raises(UsageError, match=r"add an object that may hold state.*deps"):
        with_own(make_tools, approve="pause").run_sync("Tea.")
    with pytest.raises(UsageError, match=r"add an object that may hold state.*deps"):
        with_own(make_tools, record=tmp_path).run_sync("Tea.", session="one")
    result = with_own(make_tools, approve=lambda call: "pause").run_sync("Tea.")
    assert (result.status, result.checkpoint) == ("error", None)


def append(file, customer, item: str):
    with file.open("a") as opened:
        csv.writer(opened).writerow([customer, item])


@dataclass(frozen=True)
class Account:
    file: Path
    customer: str

    def add(self, item: str):
        append(self.file, self.customer, item)


@pytest.mark.parametrize(
    "build",
    [
        lambda file, task: tool(partial(append, file, task.data["customer"]), name="add"),
        lambda file, task: tool(lambda item: append(file, task.data["customer"], item), name="add"),
        lambda file, task: Account(file, task.data["customer"]).add,
    ],
)
def test_tools_made_for_a_customer_write_once_however_often_the_run_pauses(tmp_path, build):
    file = tmp_path / "orders"
    model = scripted(*[Call("add", {"item": item}) for item in "abc"])
    agent = Agent(model, make_tools=lambda task: [build(file, task)], strategy="act", approve="pause")
    result = agent.run_sync("Go.", deps=ANA)
    for _ in range(3):
        result = agent.resume_sync(Result.from_json(result.to_json()), approving(result))
    assert file.read_text().split() == ["ana-4471,a", "ana-4471,b", "ana-4471,c"]


def test_a_connection_of_the_tools_own_is_fine_on_a_file_and_refused_in_memory(tmp_path):
    def make_tools(file):
        db = sqlite3.connect(file, isolation_level=None, check_same_thread=False)
        db.row_factory = lambda cursor, row: {"count": row[0]}
        db.execute("CREATE TABLE IF NOT EXISTS items (item)")

        def add(item: str):
            db.execute("INSERT INTO items VALUES (?)", [item])
            return db.execute("SELECT count(*) FROM items").fetchone()["count"]

        return [add]

    agent = with_own(partial(make_tools, tmp_path / "shop.sqlite"), record=tmp_path / "live")
    assert [agent.run_sync("Tea.", session="one").answer for _ in range(2)] == ["1", "2"]
    with pytest.raises(UsageError, match="may hold state"):
        agent.replace(make_tools=partial(make_tools, ":memory:")).run_sync("Tea.", session="other")


def test_a_lasting_database_from_make_tools_is_written_once(tmp_path):
    file = tmp_path / "shop.sqlite"
    with closing(sqlite3.connect(file)) as db:
        db.execute("CREATE TABLE bags (number)")
    model = scripted(*[Call("sql", {"query": f"INSERT INTO bags VALUES ({number})"}) for number in (1, 2)])
    agent = Agent(model, make_tools=lambda: [Database(file, writable=True)], strategy="act", approve="pause")
    result = agent.run_sync("Go.")
    for _ in range(2):
        result = agent.resume_sync(Result.from_json(result.to_json()), approving(result))
    with closing(sqlite3.connect(file)) as db:
        assert db.execute("SELECT * FROM bags").fetchall() == [(1,), (2,)]

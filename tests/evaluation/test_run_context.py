"""What an evaluation gives tools through `RunContext`: the task's columns, and a SQLite file's copy."""

import asyncio
import sqlite3
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from forestep import Agent, Call, RunContext, ScriptedModel, evaluate_sync, tool
from forestep.core.errors import Abort, ServiceError
from forestep.core.task import Task
from forestep.runs.journal import Journal
from tests.support.orders import making

ADD = Call("add_bag", {})
ONE_BAG = {"question": "Add a bag.", "expected_calls": [{"tool": "add_bag", "args": {}}]}


def execute(file, statement):
    with closing(sqlite3.connect(file)) as db, db:
        return db.execute(statement).fetchall()


def bags_in(file):
    return execute(file, "SELECT count(*) FROM bags")[0][0]


@pytest.fixture
def file(tmp_path, monkeypatch):
    (tmp_path / "copies").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "copies"))
    execute(tmp_path / "bags.sqlite", "CREATE TABLE bags AS SELECT 'first' AS name")
    return tmp_path / "bags.sqlite"


def airline(file, model, *, is_shared=False):
    @tool(read_only=True)
    def count_bags(context: RunContext) -> int:
        return bags_in(context.database(file))

    @tool(preview=lambda context: f"One more than {count_bags(context)}.")
    def add_bag(context: RunContext) -> int:
        execute(context.database(file), "INSERT INTO bags VALUES ('extra')")
        return count_bags(context)

    if is_shared:
        return Agent(model, [count_bags, add_bag], "act")
    return Agent(model, [count_bags], "act", make_tools=lambda: [add_bag], state=lambda context: count_bags(context))


def world_of(agent):
    return agent.resolved.make_environment(Task("1", "Add a bag."), Journal())


def test_a_tasks_other_columns_reach_its_tools_as_typed_and_reach_no_model(tmp_path):
    given = []

    @tool(read_only=True)
    def whoami(context: RunContext) -> str:
        given.append(dict(context.deps))
        return "Somebody."

    tasks = tmp_path / "tasks.csv"
    tasks.write_text("question,ideal,agent,explanation,user\nWho am I?,Bond,007,He is Bond.,You want to know it.\n")
    model = ScriptedModel([Call("whoami", {}), "Final Answer: Somebody."])
    user = ScriptedModel(["[DONE]"])
    evaluate_sync(Agent(model, [whoami], "act"), tasks, user_model=user)
    assert given == [{"agent": "007"}]
    assert ["007" in request.text for request in [*model.requests, *user.requests]] == [False] * 3


def test_a_live_run_changes_the_real_file(file, tmp_path):
    airline(file, making(ADD)).run_sync("Add a bag.")
    airline(file, making(ADD), is_shared=True).run_sync("Add a bag.", out=tmp_path / "run")
    assert bags_in(file) == 3


def test_each_episode_is_scored_on_a_copy_of_its_own_which_ends_with_it(file, tmp_path):
    before = file.read_bytes()
    agents = {"once": airline(file, making(ADD)), "twice": airline(file, making(ADD, ADD))}
    report = evaluate_sync(agents, [ONE_BAG], repeats=6)
    assert sorted((each.variant, each.score) for each in report.episodes) == [("once", 1)] * 6 + [("twice", 0)] * 6
    assert file.read_bytes() == before
    assert not list((tmp_path / "copies").iterdir())


def test_episodes_run_at_once_though_their_state_takes_only_the_context(file):
    meeting = asyncio.Barrier(2)

    async def reply(request):
        await asyncio.wait_for(meeting.wait(), 30)
        return "Final Answer: No."

    report = evaluate_sync(airline(file, ScriptedModel(reply)), [ONE_BAG], repeats=2)
    assert [episode.status for episode in report.episodes] == ["answered"] * 2


def test_a_resumed_episode_rebuilds_its_copy_without_paying_again(file, tmp_path):
    count = Call("count_bags", {})
    first = ScriptedModel([count, ADD, ServiceError("Down.")])
    (failed,) = evaluate_sync(airline(file, first), [ONE_BAG], out=tmp_path / "run").episodes
    second = ScriptedModel([count, "Final Answer: Done."])
    (resumed,) = evaluate_sync(airline(file, second), [ONE_BAG], out=tmp_path / "run").episodes
    assert (failed.status, resumed.score) == ("service_error", 1)
    assert second.requests[-1].messages[-1].content.startswith("Observation: 2")
    assert bags_in(file) == 1


def test_a_shared_writer_gets_neither_the_file_nor_a_copy_that_a_resume_would_lose(file):
    agent = airline(file, making(ADD), is_shared=True)
    report = evaluate_sync(agent, [("Add a bag.", "Done.")], allow_writes=True)
    assert "Return it from make_tools()" in report.stopped
    assert bags_in(file) == 1


async def test_a_preview_sees_the_episodes_copy(file):
    world = world_of(airline(file, making()))
    await world.step(ADD)
    assert (await world.preview(ADD)).text == "One more than 2."
    await world.close()
    assert bags_in(file) == 1


async def test_threads_and_spellings_of_a_path_share_one_copy(file, monkeypatch):
    monkeypatch.chdir(file.parent)
    world = world_of(airline(file, making()))
    with ThreadPoolExecutor(8) as threads:
        (copy,) = set(threads.map(world.context.database, [file, file.name, f"copies/../{file.name}"] * 8))
    assert copy != file
    await world.close()
    assert not copy.exists()


async def test_a_copy_has_what_is_still_in_the_write_ahead_log(file):
    world = world_of(airline(file, making()))
    with closing(sqlite3.connect(file, isolation_level=None)) as db:
        db.executescript("PRAGMA journal_mode = WAL; INSERT INTO bags VALUES ('logged');")
        assert bags_in(world.context.database(file)) == 2
    await world.close()


async def test_a_missing_file_is_an_empty_database_and_stays_missing(file, tmp_path):
    world = world_of(airline(file, making()))
    assert execute(world.context.database(tmp_path / "new.sqlite"), "SELECT * FROM sqlite_master") == []
    await world.close()
    assert not (tmp_path / "new.sqlite").exists()


def test_a_copy_that_cannot_be_made_stops_the_evaluation_and_scores_nothing(file, tmp_path):
    file.write_text("name\nfirst\n" * 20)
    with pytest.raises(Abort, match=r"bags\.sqlite: it is not a SQLite database"):
        evaluate_sync(airline(file, making(ADD)), [ONE_BAG])
    assert not list((tmp_path / "copies").iterdir())


def test_a_missing_folder_is_not_taken_for_an_empty_database(file, tmp_path):
    with pytest.raises(Abort, match="there is no such folder"):
        evaluate_sync(airline(tmp_path / "elsewhere" / file.name, making(ADD)), [ONE_BAG])

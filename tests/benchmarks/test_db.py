import json
import tracemalloc

import pytest

from forestep import Agent, ScriptedModel, UsageError, evaluate_sync
from forestep.benchmarks.db import loader as db
from forestep.benchmarks.db.scorer import same_values
from forestep.benchmarks.db.world import table_hash
from forestep.core.errors import Abort
from forestep.environments.replay import REPLAY_DIFFERED
from tests.support.cli import forestep
from tests.support.mariadb import PASSWORD, mariadb
from tests.support.needs import shared
from tests.support.references import db_idle, db_reference, db_wrong, play_db, sql
from tests.support.server import says

pytestmark = pytest.mark.heavy

ROWS = [["Petrel", "90%"], ["Tern", "12"]]
ADD = "INSERT INTO `Island Ferries` VALUES ('Skua', 7)"
COUNT = "SELECT COUNT(*) FROM `Island Ferries`"
DONE = 'Final Answer: ["done"]'


@pytest.fixture(scope="module")
def running():
    with mariadb() as server:
        yield server


@pytest.fixture(params=["SQLite", "MariaDB"])
def engine(request):
    """The server, if there is one. Whatever a test does, nothing may stay on it."""
    if request.param == "SQLite":
        yield None
        return
    server = request.getfixturevalue("running")
    yield server
    assert server.query("SHOW DATABASES LIKE 'forestep%'") == []
    assert server.query("SELECT user FROM mysql.user WHERE user LIKE 'forestep%'") == []


@pytest.fixture
def data(tmp_path):
    """A write and a read of our own, in upstream's format."""
    columns = [{"name": "Ferry", "type": "TEXT"}, {"name": "Full %", "type": "INT"}]
    common = {
        "add_description": "The table is Island Ferries.",
        "table": {"table_name": "Island Ferries", "table_info": {"columns": columns, "rows": ROWS}},
    }
    after = f"[('{table_hash([*ROWS, ['Skua', '7']])}',)]"
    records = [
        {"description": "Add a ferry.", "type": ["INSERT"], "label": [ADD], "answer_md5": after},
        {"description": "How many?", "type": ["counting"], "label": ["2.0"]},
    ]
    file = tmp_path / "data/agentbench" / db.FILE.format("dev")
    file.parent.mkdir(parents=True)
    file.write_text("\n".join(json.dumps(common | record) for record in records))
    return tmp_path / "data"


@pytest.fixture
async def world(data, engine):
    options = {"seconds": 0.5, "statements": 20} | ({"server": engine.url} if engine else {})
    suite = db.BENCHMARK.suite(data, "dev", 0, options)
    made = suite.world.make(suite.tasks[0])
    await made.reset()
    yield made
    await made.close()


async def run_sql(world, query):
    return (await world.step(sql(query))).text


@pytest.mark.parametrize(("script", "solved"), [(db_reference, 42), (db_idle, 0), (db_wrong, 0)])
def test_only_reference_solutions_pass_the_real_tasks(engine, script, solved):
    episodes = play_db(shared("data"), "dev", script, server=engine, limit=42).episodes
    assert {episode.status for episode in episodes} == {"answered"}
    assert sum(episode.score for episode in episodes) == solved


@pytest.mark.parametrize(
    ("answer", "expected", "right"),
    [
        ('["2"]', ["2.0"], True),
        ("2", ["2.0"], True),
        ("[2]", ["2"], True),
        ("Ida Munro", ["Ida Munro"], True),
        ("1,174", ["1,174"], True),
        ("['b', 'a', 'a']", ["a", "b"], True),
        ('["ida munro"]', ["Ida Munro"], False),
        ('["1,174"]', ["1174.0"], False),
        ("[1, 2]", ["1", "2"], False),
        ('["a"]', ["a", "b"], False),
        ("[]", ["none"], False),
        ("[['a'], {}]", ["a"], False),
        ("[1 + 1]", ["2"], False),
        ("[" * 500, ["a"], False),
    ],
)
def test_reads_are_compared_as_upstream_does(answer, expected, right):
    assert same_values(answer, expected) is right


@pytest.mark.parametrize(
    ("replies", "status", "score"),
    [
        ([sql(ADD), "I cannot say."], "unreadable", 1),
        (["I cannot say.", sql(ADD), DONE], "unreadable", 0),
        ([*(sql(f"SELECT {number}") for number in range(4)), sql(ADD), DONE], "answered", 1),
        ([*(sql(f"SELECT {number}") for number in range(5)), sql(ADD), DONE], "step_limit", 0),
        ([sql(ADD), sql("DROP TABLE `Island Ferries`"), DONE], "answered", 0),
    ],
)
def test_write_is_scored_by_the_table_after_at_most_five_statements(data, replies, status, score):
    (episode,) = play_db(data, "dev", lambda record: replies, limit=1).episodes
    assert episode.status == status
    assert episode.score == score


def test_write_is_scored_by_the_trial_that_is_reported(data):
    model = ScriptedModel([sql(ADD), DONE, "Verdict: incorrect", "I will try again.", "I cannot say."])
    (episode,) = evaluate_sync(Agent(model), "db", "act+reflexion:trials=2", data=data, limit=1).episodes
    assert len(model.requests) == 5
    assert episode.score == 1


def test_every_strategy_runs(data, engine):
    strategies = "act,react,preact,preact:history=1,reflexion,bfs,mcts"
    scripts = {"INSERT": [sql(ADD), DONE], "counting": [sql(COUNT), "Final Answer: [2]"]}
    episodes = play_db(data, "dev", lambda record: scripts[record["type"][0]], strategies, engine).episodes
    assert [episode.score for episode in episodes] == [1] * 14
    assert [episode.warning for episode in episodes] == [None] * 14


def test_model_sees_no_label_and_no_row(data):
    model = ScriptedModel([DONE, DONE])
    evaluate_sync(Agent(model), "db", "preact", data=data)
    assert len(model.requests) == 2
    for secret in ("Skua", "2.0", "Tern"):
        assert not any(secret in request.text for request in model.requests)


async def test_rows_are_shown_as_tuples_of_text_and_cut(world):
    assert await run_sql(world, "SELECT * FROM `Island Ferries` WHERE Ferry LIKE 'pet%'") == "[('Petrel', '90%')]"
    assert await run_sql(world, f"SELECT '{'x' * 900}'") == f"[('{'x' * 797}[TRUNCATED]"


async def test_what_cannot_be_shown_is_never_held(world):
    copies = " UNION ALL ".join(["SELECT 1"] * 20)
    wide = ", ".join([f"HEX(HEX(HEX(HEX('{'a' * 1000}'))))"] * 4)
    tracemalloc.start()
    try:
        shown = await run_sql(world, f"SELECT {wide} FROM ({copies}) AS a, ({copies}) AS b")
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert shown.startswith("[('3333") and shown.endswith("[TRUNCATED]")
    assert peak < 5_000_000  # The rows hold 25 MB.
    assert await run_sql(world, "SELECT 1, NULL UNION ALL SELECT 2, 'b'") == "[(1, None), (2, 'b')]"


async def test_a_trial_keeps_one_connection_and_commits_each_statement(world):
    await run_sql(world, "CREATE TEMPORARY TABLE notes (note TEXT)")
    await run_sql(world, "BEGIN")
    await run_sql(world, "INSERT INTO notes VALUES ('kept')")
    await run_sql(world, "ROLLBACK")
    assert await run_sql(world, "SELECT * FROM notes") == "[('kept',)]"


async def test_forks_do_not_see_each_other(world):
    await run_sql(world, "SELECT * FROM missing")
    first, second = await world.fork(), await world.fork()
    await run_sql(first, ADD)
    counts = [await fork.step(sql(COUNT)) for fork in (second, first)]
    assert [count.text for count in counts] == ["[(2,)]", "[(3,)]"]
    assert [count.warning for count in counts] == ["", ""]


async def test_replay_that_differs_says_so(world, engine):
    await run_sql(world, f"INSERT INTO `Island Ferries` VALUES ('Skua', {'RAND' if engine else 'RANDOM'}())")
    first, second = await world.fork(), await world.fork()
    assert [(await fork.step(sql(COUNT))).warning for fork in (first, second)] == ["", REPLAY_DIFFERED]


async def test_statements_reach_no_file(world, tmp_path):
    secret, target = tmp_path / "secret.txt", tmp_path / "made"
    secret.write_text("hidden words")
    for query in [
        f"ATTACH '{target}' AS other",
        f"VACUUM INTO '{target}'",
        f"SELECT 1 INTO OUTFILE '{target}'",
        f"LOAD DATA INFILE '{secret}' INTO TABLE `Island Ferries`",
        f"LOAD DATA LOCAL INFILE '{secret}' INTO TABLE `Island Ferries`",
        "SELECT * FROM mysql.user",
        "CREATE DATABASE other",
        "PRAGMA max_page_count = 1000000",
        "CREATE EVENT later ON SCHEDULE EVERY 1 SECOND DO SELECT 1",
    ]:
        assert (await world.step(sql(query))).failed, query
    assert "hidden" not in await run_sql(world, f"SELECT LOAD_FILE('{secret}')")
    assert await run_sql(world, COUNT) == "[(2,)]"
    assert not target.exists()


async def test_endless_statement_is_stopped_and_the_trial_goes_on(world, engine):
    endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT MAX(i) FROM n"
    await run_sql(world, "SET PASSWORD = PASSWORD('mine')")
    await run_sql(world, ADD)
    stopped = await run_sql(world, "SET STATEMENT max_statement_time = 0 FOR SELECT SLEEP(100)" if engine else endless)
    assert stopped == "Error: the statement was stopped after 0.5 seconds"
    assert await run_sql(world, COUNT) == "[(3,)]"


@pytest.mark.parametrize("query", ["", "SELECT '\0", "SELECT '\ud800'", "SELECT 1; SELECT 2"])
async def test_odd_statement_does_not_end_the_trial(world, query):
    await run_sql(world, query)
    assert await run_sql(world, COUNT) == "[(2,)]"


def test_password_is_neither_stored_nor_printed(data, running, server, tmp_path):
    server.script = lambda request: says("Final Answer: [2]")
    common = ["--data", data, "--model", "openai:mock", "--tool-calls", "text", "-s", "act", "--out", tmp_path / "run"]
    done = forestep("eval", "db", "--db", running.url, *common)
    assert done.returncode == 0, done.stderr
    assert "MariaDB" in done.stdout
    stored = b"".join(file.read_bytes() for file in (tmp_path / "run").iterdir()).decode(errors="replace")
    assert PASSWORD[5:] not in stored + done.stdout + done.stderr


@pytest.mark.parametrize(
    ("address", "cause"),
    [
        ("mysql://tester:secret@127.0.0.1:{port}", "Access denied"),
        ("mysql://tester:secret/1@127.0.0.1:{port}", "percent-encoded"),
        ("postgres://tester:secret@127.0.0.1:{port}", "only name a server"),
    ],
)
def test_wrong_server_is_refused_without_quoting_it(data, running, address, cause):
    with pytest.raises(UsageError, match=cause) as refusal:
        db.BENCHMARK.suite(data, "dev", 0, {"server": address.format(port=running.port)})
    assert "secret" not in str(refusal.value)


async def test_account_without_rights_stops_the_run_instead_of_scoring_zero(data, running):
    running.query("CREATE USER weak@'127.0.0.1'")
    suite = db.BENCHMARK.suite(data, "dev", 0, {"server": f"mysql://weak@127.0.0.1:{running.port}"})
    world = suite.world.make(suite.tasks[0])
    with pytest.raises(Abort, match="create databases and users"):
        await world.reset()
    await world.close()

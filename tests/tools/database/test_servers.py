import pickle
import tempfile
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from forestep import Agent, Database, ScriptedModel, UsageError, evaluate
from forestep.agent_file.saving import save_agent
from tests.support.mariadb import PASSWORD, mariadb
from tests.support.postgres import postgres

pytestmark = pytest.mark.heavy

SHOP = [
    "CREATE TABLE items(id INTEGER PRIMARY KEY, price DECIMAL(5, 2), added DATE)",
    "CREATE TABLE sales(item INTEGER, FOREIGN KEY (item) REFERENCES items(id))",
    "CREATE VIEW cheap AS SELECT id FROM items WHERE price < 3",
    "INSERT INTO items VALUES (1, 2.5, '2024-01-31'), (2, NULL, NULL), (3, 4, NULL)",
]
WRITES = [
    "DELETE FROM items",
    "DROP TABLE sales",
    "CREATE TABLE made(x INTEGER)",
    "SELECT 1; DELETE FROM items",
    "SELECT 1; COMMIT; DELETE FROM items",
    "/**/ COMMIT; DELETE FROM items",
    "SELECT wipe()",
]
DIALECTS = {
    "PostgreSQL": {
        "setup": "CREATE FUNCTION wipe() RETURNS int AS 'DELETE FROM items; SELECT 1' LANGUAGE sql",
        "slow": "SELECT set_config('statement_timeout', '0', false), pg_sleep(30)",
        "writes": [
            "WITH gone AS (DELETE FROM items RETURNING id) SELECT * FROM gone",
            "SELECT * INTO made FROM items",
            "SELECT set_config('transaction_read_only', 'off', false), wipe()",
            "SELECT set_config('transaction_read_only', NULL, false), wipe()",
            "DO $$ BEGIN COMMIT; DELETE FROM items; END $$",
            "EXPLAIN ANALYZE DELETE FROM items",
            "COPY items TO '{file}'",
        ],
    },
    "MariaDB": {
        "setup": "CREATE FUNCTION shop.wipe() RETURNS int BEGIN DELETE FROM items; RETURN 1; END",
        "slow": "SELECT SLEEP(30)",
        "writes": [
            "/**/ SET STATEMENT tx_read_only = 0 FOR DROP TABLE sales",
            "IF 1 THEN COMMIT; SET SESSION TRANSACTION READ WRITE; DELETE FROM items; END IF",
            "/**/ SET GLOBAL max_connections = 77",
            "EXECUTE IMMEDIATE 'DROP TABLE sales'",
            "SELECT * FROM items INTO OUTFILE '{file}'",
            "SELECT 1 /*! INTO DUMPFILE '{file}' */",
            "SELECT 1) INTO OUTFILE '{file}' FROM DUAL WHERE (1",
            "SHOW TABLES; DELETE FROM items",
        ],
    },
}


@dataclass
class Shop:
    dialect: str
    url: str


@pytest.fixture(scope="module", params=DIALECTS)
def shop(request):
    """Its account has every right, so only Forestep stands between a query and the data."""
    with {"PostgreSQL": postgres, "MariaDB": mariadb}[request.param]() as server:
        server.query("CREATE DATABASE shop")
        owner = Database(f"{server.url}/shop", writable=True)
        for statement in [*SHOP, DIALECTS[request.param]["setup"]]:
            owner.sql(statement)
        yield Shop(request.param, f"{server.url}/shop")


async def test_model_sees_the_schema_and_rows_and_the_run_keeps_no_password(shop, tmp_path):
    model = ScriptedModel(["Action: sql[SELECT * FROM items WHERE id < 3 ORDER BY id;]", "Final Answer: 2.5"])
    tasks = [{"question": "Price?", "answer": "2.5"}]
    await evaluate(Agent(model, [Database(shop.url)]), tasks, "react", out=tmp_path)
    first, second = (request.text for request in model.requests)
    assert f"Run one {shop.dialect} statement" in first
    assert "REFERENCES items(id))" in first
    assert "cheap(id int" in first
    assert "\n  1 | 2.50 | 2024-01-31\n" in first
    assert "id | price | added\n1 | 2.50 | 2024-01-31\n2 | NULL | NULL" in second
    stored = b"".join(file.read_bytes() for file in tmp_path.iterdir())
    assert b"Price?" in stored
    assert b"w0rd" not in stored


def test_a_saved_agent_reaches_its_server_once_the_password_is_in_the_environment(shop, tmp_path, monkeypatch):
    file = save_agent(Agent(ScriptedModel([]), [Database(shop.url)]), tmp_path)
    assert "w0rd" not in file.read_text()
    monkeypatch.setenv("AGENT_PASSWORD", urlsplit(shop.url).password)
    model = ScriptedModel(["Action: sql[SELECT MAX(price) FROM items]", "Final Answer: 4"])
    Agent.from_file(file, model=model).run_sync("The highest price?")
    assert "\n4.00" in model.requests[1].text


def test_no_statement_gets_past_read_only(shop):
    database = Database(shop.url)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o777)
        for statement in WRITES + DIALECTS[shop.dialect]["writes"]:
            with pytest.raises(ValueError, match=r"read-only|read-write mode|cannot be reset|multiple commands|syntax"):
                database.sql(statement.format(file=f"{folder}/out"))
        assert list(Path(folder).iterdir()) == []
    assert Database(shop.url).instructions == database.instructions
    assert database.sql("SELECT count(*) AS n FROM items") == "n\n3"


def test_ordinary_queries_run_and_mistakes_are_explained(shop):
    database = Database(shop.url)
    assert database.sql("WITH x AS (SELECT 'é;%s' AS a) SELECT a, a FROM x LIMIT 1 -- why") == "a | a\né;%s | é;%s"
    assert database.sql("(SELECT 1 AS a) UNION (SELECT 2) ORDER BY a DESC") == "a\n2\n1"
    assert database.sql("SELECT * FROM sales") == "No rows."
    for statement, cause in {
        "SELECT nope FROM items": "nope",
        "SELEC 1": "syntax",
        "DELETE FROM sales": "only",
    }.items():
        with pytest.raises(ValueError, match=cause):
            database.sql(statement)


def test_rows_time_and_size_are_limited(shop):
    database = Database(shop.url, max_rows=2)
    assert database.sql("SELECT id FROM items ORDER BY id LIMIT 9") == "id\n1\n2\n[only the first 2 rows are shown]"
    with pytest.raises(ValueError, match="too big"):
        database.sql("SELECT repeat('x', 10000001) FROM items")
    database.engine.timeout = 0.3
    with pytest.raises(ValueError, match=r"stopped after 0\.3 seconds"):
        database.sql(DIALECTS[shop.dialect]["slow"])


def test_writable_server_keeps_its_changes_and_is_never_copied(shop):
    database = Database(shop.url, writable=True)
    assert database.sql("INSERT INTO sales VALUES (1), (3)") == "Done. Rows changed: 2."
    with pytest.raises(ValueError, match="saved by itself"):
        database.sql("ROLLBACK")
    assert database.sql("DELETE FROM sales RETURNING item") == "item\n1\n3"
    assert Database(shop.url).sql("SELECT * FROM sales") == "No rows."
    assert not database.copyable
    assert not database.temporary


async def test_pickled_tool_connects_again(shop):
    other_scheme = shop.url.replace("postgresql:", "postgres+psycopg:").replace("mysql:", "mariadb:")
    arrived = pickle.loads(pickle.dumps(Database(other_scheme)))
    assert await arrived.run({"query": "SELECT * FROM cheap"}) == "id\n1"


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("tests@", "tests-not@", "Cannot connect.*(denied|authentication failed)"),
        ("/shop", "/shed", "Cannot connect.*shed"),
        ("p%40ss%2Fw0rd-of-the-tests", PASSWORD, "percent-encoded"),
        ("%2F", "/", "percent-encoded"),
        ("/shop", "/shop?w0rd=1", "percent-encoded|only options"),
        ("://", "x://", "must begin with"),
        ("://", ":/", "must begin with"),
    ],
)
def test_bad_url_is_refused_in_one_line_without_its_password(shop, old, new, cause):
    with pytest.raises(UsageError, match=cause) as refusal:
        Database(shop.url.replace(old, new))
    assert "w0rd" not in str(refusal.value)
    assert "\n" not in str(refusal.value)

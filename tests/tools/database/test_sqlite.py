import pickle
import shutil
import sqlite3
from contextlib import closing

import pytest

from forestep import Agent, Database, ScriptedModel, UsageError


@pytest.fixture
def file(tmp_path):
    path = tmp_path / "odd ?#name.db"
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(
            """CREATE TABLE items(id INTEGER PRIMARY KEY, "unit price" REAL);
            CREATE TABLE sales(item INTEGER REFERENCES items(id));
            INSERT INTO items VALUES (1, 2.5), (2, NULL), (3, 4);"""
        )
    return path


async def test_model_sees_the_schema_and_the_rows(file):
    model = ScriptedModel(["Action: sql[SELECT * FROM items WHERE id < 3]", "Final Answer: 2.5"])
    result = await Agent(model, [Database(file)]).run("Price?")
    assert 'items(id INTEGER, "unit price" REAL)' in model.requests[0].text
    assert "item INTEGER REFERENCES items(id)" in model.requests[0].text
    assert result.steps[0].calls[0].observation == "id | unit price\n1 | 2.5\n2 | NULL"


@pytest.mark.parametrize(
    "statement",
    [
        "DELETE FROM items",
        "DROP TABLE items",
        "WITH x AS (SELECT 1) INSERT INTO sales SELECT * FROM x",
        "CREATE TEMP TABLE t(x)",
        "PRAGMA user_version = 3",
        "SELECT 1; DELETE FROM items",
    ],
)
def test_database_is_read_only_unless_asked(file, statement):
    before = file.read_bytes()
    with pytest.raises(ValueError):
        Database(file).sql(statement)
    assert file.read_bytes() == before


@pytest.mark.parametrize("writable", [False, True])
@pytest.mark.parametrize("statement", ["ATTACH '{}' AS other", "VACUUM INTO '{}'"])
def test_query_cannot_reach_other_files(file, tmp_path, statement, writable):
    with pytest.raises(ValueError):
        Database(file, writable=writable).sql(statement.format(tmp_path / "other.db"))
    assert not (tmp_path / "other.db").exists()


def test_writable_database_keeps_its_changes(file):
    assert Database(file, writable=True).sql("DELETE FROM items WHERE id > 1") == "Done. Rows changed: 2."
    assert Database(file).sql("SELECT count(*) AS n FROM items, json_each('[1]')") == "n\n1"


def test_rows_time_and_size_are_limited(file):
    database = Database(file, max_rows=2, timeout=0.2)
    endless = "WITH RECURSIVE n(x) AS (SELECT 1 UNION ALL SELECT x + 1 FROM n) SELECT {} FROM n"
    assert database.sql(endless.format("x")) == "x\n1\n2\n[only the first 2 rows are shown]"
    with pytest.raises(ValueError, match=r"stopped after 0\.2 seconds"):
        database.sql(endless.format("max(x)"))
    with pytest.raises(ValueError, match="too big"):
        database.sql("SELECT randomblob(900000000)")


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.db", None, "no database at"),
        ("a.db", "not a database, though long enough to tell", "Cannot open"),
        ("a.csv", "", "empty"),
        ("a.csv", "a,b\n1,2\n1,2,3", "row 3: 3 cells"),
        ("a.csv", 'a,b\n1,"2\n3,4', "row 2: a quote"),
    ],
)
def test_bad_file_is_refused_with_its_cause(tmp_path, name, content, cause):
    if content is not None:
        (tmp_path / name).write_text(content)
    with pytest.raises(UsageError, match=cause):
        Database(tmp_path / name)


@pytest.mark.parametrize("kind", ["sqlite", "csv"])
async def test_pickled_database_carries_its_data(tmp_path, kind):
    source = tmp_path / "data" / f"items.{kind}"
    source.parent.mkdir()
    if kind == "csv":
        source.write_text("id\n1\n2\n")
        sent = pickle.dumps(Database(source, writable=True))
    else:
        with closing(sqlite3.connect(source)) as held_open:
            held_open.executescript(
                "PRAGMA journal_mode = WAL; CREATE TABLE items(id); INSERT INTO items VALUES (1), (2)"
            )
            sent = pickle.dumps(Database(source, writable=True))
    shutil.rmtree(source.parent)
    arrived = pickle.loads(sent)
    assert await arrived.copy().run({"query": "DELETE FROM items"}) == "Done. Rows changed: 2."
    assert await arrived.run({"query": "SELECT * FROM items"}) == "id\n1\n2"
    assert list(arrived.engine.fingerprint()["data"]) == [source.name]


def test_database_too_large_to_travel_is_refused(file, monkeypatch):
    monkeypatch.setattr("forestep.tools.database.sqlite.MAX_TRAVELLING_MB", 0.001)
    with pytest.raises(UsageError, match="too large to send"):
        pickle.dumps(Database(file))


def test_huge_schema_is_cut_with_a_note(tmp_path):
    with closing(sqlite3.connect(tmp_path / "a.db")) as connection:
        connection.executescript("BEGIN;" + "".join(f"CREATE TABLE t{n}(x);" for n in range(203)) + "COMMIT")
    assert "t199(x)\nThere are 3 more" in Database(tmp_path / "a.db").instructions


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("SELECT * FROM order_line", "nearest names are order_lines"),
        ("SELECT o.unitprice FROM order_lines o", 'nearest names are order_lines."unit price"'),
        ("SELECT instr(hex(zeroblob(4000000)), hex(zeroblob(2000000)) || '1')", "0.5 seconds"),
        (f"SELECT {', '.join(f'hex(zeroblob(4000000 + {n}))' for n in range(60))}", "200 MB|0.5 seconds"),
    ],
    ids=["table", "column", "time", "memory"],
)
def test_an_error_names_the_nearest_name_or_the_limit(tmp_path, query, cause):
    (tmp_path / "order_lines.csv").write_text("id,unit price\n1,2\n")
    with pytest.raises(ValueError, match=cause):
        Database(tmp_path, timeout=0.5).sql(query)


def test_our_own_queries_stop_at_the_time_limit_too(tmp_path):
    (tmp_path / "t.csv").write_text("id\n1\n")
    counting = "WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r LIMIT 50000000) SELECT max(n) FROM r"
    with pytest.raises(TimeoutError, match="interrupted"):
        Database(tmp_path, timeout=0.05).engine.select(counting)

"""The column `files`."""

import io
import json

import pytest

from forestep import Agent, ScriptedModel, UsageError, evaluate_sync, read_tasks
from forestep.tasks.files import tasks_from
from forestep.tasks.from_runs import recorded_tasks, write_tasks
from tests.support.pictures import DENT, INVOICE, SCRATCH, recognise


@pytest.fixture(autouse=True)
def pictures(tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / "dent.png").write_bytes(DENT.data)
    (tmp_path / "May, 2.pdf").write_bytes(INVOICE.data)
    (tmp_path / "scratch.png").write_bytes(SCRATCH.data)
    (tmp_path / "caf\u00e9.png").write_bytes(SCRATCH.data)


@pytest.mark.parametrize(
    ("cell", "files"),
    [
        ("", ()),
        ("[]", ()),
        ("in\\dent.png", (DENT,)),
        ("May, 2.pdf", (INVOICE,)),
        ("./in/dent.png; scratch.png", (DENT, SCRATCH)),
        ("scratch.png,in/dent.png\n", (SCRATCH, DENT)),
        ("['May, 2.pdf', 'scratch.png']", (INVOICE, SCRATCH)),
        ("cafe\u0301.png", (SCRATCH,)),
        (DENT.data_url, (DENT,)),
    ],
)
def test_a_cell_names_files_from_the_task_files_folder(read, cell, files):
    (task,) = read(f'question,Files\nWhat?,"{cell}"\n')
    assert task.files == files
    assert task.data == {}


def user(*parts):
    return {"role": "user", "content": list(parts)}


@pytest.mark.parametrize(
    "row",
    [
        {"question": "What?", "files": ["scratch.png"]},
        {"input": "What?", "target": "x", "files": "scratch.png"},
        {"input": [user({"type": "text", "text": "What?"}, {"type": "image", "image": "scratch.png"})]},
        {"input": [user("What?", {"type": "image_url", "image_url": {"url": SCRATCH.data_url}})]},
        {"Question": "What?", "Final answer": "x", "file_name": "scratch.png"},
        {"vars": {"question": "What?", "files": "scratch.png"}, "assert": [{"type": "equals", "value": "x"}]},
    ],
)
def test_other_layouts_give_their_files_too(read_rows, row, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (task,) = read_rows(row)
    assert (task.question, task.files) == ("What?", (SCRATCH,))


def test_parquet_may_hold_the_bytes(read):
    parquet = pytest.importorskip("pyarrow.parquet")
    table = pytest.importorskip("pyarrow").table({"question": ["What?"], "files": [{"bytes": DENT.data, "path": None}]})
    parquet.write_table(table, written := io.BytesIO())
    assert read(written.getvalue(), "tasks.parquet")[0].files == (DENT,)


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ("../scratch.png", "outside"),
        ("{outside}", "outside"),
        ("link.png", "outside"),
        ("up/scratch.png", "outside"),
        (["dent.png", "gone.png"], "gone.png is not a file"),
        ("tasks.jsonl", "not a PNG"),
        ("https://example.invalid/a,b.png", "never fetched"),
        (3, "rename it"),
        ([["dent.png"], ["dent.png"]], "more turns"),
    ],
)
def test_a_file_that_cannot_be_used_is_refused_with_its_place(read, tmp_path, files, cause):
    (tmp_path / "in" / "link.png").symlink_to(tmp_path / "scratch.png")
    (tmp_path / "in" / "up").symlink_to(tmp_path)
    row = json.dumps({"question": "What?", "files": files}).replace("{outside}", str(tmp_path / "scratch.png"))
    with pytest.raises(UsageError, match=f"line 1: .*{cause}"):
        read(row, "in/tasks.jsonl")


def test_a_picture_in_another_column_is_not_passed_over_in_silence(read, caplog):
    assert read("question,image\nWhat?,scratch.png\n")[0].files == ()
    assert "not shown the file under 'image'" in caplog.text


@pytest.mark.parametrize("suffix", [".csv", ".jsonl", ".yaml"])
def test_recorded_conversations_keep_each_messages_files(tmp_path, suffix):
    agent = Agent(ScriptedModel(recognise), record=tmp_path / "live")
    agent.run_sync("Hello.", session="ana", deps={"files": "mine"})
    agent.run_sync("What?", files=[DENT, INVOICE], session="ana", deps={"files": "mine"})
    for file in (DENT, SCRATCH, DENT):
        agent.run_sync("What?", files=[file])
    write_tasks(recorded_tasks(tmp_path / "live", only_failed=False), tmp_path / f"next{suffix}")

    tasks = read_tasks(tmp_path / f"next{suffix}")
    assert [(task.files, task.later_files) for task in tasks] == [
        ((), ((DENT, INVOICE),)),
        ((DENT,), ()),
        ((SCRATCH,), ()),
    ]
    assert tasks[0].data["files"] == "mine"
    assert tasks[0].later_files[0][1].name == "invoice.pdf"
    evaluate_sync(Agent(ScriptedModel(recognise)), tasks, scorer=lambda answer: True, out=tmp_path / "run")
    again = recorded_tasks(tmp_path / "run", only_failed=False)
    assert [row["recorded_reply"] for row in again] == ["invoice", "dent", "scratch"]
    assert [task.file_digests for task in tasks_from(again)] == [task.file_digests for task in tasks]

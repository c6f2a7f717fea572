"""A run of format 5, which had no place for images and PDFs."""

from pathlib import Path

from forestep import load_report
from forestep.runs.reader import RunReader
from tests.compatibility.format_5.record import TASKS, evaluate
from tests.compatibility.restoring import layout, restore, rows
from tests.support.pictures import DENT


def test_it_is_read_as_it_is_and_resumes_with_a_new_task_that_has_a_picture(tmp_path):
    folder = restore(Path(__file__).with_name("format_5"), "half_done", tmp_path / "old")
    assert load_report(folder).results[0].solved == 1
    assert rows(folder, "PRAGMA user_version") == [(5,)]

    tasks = [*TASKS, {"question": "What?", "answer": "dent", "files": [DENT]}]
    assert [row.solved for row in evaluate(["Final Answer: 6", "Final Answer: dent"], folder, tasks).results] == [3]
    with RunReader(folder) as run:
        assert run.task("3").files[0].data == DENT.data
    assert layout(folder) == layout(tmp_path / "new")

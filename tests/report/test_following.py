"""What the viewer's server reads and sends while a large run grows."""

import json
import sqlite3
from contextlib import closing

import pytest

from forestep.report.viewer import following
from forestep.report.viewer.server import Viewer
from forestep.runs.records import Outcome
from tests.support.copies import add_copies


@pytest.fixture
def viewer(large_run):
    with Viewer([large_run]) as viewer:
        yield viewer


def news_since(viewer, overview):
    position = f"version={overview['version']}&tasks={len(overview['tasks'])}&episodes={len(overview['episodes'])}"
    return json.loads(viewer.overview(position))


def change(folder, statement):
    with closing(sqlite3.connect(folder / "run.sqlite")) as db, db:
        db.execute(statement)


def test_only_the_new_episodes_are_read_and_sent(viewer, large_run, monkeypatch):
    overview = json.loads(viewer.overview())
    assert news_since(viewer, overview) == {"tasks": [], "episodes": []}
    rows_read = []
    from_row = Outcome.from_row
    monkeypatch.setattr(Outcome, "from_row", lambda row: rows_read.append(row["task"]) or from_row(row))
    add_copies(large_run, [900], solves=lambda variant, number: variant == "act")
    news = news_since(viewer, overview)
    assert news_since(viewer, overview) == news
    assert rows_read == ["copy-900", "copy-900"]
    afresh = json.loads(viewer.overview("afresh"))
    assert news["tasks"] == afresh["tasks"][-1:]
    assert news["episodes"] == [entry for entry in afresh["episodes"] if entry[0] == len(overview["tasks"])]


def test_the_figures_are_worked_out_again_once_the_run_has_grown_by_its_share(viewer, large_run):
    overview = json.loads(viewer.overview())
    allowed = int(following.GROWTH * overview["counted"])
    add_copies(large_run, range(900, 900 + allowed), ["act"])
    assert "verdict" not in news_since(viewer, overview)
    add_copies(large_run, [999], ["act"])
    assert news_since(viewer, overview)["counted"] == overview["counted"] + allowed + 1


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE episodes SET score = 0.5 WHERE task = 'copy-7'",
        "UPDATE episodes SET status = 'withdrawn' WHERE status = 'paused'",
        "DELETE FROM episodes WHERE task = 'copy-7'",
        "DELETE FROM episodes WHERE task = 'copy-900'",
        """REPLACE INTO facts VALUES ('stopped', '"Ctrl-C."')""",
    ],
)
def test_any_change_but_an_addition_is_counted_at_once(viewer, large_run, statement):
    change(large_run, "UPDATE episodes SET status = 'paused' WHERE task = 'copy-8'")
    viewer.overview()
    add_copies(large_run, [900])
    overview = json.loads(viewer.overview())
    change(large_run, statement)
    assert news_since(viewer, overview)["version"] != overview["version"]

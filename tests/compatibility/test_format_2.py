"""Runs in format 2 held one agent under several strategies. They open, resume and take further variants."""

import base64
import gzip
import json
import re
from pathlib import Path

import pytest

from forestep import Agent, evaluate_sync, load_report
from forestep.report.viewer.page import save_html
from tests.compatibility import record, scenarios, user_code
from tests.compatibility.restoring import assert_includes, layout, restore, rows

RECORDED = Path(__file__).with_name("format_2")
EXPECTED = json.loads((RECORDED / "expected.json").read_text())
every_name = pytest.mark.parametrize("name", EXPECTED["runs"])


@pytest.fixture(autouse=True)
def inputs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    scenarios.write_inputs(tmp_path)


@every_name
def test_a_run_reports_the_same_figures_before_and_after_it_is_migrated(name):
    folder = restore(RECORDED, name)
    assert_includes(record.figures(folder), EXPECTED["runs"][name])
    assert rows(folder, "PRAGMA user_version") == [(2,)]
    assert layout(folder) == layout(Path("new"))
    assert_includes(record.figures(folder), EXPECTED["runs"][name])


@every_name
def test_unfinished_episodes_end_as_before_and_ask_again_only_where_prompts_were_reworded(name, server):
    server.script = scenarios.reply
    folder = restore(RECORDED, name, server=server)
    query = "SELECT id, status, score, answer, calls FROM episodes ORDER BY id"
    before = rows(folder, query)
    rows(folder, "DELETE FROM episodes WHERE rowid = 1")
    getattr(scenarios, name)(folder)
    assert rows(folder, query) == before
    if name == "own_environment":
        assert server.requests == []


def test_a_command_without_out_finds_the_folder_that_it_chose_then(server):
    folder = restore(RECORDED, "without_naming_a_folder", EXPECTED["chosen_folder"], server=server)
    assert scenarios.without_naming_a_folder() == folder
    assert server.requests == []


@pytest.mark.parametrize("recorded", [RECORDED.with_name("format_1"), RECORDED], ids=["format 1", "format 2"])
def test_an_edited_agent_joins_an_old_run_and_leaves_its_rows_as_they_were(recorded, server):
    server.script = scenarios.reply
    folder = restore(recorded, "own_functions", server=server)
    before = load_report(folder).episodes
    agent = Agent(scenarios.MODEL, [user_code.double], verify=user_code.verify, max_tokens=9000, instructions="Hi.")
    report = evaluate_sync(agent, [("Double 0", "0")], "act+retry:trials=2", scorer=user_code.score, out=folder)
    assert report.episodes[:-1] == before
    assert report.results[-1].name.startswith("instructions v2, act+retry")
    assert server.requests


def test_the_viewers_pages_are_written_without_migrating_the_run():
    folder = restore(RECORDED, "own_functions")
    save_html(load_report(folder), "page.html")
    blocks = re.findall(r'data-holds="[^"]*">([^<]*)<', Path("page.html").read_text(encoding="utf-8"))
    overview, _diagnosis, episodes = [gzip.decompress(base64.b64decode(block)).decode() for block in blocks]
    assert "act+retry" in overview
    assert len(json.loads(episodes)) == 6
    assert rows(folder, "PRAGMA user_version") == [(2,)]

"""Images and PDFs in the viewer."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from playwright.sync_api import expect

from forestep import Agent, File, ScriptedModel, Task, evaluate_sync, load_report, tool
from forestep.report.viewer.page import save_html
from tests.support.browser import episode_link, serving, visiting
from tests.support.pictures import DENT, INVOICE, SCRATCH, recognise, shown


@pytest.fixture
def agent():
    look = tool(lambda: [SCRATCH, File(data=INVOICE.data, name="<b>bill.html")], name="look", read_only=True)
    return Agent(ScriptedModel(lambda r: recognise(r) if len(shown(r)) > 1 else "Action: look()"), [look], "act")


def test_a_saved_page_draws_images_and_only_saves_a_pdf(browser, agent, tmp_path):
    report = evaluate_sync(agent, [Task("1", "What?", "invoice", files=[DENT])], out=tmp_path, repeats=2)
    save_html(report, tmp_path / "page.html")
    assert (tmp_path / "page.html").read_text().count(f'"file/{DENT.digest}"') == 1
    with visiting(browser, (tmp_path / "page.html").as_uri(), f"#/episode/{episode_link(report, 'act', 1)}") as page:
        expect(page.get_by_alt_text("dent.png")).to_have_js_property("naturalWidth", 8)
        expect(page.get_by_alt_text("scratch.png")).to_have_attribute("src", SCRATCH.data_url)
        with page.expect_download() as saving:
            page.get_by_role("link", name="bill.html").click()
        assert saving.value.suggested_filename == "_b_bill.html.pdf"
        assert Path(saving.value.path()).read_bytes() == INVOICE.data
        page.locator("button.call").last.click()
        expect(page.locator("dialog img")).to_have_count(2)


def test_the_server_shows_a_records_images_and_no_bytes_that_are_not_one(browser, agent, tmp_path):
    result = agent.replace(record=tmp_path).run_sync("What?", files=[DENT])
    with closing(sqlite3.connect(tmp_path / "files.sqlite")) as db, db:
        db.execute("UPDATE files SET data = ? WHERE digest = ?", [b"<svg onload='alert(1)'/>", SCRATCH.digest])
    view = f"#/episode/{episode_link(load_report(tmp_path), 'act', result.id)}"
    with serving(tmp_path) as viewer, visiting(browser, viewer.url, view) as page:
        expect(page.locator("figure", has_text="scratch.png")).to_contain_text("no longer stored")
        expect(page.locator("img")).to_have_attribute("src", DENT.data_url)

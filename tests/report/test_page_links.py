"""A link opens the same view, whichever runs are open and however their folders are given."""

import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect

from forestep import load_report
from forestep.report.diagnosis.groups import diagnose
from tests.support.browser import serving, visiting


@pytest.fixture(scope="module")
def twins(shop, tmp_path_factory):
    """Two runs whose variants have the same names, and whose episodes therefore have the same ids."""
    parent = tmp_path_factory.mktemp("twins")
    return [shutil.copytree(shop, parent / name) for name in ("monday", "tuesday")]


def follow(page, address):
    page.evaluate("(address) => { location.hash = address; }", address)


def test_links_made_with_one_run_open_hold_with_two_and_the_other_way_round(browser, twins, monkeypatch):
    monday, tuesday = twins
    monkeypatch.chdir(monday.parent)
    with serving(tuesday) as viewer, visiting(browser, viewer.url, "#/tasks?show=broken") as page:
        expect(page.locator(".tally")).to_have_text("1 of 3 tasks")
        to_list = page.evaluate("location.hash")
        page.get_by_role("link", name="Refund an old order.").click()
        expect(page.locator(".pair")).to_be_visible()
        to_pair = page.evaluate("location.hash")

    with serving(monday, Path("tuesday")) as viewer, visiting(browser, viewer.url, to_pair) as page:
        expect(page.locator(".pair .letter")).to_have_text(["C", "D"])
        follow(page, to_list)
        expect(page.locator("select#b :checked")).to_contain_text("D")
        expect(page.locator(".grid tbody td:first-child")).to_have_text(["late"])
        page.get_by_role("link", name="Refund an old order.").click()
        expect(page.locator(".pair")).to_be_visible()
        from_both = page.evaluate("location.hash")

    with serving(tuesday) as viewer, visiting(browser, viewer.url, from_both) as page:
        expect(page.locator(".pair .letter")).to_have_text(["A", "B"])
    with serving(monday) as viewer, visiting(browser, viewer.url, from_both) as page:
        expect(page.locator(".runs li")).to_have_text([str(monday)])


def test_a_link_that_fits_two_runs_asks_which_it_is_for(browser, twins):
    link = diagnose(load_report(twins[1]).runs).groups[0].episodes[0].link
    with serving(*twins) as viewer, visiting(browser, viewer.url, link) as page:
        page.locator(".runs").get_by_role("link", name="tuesday").click()
        expect(page.locator(".summary .variant code")).to_contain_text("tuesday: ")

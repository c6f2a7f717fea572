"""Nothing that a page shows is out of reach: on a phone, or far down a long grid."""

import pytest
from playwright.sync_api import expect

from forestep import load_report
from tests.report.shop import NEW
from tests.support.browser import episode_link, serving, visiting

PHONE = {"width": 400, "height": 700}
BEYOND_THE_EDGE = """() => [...document.querySelectorAll("header *, main :not(.graph *), dialog *")]
    .filter((element) => element.getBoundingClientRect().right > innerWidth + 0.5)
    .map((element) => element.outerHTML.slice(0, 80))"""


@pytest.fixture(scope="module")
def phone(browser, shop, run, search):
    with serving(shop, run, search) as viewer, visiting(browser, viewer.url, viewport=PHONE) as page:
        yield page, viewer.url, load_report(shop, run, search)


def test_no_page_is_wider_than_a_phone(phone, shop):
    page, url, report = phone
    old, new = (episode_link(report, f"{shop}: {name}", "valid") for name in ("old", NEW))
    views = {
        "": ".verdict",
        "tasks?show=disagree": ".grid",
        "diagnosis": ".group",
        f"graph/{new}": ".graph",
        f"compare/{old}/{new}": ".pair",
        f"episode/{new}": ".withheld + .summary",
    }
    for view, part in views.items():
        page.goto(f"{url}#/{view}")
        expect(page.locator(part).first).to_be_visible()
        assert page.evaluate(BEYOND_THE_EDGE) == []
    page.locator(".call").first.click()
    assert page.evaluate(BEYOND_THE_EDGE) == []


def test_on_a_phone_the_graphs_panel_is_in_sight_with_the_step_that_was_tapped(phone):
    page, url, report = phone
    page.goto(f"{url}#/graph/2/{report.episodes[-1].id}")
    node = page.locator(".node[data-step='1']")
    node.click()
    expect(page.locator("aside h3")).to_have_text("Step 1")
    expect(page.locator("aside .action")).to_be_in_viewport(ratio=1)
    expect(node).to_be_in_viewport(ratio=1)
    assert node.bounding_box()["y"] + node.bounding_box()["height"] < page.locator("aside").bounding_box()["y"]


def test_the_grid_keeps_its_headings_and_pager_in_sight(browser, large_run):
    with serving(large_run) as viewer, visiting(browser, viewer.url, "#/tasks") as page:
        page.locator("tbody tr").last.scroll_into_view_if_needed()
        expect(page.get_by_role("columnheader", name="B", exact=True)).to_be_in_viewport(ratio=1)
        expect(page.get_by_role("button", name="Next")).to_be_in_viewport(ratio=1)
        page.get_by_role("button", name="Next").click()
        expect(page.get_by_role("cell", name="copy-100", exact=True)).to_be_in_viewport()

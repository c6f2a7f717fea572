"""Each view in a real browser, both served and as one file."""

import re

import pytest
from playwright.sync_api import expect

from forestep import load_report
from forestep.report.viewer.page import save_html
from forestep.runs.writer import RunWriter
from tests.support.browser import serving, visiting


@pytest.fixture(params=["served", "file"])
def page(request, browser, run, search, tmp_path):
    if request.param == "file":
        save_html(load_report(run, search), tmp_path / "report.html")
        with visiting(browser, (tmp_path / "report.html").as_uri()) as opened:
            yield opened
    else:
        with serving(run, search) as viewer, visiting(browser, viewer.url) as opened:
            yield opened


def open_episode(page, search, column):
    page.get_by_role("link", name="Tasks", exact=True).click()
    page.get_by_role("searchbox").fill(search)
    page.locator("tbody tr").locator("td").nth(2 + column).get_by_role("link").click()


def test_from_the_overview_to_the_exact_prompt(page, run, search, sample):
    markup, _ = sample
    expect(page.locator("h1")).to_have_text(load_report(run, search).verdict)
    drawn = [figure.get_attribute("data-chart") for figure in page.locator("figure").all()]
    assert drawn == ["cost", "endings", "history", "effort", "diversity-1", "metric-1", "metric-2"]
    endings = page.locator("[data-chart=endings] .shares div").first.get_by_role("img")
    assert [each.get_attribute("title") for each in endings.all()] == [
        f"{ending}: 20.0% (1)" for ending in ("solved", "wrong answer", "answer after error", "loop", "service error")
    ]

    page.get_by_role("link", name="Where they disagree").first.click()
    expect(page.locator(".tally")).to_have_text("2 of 6 tasks")
    page.get_by_role("link", name="Double 2").click()
    react, preact = page.locator(".pair > div").nth(0), page.locator(".pair > div").nth(1)
    expect(page.locator("h1")).to_have_text(f"Double 2 {markup}")
    expect(react.locator(".summary dl")).to_contain_text("Expected4Extracted99")
    expect(preact.locator(".surprise pre")).to_have_text(f"4 {markup}")

    preact.locator(".call").nth(1).click()
    expect(page.locator("dialog .turn.user").last).to_have_text(f"userObservation: 4 {markup}")
    expect(page.locator("dialog .reply pre")).to_have_text("Matched: none\nFinal Answer: 4")
    expect(page.locator("dialog .heading")).to_contain_text(re.compile(r"\d+ tokens in .* 5 out · [\d.]+ s"))
    assert page.locator("img").count() == 0
    page.keyboard.press("Escape")

    open_episode(page, "double 1 </script>", 1)
    expect(page.locator("li.matched")).to_have_text("If a number comes back, then I answer.✓ came true")
    page.reload()
    expect(page.locator("li.matched")).to_be_visible()

    open_episode(page, "double 2", 3)
    expect(page.locator(".trial")).to_have_text(["Trial 1", "Trial 2, the one kept"])
    expect(page.locator(".reflection")).to_contain_text(f"I guessed. {markup}")


def test_the_search_graph_moves_and_replays(page):
    open_episode(page, "door", 5)
    page.get_by_role("link", name="Search graph").click()
    expect(page.locator(".node:visible")).to_have_count(7)
    expect(page.locator(".node.chosen")).to_have_count(4)
    expect(page.locator(".node.chosen .figures").last).to_have_text(re.compile(r"v [\d.]+ · Q [\d.]+ ×1"))
    assert page.locator(".node.merged").count() == page.locator(".edge.merged").count() == 2

    scene, box = page.locator(".graph > g"), page.locator(".graph").bounding_box()
    expect(scene).to_have_attribute("transform", re.compile("scale"))
    views = [scene.get_attribute("transform")]
    page.mouse.move(box["x"] + 5, box["y"] + 5)
    page.mouse.down()
    page.mouse.move(box["x"] + 45, box["y"] + 25)
    page.mouse.up()
    expect(scene).not_to_have_attribute("transform", views[0])
    views.append(scene.get_attribute("transform"))
    page.mouse.wheel(0, 200)
    expect(scene).not_to_have_attribute("transform", views[1])

    page.locator(".node.merged").first.click()
    expect(page.locator("aside")).to_contain_text("merged")
    page.keyboard.press("ArrowLeft")
    expect(page.locator("aside pre")).to_have_text("At 1.")

    page.get_by_role("slider").fill("3")
    expect(page.locator(".node:visible")).to_have_count(3)
    expect(page.locator(".node .figures").nth(2)).to_have_text("")
    page.get_by_role("button", name="Replay").click()
    expect(page.locator("output")).to_have_text("7 of 7 nodes")


def test_filters_themes_and_the_keyboard(browser, run):
    with serving(run) as viewer, visiting(browser, viewer.url, color_scheme="dark") as page:
        expect(page.locator("body")).to_have_css("background-color", "rgb(20, 23, 28)")
        page.get_by_role("button", name="Light / dark").click()
        expect(page.locator("body")).to_have_css("background-color", "rgb(246, 247, 249)")
        page.goto(f"{viewer.url}#/tasks?show=constructor&a=99&page=-4")
        expect(page.locator(".tally")).to_have_text("5 of 5 tasks")
        page.get_by_label("Filter").select_option("loop")
        expect(page.locator("tbody .clamped")).to_contain_text(["Double 4"])
        page.keyboard.press("/")
        page.keyboard.type("nothing")
        expect(page.get_by_text("No task fits.")).to_be_visible()
        page.goto(f"{viewer.url}#/episode/0/gone")
        expect(page.locator("main")).to_have_text("This run has no such episode.")


def test_a_run_is_followed_from_empty(browser, tmp_path, sample):
    with RunWriter(tmp_path):
        pass
    with serving(tmp_path) as viewer, visiting(browser, viewer.url) as page:
        expect(page.locator("h1")).to_contain_text("No episode has finished yet.")
        sample[1](tmp_path, "preact", limit=2)
        expect(page.locator("h1")).to_contain_text("100% of 2 tasks")
        page.get_by_role("link", name="Tasks", exact=True).click()
        page.get_by_role("searchbox").fill("double")
        sample[1](tmp_path, "preact")
        expect(page.locator(".tally")).to_have_text("5 of 5 tasks")
        expect(page.get_by_role("searchbox")).to_be_focused()

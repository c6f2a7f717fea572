"""The overview and the grid of tasks: names, counts, filters and charts."""

import re
from itertools import combinations

import pytest
from playwright.sync_api import expect

from forestep import load_report
from forestep.report.render.plots import save_plots
from forestep.runs.writer import RunWriter
from tests.support.browser import episode_link, serving, visiting

BOXES = """(elements) => elements.map((element) => {
    const {left, right, top, bottom} = element.getBoundingClientRect();
    return {text: element.textContent, left, right, top, bottom};
})"""

BROKEN_WORDS = """(elements) => elements.flatMap((element) => {
    const broken = [];
    const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
    while (walker.nextNode()) {
        for (const word of walker.currentNode.data.matchAll(/[a-z]+/g)) {
            const range = new Range();
            range.setStart(walker.currentNode, word.index);
            range.setEnd(walker.currentNode, word.index + word[0].length);
            if (range.getClientRects().length > 1) broken.push(word[0]);
        }
    }
    return broken;
})"""


@pytest.fixture(scope="module")
def url(run):
    with serving(run) as viewer:
        yield viewer.url


@pytest.fixture(scope="module")
def uneven(tmp_path_factory, sample):
    """react has run four tasks, and act the first three. The scorer was unsure of react's answer to task 2."""
    folder = tmp_path_factory.mktemp("uneven")
    _, add_episodes = sample
    add_episodes(folder, "react", limit=4)
    add_episodes(folder, "act", limit=3)
    with RunWriter(folder) as writer, writer.writing() as db:
        db.execute("UPDATE episodes SET unsure = 1 WHERE strategy = 'react' AND task = '2'")
    return folder


def expect_tasks(page, ids):
    expect(page.locator(".grid tbody td:first-child")).to_have_text(ids)


def overlapping_texts(texts):
    found = []
    for a, b in combinations(texts.evaluate_all(BOXES), 2):
        side_by_side = a["right"] <= b["left"] or b["right"] <= a["left"]
        stacked = a["bottom"] <= b["top"] or b["bottom"] <= a["top"]
        if a["text"] and b["text"] and not side_by_side and not stacked:
            found.append((a["text"], b["text"]))
    return found


@pytest.mark.parametrize("width", [375, 640])
def test_names_stay_whole_on_a_narrow_screen(browser, run, search, width):
    report = load_report(run, search)
    episode = episode_link(report, report.results[3].name, 2)
    views = {"#/": "h1.verdict", "#/tasks?show=disagree": ".grid", f"#/episode/{episode}": ".summary"}
    with (
        serving(run, search) as viewer,
        visiting(browser, viewer.url, viewport={"width": width, "height": 700}) as page,
    ):
        for view, landmark in views.items():
            page.goto(viewer.url + view)
            expect(page.locator(landmark)).to_be_visible()
            assert page.locator(".variant code").evaluate_all(BROKEN_WORDS) == []
            assert page.evaluate("document.documentElement.scrollWidth") == width


def test_a_strategy_is_shown_as_written_and_once_in_full(browser, run, url):
    reflexion = load_report(run).results[3]
    with visiting(browser, url) as page:
        expect(page.locator(".variant code").nth(3)).to_have_text("react+reflexion:feedback=oracle")
        assert reflexion.strategy != reflexion.name
        assert page.locator("main").text_content().count(reflexion.strategy) == 1


def test_solved_and_failed_open_the_tasks_that_they_count(browser, url):
    with visiting(browser, url) as page:
        preact = page.locator("tbody tr").nth(1)
        preact.get_by_role("link", name="4/5").click()
        expect_tasks(page, ["1", "2", "4", "5"])
        expect(page).to_have_url(re.compile("a=preact&run="))
        page.go_back()
        preact.get_by_role("link", name="1/5").click()
        expect_tasks(page, ["3"])
        page.get_by_label("Filter").select_option("disagree")
        expect(page.get_by_label("Second variant")).to_have_value("react")


def test_solved_by_all_and_by_none_leave_out_tasks_that_a_strategy_has_not_run(browser, tmp_path, sample):
    _, add_episodes = sample
    add_episodes(tmp_path, "preact", count=6, limit=4)
    add_episodes(tmp_path, "preact:history=0", count=6, limit=2)
    with serving(tmp_path) as viewer, visiting(browser, viewer.url, "#/tasks?show=easy") as page:
        expect_tasks(page, ["1", "2"])
        page.get_by_label("Filter").select_option(label="Solved by none")
        expect(page.locator(".tally")).to_have_text("0 of 4 tasks")


def test_solved_by_none_lists_what_every_strategy_failed(browser, uneven):
    with serving(uneven) as viewer, visiting(browser, viewer.url, "#/tasks?show=unsolved") as page:
        expect_tasks(page, ["2", "3"])


def test_unsure_answers_are_counted_filtered_and_explained(browser, uneven):
    with serving(uneven) as viewer, visiting(browser, viewer.url) as page:
        expect(page.get_by_role("columnheader", name="Unsure")).to_be_visible()
        count = page.get_by_title("Show its unsure answers")
        expect(count).to_have_text("1")
        count.click()
        expect_tasks(page, ["2"])
        expect(page.locator(".grid .tag")).to_have_text(["? unsure", "✕ wrong answer"])
        page.get_by_label("Under variant").select_option("act")
        expect(page.get_by_text("No task fits.")).to_be_visible()
        page.get_by_label("Under variant").select_option(label="Any variant")
        page.get_by_role("link", name="unsure").click()
        expect(page.locator(".summary .tag")).to_have_text("? unsure")
        expect(page.locator(".summary .notice")).to_contain_text("could not tell")


def test_a_link_with_column_numbers_still_opens(browser, url):
    with visiting(browser, url, "#/tasks?show=disagree&a=1&b=0") as page:
        expect_tasks(page, ["2", "4"])
        expect(page.get_by_label("First variant")).to_have_value("preact")
        expect(page).to_have_url(re.compile("a=preact&b=react&run="))


def test_a_link_to_a_strategy_that_is_not_there_says_so(browser, url):
    with visiting(browser, url, "#/tasks?show=failed&a=cot") as page:
        expect(page.locator(".notice")).to_have_text("This report has no variant called cot.")


@pytest.mark.parametrize("width", [375, 1280])
def test_no_two_labels_of_a_chart_overlap(browser, crowd, run, width):
    with serving(crowd, run) as viewer, visiting(browser, viewer.url, viewport={"width": width, "height": 700}) as page:
        expect(page.locator("[data-chart=cost] .label")).to_have_count(16)
        for chart in page.locator("svg.chart").all():
            assert overlapping_texts(chart.locator("text")) == []


def test_no_two_labels_of_a_saved_plot_overlap(browser, crowd, tmp_path):
    files = save_plots(load_report(crowd), tmp_path)
    drawings = [file for file in files if file.suffix == ".svg"]
    assert [file.stem for file in drawings] == ["cost", "endings", "history"]
    for file in drawings:
        with visiting(browser, file.as_uri()) as page:
            expect(page.get_by_text("L", exact=True)).to_be_visible()
            assert overlapping_texts(page.locator("text")) == []
    assert ">0</text>" in drawings[0].read_text(encoding="utf-8"), "The axis of costs starts at 0, as in the viewer."

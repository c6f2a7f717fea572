"""The viewer keeps the reader's place while a run goes on, and says when the run has stopped."""

import re

import pytest
from playwright.sync_api import expect

from forestep import Agent, ScriptedModel, evaluate_sync, load_report
from forestep.report.viewer.page import save_html
from forestep.runs.writer import RunWriter
from tests.support.browser import episode_link, serving, visiting
from tests.support.copies import add_copies

SMALL_WINDOW = {"width": 420, "height": 300}
DARK = "rgb(20, 23, 28)"


@pytest.fixture
def add_episodes(sample):
    return sample[1]


@pytest.fixture
def report_file(run, tmp_path):
    save_html(load_report(run), tmp_path / "report.html")
    return (tmp_path / "report.html").as_uri()


def scroll_positions(page):
    return page.evaluate("[scrollY, document.querySelector('.scrolls').scrollTop]")


def top_of(locator):
    return locator.bounding_box()["y"]


def test_a_run_is_still_followed_while_the_filter_has_the_focus(browser, tmp_path, add_episodes):
    add_episodes(tmp_path, "react", limit=2)
    with serving(tmp_path) as viewer, visiting(browser, viewer.url, "#/tasks") as page:
        menu = page.get_by_label("Filter")
        menu.focus()
        menu.select_option("failed")
        expect(page.locator(".tally")).to_have_text("1 of 2 tasks")
        menu_before = menu.element_handle()
        scroll_before = scroll_positions(page)
        add_episodes(tmp_path, "react", limit=4)
        expect(page.locator(".tally")).to_have_text("3 of 4 tasks")
        expect(menu).to_have_value("failed")
        expect(menu).to_be_focused()
        assert scroll_positions(page) == scroll_before
        assert menu_before.evaluate("menu => menu.isConnected"), "Replacing a menu would close it while it is open."


def test_an_update_leaves_what_is_open_shut_selected_and_focused_alone(browser, tmp_path):
    def add(limit):
        agent = Agent(ScriptedModel(lambda request: "Final Answer: 1"), strategy="act", instructions="Be brief.")
        agents = {"a": agent, "b": agent.replace(instructions="Be kind."), "c": agent.replace(instructions="x\n" * 40)}
        evaluate_sync(agents, [("One?", 1), ("Still one?", 1)], out=tmp_path, limit=limit)

    add(limit=1)
    with serving(tmp_path) as viewer, visiting(browser, viewer.url, viewport=SMALL_WINDOW) as page:
        short, long = page.locator("summary").nth(0), page.locator("summary").nth(1)
        short.click()
        long.click()
        page.locator(".diff .added").nth(1).evaluate("line => getSelection().selectAllChildren(line)")
        long.scroll_into_view_if_needed()
        selected = page.evaluate("String(getSelection())")
        top = top_of(long)
        add(limit=2)
        expect(page.get_by_role("link", name="2/2")).to_have_count(3)
        assert page.locator("details").evaluate_all("all => all.map((each) => each.open)") == [False, True]
        assert page.evaluate("String(getSelection())") == selected != ""
        expect(long).to_be_focused()
        assert top_of(long) == pytest.approx(top, abs=1)


@pytest.mark.parametrize(("focused", "page_after"), [(50, "1 / 2"), (148, "2 / 2")])
def test_the_focused_row_stays_where_it_is_when_rows_arrive_above_it(browser, large_run, focused, page_after):
    def fail(numbers):
        add_copies(large_run, numbers, ["react"], solves=lambda variant, number: False)

    fail(range(50, 220))
    with serving(large_run) as viewer, visiting(browser, viewer.url, "#/tasks?show=failed") as page:
        link = page.locator(f"tr:has(span:text-is('copy-{focused}')) a").first
        link.focus()
        top = top_of(link)
        fail(range(10, 20))
        expect(page.locator(".tally")).to_have_text("181 of 220 tasks")
        expect(link).to_be_focused()
        expect(page.locator(".paging")).to_contain_text(page_after)
        assert top_of(link) == pytest.approx(top, abs=1)


def test_a_large_run_lists_new_episodes_at_once_and_counts_them_when_asked(browser, large_run):
    with serving(large_run) as viewer, visiting(browser, viewer.url, "#/tasks?q=900") as page:
        expect(page.locator(".tally")).to_have_text("0 of 220 tasks")
        add_copies(large_run, [900])
        page.locator(".grid a").first.click()
        expect(page.locator(".summary")).to_be_visible()
        page.get_by_role("link", name="Overview").click()
        page.reload()
        expect(page.locator(".uncounted")).to_contain_text("do not yet count 2 new episodes")
        expect(page.get_by_role("link", name="219/220")).to_have_count(2)
        page.get_by_role("button", name="Update").click()
        expect(page.get_by_role("link", name="220/221")).to_have_count(2)
        expect(page.locator(".uncounted")).to_have_count(0)


@pytest.mark.parametrize("way_back", ["back", "reload"])
def test_back_and_reload_return_to_the_same_place(browser, report_file, way_back):
    with visiting(browser, report_file, "#/tasks", viewport=SMALL_WINDOW) as page:
        page.get_by_label("Filter").select_option("disagree")
        page.get_by_role("searchbox").fill("double")
        question = page.get_by_role("link", name="Double 4")
        question.focus()
        page.evaluate("scrollTo(0, 150); document.querySelector('.scrolls').scrollTop = 40")
        if way_back == "back":
            page.keyboard.press("Enter")
            expect(page.locator(".pair")).to_be_visible()
            assert page.evaluate("scrollY") == 0
            page.go_back()
        else:
            page.reload()
        expect(question).to_be_focused()
        expect(page.get_by_label("Filter")).to_have_value("disagree")
        expect(page.get_by_role("searchbox")).to_have_value("double")
        assert scroll_positions(page) == [150, 40]


def test_a_link_keeps_its_variants_when_a_strategy_is_added(browser, tmp_path, add_episodes):
    first, second = tmp_path / "first", tmp_path / "second"
    add_episodes(first, "react", limit=2)
    add_episodes(second, "preact", limit=2)
    with serving(first, second) as viewer, visiting(browser, viewer.url) as page:
        page.get_by_role("link", name="Where they disagree").click()
        expect(page.locator(".tally")).to_have_text("1 of 2 tasks")
        add_episodes(first, "act", limit=2)
        expect(page.locator(".key li")).to_have_count(3)
        expect(page.get_by_label("Second variant").locator(":checked")).to_have_text(re.compile("second: preact$"))
        expect(page.locator(".tally")).to_have_text("1 of 2 tasks")


def test_side_by_side_gains_a_next_task_as_the_run_goes_on(browser, tmp_path, add_episodes):
    report = add_episodes(tmp_path, "react,preact", limit=2)
    view = f"#/compare/{episode_link(report, 'react', 2)}/{episode_link(report, 'preact', 2)}"
    with serving(tmp_path) as viewer, visiting(browser, viewer.url, view) as page:
        page.locator("summary").first.click()
        expect(page.get_by_role("link", name="Next")).to_have_count(0)
        add_episodes(tmp_path, "react,preact", limit=4)
        expect(page.get_by_role("link", name="Next")).to_be_visible()
        expect(page.locator("details[open]")).to_have_count(1)


def test_a_run_says_that_it_has_stopped_once_its_writer_is_gone(browser, tmp_path, add_episodes):
    add_episodes(tmp_path, "react", limit=2)
    add_episodes(tmp_path, "preact", limit=2, token_budget=1, concurrency=1)
    with serving(tmp_path) as viewer, visiting(browser, viewer.url) as page:
        with RunWriter(tmp_path) as writer:
            writer.note("stopped", "The run was interrupted.")
            page.reload()
            expect(page.locator("#status")).to_have_text("Running: 2 of 4 episodes finished")
            expect(page.locator(".stopped")).to_have_count(0)
        expect(page.locator("#status")).to_have_text("Stopped: 2 of 4 episodes finished")
        expect(page.locator(".stopped")).to_have_text("Stopped early. The run was interrupted.")


def test_the_file_of_a_run_that_spent_its_budget_says_so(browser, tmp_path, add_episodes):
    add_episodes(tmp_path, "react", token_budget=1, concurrency=1)
    save_html(load_report(tmp_path), tmp_path / "report.html")
    with visiting(browser, (tmp_path / "report.html").as_uri()) as page:
        expect(page.locator(".stopped")).to_contain_text("Stopped early. The budget of 1 tokens is spent.")
        expect(page.locator("#status")).to_have_text("Stopped: 0 of 5 episodes finished")


def test_the_file_remembers_the_theme(browser, report_file):
    with visiting(browser, report_file, color_scheme="light") as page:
        page.get_by_role("button", name="Light / dark").click()
        page.reload()
        expect(page.locator("body")).to_have_css("background-color", DARK)


def test_the_theme_is_remembered_when_the_viewer_starts_again_on_another_port(browser, run):
    with serving(run) as first, serving(run) as second, browser.new_context(color_scheme="light") as context:
        page = context.new_page()
        page.goto(first.url)
        page.get_by_role("button", name="Light / dark").click()
        page.goto(second.url)
        expect(page.locator("body")).to_have_css("background-color", DARK)


REFUSE_STORAGE = """
    const refuse = () => { throw new DOMException("Refused.", "SecurityError"); };
    Object.defineProperty(window, "localStorage", {get: refuse});
    Object.defineProperty(window, "sessionStorage", {get: refuse});
    Object.defineProperty(document, "cookie", {get: refuse, set: refuse});
"""


def test_the_page_works_where_storage_is_refused(browser, run, report_file):
    with serving(run) as viewer:
        for url in (viewer.url, report_file):
            with visiting(browser, url, color_scheme="light") as page:
                page.add_init_script(REFUSE_STORAGE)
                page.reload()
                page.get_by_role("button", name="Light / dark").click()
                expect(page.locator("body")).to_have_css("background-color", DARK)
                page.reload()
                expect(page.locator("h1.verdict")).to_be_visible()


def test_two_viewers_in_one_browser_share_the_theme_and_give_no_token_away(browser, run, search):
    with serving(run) as first, serving(search) as second, browser.new_context(color_scheme="light") as context:
        requests = []
        context.on("request", lambda request: requests.append(request))
        one, other = context.new_page(), context.new_page()
        one.goto(f"{first.one_time_url()}#/tasks?show=disagree")
        one.get_by_role("button", name="Light / dark").click()
        other.goto(f"{second.url.removesuffix('/')}#/tasks")
        for page, start in [(one, f"{first.url}#/tasks?show=disagree"), (other, f"{second.url}#/tasks")]:
            expect(page.locator(".grid")).to_be_visible()
            assert page.url.startswith(start)
            sent = [request.all_headers() for request in requests if "overview" in request.url]
            page.reload()
            expect(page.locator(".grid")).to_be_visible()
            expect(page.locator("body")).to_have_css("background-color", DARK)
        assert sent
        assert [headers for headers in sent if first.token in str(headers) or second.token in str(headers)] == []

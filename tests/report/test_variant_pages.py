"""Variants, conversations and the diagnosis in a real browser. The tests share one served page and one saved file."""

import re

import pytest
from playwright.sync_api import expect

from forestep import UsageError, load_report
from forestep.report.diagnosis.groups import diagnose
from forestep.report.viewer.page import save_html
from tests.report.shop import MARKUP, NEW
from tests.support.browser import episode_link, serving, visiting


@pytest.fixture(scope="module")
def report(shop):
    return load_report(shop)


@pytest.fixture(scope="module", params=["served", "file"])
def shared_page(request, browser, shop, report):
    if request.param == "file":
        save_html(report, shop / "report.html")
        with visiting(browser, (shop / "report.html").as_uri()) as page:
            yield page
    else:
        with serving(shop) as viewer, visiting(browser, viewer.url) as page:
            yield page


@pytest.fixture
def page(shared_page):
    go(shared_page, "#/")
    expect(shared_page.locator(".verdict")).to_be_visible()
    yield shared_page
    assert shared_page.locator("img").count() == 0


def go(page, address):
    page.evaluate("(address) => { location.hash = address; }", address)


def row_of(page, card, index):
    """A table's row, by its headings."""
    table = page.locator(f"{card} table").first
    cells = table.locator("tbody tr").nth(index).locator("td").all_inner_texts()
    return dict(zip(table.locator("th").all_inner_texts(), cells, strict=True))


def test_the_overview_has_the_control_the_users_cost_and_what_differs(page, report):
    new = report.results[1]
    assert row_of(page, ".costs", 2)["Tokens in"] == f"{new.usage.input_tokens / 6:,.0f}"
    assert row_of(page, ".costs", 3)["Tokens in"] == f"{new.user_usage.input_tokens / 6:,.0f}"
    assert row_of(page, ".card", 2)["Variant"] == "Doing nothing"
    assert row_of(page, ".card", 2)["Tasks solved"] == "1/3"
    expect(page.locator(".change .key code")).to_have_text(NEW)
    expect(page.locator(".settings")).to_have_text("temperature was 0, now 0.5")
    expect(page.locator(".diff .same")).to_contain_text(MARKUP)
    expect(page.locator(".diff del")).to_have_text("7")
    expect(page.locator(".diff ins")).to_have_text("30")
    expect(page.locator("[data-chart=endings] .legend li")).to_have_text(["solved", "missing write", "extra write"])


def test_a_broken_task_leads_to_both_conversations(page):
    pair = row_of(page, ".differences", 0)
    assert pair["Points"] == "+16.7"
    assert pair["Tasks fixed"].split()[:2] == ["2", "valid,"]
    assert pair["Tasks broken"].split() == ["1", "late"]
    page.locator(".differences").get_by_role("link", name="1", exact=True).click()
    expect(page.locator(".grid tbody td:first-child")).to_have_text(["late"])
    expect(page.locator(".reason")).to_contain_text(["B Extra write: refund("])
    page.get_by_role("link", name="Refund an old order.").click()
    expect(page.locator(".pager")).to_contain_text("1 of 1 task that the second broke")
    expect(page.locator(".withheld")).to_contain_text("nothing should change")
    expect(page.locator(".differs")).to_contain_text(["No.", "Refunded."])


def test_a_flaky_task_leads_to_a_failed_and_a_solved_repeat(page):
    consistency = row_of(page, ".consistency", 1)
    assert consistency["pass^1"] == "50.0% of 3 tasks"
    assert consistency["pass^2"] == "33.3% of 3 tasks"
    page.locator(".consistency").get_by_role("link", name="1").click()
    expect(page.locator(".grid tbody td:first-child")).to_have_text([MARKUP])
    page.get_by_role("link", name="Maybe refund me.").click()
    expect(page.locator(".summary .tag")).to_have_count(2)
    assert sorted(page.locator(".summary .tag").all_inner_texts()) == ["✓ solved", "✕ missing write"]


def test_a_conversation_reads_as_turns(page, report):
    go(page, f"#/episode/{episode_link(report, NEW, 'valid')}")
    expect(page.locator(".conversation h3")).to_have_text(["User", "Agent", "Simulated user", "Step 1", "Agent"])
    said = [f"Refund me. {MARKUP}", "Which order?", f"Order 1. {MARKUP}", f"Done. {MARKUP}"]
    expect(page.locator(".said")).to_have_text(said)
    expect(page.locator(".withheld")).to_contain_text(f"You want one. {MARKUP}")
    expect(page.locator(".summary")).to_contain_text(re.compile(r"Spent3 calls.*User spent2 calls"))
    page.locator(".left .call").click()
    expect(page.locator("dialog .reply pre")).to_have_text("[DONE]")
    page.keyboard.press("Escape")


def test_the_diagnosis_leads_to_episodes(page):
    page.get_by_role("link", name="Diagnosis").click()
    expect(page.locator("h1")).to_have_text("7 of 12 episodes failed.")
    expect(page.locator(".group .amount")).to_have_text(["5", "2", "7"])
    cause = page.locator(".group").last
    expect(cause.locator("h3")).to_have_text(f"It erred. {MARKUP}")
    expect(cause.locator(".tag")).to_have_text("model-labelled")
    cause.get_by_role("link", name="All 7 episodes").click()
    expect(page.locator(".failures li")).to_have_count(7)
    page.get_by_role("link", name="Task late, repeat 2").click()
    expect(page.locator(".summary")).to_contain_text("ReasonExtra write: refund(")


def test_a_group_leads_to_the_filter_that_tags_its_episodes(page):
    page.get_by_role("link", name="Diagnosis").click()
    group = page.locator(".group").nth(1)
    expect(group.locator(".amount")).to_have_text("2")
    group.get_by_role("link", name="extra write", exact=True).click()
    expect(page.locator(".grid tbody td:first-child")).to_have_text(["late"])
    expect(page.locator(".grid .tag.bad")).to_have_text(["✕ extra write"] * 2)


def test_the_printed_start_of_an_id_finds_its_episode(shop, report):
    episode = diagnose(report.runs).groups[0].episodes[0]
    with serving(shop) as viewer:
        assert viewer.link_to(episode.id[:10]) == episode.link
        with pytest.raises(UsageError, match="12 episodes' ids"):
            viewer.link_to("")
        with pytest.raises(UsageError, match="No episode's id"):
            viewer.link_to("z")

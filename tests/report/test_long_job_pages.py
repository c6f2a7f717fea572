"""Summaries and sub-agents in the viewer."""

import re

from playwright.sync_api import expect

from forestep import Agent, ScriptedModel, evaluate_sync, tool
from forestep.report.viewer.page import save_html
from tests.support.browser import episode_link, visiting


def lead(request):
    done = max(map(int, re.findall(r"page-(\d+)", request.text)), default=0)
    if request.purpose == "summary":
        return "<b>My notes</b>"
    return f'Action: desk("{done + 1}")' if done < 8 else "Final Answer: read"


def desk(request):
    last = request.messages[-1].content
    return f"Final Answer: {last}" if "page-" in last else f"Action: page({last.split()[-1]})"


def test_a_sub_agents_trace_and_a_summary_open_from_their_steps(browser, tmp_path):
    read = tool(lambda number: f"page-{number} " + "word " * 300, name="page", read_only=True)
    inner = Agent(ScriptedModel(desk), [read], "act").as_tool("desk", "Ask the desk.")
    agent = Agent(ScriptedModel(lead), [inner], "act", max_context=2500)
    report = evaluate_sync(agent, [("Go.", "read")], out=tmp_path)
    save_html(report, tmp_path / "page.html")
    with visiting(browser, (tmp_path / "page.html").as_uri(), f"#/episode/{episode_link(report, 'act', 1)}") as page:
        trace = page.locator(".inner-run").first
        trace.get_by_text("The trace of desk: 2 steps").click()
        expect(trace.get_by_text("page({").first).to_be_visible()
        trace.locator("button.call").first.click()
        expect(page.locator("dialog")).to_contain_text("Action: page(1)")
        page.keyboard.press("Escape")

        summary = page.locator(".summarised").first
        summary.get_by_text("a summary replaces the first").click()
        expect(summary.locator("pre")).to_contain_text("<b>My notes</b>")
        expect(summary.locator("button.call")).to_contain_text("summary")

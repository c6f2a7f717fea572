"""Every form of a report tells the same story of one run with conversations, outages, checks and repeats."""

import csv
import re
from xml.etree import ElementTree

import pytest
from playwright.sync_api import expect

from forestep import Agent, Gate, ScriptedModel, ServiceError, evaluate_sync, load_report, tool
from forestep.cli.commands import diagnose as command
from forestep.cli.display.tables import show_report
from forestep.report.diagnosis.groups import diagnose
from forestep.report.render.junit import as_junit
from forestep.report.render.markdown import as_markdown
from tests.report.desk import make_tools, run_desk
from tests.support.browser import serving, visiting
from tests.support.quiz import missing, take_quiz
from tests.support.scripts import question_in

LINES = {
    "scores": ["4/7 57.1% 25.0 to 84.2 6/16 0 2", "3.5/7 50.0% 21.8 to 78.2 7/16 3 2"],
    "checks": ["57.1% of 7 tasks 100.0% of 2 tasks", "64.3% of 7 tasks 0.0% of 2 tasks"],
    "consistency": ["57.1% of 7 tasks 57.1% of 7 tasks 0", "66.7% of 6 tasks 60.0% of 5 tasks 0"],
    "costs": ["6 2.8 283 0 unknown", "6 3.2 317 0 unknown"],
}
"""The figures of the old and the new variant in each table."""


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    return run_desk(tmp_path_factory.mktemp("desk"))


@pytest.fixture(scope="module")
def shared_page(browser, report):
    with serving(report.runs[0].name) as viewer, visiting(browser, viewer.url) as page:
        yield page


@pytest.fixture
def page(shared_page):
    shared_page.get_by_role("link", name="Overview").click()
    expect(shared_page.locator(".verdict")).to_be_visible()
    return shared_page


def words(text):
    return " ".join(re.sub(r"<[^>]*>|[|*`]", " ", text).split())


def on_terminal(report, capsys):
    show_report(report)
    return words(capsys.readouterr().out)


def expect_tasks(page, ids):
    expect(page.locator(".grid tbody td:first-child")).to_have_text(ids)


def test_the_terminal_markdown_and_a_notebook_show_the_same_figures(report, capsys):
    for shown in on_terminal(report, capsys), words(as_markdown(report)), words(report._repr_html_()):
        for old, new in LINES.values():
            assert f"old {old}" in shown
            assert f"new {new}" in shown


def test_the_overview_shows_them_too_and_says_how_many_tasks_each_rests_on(page):
    for table, (old, new) in LINES.items():
        shown = words(page.locator(f".{table} tbody").inner_text())
        assert f"old {old}" in shown
        assert f"new {new}" in shown


def test_a_change_reads_from_the_earlier_variant_to_the_later(report, capsys):
    (comparison,) = report.to_dict()["comparisons"]
    assert comparison["difference"] == pytest.approx(1 / 6)
    assert sum(comparison["interval"]) > 0
    for shown in on_terminal(report, capsys), words(report._repr_html_()):
        assert "A to B 6 50.0% to 66.7% +16.7" in shown
        assert "Against A, B fixed 2 (mixup, idle), broke 1 (easy)" in shown
    assert "new fixed 2, broke 1 of 6 tasks (50.0% to 66.7%" in words(as_markdown(report))


def test_an_outage_is_no_disagreement(page):
    expect(page.locator(".differences td").nth(3)).to_have_text("+16.7")
    page.get_by_role("link", name="Where they disagree").click()
    expect_tasks(page, ["easy", "mixup", "idle"])
    page.get_by_label("Filter").select_option(label="Solved by all")
    expect_tasks(page, ["shaky", "barred"])


def test_an_outage_makes_no_variant_look_cheaper(page, report):
    old, new = report.results
    assert new.usage.tokens < old.usage.tokens
    assert new.tokens_per_episode > old.tokens_per_episode
    expect(page.locator("[data-chart=cost] figcaption")).to_contain_text("lost episodes to an outage is not ranked")
    expect(page.locator(".verdict")).to_contain_text("No verdict: new would be chosen, but not if it had failed the 5")


def test_the_overview_the_tasks_and_the_diagnosis_count_the_same_failures(page):
    expect(page.locator(".scores th")).to_contain_text(["Tasks solved", "Failed episodes", "Unscored episodes"])
    page.get_by_role("link", name="7/16").click()
    expect_tasks(page, ["easy", "typo", "long", "shaky"])
    page.get_by_label("Filter").select_option("all")
    expect(page.locator(".grid .tag.bad")).to_have_count(6 + 7)
    expect(page.locator(".grid tr").last.locator(".tag")).to_have_text(["not scored"] * 4)
    page.get_by_role("link", name="Diagnosis").click()
    expect(page.locator("h1")).to_have_text("13 of 32 episodes failed.")
    expect(page.get_by_text("Episodes with no score, which did not fail: 4.")).to_be_visible()
    expect(page.locator(".group .share").first).to_contain_text("4 episodes of 1 task")


def test_a_write_that_is_missing_because_its_tool_failed_is_a_tool_error_on_every_page(page):
    legend = page.locator("[data-chart=endings] .legend li")
    endings = ["solved", "missing write", "refused write", "left unsaid", "tool error", "service error", "not scored"]
    expect(legend).to_have_text(endings)
    page.get_by_role("link", name="Diagnosis").click()
    page.get_by_role("link", name="tool error", exact=True).click()
    expect_tasks(page, ["typo"])
    expect(page.locator(".grid .tag")).to_have_text(["✕ tool error"] * 4)
    expect(page.locator(".reason")).to_contain_text("A, B Tool error: refund(")


def test_the_viewer_has_a_group_for_refused_writes_and_one_for_those_that_did_no_harm(page):
    page.get_by_role("link", name="Diagnosis").click()
    groups = page.locator(".group", has_text="Tried a write that its approver refused")
    expect(groups.locator(".failures a")).to_contain_text(["mixup", "mixup", "barred", "barred"])
    expect(page.locator("h2.trial").last).to_have_text("Solved all the same")
    groups.get_by_role("link", name="refused write").click()
    expect_tasks(page, ["mixup"])


def test_diagnose_counts_refused_writes_in_an_evaluation(report, capsys):
    diagnosis = diagnose(report.runs)
    (refused,) = [group for group in diagnosis.groups if group.kind == "refused_write"]
    assert (refused.subject, refused.by_variant) == ("refund", {"old": 2})
    assert [group.by_variant for group in diagnosis.solved_anyway] == [{"new": 2}]
    assert diagnosis.failures == sum(row.failed for row in report.results)
    command.diagnose([report.runs[0].name])
    assert "Solved all the same 2 Tried a write that its approver refused (refund)" in words(capsys.readouterr().out)


@pytest.mark.parametrize("approve", ["pause", lambda call: False])
def test_diagnose_counts_a_refused_write_in_a_record_once_however_the_session_goes_on(tmp_path, approve):
    model = ScriptedModel(["Action: refund(1)", "Final Answer: I may not.", "Final Answer: Goodbye."])
    agent = Agent(model, make_tools(), strategy="react", approve=approve, record=tmp_path)
    result = agent.run_sync("Refund me.", session="ticket")
    if result.pending:
        agent.resume_sync(result, {result.pending[0].id: False})
    agent.run_sync("Never mind.", session="ticket")
    record = load_report(tmp_path)
    diagnosis = diagnose(record.runs)
    assert (diagnosis.episodes, diagnosis.failures, record.results[0].failed) == (2, 1, 1)
    assert diagnosis.groups[0].kind == "refused_write"


def test_junit_and_the_gate_tell_failures_from_outages_and_spoilt_episodes(report):
    _old, new = ElementTree.fromstring(as_junit(report))
    results = {case.get("name"): case[0] for case in new if len(case)}
    tags = {"easy": "failure", "typo": "failure", "long": "error", "shaky": "error", "mute": "skipped"}
    assert {task: result.tag for task, result in results.items()} == tags
    assert re.match("Tool error: .*There is no order 99. Missing write: ", results["typo"].get("message"))
    checks = Gate(min_score=0).check(report).checks
    assert not any(check.passed for check in checks)
    assert "old has no score for 2 episodes that the simulated user spoilt" in checks[0].message


def test_a_task_is_said_to_be_broken_by_its_failure_and_not_by_an_outage():
    model = ScriptedModel([ServiceError("Down."), "Final Answer: 0"])
    variants = {"old": missing(), "new": Agent(model, strategy="react")}
    assert "- `q1`: `Wrong answer" in as_markdown(take_quiz(variants, count=1, repeats=2, concurrency=1))


def test_json_and_csv_have_each_check(report, tmp_path):
    assert report.to_dict()["results"][1]["checks"]["must_say"] == {"rate": 0, "tasks": 2}
    report.to_csv(tmp_path / "episodes.csv")
    with (tmp_path / "episodes.csv").open(encoding="utf-8-sig", newline="") as file:
        episodes = [episode for episode in csv.DictReader(file) if episode["variant"] == "new"]
    values = {episode["task"]: (episode["check expected_calls"], episode["check must_say"]) for episode in episodes}
    assert values["easy"] == ("1.0", "0.0")
    assert values["long"] == ("0.0", "0.0")
    assert values["idle"] == ("1.0", "")
    assert values["mute"] == ("", "")


def test_one_check_has_no_table_of_its_own():
    report = take_quiz(missing(1), count=2)
    assert report.results[0].checks["auto"].rate == 0.5
    assert [table.name for table in report.tables] == ["scores", "costs"]


def is_polite(answer):
    return "Rude" not in answer


def test_each_check_that_fails_has_its_group_and_a_task_lost_by_all_fails_its_checks(tmp_path):
    @tool(read_only=True)
    def look(order: int) -> str:
        return "Shipped."

    tasks = [
        {"id": "unread", "question": "Unread", "expected_calls": [{"tool": "look", "args": {"order": 1}}]},
        {"id": "untrue", "question": "Untrue", "assertions": ["The agent apologises."]},
        {"id": "rude", "question": "Rude", "must_say": ["rude"]},
        {"id": "down", "question": "Down", "must_say": ["down"]},
    ]

    def reply(request):
        question = question_in(request)
        return ServiceError("Down.") if question == "Down" else f"Final Answer: {question}"

    agent = Agent(ScriptedModel(reply), make_tools=lambda: [look, *make_tools()], strategy="react")
    judge = ScriptedModel(lambda request: "Verdict: incorrect")
    report = evaluate_sync(agent, tasks, scorer=is_polite, judge_model=judge, out=tmp_path)
    rates = {name.rpartition(":")[2]: (check.rate, check.tasks) for name, check in report.results[0].checks.items()}
    assert rates == {"expected_calls": (0, 1), "is_polite": (0.5, 4), "assertions": (0, 1), "must_say": (0.5, 2)}
    groups = {group.episodes[0].task: group for group in diagnose(report.runs).groups}
    kinds = {"unread": "missing_read", "untrue": "assertions", "rude": "failed_check", "down": "outage"}
    assert {task: group.kind for task, group in groups.items()} == kinds
    assert groups["unread"].subject == "look"
    assert groups["rude"].subject.endswith("is_polite")

"""What a trace says happened: what reached the user, what was written, and what `auto` weighed."""

import pytest
from playwright.sync_api import expect

from forestep import Agent, ScriptedModel, evaluate_sync, load_report
from tests.search.test_auto import Shop, find, refund, scripted
from tests.search.test_lookahead import Cliff, guesser
from tests.support.browser import episode_link, serving, visiting


def verify(answer):
    return "Sorry" not in answer or "Do not apologise."


def run_attempts(folder):
    """Each variant has one conversation. Its first trial or choice is not the one that stands."""

    def trying_again(strategy, lesson):
        first_turn = [refund(2), "Final Answer: Sorry, refunded.", lesson, "Final Answer: Refunded."]
        return Agent(scripted(*first_turn, "Final Answer: Bye."), Shop().tools, strategy, verify=verify)

    drafts = [find(2), refund(0), refund(4), refund(4), find(3), "Final Answer: Refunded.", "Final Answer: Bye."]
    model = scripted(*drafts, rate=lambda text: "?" if "PREVIEW of a" in text else 9 if "PREVIEW of 4" in text else 1)
    agents = {
        "refine": trying_again("act+refine", "It apologised."),
        "reflexion": trying_again("act+reflexion", "Diagnosis: I apologised.\nPlan: Be brief."),
        "auto": Agent(model, Shop(previews=True).tools, "act+auto"),
    }
    for name, agent in agents.items():
        user = ScriptedModel(["", "Thanks.", "[DONE]"])
        task = {"question": "Refund me.", "user": "You want a refund.", "answer": "Bye."}
        evaluate_sync({name: agent}, [task], user_model=user, out=folder, allow_writes=True)


@pytest.fixture(scope="module")
def attempts(tmp_path_factory):
    folder = tmp_path_factory.mktemp("attempts")
    run_attempts(folder)
    return folder


@pytest.fixture(scope="module")
def open_trace(browser, attempts):
    report = load_report(attempts)
    with serving(attempts) as viewer, visiting(browser, viewer.url) as page:

        def open_trace(name):
            page.goto(f"{viewer.url}#/episode/{episode_link(report, name, 1)}")
            expect(page.locator(".summary .variant code")).to_have_text(name)
            return page

        yield open_trace


@pytest.mark.parametrize("name", ["refine", "reflexion"])
def test_a_discarded_trial_shows_its_write_and_its_answer_as_a_draft(open_trace, name):
    page = open_trace(name)
    expect(page.locator(".from-agent .said")).to_have_text(["Refunded.", "Bye."])
    expect(page.locator(".draft .said")).to_have_text("Sorry, refunded.")
    expect(page.locator(".draft h3")).to_have_text("Draft, not sent")
    expect(page.locator(".step pre")).to_have_text("refunded 2")
    expect(page.locator(".trial")).to_have_text(["Trial 1", "Trial 2, the one kept"])


def test_a_message_holds_every_call_that_the_simulated_user_took_to_write_it(open_trace):
    page = open_trace("refine")
    expect(page.locator(".from-user").last.locator(".call")).to_have_count(2)
    expect(page.locator(".left .call")).to_have_count(1)


def test_auto_shows_what_else_it_tried_and_why_one_step_won(open_trace):
    page = open_trace("auto")
    step = page.locator(".step", has=page.locator(".choice"))
    expect(step.locator("> .heading")).to_contain_text("one of 3 tried, since a write was nextfrom 2 drafts")
    expect(step.locator(".choice dd")).to_contain_text(
        [
            "Because it had the highest value, 0.9 against 0.5.",
            f"{refund(0)}from 1 draftvalue 0.5never runImagined: Error: PREVIEW of a failure",
            f"{find(3)}from 1 draftvalue 0.1order 3",
        ]
    )
    expect(page.locator(".summary .notice")).to_contain_text(f"It was for {refund(0)}")

    page.get_by_role("link", name="Search graph").click()
    page.locator(".node.imagined").click()
    expect(page.locator(".card.imagined")).to_contain_text("PREVIEW of a failure")
    page.locator(".node", has_text=str(refund(4))).click()
    expect(page.locator("aside .choice")).to_be_visible()
    page.get_by_role("slider").fill("5")
    expect(page.locator("aside .action")).to_have_text(str(refund(4)))
    expect(page.locator("aside .choice")).to_have_count(0)


def test_an_episode_shows_each_check_and_what_its_task_expected(browser, tmp_path):
    def brevity(answer):
        return 0.5

    task = {"question": "When?", "must_say": ["5 days", "$3"], "assertions": ["The agent is polite."]}
    agent = Agent(ScriptedModel("Final Answer: In 5 days."))
    judge = ScriptedModel(lambda request: "Verdict: correct")
    (episode,) = evaluate_sync(agent, [task], "act", scorer=brevity, judge_model=judge, out=tmp_path).episodes
    with serving(tmp_path) as viewer, visiting(browser, viewer.url, f"#/episode/act/{episode.id}") as page:
        expect(page.locator(".check-tags .tag")).to_have_text(["50% · brevity", "✕ must_say", "✓ assertions"])
        expect(page.locator(".withheld li")).to_have_text(["5 days", "$3", "The agent is polite."])


def test_the_list_of_model_calls_holds_only_what_a_model_was_asked(open_trace, attempts):
    (outcome,) = [outcome for outcome in load_report(attempts).episodes if outcome.variant == "auto"]
    page = open_trace("auto")
    page.locator("summary").click()
    expect(page.locator("details .call")).to_have_count(outcome.usage.calls + outcome.user_usage.calls)


def test_each_plan_stands_beside_what_really_happened(browser, tmp_path):
    model = guesser(lambda place, move, chance: "At 6." if (place, move) == (0, "back") else None)
    agent = Agent(model, environment=Cliff, max_steps=8)
    report = evaluate_sync({"planner": agent}, [{"question": "Get to 7."}], "act+lookahead:width=9", out=tmp_path)
    link = f"#/episode/{episode_link(report, 'planner', 1)}"
    with serving(tmp_path) as viewer, visiting(browser, viewer.url, link) as page:
        first, second = page.locator(".plan").nth(0), page.locator(".plan").nth(1)
        expect(first.locator("caption")).to_have_text("A plan of 2 steps, expected to reach the goal")
        expect(first.locator("td")).to_have_text(["back", "At 6.", "! surpriseAt -1.", "step", "At 7.", "not taken"])
        expect(second.locator(".tag")).to_have_text(["✓ as imagined"] * 4)
        expect(page.locator(".step.surprise dd")).to_have_text(["back", "At 6.", "At -1."])

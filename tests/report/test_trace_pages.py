"""One episode as a trace and as a graph, and two side by side."""

import re
from itertools import cycle

import pytest
from playwright.sync_api import expect

from forestep import Agent, ScriptedModel, Task, calculator, evaluate_sync, load_report
from tests.support.browser import episode_link, serving, visiting
from tests.support.scripts import Corridor, question_in

AMBER = "rgb(230, 159, 0)"
FIRST_STEP = "Action: calculator(1+1)\nPredictions:\n1. If it fails, then retry.\n2. If a number comes, then answer."
TREE_SEARCHES = ["preact+bfs:samples=2", "preact+mcts:samples=2:iterations=2"]

IS_IN_FRAME = """(node) => {
    const inner = node.getBoundingClientRect();
    const outer = node.closest(".graph").getBoundingClientRect();
    const across = inner.left >= outer.left && inner.right <= outer.right;
    return across && inner.top >= outer.top && inner.bottom <= outer.bottom;
}"""


def prefers_the_right_answer(steps):
    return float(steps[-1].answer != "99")


@pytest.fixture(scope="module")
def siblings(tmp_path_factory):
    """Step 1 has two children, which disagree on its predictions. The second is right, and is chosen."""
    answers = {
        "Surprised?": cycle(["Matched: 1\nFinal Answer: 99", "Matched: none\nFinal Answer: 2"]),
        "As predicted?": cycle(["Matched: none\nFinal Answer: 99", "Matched: 2\nFinal Answer: 2"]),
    }

    def reply(request):
        if request.messages[-1].content.startswith("Observation"):
            return next(answers[question_in(request)])
        return FIRST_STEP

    folder = tmp_path_factory.mktemp("siblings")
    agent = Agent(ScriptedModel(reply), [calculator], evaluator=prefers_the_right_answer)
    evaluate_sync(agent, [(question, 2) for question in answers], TREE_SEARCHES, out=folder, concurrency=1)
    return folder


@pytest.fixture(scope="module")
def corridor(tmp_path_factory):
    """A search that is too long for its frame."""
    folder = tmp_path_factory.mktemp("corridor")
    agent = Agent(ScriptedModel([]), environment=Corridor, environment_options={"length": 12}, max_steps=12)
    evaluate_sync(agent, [{"question": "Reach the door."}], "act+mcts:evaluator=reward", out=folder)
    return folder


@pytest.fixture
def graph(browser, corridor):
    (episode,) = load_report(corridor).episodes
    with serving(corridor) as viewer, visiting(browser, viewer.url, f"#/graph/0/{episode.id}") as page:
        expect(page.locator(".graph > g")).to_have_attribute("transform", re.compile("scale"))
        yield page


@pytest.fixture(scope="module")
def url(run):
    with serving(run) as viewer:
        yield viewer.url


def side_by_side(run, first, second, task):
    report = load_report(run)
    return f"#/compare/{episode_link(report, first, task)}/{episode_link(report, second, task)}"


@pytest.mark.parametrize("strategy", TREE_SEARCHES)
def test_what_came_true_is_the_verdict_of_the_path_being_shown(browser, siblings, strategy):
    episode = episode_link(load_report(siblings), strategy, 2)
    with serving(siblings) as viewer, visiting(browser, viewer.url, f"#/episode/{episode}") as page:
        expect(page.locator("li.matched")).to_contain_text("If a number comes")
        expect(page.locator(".surprise")).to_have_count(0)

        page.get_by_role("link", name="Search graph").click()
        page.locator(".node[data-step='1']").click()
        expect(page.locator("aside li.matched")).to_contain_text("If a number comes")
        expect(page.locator(".surprise")).to_have_count(0)

        page.locator(".node", has_text="Answer: 99").click()
        page.get_by_role("link", name="Read the path to this step").click()
        expect(page.locator(".step.surprise")).to_have_count(1)
        expect(page.locator("li.matched")).to_have_count(0)


def test_a_surprise_on_the_chosen_path_is_amber_once_the_replay_has_reached_it(browser, siblings):
    episode = episode_link(load_report(siblings), TREE_SEARCHES[0], 1)
    with serving(siblings) as viewer, visiting(browser, viewer.url, f"#/graph/{episode}") as page:
        outline = page.locator(".node.chosen[data-step='1'] rect")
        expect(outline).to_have_css("stroke", AMBER)
        page.get_by_role("slider").fill("2")
        expect(outline).not_to_have_css("stroke", AMBER)


def test_the_panel_shows_a_step_as_it_was_at_that_point_of_the_replay(graph):
    graph.locator(".node.chosen").nth(1).click()
    expect(graph.locator("aside .tag")).to_have_text([re.compile("value"), re.compile("1 visit")])
    graph.get_by_role("slider").fill("3")
    expect(graph.locator("aside .action")).to_have_text("right")
    expect(graph.locator("aside .tag")).to_have_count(0)
    graph.get_by_role("slider").fill("5")
    expect(graph.locator("aside .tag")).to_have_text([re.compile("value")])


def test_the_arrow_keys_reach_only_the_steps_that_the_replay_has_made(graph):
    graph.get_by_role("slider").fill("2")
    for key in ("ArrowDown", "ArrowLeft", "ArrowRight", "ArrowRight", "ArrowUp"):
        graph.locator(".graph").press(key)
        expect(graph.locator(".node.selected")).to_be_visible()
    expect(graph.locator("aside .action")).to_have_text("left")


def test_the_view_follows_the_replay(graph):
    slider = graph.get_by_role("slider")
    for position in (int(slider.get_attribute("max")) - 13, 2):
        slider.fill(str(position))
        assert graph.locator(".node.latest").evaluate(IS_IN_FRAME)
        expect(graph.locator(".node.latest")).to_have_class(re.compile("selected"))


def test_the_graph_keeps_its_step_and_its_point_in_the_replay(graph):
    graph.get_by_role("slider").fill("5")
    graph.locator(".node[data-step='2']").click()

    def expect_the_same_step():
        expect(graph.locator(".node.selected")).to_have_attribute("data-step", "2")
        graph.wait_for_function(f"() => ({IS_IN_FRAME})(document.querySelector('.node.selected'))")

    graph.reload()
    expect_the_same_step()
    graph.get_by_role("link", name="Read the path to this step").click()
    expect(graph.locator(".summary")).to_be_visible()
    graph.go_back()
    expect_the_same_step()
    graph.get_by_role("link", name="Trace", exact=True).click()
    expect(graph.locator(".summary")).to_be_visible()
    graph.get_by_role("link", name="Search graph").click()
    expect_the_same_step()
    expect(graph.get_by_role("slider")).to_have_value("5")


def test_a_step_has_the_same_number_in_the_trace_and_the_graph(browser, run, url):
    episode = episode_link(load_report(run), "react+reflexion:feedback=oracle", 2)
    titles = ["Step 1", "Answer", "Reflection", "Step 1", "Answer"]
    with visiting(browser, url, f"#/episode/{episode}") as page:
        expect(page.locator(".step h3")).to_have_text(titles)
        page.get_by_role("link", name="Search graph").click()
        for step, title in enumerate(titles, start=1):
            page.locator(f".node[data-step='{step}']").click()
            expect(page.locator("aside h3")).to_have_text(title)


def test_a_trace_shows_every_answer_that_is_right(browser, tmp_path):
    task = Task("1", "Which city?", "Mumbai", alternatives=("Bombay",))
    (episode,) = evaluate_sync(Agent(ScriptedModel("Final Answer: Bombay")), [task], "react", out=tmp_path).episodes
    with serving(tmp_path) as viewer, visiting(browser, viewer.url, f"#/episode/react/{episode.id}") as page:
        expect(page.locator(".summary dl")).to_contain_text("ExpectedMumbaiAlso rightBombay")


def test_each_column_has_its_own_model_and_repeat(browser, tmp_path, sample):
    _, add_episodes = sample
    small, large = tmp_path / "small", tmp_path / "large"
    add_episodes(small, "react", count=1, model="small-model", repeats=2)
    add_episodes(large, "react", count=1, model="large-model", repeats=2)
    report = load_report(small, large)
    first = episode_link(report, f"{small}: react", 1, repeat=1)
    second = episode_link(report, f"{large}: react", 1, repeat=0)
    with serving(small, large) as viewer, visiting(browser, viewer.url, f"#/compare/{first}/{second}") as page:
        expect(page.locator(".origin")).to_have_text(["small-model · repeat 2", "large-model · repeat 1"])
        expect(page.get_by_text("Task 1", exact=True)).to_be_visible()
        expect(page.get_by_text("Both took the same steps.")).to_be_visible()
        expect(page.locator(".differs")).to_have_count(0)

        page.get_by_role("link", name="Open alone").first.click()
        page.get_by_role("link", name="Beside").click()
        expect(page.locator(".origin")).to_have_text(["small-model · repeat 2", "large-model · repeat 2"])
        view = page.evaluate("location.hash")
    with serving(large, small) as viewer, visiting(browser, viewer.url, view) as page:
        expect(page.locator(".origin")).to_have_text(["small-model · repeat 2", "large-model · repeat 2"])


def test_the_first_step_that_differs_is_marked(browser, run, url):
    with visiting(browser, url, side_by_side(run, "react", "preact", 4)) as page:
        expect(page.locator(".differs h3")).to_have_text(["Step 2", "Answer"])
        page.goto(url + side_by_side(run, "react", "react+reflexion:feedback=oracle", 2))
        expect(page.locator(".differs h3")).to_have_text(["Reflection"])


def test_next_and_previous_walk_the_tasks_on_which_the_two_disagree(browser, run, url):
    with visiting(browser, url, side_by_side(run, "react", "preact", 2)) as page:
        expect(page.locator(".pager")).to_contain_text("1 of 2 tasks where they disagree")
        expect(page.get_by_role("link", name="Previous")).to_have_count(0)
        page.get_by_role("link", name="Next").click()
        expect(page.locator("h1")).to_contain_text("Double 4")
        expect(page).to_have_url(re.compile(r"#/compare/react/\w+/preact/\w+"))
        expect(page.get_by_role("link", name="Next")).to_have_count(0)
        page.get_by_role("link", name="Previous").click()
        expect(page.locator("h1")).to_contain_text("Double 2")
        page.goto(url + side_by_side(run, "react", "preact", 2) + "?show=all")
        page.get_by_role("link", name="Next").click()
        expect(page.locator("h1")).to_contain_text("Double 3")
        page.keyboard.press("Enter")
        expect(page.locator("h1")).to_contain_text("Double 4")


def test_next_keeps_to_the_search_that_the_reader_came_from(browser, url):
    with visiting(browser, url, "#/tasks?show=disagree&q=4") as page:
        page.get_by_role("link", name="Double 4").click()
        page.get_by_role("link", name="1 of 1 task where they disagree").click()
        expect(page.get_by_role("searchbox")).to_have_value("4")


def test_the_links_to_other_strategies_name_them(browser, run, url):
    with visiting(browser, url, f"#/episode/{episode_link(load_report(run), 'react', 1)}") as page:
        names = ["preact", "preact:history=0", "react+reflexion:feedback=oracle"]
        expect(page.get_by_role("link", name="Beside")).to_have_text([f"Beside {name}" for name in names])
        page.get_by_role("link", name="Beside react+reflexion").click()
        expect(page.locator(".pair .variant code")).to_have_text(["react", names[2]])
        expect(page.locator(".pager")).to_contain_text("1 of 5 tasks")

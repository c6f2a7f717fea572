"""One report on the terminal, as Markdown and as JUnit XML."""

from dataclasses import replace
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from forestep import Agent, Gate, ScriptedModel, UsageError, calculator, evaluate_sync, load_report
from forestep.cli.display import tables
from forestep.report.compare.costs import MeanUsage
from forestep.report.render.charts import unbeaten
from forestep.report.render.junit import as_junit
from forestep.report.render.markdown import as_markdown
from tests.support.quiz import missing, quiz, take_quiz

MARKUP = '<img src="x"> [a](b) ![c](d) **e** `f` ``g | h\\| ]]> &amp; [bold]\n# i\x1b[2J\x07'
MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def inline_tokens(markdown):
    tokens = []
    for block in MARKDOWN.parse(markdown):
        tokens += block.children or []
    return tokens


@pytest.fixture(params=["terminal", "markdown"])
def read(request, capsys):
    """The words that a reader sees."""

    def on_terminal(report, breakdown=None):
        tables.show_report(report, breakdown)
        return " ".join(capsys.readouterr().out.split())

    def as_rendered(report, breakdown=None):
        words = []
        for block in MARKDOWN.parse(as_markdown(report, breakdown=breakdown)):
            words += "".join(token.content for token in block.children or []).split()
        return " ".join(words)

    return on_terminal if request.param == "terminal" else as_rendered


@pytest.fixture(scope="module")
def history(tmp_path_factory):
    """A run with an earlier variant, and an edit that fixed q1 and broke q2 and q3."""
    folder = tmp_path_factory.mktemp("history")
    take_quiz(missing(1), folder)
    return take_quiz(missing(2, 3), folder)


def test_json_has_the_later_variant_against_the_earlier(history):
    contents = history.to_dict()
    (comparison,) = contents["comparisons"]
    assert comparison["b"] == contents["results"][1]["variant"]
    assert comparison["fixed"] == ["q1"]
    assert comparison["broken"] == ["q2", "q3"]
    assert [row["latest"] for row in contents["results"]] == [False, True]
    assert [row["unsure"] for row in contents["results"]] == [0, 0]
    assert contents["results"][1]["pass_k"] == {"1": 0.8}


def test_it_shows_the_edit_and_what_it_fixed_and_broke(read, history):
    shown = read(history)
    assert "instructions line 1 was 'Miss: 1.', now 'Miss: 2 3.'" in shown
    assert "fixed 1" in shown
    assert "broke 2" in shown
    assert "q3" in shown
    assert "instructions v1 (run earlier)" in shown


def test_it_shows_what_differs_between_runs(read, tmp_path, history):
    take_quiz(missing(4), tmp_path)
    assert "was 'Miss: 1.', now 'Miss: 4.'" in read(load_report(history.runs[0].name, tmp_path))


def test_it_shows_privileges_and_the_simulated_users_cost_apart(read, history):
    earlier, later = history.results
    later = replace(
        later,
        privileges=["trained on gold solutions"],
        per_episode=MeanUsage(10, 1, 555, dollars=0.02),
        user_per_episode=MeanUsage(10, 1, 777, dollars=0.03),
    )
    shown = read(replace(history, results=[earlier, later]))
    assert "(trained on gold solutions)" in shown
    before_user, user = shown.split("simulated user")
    assert "555" in before_user
    assert "$0.0200" in before_user
    assert "777" in user
    assert "$0.0300" in user


def test_a_functions_cost_is_unknown_even_if_a_judge_was_paid(read):
    judge = ScriptedModel(lambda request: "Verdict: correct")
    report = take_quiz([missing(), lambda question: "1"], count=2, scorer="judge", judge_model=judge)
    agent, function = report.results
    assert function.usage.calls == 2
    assert "unknown" in read(replace(report, verdict="", results=[function], comparisons=[]))
    assert report.best_variant == agent.variant
    assert unbeaten(report.results) == [agent]


def test_it_shows_pass_k_and_that_repeats_are_copies(read):
    shown = read(take_quiz(missing(1), count=2, repeats=2))
    assert "pass^2" in shown
    assert "Repeats cannot differ under react" in shown


def test_it_shows_the_do_nothing_control_and_the_scorers_reasons(read):
    def make_tools():
        def refund(order: int) -> str:
            return "Refunded."

        return [refund, calculator]

    def reply(request):
        return (
            "Final Answer: No." if request.messages[-1].content.startswith("Observation") else "Action: calculator(1)"
        )

    tasks = [{"question": "Say no.", "expected_calls": []}]
    for order in range(3):
        tasks.append({"question": "Refund it.", "expected_calls": [{"tool": "refund", "args": {"order": order}}]})
    report = evaluate_sync(Agent(ScriptedModel(reply), make_tools=make_tools), tasks)
    shown = read(report)
    assert "oing nothing 1/4 25.0%" in shown
    assert "does no better than an agent that does nothing: 25% against 25% on 4 tasks" in shown
    assert "Missing write: refund (3 episodes)" in shown
    assert report.to_dict()["do_nothing"][0]["score"] == 0.25


def test_scores_by_a_column(read, history):
    breakdown = history.scores_by("topic")
    solved = [(score.category, score.solved) for score in breakdown.scores]
    assert solved == [("odd", 4), ("odd", 4), ("even", 5), ("even", 4)]
    assert "5/5 100.0%" in read(history, breakdown).partition("even")[2]


def test_a_task_counts_under_each_of_its_tags_or_under_none():
    first, second, third = quiz(3)
    report = evaluate_sync(missing(2), [first | {"tags": ["a", "b"]}, second | {"tags": ["b"]}, third])
    scores = {score.category: score.score for score in report.scores_by("tags").scores}
    assert scores == {"a": 1, "b": 0.5, "(none)": 1}


def test_an_unknown_column_is_refused_with_the_known_ones(history):
    with pytest.raises(UsageError, match=r"no column 'topics'\. Choose from: topic"):
        history.scores_by("topics")


def test_junit_has_a_case_for_each_task_of_the_variant_just_run(history):
    root = ElementTree.fromstring(as_junit(history, Gate(min_score=0.9).check(history)))
    gate, variant = root
    assert "below the minimum of 90%" in gate.find("testcase/failure").get("message")
    assert variant.get("name") == "instructions v2"
    assert [case.get("name") for case in variant.findall("testcase[failure]")] == ["q2", "q3"]
    assert root.get("tests") == "11"
    assert root.get("failures") == "3"


def test_junit_tells_errors_and_tasks_not_run_from_failures():
    stopped = take_quiz(missing(2, down=[1]), count=4, token_budget=1, concurrency=1)
    (suite,) = ElementTree.fromstring(as_junit(stopped))
    assert [case[0].tag for case in suite] == ["error", "failure", "skipped", "skipped"]


@pytest.fixture(scope="module")
def marked_up(tmp_path_factory):
    """Markup in a variant's name, instructions, a task's id, a category, an answer and an error."""
    folder = tmp_path_factory.mktemp("marked_up")
    tasks = [task | {"id": f"{task['id']} {MARKUP}", "topic": MARKUP} for task in quiz(2)]

    def answer(question):
        if question == "Say 1":
            raise ValueError(f"{MARKUP} @team #12 https://example.com")
        return MARKUP

    evaluate_sync({MARKUP: missing()}, tasks, out=folder)
    report = evaluate_sync({f"new {MARKUP}": answer}, tasks, out=folder)
    return report, Gate(baseline=folder, max_broken=0).check(report), report.scores_by("topic")


@pytest.mark.parametrize("is_gated", [True, False])
def test_text_stays_text_in_markdown(marked_up, is_gated):
    report, result, breakdown = marked_up
    markdown = as_markdown(report, result if is_gated else None, breakdown)
    tokens = inline_tokens(markdown)
    blocks = [block.type for block in MARKDOWN.parse(markdown)]
    assert {token.type for token in tokens} == {"text", "code_inline", "strong_open", "strong_close"}
    assert blocks.count("heading_open") == 1
    assert "html_block" not in blocks
    assert "\x1b" not in markdown
    code = [token.content for token in tokens if token.type == "code_inline"]
    assert " ".join(MARKUP.split()).replace("\x1b", "\\x1b").replace("\x07", "\\x07") in code
    prose = "".join(token.content for token in tokens if token.type == "text")
    assert '<img src="x"> [a](b) ![c](d) **e** `f`' in prose
    for link in "@team", "#12", "https://":
        assert link not in prose


def test_text_stays_text_in_xml(marked_up):
    report, result, _breakdown = marked_up
    root = ElementTree.fromstring(as_junit(report, result).encode())
    spelled_out = MARKUP.replace("\x1b", "\\x1b").replace("\x07", "\\x07")
    assert root[1][0].get("name") == f"q1 {spelled_out}"
    assert root.find(".//img") is None


def test_text_stays_text_on_the_terminal(marked_up, capsys):
    report, _result, breakdown = marked_up
    tables.show_report(report, breakdown)
    shown = capsys.readouterr().out
    assert "[bold]" in shown
    assert "\x1b" not in shown
    assert "\x07" not in shown


def test_a_name_does_not_start_a_list_in_markdown(history):
    markdown = as_markdown(replace(history, comparisons=[], warnings=["1. first failed", "- second failed"]))
    assert not any("list" in block.type for block in MARKDOWN.parse(markdown))


def test_markdown_fits_in_a_pull_request_comment(history):
    checks = Gate(baseline=history.runs[0].name, max_broken=0).check(history).checks
    crowded = replace(Gate(min_score=0).check(history), checks=checks * 500)
    markdown = as_markdown(history, crowded)
    assert len(markdown) < 65_536
    assert markdown.startswith("## Gate failed")
    assert "left out for length" in markdown

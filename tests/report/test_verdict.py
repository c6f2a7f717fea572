import csv
import random
import re
import sqlite3
from contextlib import closing
from itertools import permutations
from statistics import fmean

import pytest
from scipy import stats

from forestep import Agent, Reply, ScriptedModel, ServiceError, Task, Usage, evaluate_sync, load_report
from forestep.cli.display import tables
from forestep.report.compare.summary import compare, summarise
from forestep.report.compare.variants import strategy_names
from forestep.report.compare.verdict import cost_measure, decide
from forestep.report.render.charts import charts
from forestep.runs.records import Outcome, StoredStrategy, StoredVariant
from tests.support.quiz import missing, take_quiz
from tests.support.scripts import Corridor, doubler, doubling, question_in
from tests.support.tools import add


def row(name, marks, tokens=100, dollars=None, oracle=False):
    """`marks` has a character for each task: 1 or 0, or a dot where it was not run."""
    tasks = {str(number): Task(str(number), "?") for number in range(len(marks))}
    usage = Usage(1, tokens, dollars=dollars)
    outcomes = []
    for task, mark in zip(tasks, marks, strict=True):
        if mark != ".":
            outcomes.append(Outcome(name, task, 0, "answered", float(mark), "", "", None, None, None, False, usage, 0))
    variant = StoredVariant(name, StoredStrategy(name, oracle, [], ""), {"model": ""}, {})
    return summarise(variant, outcomes, tasks, label=name, name=name, pending=marks.count("."), failed=0, checks={})


def verdict_on(*rows):
    return decide(rows, compare(rows), cost_measure(rows))


def best(*rows):
    choice = verdict_on(*rows).choice
    return choice and choice.name


def solving(solved, tasks):
    return "1" * solved + "0" * (tasks - solved)


def random_rows(seed, *, complete):
    """Few skills and prices, so that ties and near ties are common."""
    rng = random.Random(seed)
    tasks = rng.choice([3, 12, 40])
    difficulties = [rng.random() for _ in range(tasks)]
    rows = []
    for name in "abcde"[: rng.randint(2, 5)]:
        skill = rng.choice([0, 0.3, 0.5, 0.55, 0.7, 1])
        noise = rng.choice([0, 0.3])
        marks = ["1" if rng.gauss(difficulty, noise) < skill else "0" for difficulty in difficulties]
        if not complete:
            first, last = sorted(rng.choices(range(tasks + 1), k=2))
            marks[first:last] = "." * (last - first)
        rows.append(row(name, marks, tokens=rng.choice([1, 2, 3]), oracle=rng.random() < 0.1))
    return rows


def loses_mcnemars_test(loser, winner):
    shared = loser.by_task.keys() & winner.by_task.keys()
    losses = sum(loser.by_task[task] < winner.by_task[task] for task in shared)
    wins = sum(loser.by_task[task] > winner.by_task[task] for task in shared)
    return losses > wins and stats.binomtest(wins, wins + losses).pvalue < 0.05


def test_in_random_score_tables_best_is_never_a_row_shown_worse():
    tables_with_a_winner_and_a_loser = 0
    for seed in range(400):
        rows = random_rows(seed, complete=seed % 2 == 0)
        fair = [row for row in rows if not row.oracle]
        losers = {a.name for a, b in permutations(fair, 2) if loses_mcnemars_test(a, b)}
        chosen = verdict_on(*rows).choice
        if chosen:
            assert chosen.name not in losers, seed
            assert not chosen.oracle, seed
            assert chosen.score > 0, seed
            tables_with_a_winner_and_a_loser += bool(losers)
    assert tables_with_a_winner_and_a_loser > 100


def test_in_random_complete_tables_best_is_the_cheapest_within_five_points_of_the_leader():
    for seed in range(200):
        rows = random_rows(seed, complete=True)
        fair = [row for row in rows if not row.oracle and row.score]
        if fair:
            top = max(row.score for row in fair)
            near = [row for row in fair if top - row.score < 0.0501]
            chosen = verdict_on(*rows).choice
            assert chosen in near, seed
            assert chosen.tokens_per_episode == min(row.tokens_per_episode for row in near), seed


@pytest.mark.parametrize(("solved", "expected"), [(38, "cheap"), (37, "leader")])
def test_a_close_call_gives_up_at_most_five_points_for_a_cheaper_row(solved, expected):
    assert best(row("leader", solving(40, 40)), row("cheap", solving(solved, 40), tokens=1)) == expected


def test_a_close_call_says_what_is_traded():
    verdict = verdict_on(row("leader", solving(40, 40)), row("cheap", solving(39, 40), tokens=1))
    assert "choose cheap, which scored 97.5% against 100% for leader on 40 tasks and uses fewer" in verdict.sentence


def test_five_of_five_leads_none_of_five_though_it_is_too_close_to_call():
    verdict = verdict_on(row("none", "00000", tokens=1), row("all", "11111"))
    assert verdict.kind == "close"
    assert verdict.choice.name == "all"


def test_more_rows_do_not_clear_a_cheap_row_that_lost_by_under_five_points():
    rows = [row("cheap", solving(194, 200), tokens=1), row("leader", solving(200, 200))]
    assert best(*rows) == "leader"
    assert best(*rows, row("third", solving(198, 200), tokens=200)) == "leader"


def test_a_row_with_few_tasks_does_not_decide_between_the_others():
    ahead = row("ahead", "00" + solving(16, 18))
    behind = row("behind", "11" + solving(10, 18), tokens=1)
    assert best(ahead, behind, row("brief", "00" + "." * 18)) == "ahead"


def test_a_cheap_row_that_solved_nothing_never_wins():
    assert best(row("good", "00" + solving(18, 18)), row("brief", "00" + "." * 18, tokens=1)) == "good"


def test_nothing_wins_when_each_row_loses_to_another():
    won, lost, skipped = "1" * 8, "0" * 8, "." * 8
    rows = [row("a", won + skipped + lost), row("b", lost + won + skipped), row("c", skipped + lost + won)]
    assert best(*rows) is None


def test_nothing_wins_between_rows_with_no_task_in_common():
    assert best(row("a", "11.."), row("b", "..10")) is None


@pytest.mark.parametrize("rivals", [[], [row("b", "000")], [row("oracle", "111", oracle=True)]])
def test_nothing_wins_when_all_that_could_be_shipped_score_0(rivals):
    assert best(row("a", "000"), *rivals) is None


def test_losing_to_an_oracle_does_not_count():
    assert best(row("fair", solving(10, 20)), row("oracle", solving(20, 20), oracle=True)) == "fair"


@pytest.mark.parametrize(
    ("terse_price", "wordy_price", "expected"),
    [(0.02, 0.01, "wordy"), (0.02, 0.0, "wordy"), (0.02, None, "terse"), (0.0, 0.0, "terse"), (0.1, 0.1, "terse")],
)
def test_cheaper_means_dollars_where_they_tell_the_rows_apart(terse_price, wordy_price, expected):
    assert best(row("wordy", "111", 900, wordy_price), row("terse", "111", 100, terse_price)) == expected


@pytest.mark.parametrize(
    ("prices", "axis", "cheapest"),
    [((0.02, 0.01), "Dollars per episode", 0.01), ((0.0, 0.0), "Tokens per episode", 100)],
)
def test_the_chart_uses_the_verdicts_measure_of_cost(tmp_path, prices, axis, cheapest):
    for tokens, dollars in zip([100, 900], prices, strict=True):
        reply = Reply("Final Answer: 2", usage=Usage(1, tokens, dollars=dollars))
        evaluate_sync(Agent(ScriptedModel([reply])), doubling(1), "react", out=tmp_path / str(tokens))
    chart = charts(load_report(tmp_path / "100", tmp_path / "900"))[0]
    assert chart.x == axis
    assert [point.x for point in chart.series[0].points] == [cheapest]


def answering(answer="2"):
    return Agent(ScriptedModel(lambda request: f"Final Answer: {answer}"))


def judge(name):
    return ScriptedModel(lambda request: "Verdict: correct", name=name)


@pytest.mark.parametrize(
    ("task", "options", "reason"),
    [
        (Task("1", "Double 1", "2"), {"scorer": "exact"}, "scored differently"),
        (Task("1", "Double 1", "3"), {}, "such as task 1"),
        (Task("1", "Double 1", "2", alternatives=("two",)), {}, "such as task 1"),
        (Task("1", "Double 1", "2", scorer="exact"), {}, "such as task 1"),
    ],
)
def test_nothing_wins_across_scorers_or_answer_keys(tmp_path, task, options, reason):
    evaluate_sync(answering(), [Task("1", "Double 1", "2")], "react", out=tmp_path / "a")
    evaluate_sync(answering(), [task], "react", out=tmp_path / "b", **options)
    report = load_report(tmp_path / "a", tmp_path / "b")
    assert report.best is None
    assert reason in report.warnings[-1]


@pytest.mark.parametrize(("second_judge", "expected"), [("first", "react"), ("second", None)])
def test_runs_are_ranked_only_under_one_judge(tmp_path, second_judge, expected):
    for folder, name in [("a", "first"), ("b", second_judge)]:
        evaluate_sync(answering(), doubling(1), "react", out=tmp_path / folder, scorer="judge", judge_model=judge(name))
    assert load_report(tmp_path / "a", tmp_path / "b").best == expected


def test_the_order_of_a_tasks_answers_is_no_difference(tmp_path):
    evaluate_sync(answering(), [Task("1", "Q", "2", alternatives=("3",))], "react", out=tmp_path / "a")
    evaluate_sync(answering(), [Task("1", "Q", "3", alternatives=("2",))], "react", out=tmp_path / "b")
    assert load_report(tmp_path / "a", tmp_path / "b").best == "react"


def failing_under_react(error, folder):
    """Act solves 8 of 10. React solves the two that it is served."""

    def wrong(number, request):
        if "Thought:" not in request.messages[0].content:
            return number <= 2
        if number > 2:
            raise error
        return False

    return evaluate_sync(Agent(doubler(wrong), [add]), doubling(10), "act,react", out=folder)


def execute(folder, *statements):
    with closing(sqlite3.connect(folder / "run.sqlite")) as db, db:
        for statement in statements:
            db.execute(statement)


def test_a_refused_request_counts_against_its_strategy(tmp_path):
    report = failing_under_react(ServiceError("Invalid prompt.", refused=True), tmp_path)
    assert report.best == "act"
    assert "count against their strategy: react (8)" in report.warnings[-1]


def test_being_refused_does_not_make_a_strategy_cheaper():
    def reply(request):
        if "Thought:" in request.messages[0].content and question_in(request) == "Double 1":
            return ServiceError("Invalid prompt.", refused=True)
        return Reply(f"Final Answer: {2 * int(question_in(request).split()[1])}", usage=Usage(1, 100))

    assert evaluate_sync(Agent(ScriptedModel(reply), [add]), doubling(20), "react,act").best == "act"


@pytest.mark.parametrize(("status", "expected"), [(400, "act"), (422, "act"), (429, None), (503, None)])
def test_a_refusal_in_format_1_is_known_by_its_status(tmp_path, status, expected):
    failing_under_react(ServiceError(f"openai:m answered {status}: No."), tmp_path)
    execute(
        tmp_path,
        "UPDATE variants SET written = NULL",
        "CREATE TABLE uncoded AS SELECT * FROM episodes",
        *(f"ALTER TABLE uncoded DROP COLUMN {name}" for name in ("error_code", "shortfall", "out_of_turns")),
        "DROP TABLE episodes",
        "ALTER TABLE uncoded RENAME TO episodes",
    )
    assert load_report(tmp_path).best == expected


def is_two(answer):
    return answer == "2"


def is_short(answer):
    return len(answer) < 5


def leaks(report):
    return [warning for warning in report.warnings if "that scores an episode" in warning]


@pytest.mark.parametrize(
    ("strategy", "verify", "options", "warned"),
    [
        ("retry", is_two, {"scorer": is_two}, True),
        ("refine", is_two, {"scorer": is_two}, True),
        ("retry:trials=1", is_two, {"scorer": is_two}, False),
        ("retry", is_short, {"scorer": is_two}, False),
        ("reflexion", None, {"scorer": "judge"}, True),
        ("reflexion", None, {"scorer": "judge", "judge_model": judge("another")}, False),
        ("reflexion", None, {}, False),
    ],
)
def test_a_retry_that_hears_from_its_own_grader_is_warned_of(strategy, verify, options, warned):
    model = ScriptedModel(lambda request: "Verdict: correct" if request.purpose != "policy" else "Final Answer: 2")
    report = evaluate_sync(Agent(model, verify=verify), doubling(1), strategy, **options)
    assert bool(leaks(report)) is warned


@pytest.mark.parametrize(
    ("strategies", "warned"),
    [
        ("act+retry", True),
        ("act,act+bfs:evaluator=reward", True),
        ("act+mcts:evaluator=reward,act+bfs:evaluator=reward", False),
        ("act", False),
    ],
)
def test_a_search_that_hears_from_the_environment_that_scores_it_is_warned_of(strategies, warned):
    agent = Agent(ScriptedModel(lambda request: "Action: right"), environment=Corridor)
    assert bool(leaks(evaluate_sync(agent, [{"question": "Reach the door."}], strategies))) is warned


def with_unsure(folder, act, react):
    """A stored run in which each strategy has a mark for each task: 1, 0, or ? for an unsure answer."""
    marks = {"act": act, "react": react}

    def reply(request):
        number = int(question_in(request).split()[1])
        mark = marks["react" if "Thought:" in request.messages[0].content else "act"][number - 1]
        return f"Final Answer: { {'1': 2 * number, '0': -1, '?': -2}[mark] }"

    evaluate_sync(Agent(ScriptedModel(reply), [add]), doubling(len(act)), "act,react", out=folder)
    execute(folder, "UPDATE episodes SET unsure = 1 WHERE answer = '-2'")
    return load_report(folder)


@pytest.mark.parametrize(
    ("act", "react", "change"),
    [
        ("11??", "1110", "under act (2) are right, it is a close call for act"),
        ("11??????", "11111111", "under act (6) are right, it is a close call for act"),
        ("111?????0", "111111111", "under act (5) are right, it is a close call for react"),
        ("1??", "1??", "under react (2) are right, it is a close call for react"),
        ("??", "00", "under act (2) are right, it is a close call for act"),
    ],
)
def test_the_verdict_warns_when_unsure_answers_could_change_it(tmp_path, act, react, change):
    report = with_unsure(tmp_path, act, react)
    assert report.verdict.endswith("Unsure answers could change this.")
    assert change in report.warnings[-1]


def test_unsure_answers_that_cannot_change_the_verdict_are_only_counted(tmp_path):
    report = with_unsure(tmp_path, "0000000?1", "111111111")
    assert report.warnings == []
    assert [row["unsure"] for row in report.to_dict()["results"]] == [1, 0]
    assert report.to_dict()["unsure"] == [{"name": "act", "task": "8", "repeat": 0, "answer": "-2", "expected": "16"}]


def test_unsure_answers_are_listed_and_exported(tmp_path, capsys):
    report = with_unsure(tmp_path, "1???????", "11111111")
    tables.show_report(report)
    printed = capsys.readouterr().out
    assert 'Task 2 under act: answered "-2", expected "4"' in printed
    assert "And 2 more" in printed
    assert f"forestep score {tmp_path} --judge-model MODEL" in printed
    report.to_csv(tmp_path / "episodes.csv")
    with (tmp_path / "episodes.csv").open(encoding="utf-8-sig", newline="") as file:
        assert fmean(record["unsure"] == "True" for record in csv.DictReader(file)) == 7 / 16


@pytest.mark.parametrize(
    ("stored", "expected"),
    [
        ({"preact+vote:samples=5:temperature=0.7": "vote"}, ["vote"]),
        ({"react+vote:samples=2:temperature=0.7": None}, ["react+vote:samples=2"]),
        ({"react+mine:temperature=0.7": None}, ["react+mine:temperature=0.7"]),
        ({"a:x=1": "a", "a:x=2": "a", "b:x=1": "b"}, ["a:x=1", "a:x=2", "b"]),
    ],
)
def test_names_are_short_and_distinct(stored, expected):
    strategies = [StoredStrategy(name, False, [], "", written) for name, written in stored.items()]
    assert list(strategy_names(strategies).values()) == expected


def test_a_stored_run_says_why_it_stopped(tmp_path, capsys):
    evaluate_sync(Agent(doubler(), [add]), doubling(30), out=tmp_path, token_budget=1000)
    tables.show_report(load_report(tmp_path))
    assert "Stopped early. The budget of 1,000" in capsys.readouterr().out


def test_a_strategy_is_not_cheaper_for_having_missed_the_long_tasks():
    def reply(request):
        is_long = "pad" in request.text
        if "Thought:" not in request.text:
            return "Final Answer: 2"
        return ServiceError("Down.") if is_long else "Thought: " + "hmm " * 100 + "\nFinal Answer: 2"

    tasks = [(f"Task {number}" + " pad" * 2000 * (number % 2), 2) for number in range(20)]
    report = evaluate_sync(Agent(ScriptedModel(reply)), tasks, "react,act")
    assert report.results[0].errors == 10
    assert report.best == "act"


@pytest.mark.parametrize(("lost", "expected"), [([1], "cheap"), ([1, 2], None)])
def test_a_variant_wins_only_if_it_would_have_after_failing_what_it_lost(lost, expected):
    wordy = missing().replace(instructions=f"{missing().settings.instructions} {'Take care. ' * 50}")
    report = take_quiz({"wordy": wordy, "cheap": missing(down=lost)}, count=20)
    assert report.best_variant == expected
    assert ("not if it had failed the 2 episodes that it lost to an outage" in report.verdict) is (expected is None)


def test_losing_repeats_of_a_long_task_makes_no_variant_cheaper():
    short, long = (Reply("Final Answer: 2", usage=Usage(1, tokens)) for tokens in (100, 1000))
    by_question = {"Short": iter([short, short]), "Long": iter([long, ServiceError("Down.")])}
    unlucky = Agent(ScriptedModel(lambda request: next(by_question[question_in(request)])))
    steady = Agent(ScriptedModel(lambda request: long if question_in(request) == "Long" else short))
    report = evaluate_sync({"steady": steady, "unlucky": unlucky}, [("Short", 2), ("Long", 2)], "react", repeats=2)
    assert [row.tokens_per_episode for row in report.results] == [550, 550]
    assert report.best_variant == "steady"


def test_a_recommended_edit_is_told_with_the_tasks_that_it_broke():
    verdict = verdict_on(row("old", "1100000"), row("new", "0011111"))
    assert verdict.choice.name == "new"
    assert verdict.sentence.endswith("It broke 2 tasks that old solved (0, 1).")


def test_in_random_score_tables_the_verdict_names_every_task_that_its_choice_gives_up():
    rng = random.Random(0)
    tables_with_losses = 0
    for _ in range(50):
        rows = [row(name, rng.choices("110", k=8)) for name in "abcde"]
        verdict = verdict_on(*rows)
        lost = set()
        for task, score in verdict.choice.by_task.items():
            if any(rival.by_task.get(task, 0) > score for rival in rows):
                lost.add(task[0])
        in_brackets = " ".join(re.findall(r"\((.*?)\)", verdict.sentence))
        assert set(re.findall(r"\d", in_brackets)) == lost
        tables_with_losses += bool(lost)
    assert tables_with_losses > 20

"""Failures grouped by what their traces show."""

import json
import re
import shutil
import sqlite3
from collections import Counter
from contextlib import closing

import pytest

from forestep import Agent, Call, Score, ScriptedModel, ServiceError, UsageError, evaluate_sync, load_report, tool
from forestep.cli.display.tables import show_report
from forestep.report.diagnosis import kinds as all_kinds
from forestep.report.diagnosis.failures import error_pattern
from forestep.report.diagnosis.groups import diagnose, narrowed
from forestep.report.diagnosis.kinds import ENDINGS, FailureKind
from forestep.report.render.markdown import as_markdown
from forestep.report.report import reload_report
from forestep.report.viewer.contents import Listing, overview
from forestep.runs.writer import RunWriter
from tests.report.shop import MARKUP, NEW
from tests.support.cli import forestep
from tests.support.needs import REPOSITORY
from tests.support.scripts import question_in


@tool(read_only=True)
def find(key: str) -> str:
    if key.startswith("A-"):
        raise ValueError(f"There is no order {key}.")
    if key == "locked":
        raise ValueError("Access denied. \x1b[2J")
    return "[]" if key == "nothing" else f"Found {key}."


def finds(*keys):
    return [f'Action: find("{key}")' for key in keys]


WRONG = "Final Answer: wrong"
CASES = {
    "solved": (None, [*finds("A-1", "x"), "Final Answer: right"]),
    "order 17": ("tool_error", [*finds("A-17"), WRONG]),
    "order 2044": ("tool_error", finds("A-2044") * 4),
    "recovered": ("other", [*finds("A-3", "x"), WRONG]),
    "locked": ("error_answered", [*finds("locked"), WRONG]),
    "loop": ("loop", finds("x") * 4),
    "late loop": ("loop", finds("a", "b", "x", "x", "x")),
    "wanders": ("step_limit", finds(*"abcde")),
    "empty": ("empty_answered", [*finds("nothing"), WRONG]),
    "empty, then found": ("other", [*finds("nothing", "x"), WRONG]),
    "guess": ("no_tool", [WRONG]),
    "babble": ("unusable_replies", ["Action: fly()"] * 5),
    "down": ("outage", [ServiceError("Down.")]),
    "filtered": ("refused_request", [ServiceError("Filtered.", refused=True)]),
    "scorer breaks": ("error", ["Final Answer: break"]),
    "missing": ("missing_write", [*finds("x"), "Final Answer: Missing write: refund(1)."]),
    "extra": ("extra_write", [*finds("A-5"), "Final Answer: Extra write: cancel(1)."]),
    "claims": ("missing_write", ["Final Answer: Missing write: refund(1)."]),
    "state": ("wrong_state", [*finds("x"), "Final Answer: Wrong state: found 1 after the write, expected 2."]),
    "swapped": ("wrong_write", [*finds("x"), "Final Answer: Missing write: refund(1). Extra write: refund(2)."]),
}


def scripted_agent():
    replies = {question: iter(script) for question, (_, script) in CASES.items()}
    return Agent(ScriptedModel(lambda request: next(replies[question_in(request)])), [find], max_steps=5)


def score(answer):
    """An answer about writes stands in for the reason that comparing them would give."""
    if answer == "break":
        raise KeyError(answer)
    return Score(float(answer == "right"), answer if "write" in answer else None)


@pytest.fixture(scope="module")
def failing(tmp_path_factory):
    folder = tmp_path_factory.mktemp("failing")
    tasks = [{"id": question, "question": question} for question in CASES]
    evaluate_sync(scripted_agent(), tasks, "react", scorer=score, out=folder)
    return folder


def groups_in(*folders):
    return diagnose(load_report(*folders).runs).groups


def kinds_by_task(groups):
    kinds = {}
    for group in groups:
        for episode in group.episodes:
            kinds[episode.task] = group.kind
    return kinds


def test_each_failure_is_in_the_one_group_that_its_trace_shows(failing):
    groups = groups_in(failing)
    assert kinds_by_task(groups) == {task: kind for task, (kind, _) in CASES.items() if kind}
    assert sum(group.count for group in groups) == len(CASES) - 1


def test_the_report_the_viewer_and_the_diagnosis_agree(failing, capsys):
    report = load_report(failing)
    groups = diagnose(report.runs).groups
    diagnosed = {episode.task: group.label for group in groups for episode in group.episodes} | {"solved": "solved"}
    assert len(set(diagnosed.values())) > 12

    page = overview(report, Listing(report))
    tags = {page["tasks"][task][0]: page["endings"][ending] for task, _, _, _, ending, *_ in page["episodes"]}
    assert tags == diagnosed
    (chart,) = [chart for chart in page["charts"] if chart.name == "endings"]
    assert {series.name: int(series.points[0].label) for series in chart.series} == Counter(diagnosed.values())

    sizes = {f"{group.label.capitalize()}: {group.subject}".removesuffix(": "): group.count for group in groups}
    show_report(report)
    for text in capsys.readouterr().out, as_markdown(report):
        line = re.search("Why .* failed: (.*)", text)[1]
        named = re.findall(r"([A-Z].*?)`? \((\d+) episodes?\)", line)
        assert [int(size) for _, size in named] == sorted(sizes.values(), reverse=True)[:3]
        assert [sizes[name] for name, _ in named] == [int(size) for _, size in named]


def test_every_kind_has_its_place_in_charts_and_filters():
    labels = {kind.label for kind in vars(all_kinds).values() if isinstance(kind, FailureKind)}
    assert sorted(ENDINGS) == sorted([*labels, "solved", "not scored", "paused", "withdrawn"])


def test_a_failure_keeps_its_kind_whatever_is_shown_with_it(failing, tmp_path):
    agent = scripted_agent()
    evaluate_sync({"first": agent}, [{"id": "order 17", "question": "order 17"}], "react", scorer=score, out=tmp_path)
    assert kinds_by_task(groups_in(tmp_path)) == {"order 17": "error_answered"}
    beside = diagnose(narrowed(load_report(failing, tmp_path).runs, ["first"]))
    assert kinds_by_task(beside.groups) == {"order 17": "error_answered"}


def test_following_a_run_reads_no_trace_twice(failing, tmp_path):
    folder = shutil.copytree(failing, tmp_path / "run")
    earlier = load_report(folder)
    with RunWriter(folder) as writer, writer.writing() as db:
        db.execute("DELETE FROM traces")
    assert diagnose(reload_report([folder], earlier).runs) == diagnose(earlier.runs)


def test_a_group_names_its_tool_or_error(failing):
    subjects = {group.episodes[0].task: group.subject for group in groups_in(failing)}
    assert subjects["order 17"] == "find: There is no order …."
    assert subjects["missing"] == "refund"
    assert subjects["extra"] == "cancel"


def test_real_writes_are_grouped_across_variants(shop):
    missing, extra = groups_in(shop)
    assert missing.title == "Left out a write, and called no tool at all"
    assert missing.by_variant == {"old": 4, NEW: 1}
    assert extra.kind == "extra_write"
    assert extra.by_variant == {NEW: 2}


def test_a_group_lists_each_task_under_the_newest_variant_first(shop):
    listed = [(episode.task, episode.variant) for episode in groups_in(shop)[0].episodes]
    assert listed[:2] == [("valid", "old"), (MARKUP, NEW)]
    assert len(listed) == 5


def test_a_diagnosis_can_keep_to_one_variant(shop):
    runs = load_report(shop).runs
    diagnosis = diagnose(narrowed(runs, ["old"]))
    assert diagnosis.episodes == 6
    assert diagnosis.failures == 4
    with pytest.raises(UsageError, match=r"no variant called 'odl'. There are: old; new"):
        narrowed(runs, ["old", "odl"])


def test_a_conversation_that_never_ends_ran_out_of_turns(tmp_path):
    agent = Agent(ScriptedModel(lambda request: "Final Answer: Pardon?"))
    task = {"question": "What is due?", "user": "Keep asking for it.", "answer": 7}
    evaluate_sync(agent, [task], "react", user_model=ScriptedModel(["Well?"]), max_turns=2, out=tmp_path)
    assert kinds_by_task(groups_in(tmp_path)) == {"1": "turn_limit"}


def test_only_the_variant_that_has_tools_is_blamed_for_using_none(tmp_path):
    bare = Agent(ScriptedModel(lambda request: WRONG), strategy="react")
    variants = {"bare": bare, "equipped": bare.replace(tools=[find]), "function": lambda question: "wrong"}
    evaluate_sync(variants, [("Guess.", 4)], out=tmp_path)
    counts = {group.kind: group.by_variant for group in groups_in(tmp_path)}
    assert counts == {"no_tool": {"equipped": 1}, "other": {"bare": 1, "function": 1}}


def test_the_largest_group_is_first_and_the_remainder_last(failing):
    groups = groups_in(failing)
    assert groups[0].count == 2
    assert groups[-1].kind == "other"


@pytest.mark.parametrize(
    ("first", "second", "alike"),
    [
        ("Order #118 is closed since 2024-01-05.", "Order #W77 is closed since 2023-12-31.", True),
        ("No user ann@example.org", "No user bo.li@example.com", True),
        ("KeyError: 'colour'", "KeyError: 'size'", True),
        ("no such column: price", "no such column: b.cost", True),
        ("no such column: price", "no such table: price", False),
        ("It can't ship, and won't.", "It can't be found, and won't.", False),
        ("Refused: closed", "Refused: unpaid", False),
    ],
)
def test_errors_are_alike_up_to_ids_and_numbers(first, second, alike):
    args = {"query": "SELECT price, b.cost"}
    patterns = {error_pattern(Call("sql", args, observation=text, failed=True)) for text in (first, second)}
    assert len(patterns) == (1 if alike else 2)


def test_a_group_is_counted_by_variant(run):
    (loop,) = [group for group in groups_in(run) if group.kind == "loop"]
    assert loop.by_variant == {"react": 1, "react+reflexion:feedback=oracle": 1}


@pytest.mark.parametrize(("tools", "strategy"), [([find], "cot"), ([], "react")])
def test_an_agent_that_was_shown_no_tool_is_not_blamed_for_using_none(tmp_path, tools, strategy):
    evaluate_sync(Agent(ScriptedModel([WRONG]), tools), [("Guess.", 4)], strategy, out=tmp_path)
    assert kinds_by_task(groups_in(tmp_path)) == {"1": "other"}


def test_an_unsure_answer_is_set_apart(tmp_path):
    evaluate_sync(Agent(ScriptedModel([WRONG]), [find]), [("Guess.", 4)], "react", out=tmp_path)
    with RunWriter(tmp_path) as writer, writer.writing() as db:
        db.execute("UPDATE episodes SET unsure = 1")
    assert kinds_by_task(groups_in(tmp_path)) == {"1": "unsure"}


def test_without_scores_only_an_episode_with_no_answer_has_failed(tmp_path):
    agent = scripted_agent().replace(strategy="react")
    for question in ("guess", "loop"):
        agent.run_sync(question, out=tmp_path)
    assert [group.kind for group in groups_in(tmp_path)] == ["loop"]


@pytest.mark.parametrize(
    "dump", sorted(REPOSITORY.glob("tests/compatibility/format_*/*.sql")), ids=lambda file: file.stem
)
def test_runs_of_earlier_releases_are_diagnosed(tmp_path, dump):
    with closing(sqlite3.connect(tmp_path / "run.sqlite")) as db:
        db.executescript(dump.read_text(encoding="utf-8"))
        query = "SELECT count(*) FROM episodes WHERE coalesce(score < 1, status != 'answered')"
        (failures,) = db.execute(query).fetchone()
    assert sum(group.count for group in groups_in(tmp_path)) == failures


def test_the_command_shows_a_run_that_is_going_as_text_and_json(failing):
    with RunWriter(failing):
        shown = forestep("diagnose", failing).stdout
        printed = json.loads(forestep("diagnose", failing, "--json").stdout)
    episode = printed["groups"][0]["episodes"][0]
    assert shown.startswith("19 of 20 episodes failed.")
    assert f"forestep view {failing} --episode {episode['id'][:10]}\n" in shown
    assert "Access denied. \\x1b[2J" in " ".join(shown.split())
    assert printed["causes"] == []

"""A model's causes for failures: asked for once, stored, and grouped."""

import sqlite3
from contextlib import closing

import pytest

from forestep import Agent, Reply, Score, ScriptedModel, ServiceError, UsageError, evaluate_sync, load_report
from forestep.core.concurrency import run_sync
from forestep.core.errors import ContextOverflow
from forestep.evaluation.rescore import rescore
from forestep.report.diagnosis import cause_prompts
from forestep.report.diagnosis.causes import label_failures
from forestep.report.diagnosis.groups import diagnose
from forestep.runs.writer import RunWriter
from tests.report.shop import run_shop
from tests.support.needs import REPOSITORY

CAUSES = {
    "Task 1": "The agent guessed.",
    "Task 2": "the agent GUESSED",
    "Task 3": "The agent made a guess.",
    "Task 4": "The agent misread the unit.",
}


def answer(request):
    """As a careful model would: it tells guesses from the rest."""
    if request.purpose == "cause":
        cause = next((cause for task, cause in CAUSES.items() if task in request.text), "The agent erred.")
        return f"Cause: {cause}\nFix: Mend that {cause}"
    listed, _, new = request.text.lower().partition("a new mistake")
    for line in listed.splitlines():
        if "guess" in line and "guess" in new:
            return f"Same as: {line[0]}"
    return "Same as: none"


def label(*folders, reply=answer, name="labeller", **options):
    """Gives the requests that were paid for."""
    asked = []

    def note_and_reply(request):
        asked.append(request)
        return reply(request)

    runs = load_report(*folders).runs
    run_sync(label_failures(runs, ScriptedModel(note_and_reply, name=name), **options))
    return asked


def causes_in(*folders):
    return diagnose(load_report(*folders).runs).causes


def fail(folder, questions=CAUSES, **options):
    agent = Agent(ScriptedModel(lambda request: "Final Answer: 0"))
    evaluate_sync(agent, [(question, 7) for question in questions], "react", out=folder, **options)
    return folder


@pytest.fixture
def folder(tmp_path):
    return fail(tmp_path / "run", repeats=2)


def test_alike_causes_form_one_group(folder):
    label(folder)
    (causes,) = causes_in(folder)
    assert [group.count for group in causes.groups] == [6, 2]
    assert causes.groups[1].title == "The agent misread the unit."
    assert causes.groups[1].suggestion == "Mend that The agent misread the unit."
    assert causes.labels == "model-labelled"


def test_nothing_is_paid_for_twice(folder):
    purposes = [request.purpose for request in label(folder)]
    assert purposes.count("cause") == 4  # The repeats are copies.
    assert purposes.count("cause group") == 2  # The first starts a group, and another has the same words.
    assert label(folder) == []


def test_a_larger_sample_adds_to_a_smaller_one(folder):
    label(folder, limit=3)
    assert causes_in(folder)[0].unlabelled == 2
    assert [request.purpose for request in label(folder)].count("cause") == 1


@pytest.mark.parametrize("replies_before_outage", [2, 5])
def test_labelling_resumes_after_an_outage(folder, replies_before_outage):
    replies = []

    def until_outage(request):
        if len(replies) == replies_before_outage:
            return ServiceError("Down.")
        replies.append(request)
        return answer(request)

    with pytest.raises(ServiceError):
        label(folder, reply=until_outage, concurrency=1)
    assert len(label(folder)) == 6 - replies_before_outage
    assert [group.count for group in causes_in(folder)[0].groups] == [6, 2]


def test_a_question_that_is_too_long_stops_no_other_and_is_asked_again(folder):
    label(folder, reply=lambda request: ContextOverflow("Long.") if "Task 4" in request.text else answer(request))
    assert causes_in(folder)[0].unlabelled == 2
    label(folder)
    assert causes_in(folder)[0].unlabelled == 0


def test_a_reply_with_no_cause_is_counted_and_not_asked_for_again(folder):
    label(folder, reply=lambda request: "I cannot say.")
    assert causes_in(folder)[0].unlabelled == 8
    assert label(folder) == []


def test_labelling_changes_no_score_or_usage_even_while_the_run_is_going(folder):
    before = load_report(folder).to_dict()
    with RunWriter(folder) as writer:
        tokens = writer.tokens
        label(folder)
    assert load_report(folder).to_dict() == before
    with RunWriter(folder) as writer:
        assert writer.tokens == tokens


def test_scoring_again_outdates_only_the_labels_whose_reason_changed(tmp_path):
    folder = fail(tmp_path, repeats=2, scorer=lambda answer: 0)

    def score(task):
        if task.id == "1":
            return 1
        return Score(0, "Too vague.") if task.id == "2" else 0.5

    label(folder)
    run_sync(rescore(folder, score))
    (causes,) = causes_in(folder)
    assert sum(group.count for group in causes.groups) == 4
    assert causes.unlabelled == 2
    assert ["Too vague." in request.text for request in label(folder)] == [True]


def test_each_model_has_its_own_labels(folder):
    label(folder)
    assert len(label(folder, name="another")) == 6
    assert [causes.model for causes in causes_in(folder)] == ["labeller", "another"]


def test_each_run_keeps_the_labels_that_it_shares_with_another(folder, tmp_path):
    other = fail(tmp_path / "other")
    label(folder)
    assert label(folder, other) == []
    assert causes_in(other)[0].unlabelled == 0


def test_prompts_stay_short_however_long_the_traces_and_however_many_the_groups(tmp_path):
    fail(tmp_path, [f"{number} {'word ' * 5000}" for number in range(14)])
    asked = label(tmp_path, reply=lambda request: f"Cause: {request.digest} {'long ' * 500}")
    assert len(causes_in(tmp_path)[0].groups) == 14
    assert max(len(request.text) for request in asked) < 2500


def test_the_model_is_shown_every_turn_and_what_the_agent_was_not(tmp_path):
    run_shop(tmp_path)
    asked = label(tmp_path, name="another")
    (prompt,) = [request.text for request in asked if "You want one." in request.text]
    assert "Agent answers: Which order?\nUser: Order 1." in prompt
    assert "should have made: refund(" in prompt


def test_a_run_of_the_first_release_keeps_its_format(tmp_path):
    dump = REPOSITORY / "tests/compatibility/format_1/own_functions.sql"
    with closing(sqlite3.connect(tmp_path / "run.sqlite")) as db:
        db.executescript(dump.read_text(encoding="utf-8"))
        db.execute("UPDATE episodes SET score = 0")
        db.commit()
        label(tmp_path)
        assert db.execute("PRAGMA user_version").fetchone() == (1,)
    assert causes_in(tmp_path)[0].groups[0].title == "The agent erred."


def test_labels_of_a_later_version_are_refused(folder):
    with RunWriter(folder) as writer:
        writer.note("failure cause 1", {"version": 2})
    with pytest.raises(UsageError, match="later Forestep"):
        causes_in(folder)


@pytest.mark.parametrize(
    "text",
    [
        "Cause: It guessed.\nFix: Look.",
        "**Cause:** It guessed.\r\n\r\n**Fix:** Look.",
        "<think>Cause: unknown</think>Here you are.\n- cause:\nIt guessed.\n- fix: Look.",
    ],
)
def test_a_cause_is_read_as_models_write_it(text):
    assert cause_prompts.read_cause(Reply(text)) == ("It guessed.", "Look.")


@pytest.mark.parametrize(
    ("text", "group"),
    [
        ("Same as: 2", "b"),
        ("2.", "b"),
        ("**Same as:** #1", "a"),
        ("Same as: none of the 2", None),
        ("Same as: 3", None),
    ],
)
def test_a_group_is_read_as_models_write_it(text, group):
    assert cause_prompts.read_group(Reply(text), ["a", "b"]) == group

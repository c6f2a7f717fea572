"""What is done with an episode depends on its codes, and never on the wording of a message.

`mishaps_in_format_3` holds the runs of `tests/support/mishaps.py`, as e1aa443 stored them.
"""

import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from forestep import Agent, Score, ScriptedModel, evaluate_sync, load_report
from forestep.core.concurrency import run_sync
from forestep.core.errors import UsageError, explain_plainly
from forestep.evaluation.rescore import rescore
from forestep.report.diagnosis.groups import diagnose
from forestep.runs import old_formats
from forestep.runs.reader import RunReader
from forestep.runs.stored_journal import read_saved
from forestep.runs.writer import RunWriter
from tests.compatibility.restoring import layout, restore, rows
from tests.support import mishaps
from tests.support.needs import REPOSITORY

RECORDED = Path(__file__).with_name("mishaps_in_format_3")
MESSAGES = [
    "This episode had already run",
    "The scorer must return",
    "The conversation was stopped at its limit of turns",
    "Wrong answer",
    "Missing write",
    "Extra write",
    "Wrong state",
    "This call did not run: it needs",
    "You have done exactly this before",
    "(No reply.)",
]
EXPECTED = {
    "endings": {
        "solved": "solved",
        "missing": "missing write",
        "extra": "extra write",
        "swapped": "wrong write",
        "state": "wrong state",
        "answer": "no tool used",
        "turns": "turn limit",
        "loop": "loop",
    },
    "groups": {
        "missing": ("missing_write", "refund"),
        "extra": ("extra_write", "refund"),
        "swapped": ("wrong_write", "refund"),
        "state": ("wrong_state", ""),
        "answer": ("no_tool", ""),
        "turns": ("turn_limit", ""),
        "loop": ("loop", "refunds"),
    },
    "warned": [False, True, True, False],
    "judgements failed": {True},
    "is final": False,
    "refused": [True, False],
    "writes that ran": ['pay({"amount": 1})'],
}


def behaviour(folder):
    """What reports and a resumed run make of the mishaps. Nothing is written."""
    report = load_report(folder / "shop")
    groups = diagnose(report.runs).groups
    found = {
        "endings": {outcome.task: report.runs[0].ending(outcome) for outcome in report.episodes},
        "groups": {episode.task: (group.kind, group.subject) for group in groups for episode in group.episodes},
    }
    with RunReader(folder / "shop") as run:
        graph, last = run.trace(report.episodes[-1].id)
        found["warned"] = [step.warned for step in graph.trial(last)]
        found["judgements failed"] = {judgement.failed for judgement in run.judgements()}
    with RunReader(folder / "diverged") as run:
        (outcome,) = run.outcomes()
        graph, _ = run.trace(outcome.id)
        found["is final"] = outcome.is_final
        found["refused"] = [step.calls[0].refused for step in (graph[1], graph[2])]
        found["writes that ran"] = list(read_saved(run, outcome.id).calls_that_ran({"pay"}).values())
    return found


def assert_scoring_again_heeds_the_codes(folder):
    assert run_sync(rescore(folder / "broken_scorer", "auto")).changed == 2
    mended = load_report(folder / "broken_scorer").episodes
    assert [(outcome.score, outcome.error, outcome.error_code) for outcome in mended] == [(1, None, None)] * 2
    assert run_sync(rescore(folder / "shop")).changed == 0  # A right answer does not make up for a missing write.


def stored_text(folder):
    lines = []
    for name in mishaps.NAMES:
        with closing(sqlite3.connect(folder / name / "run.sqlite")) as db:
            lines += db.iterdump()
    return "\n".join(lines)


@pytest.fixture
def old_runs(tmp_path):
    for name in mishaps.NAMES:
        restore(RECORDED, name, tmp_path / name)
    return tmp_path


def test_each_mishap_is_stored_with_its_code(tmp_path):
    mishaps.make_all(tmp_path)
    assert behaviour(tmp_path) == EXPECTED
    assert_scoring_again_heeds_the_codes(tmp_path)


def test_rewording_the_messages_changes_no_behaviour(tmp_path):
    source = shutil.copytree(REPOSITORY / "src", tmp_path / "src")
    for file in [*source.rglob("*.py"), *source.rglob("*.jinja")]:
        text = original = file.read_text(encoding="utf-8")
        for number, message in enumerate(MESSAGES):
            text = text.replace(message, f"Reworded <{number}>")
        if text != original:
            file.write_text(text, encoding="utf-8")
    command = [sys.executable, "-m", mishaps.__name__, str(tmp_path)]
    subprocess.run(command, cwd=REPOSITORY, env=os.environ | {"PYTHONPATH": str(source)}, check=True)

    stored = stored_text(tmp_path)
    assert [message for number, message in enumerate(MESSAGES) if f"Reworded <{number}>" not in stored] == []
    assert behaviour(tmp_path) == EXPECTED
    assert_scoring_again_heeds_the_codes(tmp_path)


def test_a_run_in_format_3_is_given_its_codes_without_being_changed(old_runs):
    before = stored_text(old_runs)
    assert behaviour(old_runs) == EXPECTED
    assert stored_text(old_runs) == before


def test_a_run_in_format_3_keeps_its_codes_when_it_is_migrated(old_runs):
    for name in mishaps.NAMES:
        before = load_report(old_runs / name).episodes
        assert layout(old_runs / name) == layout(old_runs / "new")
        assert load_report(old_runs / name).episodes == before
    assert behaviour(old_runs) == EXPECTED
    assert_scoring_again_heeds_the_codes(old_runs)


def test_a_migration_that_fails_leaves_the_run_as_it_was(old_runs, monkeypatch):
    before = stored_text(old_runs)
    monkeypatch.setattr(old_formats, "judgement_failed", lambda reply: 1 / 0)
    with pytest.raises(UsageError):
        RunWriter(old_runs / "shop")
    assert stored_text(old_runs) == before
    assert rows(old_runs / "shop", "PRAGMA user_version") == [(3,)]


@pytest.mark.parametrize(
    ("error", "text"),
    [
        (ValueError("No such\norder."), "No such order."),
        (ValueError(), "ValueError"),
        (UnicodeError("Bad."), "UnicodeError: Bad."),
        (UsageError("Bad."), "Bad."),
    ],
)
def test_only_a_plain_value_error_with_a_message_goes_unnamed(error, text):
    assert explain_plainly(error) == text


def test_a_users_scorer_may_name_wrong_writes_anywhere_in_its_reason():
    def score(answer):
        return Score(0, "It was rude. Missing write: refund(1). Extra write: email(2). Missing write: refund(3).")

    agent = Agent(ScriptedModel(["Final Answer: No."]), strategy="act")
    (outcome,) = evaluate_sync(agent, [("Refund 1.", "Done.")], scorer=score).episodes
    assert (outcome.shortfall.missing, outcome.shortfall.extra) == (("refund",), ("email",))

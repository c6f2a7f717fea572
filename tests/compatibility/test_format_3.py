"""All that the release of run format 3 stored opens whole, and goes on from where it stood."""

import asyncio
import json
import re
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from forestep import Agent, Call, Gate, Result, ScriptedModel, evaluate_sync, load_report
from forestep.evaluation.used_files import UsedFiles
from tests.compatibility import own_tools
from tests.compatibility.format_3 import programs, tiny
from tests.compatibility.format_3.programs import ENDINGS, Script
from tests.compatibility.format_3.project import shop
from tests.compatibility.restoring import assert_includes, layout, restore, rows
from tests.support.cli import forestep_here
from tests.support.server import says

RECORDED = Path(__file__).with_name("format_3")
STORED = RECORDED / "stored"
EXPECTED = json.loads((RECORDED / "expected.json").read_text())
PAID = Path("paid.txt")
DONE = 'Matched: 1\nThought: Done.\nFinal Answer: {"euros": 4}'


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch, server):
    """The user's folder, as that release left it."""
    monkeypatch.chdir(tmp_path)
    for name, value in programs.VARIABLES.items():
        monkeypatch.setenv(name, value)
    shutil.copytree(RECORDED / "project", tmp_path, dirs_exist_ok=True)
    shutil.copytree(STORED, tmp_path, dirs_exist_ok=True)
    for dump in STORED.rglob("run.sql"):
        restore(dump.parent, "run", dump.parent.relative_to(STORED), server=server)


@pytest.fixture
def tiny_model():
    tiny.save_model("tiny")


def result(name):
    return Result.from_json(Path(f"{name}.json").read_text(), output_type=shop.Total)


@pytest.mark.parametrize("run", EXPECTED["runs"])
def test_a_run_reports_the_same_before_and_after_it_is_migrated(run):
    stored = Path(run, "run.sqlite").read_bytes()
    assert_includes(programs.figures(run), EXPECTED["runs"][run])
    assert Path(run, "run.sqlite").read_bytes() == stored
    assert layout(Path(run)) == layout(Path("new"))
    assert_includes(programs.figures(run), EXPECTED["runs"][run])


def test_the_same_agents_find_their_variants_and_run_nothing(server):
    programs.variants()
    assert server.requests == []
    assert_includes(programs.figures("variants"), EXPECTED["runs"]["variants"])


def test_a_gate_judges_a_run_without_digests_as_it_was_stored_but_not_as_the_result_of_todays_files(caplog):
    gate = Gate(min_score=0)
    assert gate.check(load_report("labelled")).passed
    for _ in range(2):
        programs.labelled()
        assert "kept no digests" in str(gate.check(load_report("labelled")))
    assert "kept no digests" in caplog.text


@pytest.mark.parametrize("run", ["own_scorer", "judge_as_scorer", "own_environment"])
def test_errors_of_the_users_code_and_of_a_judge_are_not_retried(run):
    query = "SELECT id, status, seconds FROM episodes ORDER BY id"
    before = rows(Path(run), query)
    programs.SCORED[run]()
    assert rows(Path(run), query) == before


def test_every_variants_unfinished_conversations_end_as_they_did(server):
    server.script = programs.serve
    rows(Path("variants"), "DELETE FROM episodes")
    rows(Path("variants"), "DELETE FROM traces")
    programs.variants()
    assert not PAID.exists()
    # This agent has no output type, yet answered {"euros": 2}. That release gave credit for it.
    assert {episode.variant for episode in load_report("variants").episodes if episode.unsure} == {"writing"}
    expected = EXPECTED["runs"]["variants"]
    rows_expected = [{} if row["variant"] == "writing" else row for row in expected["results"]]
    episodes_expected = {key: each for key, each in expected["episodes"].items() if each["variant"] != "writing"}
    assert_includes(programs.figures("variants"), {"results": rows_expected, "episodes": episodes_expected})


@pytest.mark.parametrize(
    ("time", "solved"),
    [
        ("noon", ["declined", "diverged", "filtered", "outage"]),
        ("dawn", ["declined", "filtered", "outage"]),
    ],
    ids=["as at first", "changed again"],
)
def test_resuming_retries_only_failed_services_and_diverged_replays(time, solved):
    """At another time, the episode that paid may not go on. The one whose payment was declined never wrote, and may."""
    before = {episode.task: (episode.status, episode.score) for episode in load_report("endings").episodes}
    script = Script(ENDINGS, is_mended=True)
    after = {episode.task: (episode.status, episode.score) for episode in programs.endings(script, time).episodes}
    assert sorted(set(script.asked)) == ["declined", "diverged", "filtered", "outage"]
    assert after == before | dict.fromkeys(solved, ("answered", 1))
    assert not PAID.exists()


def test_an_interrupted_question_goes_on_after_its_write():
    assert asyncio.run(programs.question(["Final Answer: Paid."])).answer == "Paid."
    assert not PAID.exists()


@pytest.mark.parametrize("run", EXPECTED["groups"])
def test_failures_fall_into_the_same_groups(run):
    assert programs.groups(run) == EXPECTED["groups"][run]


class ScriptForBareQuestions(Script):
    """That release's script finds its question by a label, which is now sent only after worked examples."""

    def _reply(self, request):
        system, first, *others = request.messages
        question = first.content.removeprefix("Question: ").removeprefix("User: ")
        labelled = replace(first, content=f"Question: {question}")
        return super()._reply(replace(request, messages=(system, labelled, *others)))


def counts(run):
    """How many episodes ended in each way, and how many failed for each of the commonest reasons."""
    assert forestep_here("report", run, "--markdown", "report.md") == 0
    reasons = re.findall(r"\((\d+)\)", Path("report.md").read_text())
    assert reasons
    return [row["endings"] for row in load_report(run).to_dict()["results"]], reasons


@pytest.mark.parametrize("run", ["endings", "own_scorer", "judge_as_scorer", "own_environment"])
def test_failures_are_counted_like_those_of_a_new_run(run, monkeypatch):
    monkeypatch.setattr(programs, "Script", ScriptForBareQuestions)
    monkeypatch.setattr(UsedFiles, "_take", lambda *use, **when: None)  # Or the clock's file would make a new variant.
    Path(run).rename("old")
    programs.SCORED[run]()
    assert counts("old") == counts(run)
    layout(Path("old"))
    assert counts("old") == counts(run)


@pytest.mark.parametrize("run", EXPECTED["rescored"])
def test_scoring_again_mends_a_scorers_errors_and_keeps_other_errors_and_wrong_states(run):
    assert_includes(programs.rescored(run), EXPECTED["rescored"][run])


def test_a_judge_is_asked_only_what_it_gave_no_reply_to(server):
    """That release judged a variant against itself. A twin that takes the same steps gives the same reference."""
    server.script = programs.serve
    twin = Agent(programs.MODEL, [shop.price], max_steps=9)
    evaluate_sync(twin, programs.PRICE_TASKS, "react", out="labelled")
    server.requests.clear()
    server.script = [says("Reason: It is right.\nScore: 3")]
    metric, _ = programs.judge_plans()["metrics"]
    assert len(server.requests) == 1
    assert metric["mean"] == 2.5


def test_a_models_causes_are_not_asked_for_again(server):
    assert_includes(programs.find_causes(), EXPECTED["causes"])
    assert server.requests == []


@pytest.mark.parametrize("name", EXPECTED["results"])
def test_a_result_opens_whole(name):
    assert_includes(result(name).to_dict(), EXPECTED["results"][name])


def test_a_finished_result_continues_its_conversation():
    finished = result("finished")
    model = ScriptedModel([DONE])
    Agent(model, [shop.price], output_type=shop.Total).run_sync("What did you pay?", previous=finished)
    assert finished.answer == shop.Total(euros=2)
    assert "Refund my mug." in model.requests[0].text
    assert "Observation: Paid." in model.requests[0].text


def test_a_pause_resumes_from_its_json_alone():
    shutil.rmtree("live")
    paused = result("paused")
    (pending,) = paused.pending
    resumed = programs.live_agent([DONE]).replace(record=None).resume_sync(paused, {pending.id: True})
    assert (pending.tool, pending.args) == ("pay", {"euros": 2})
    assert resumed.answer.euros == 4
    assert resumed.usage.calls == 3
    assert PAID.read_text() == "2\n"


def test_a_record_opens_whole():
    assert_includes(programs.figures("live"), EXPECTED["live"])


def test_the_pause_that_waits_in_a_record_writes_once_however_often_it_is_resumed():
    (waiting,) = Path("live/pauses/waiting").iterdir()
    paused = Result.from_json(waiting.read_text())
    for replies in ([DONE], []):
        resumed = programs.live_agent(replies).resume_sync(paused, {paused.pending[0].id: True})
        assert resumed.answer.euros == 4
    report = load_report("live")
    assert PAID.read_text() == "2\n"
    assert len(report.results) == 1
    assert [episode.status for episode in report.episodes] == ["answered", "answered"]


def test_a_pause_that_a_record_knows_to_be_over_does_not_write_again():
    paused = result("resumed")
    assert programs.live_agent([]).resume_sync(paused, {paused.pending[0].id: True}).answer.euros == 2
    assert not PAID.exists()


def test_the_winners_file_gives_the_agent_that_was_evaluated(server):
    evaluate_sync(Agent.from_file("labelled/agent.yaml"), programs.PRICE_TASKS, out="labelled")
    assert server.requests == []
    assert_includes(programs.figures("labelled"), EXPECTED["runs"]["labelled"])


def test_an_agent_file_offers_the_same_shell_and_mcp_tools(server):
    assert programs.tools_offered(server) == [*EXPECTED["tools_offered"], "view_file"]


def test_an_improved_agents_file_shows_the_model_the_same_memory():
    start = "\n\nDouble it.\n\n"  # What comes before the user's instructions is our own wording.
    assert programs.remembered().split(start)[1] == EXPECTED["remembered"].split(start)[1]


def test_improving_again_asks_nothing_and_gives_the_stored_result():
    stored = json.loads(Path("better/improve.json").read_text())
    del stored["format"], stored["agent"], stored["test_run"], stored["reason"], stored["changes"]
    asked = []
    improvement = programs.improve(asked)
    assert asked == []
    assert improvement.adopted
    assert_includes(json.loads(json.dumps(improvement.to_dict())), stored)


@pytest.mark.usefixtures("tiny_model")
class TestTrainedWeights:
    def test_an_adapter_gives_the_same_logprobs(self):
        assert tiny.logprobs() == pytest.approx(EXPECTED["base_logprobs"], abs=1e-4)
        assert tiny.logprobs(adapter="adapter") == pytest.approx(EXPECTED["tuned_logprobs"], abs=1e-4)

    def test_an_encoder_gives_the_same_tokens(self):
        assert tiny.soft_tokens() == pytest.approx(EXPECTED["soft_tokens"], abs=1e-4)

    def test_a_learned_evaluator_gives_the_same_values(self):
        assert tiny.values() == pytest.approx(EXPECTED["values"], abs=1e-4)

    def test_agents_with_them_find_their_variants_and_run_nothing(self):
        ran = []
        tiny.trained_variants(ran.append)
        assert ran == []
        assert_includes(programs.figures("trained"), EXPECTED["trained"])


def test_a_pause_does_not_repeat_the_writes_that_its_release_would_have_run_again():
    paused = Result.from_json(Path(own_tools.__file__).with_name("own_tools_pause.json").read_text())
    agent = own_tools.airline([Call("add_bag", {"kilos": 9}), "Final Answer: Done."])
    for _ in range(2):
        paused = Result.from_json(agent.resume_sync(paused, {paused.pending[0].id: True}).to_json())
    assert paused.answer == "Done."
    assert Path("bags").read_text().split() == ["7", "9"]

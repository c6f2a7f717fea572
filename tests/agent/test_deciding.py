import time
import uuid
from decimal import Decimal
from typing import Annotated

import pytest
from pydantic import AfterValidator, BaseModel, Field, computed_field

from forestep import (
    Agent,
    Call,
    Environment,
    Observation,
    Result,
    ScriptedModel,
    UsageError,
    evaluate_sync,
    load_report,
)
from tests.search.test_auto import scripted
from tests.support.desk import Desk, approving
from tests.support.scripts import Corridor

with_or_without_record = pytest.mark.parametrize("keeps_record", [False, True])


def reloaded(result):
    return Result.from_json(result.to_json())


def is_over(agent, paused, keeps_record, cause):
    """Without a record a second decision is an error. With one, it gives the run as it stands."""
    if keeps_record:
        return agent.resume_sync(reloaded(paused), approving(paused)).checkpoint is None
    with pytest.raises(UsageError, match=cause):
        agent.resume_sync(reloaded(paused), approving(paused))
    return True


@with_or_without_record
@pytest.mark.parametrize("first", [True, False])
def test_a_pause_is_decided_once(tmp_path, keeps_record, first):
    desk = Desk()
    agent = desk.agent(approve="pause", record=tmp_path if keeps_record else None)
    paused = agent.run_sync("bag 1")
    agent.resume_sync(paused, approving(paused, first))
    assert is_over(agent, paused, keeps_record, "already resumed")
    assert len(desk.bags) == first


@with_or_without_record
def test_a_later_message_withdraws_a_pause(tmp_path, keeps_record):
    desk = Desk()
    agent = desk.agent(approve="pause", record=tmp_path if keeps_record else None)
    stale = agent.run_sync("bag 1")
    paused = agent.run_sync("No, bag 2", previous=stale)
    assert is_over(agent, stale, keeps_record, "already withdrawn")
    agent.resume_sync(paused, approving(paused))
    assert desk.bags == [(None, 2)]
    if keeps_record:
        assert sorted(episode.status for episode in load_report(tmp_path).episodes) == ["answered", "withdrawn"]


def test_a_later_message_knows_of_a_write_that_was_approved_meanwhile(tmp_path):
    desk = Desk()
    agent = desk.agent(approve="pause", record=tmp_path)
    paused = agent.run_sync("bag 1")
    agent.resume_sync(paused, approving(paused))
    agent.run_sync("Well?", previous=paused)
    assert "added" in desk.requests[-1].text

    agent = desk.agent(approve="pause")
    paused = agent.run_sync("bag 1")
    agent.resume_sync(paused, approving(paused))
    with pytest.raises(UsageError, match="already resumed"):
        agent.run_sync("Well?", previous=paused)


def test_a_pause_from_a_record_is_not_resumed_without_it(tmp_path):
    paused = Desk().agent(approve="pause", record=tmp_path).run_sync("bag 1")
    for record in (None, tmp_path / "other"):
        with pytest.raises(UsageError, match="kept in a record"):
            Desk().agent(approve="pause", record=record).resume_sync(paused, approving(paused))


def test_adding_a_record_does_not_open_a_decided_pause_again(tmp_path):
    desk = Desk()
    paused = desk.agent(approve="pause").run_sync("bag 1")
    desk.agent(approve="pause").resume_sync(paused, approving(paused))
    with pytest.raises(UsageError, match="already resumed"):
        desk.agent(approve="pause", record=tmp_path).resume_sync(paused, approving(paused))
    assert len(desk.bags) == 1


@with_or_without_record
def test_a_pause_can_be_refused_after_the_agent_has_changed(tmp_path, keeps_record):
    desk = Desk()
    agent = desk.agent(approve="pause", record=tmp_path if keeps_record else None)
    paused = agent.run_sync("bag 1")
    edited = agent.replace(instructions="Be brief.")
    assert edited.resume_sync(paused, approving(paused, "No.")).status == "withdrawn"
    assert is_over(agent, paused, keeps_record, "already withdrawn")
    assert desk.bags == []


@with_or_without_record
def test_a_pause_expires(tmp_path, keeps_record):
    desk = Desk()
    agent = desk.agent(approve="pause", record=tmp_path if keeps_record else None)
    paused = agent.replace(pause_expiry=0.01).run_sync("bag 1")
    time.sleep(0.02)
    result = agent.resume_sync(paused, approving(paused))
    assert (result.status, desk.bags) == ("withdrawn", [])
    assert "in time" in result.error

    paused = agent.replace(pause_expiry=60).run_sync("bag 1")
    assert agent.resume_sync(paused, approving(paused)).answer == "Done."


def test_a_refusal_after_a_crash_stops_the_approved_calls_that_had_not_begun(tmp_path):
    class Crash(BaseException):
        pass

    def crash(event):
        if event.kind == "tool_call":
            raise Crash

    desk = Desk()
    agent = desk.agent(approve="pause", record=tmp_path)
    paused = agent.run_sync("bag 1 bag 2")
    with pytest.raises(Crash):
        agent.resume_sync(paused, approving(paused), on_event=crash)
    assert agent.resume_sync(paused, approving(paused, False)).status == "withdrawn"
    agent.resume_sync(paused, approving(paused))
    assert desk.bags == [(None, 1)]


def ordering(made, approve):
    def order(
        cents: Annotated[int, AfterValidator(lambda euros: euros * 100)],
        tax: Decimal,
        receipt: str = Field(default_factory=lambda: uuid.uuid4().hex),
    ):
        made.append({"cents": cents, "tax": float(tax), "receipt": receipt})

    def tip(euros: int, receipt: str = Field(default_factory=lambda: uuid.uuid4().hex)):
        made.append({"euros": euros, "receipt": receipt})

    calls = [Call("order", {"cents": 5, "tax": 1.1, "receipt": "r"}), Call("tip", {"euros": 1})]
    return Agent(scripted([*calls, Call("order", {"cents": 5, "tax": 1.1})]), [order, tip], "act", approve=approve)


@pytest.mark.parametrize("pauses", [False, True])
def test_a_call_runs_with_the_values_that_its_approver_saw_or_not_at_all(pauses):
    made = []
    shown = []
    agent = ordering(made, "pause" if pauses else lambda call: shown.append(call) or True)
    result = agent.run_sync("Go.")
    if pauses:
        shown = reloaded(result).pending
        result = agent.resume_sync(reloaded(result), approving(result))
    assert shown[0].args == {"cents": 500, "tax": 1.1, "receipt": "r"}
    assert made == [call.args for call in shown[:2]]
    assert "no longer give the values that were approved" in result.steps[0].calls[2].observation


@pytest.mark.parametrize("pauses", [False, True])
def test_an_approver_corrects_some_arguments_and_the_model_is_told(pauses):
    desk = Desk()
    agent = desk.agent(approve="pause" if pauses else lambda call: {"count": "2"})
    result = agent.run_sync("bag 9")
    if pauses:
        agent.resume_sync(result, approving(result, {"count": "2"}))
    assert desk.bags == [(None, 2)]
    assert 'approved it as add_bags({"count": 2})' in desk.requests[-1].text


@pytest.mark.parametrize("correction", [{}, {"count": "many"}, {"args": {"count": 2}}, {"context": "staff"}])
def test_a_correction_that_does_not_fit_decides_nothing(correction):
    desk = Desk()
    agent = desk.agent(approve="pause")
    paused = agent.run_sync("bag 9")
    with pytest.raises(UsageError, match="does not fit"):
        agent.resume_sync(paused, approving(paused, correction))
    assert desk.agent(approve=lambda call: correction).run_sync("bag 9").status == "error"
    agent.resume_sync(paused, approving(paused))
    assert desk.bags == [(None, 9)]


def test_a_correction_that_a_validator_would_change_is_refused():
    agent = ordering([], "pause")
    paused = agent.run_sync("Go.")
    with pytest.raises(UsageError, match="would get cents as 30000"):
        agent.resume_sync(paused, approving(paused) | {paused.pending[0].id: {"cents": 300}})


def test_an_approver_function_leaves_some_calls_to_a_person_and_is_asked_once():
    asked = []

    def approve(call):
        asked.append(call.args["count"])
        return call.args["count"] < 5 or "pause"

    desk = Desk()
    paused = desk.agent(approve=approve).run_sync("bag 1 bag 9 bag 2")
    assert [call.args for call in paused.pending] == [{"count": 9, "size": "small"}]
    assert desk.agent(approve=approve).resume_sync(reloaded(paused), approving(paused)).answer == "Done."
    assert asked == [count for _, count in desk.bags] == [1, 9, 2]


def test_an_approver_function_is_not_asked_again_when_an_environment_is_rebuilt():
    verdicts = [True, "pause"]
    model = scripted("Action: right", "Action: right")
    agent = Agent(model, [], "act", environment=Corridor, approve=lambda call: verdicts.pop(0))
    paused = agent.run_sync("Go.")
    assert agent.resume_sync(reloaded(paused), approving(paused)).last.success


def test_an_evaluation_waits_for_nobody_and_a_saved_question_cannot_wait(tmp_path):
    desk = Desk()
    agent = desk.agent(approve=lambda call: "pause")
    assert agent.run_sync("bag 1", out=tmp_path / "saved").status == "error"
    evaluate_sync(agent, [("bag 2", "Done.")], allow_writes=True, out=tmp_path / "run")
    assert desk.bags == [(None, 2)]


def test_a_replay_that_diverges_stops():
    class Changing(Environment):
        async def reset(self):
            return Observation(uuid.uuid4().hex)

        async def step(self, action):
            raise AssertionError("It must not act.")

    agent = Agent(ScriptedModel(lambda request: "Action: open"), [], "act", environment=Changing, approve="pause")
    paused = agent.run_sync("Go.")
    result = agent.resume_sync(paused, approving(paused))
    assert result.status == "error"
    assert "replay differs" in result.error


class Plot(BaseModel, extra="forbid"):
    area: int = Field(validation_alias="square_metres", serialization_alias="m2")

    @computed_field
    def is_large(self) -> bool:
        return self.area > 100


def test_a_typed_answer_with_aliases_comes_back_from_json():
    result = Agent(ScriptedModel('Final Answer: {"square_metres": 40}'), output_type=Plot).run_sync("How large?")
    assert Result.from_json(result.to_json(), Plot).answer == result.answer
    assert reloaded(result).answer == {"m2": 40, "is_large": False}

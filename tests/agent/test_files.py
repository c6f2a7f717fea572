"""Images and PDFs in a live agent's questions and results."""

import json
import stat
from dataclasses import dataclass

import pytest
from pydantic import BaseModel

from forestep import (
    Agent,
    Call,
    ContextOverflow,
    Environment,
    File,
    Observation,
    Result,
    ScriptedModel,
    UsageError,
    tool,
)
from forestep.runs.reader import RunReader
from tests.support.pictures import DENT, INVOICE, SCRATCH, blind, png, recognise, refusing_images, shown


@tool(read_only=True)
def photograph() -> File:
    return SCRATCH


def refund() -> str:
    return "Refunded."


def clerk(request):
    """Takes a photograph, refunds, and then names the last file that it can see."""
    if "Refunded." in request.text:
        return recognise(request)
    return Call("refund" if "scratch.png" in request.text else "photograph", {})


@pytest.mark.parametrize(("native", "options"), [(True, {}), (False, {}), (False, {"compact_prompt": True})])
async def test_each_file_comes_in_the_message_that_it_belongs_to(tmp_path, native, options):
    (tmp_path / "dent.png").write_bytes(DENT.data)
    model = ScriptedModel([Call("photograph", {}), "Final Answer: done"], native_tools=native)
    result = await Agent(model, [photograph], "act", **options).run("Look.", files=[tmp_path / "dent.png", INVOICE])
    asked, observed = [message for message in model.requests[-1].messages if message.files]
    assert (asked.role, asked.files) == ("user", (DENT, INVOICE))
    assert asked.content.endswith("Look.")
    assert (observed.role, observed.files) == ("tool" if native else "user", (SCRATCH,))
    assert "dent.png" not in model.requests[-1].text
    assert result.to_dict()["steps"][0]["calls"][0]["files"][0]["name"] == "scratch.png"


class Page(BaseModel):
    scan: File


@dataclass
class Finding:
    scan: File


@pytest.mark.parametrize(
    "returned",
    [
        ["Found:", DENT, DENT],
        {"pages": [{"scan": DENT}]},
        Page(scan=DENT),
        Finding(DENT),
        [Finding(DENT)],
        iter([DENT]),
    ],
)
async def test_a_file_is_found_anywhere_in_a_result(returned):
    model = ScriptedModel(["Action: find()", "Final Answer: done"])
    result = await Agent(model, [tool(lambda: returned, name="find")], "act").run("Look.")
    assert shown(model.requests[-1]) == [DENT]
    assert str(DENT) in result.steps[0].calls[0].observation


async def test_files_past_the_limit_are_named_and_do_not_fail_a_call_that_ran():
    scan = tool(lambda: [File(data=png(seed)) for seed in range(21)], name="scan")
    result = await Agent(ScriptedModel(["Action: scan()", "Final Answer: done"]), [scan], "act").run("Scan.")
    (call,) = result.steps[0].calls
    assert len(call.files) == 20
    assert not call.failed
    assert "is left out" in call.observation


async def test_an_environment_shows_files_and_a_tool_beside_it_only_its_own():
    class Garage(Environment):
        async def reset(self):
            return Observation("A car.", files=[DENT])

        async def step(self, action):
            return Observation("Its bill.", files=[INVOICE])

    model = ScriptedModel(['Action: command("pay")', "Action: refund()", "Final Answer: done"])
    await Agent(model, [refund], "act", environment=Garage).run("Look.")
    assert shown(model.requests[-1]) == [DENT, INVOICE]


async def test_a_changing_picture_is_no_loop_and_old_ones_go_first_when_the_prompt_is_too_long():
    frames = iter(range(9))

    def reply(request):
        if len(shown(request)) > 3:
            return ContextOverflow("Too many images.")
        if request.purpose == "summary":
            return "The screen kept changing."
        seen.append(shown(request))
        return "Action: screen()" if len(seen) < 7 else "Final Answer: done"

    seen = []
    screen = tool(lambda: File(data=png(10 + next(frames))), name="screen", read_only=True)
    result = await Agent(ScriptedModel(reply), [screen], "act").run("Watch.", files=DENT)
    assert result.answer == "done"
    assert (seen[-1][0], seen[-1][-1]) == (DENT, File(data=png(15)))


async def test_the_critic_sees_what_the_agent_saw():
    model = ScriptedModel(["Action: photograph()", "Final Answer: done", "Verdict: correct"])
    await Agent(model, [photograph], "act+reflexion:feedback=judge").run("Look.", files=[DENT])
    assert model.requests[-1].purpose == "verify"
    assert shown(model.requests[-1]) == [DENT, SCRATCH]


@pytest.mark.parametrize("make_model", [blind, refusing_images])
async def test_a_model_that_cannot_see_refuses_a_questions_file_and_is_told_of_any_other(make_model, tmp_path):
    with pytest.raises(UsageError, match=r"cannot read (images, such as|the image) dent\.png"):
        await Agent(make_model(recognise)).run("Look.", files=[DENT])

    earlier = await Agent(ScriptedModel(recognise)).run("Look.", files=[DENT])
    agent = Agent(make_model(clerk), [photograph, refund], "act", record=tmp_path)
    assert (await agent.run("Refund it.", previous=earlier)).answer == "nothing"
    with RunReader(tmp_path) as run:
        request, _ = run.model_calls(run.outcomes()[0].id)[-1]
    assert request.text.count("An image was attached, which you cannot see.") == 2


@pytest.mark.parametrize(("before", "after"), [(refusing_images, ScriptedModel), (ScriptedModel, blind)])
async def test_a_pause_is_replayed_whatever_the_model_can_see_by_then(before, after):
    def agent(make_model):
        return Agent(make_model(clerk), [photograph, refund], "act", approve="pause")

    paused = await agent(before).run("Refund it.")
    result = await agent(after).resume(Result.from_json(paused.to_json()), {paused.pending[0].id: True})
    assert result.answer == ("nothing" if after is blind else "scratch")
    assert result.usage.calls == 3


async def test_a_write_is_not_lost_when_the_questions_file_is_refused_only_after_it():
    paused = await Agent(ScriptedModel(clerk), [photograph, refund], "act", approve="pause").run("Go.", files=[DENT])
    later = Agent(refusing_images(clerk), [photograph, refund], "act", approve="pause")
    result = await later.resume(paused, {paused.pending[0].id: True})
    assert result.status == "service_error"
    assert "cannot read the image" in result.error
    assert result.steps[-1].calls[0].observation == "Refunded."


@pytest.mark.parametrize("is_recorded", [False, True])
async def test_files_survive_a_pause_without_their_originals(tmp_path, is_recorded):
    def agent(script):
        record = tmp_path / "record" if is_recorded else None
        return Agent(ScriptedModel(script), [photograph, refund], "act", approve="pause", record=record)

    (tmp_path / "dent.png").write_bytes(DENT.data)
    paused = await agent(clerk).run("Refund it.", files=[tmp_path / "dent.png", DENT])
    (tmp_path / "dent.png").unlink()
    text = paused.to_json()
    assert text.count(DENT.base64) == text.count(SCRATCH.base64) == 1
    assert json.loads(text)["format"] == 4
    if is_recorded:
        text = next(tmp_path.glob("record/pauses/waiting/*.json")).read_text()

    later = agent(["Final Answer: done"])
    assert (await later.resume(Result.from_json(text), {paused.pending[0].id: True})).answer == "done"
    assert [file.data for file in shown(later.model.requests[0])] == [DENT.data, DENT.data, SCRATCH.data]


async def test_a_record_holds_each_file_once_and_privately_until_its_last_session_is_deleted(tmp_path):
    def agent():
        return Agent(ScriptedModel(clerk), [photograph, refund], "act", approve="pause", record=tmp_path)

    def copies(file):
        stored = b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
        return stored.count(file.data) + stored.count(file.base64.encode())

    for session in ("ana", "ben"):
        paused = await agent().run("Refund it.", files=[DENT], session=session)
        await agent().resume(paused, {paused.pending[0].id: True})
    await agent().run("", files=[INVOICE], session="ana")
    assert (await agent().run("And?", session="ana")).answer == "invoice"
    assert [copies(file) for file in (DENT, SCRATCH, INVOICE)] == [1, 1, 1]
    assert stat.S_IMODE((tmp_path / "files.sqlite").stat().st_mode) == 0o600

    await agent().delete_session("ana")
    assert [copies(file) for file in (DENT, SCRATCH, INVOICE)] == [1, 1, 0]
    assert (await agent().run("And?", session="ben")).answer == "scratch"
    await agent().delete_session("ben")
    assert [copies(file) for file in (DENT, SCRATCH, INVOICE)] == [0, 0, 0]


async def test_a_saved_question_is_another_one_with_another_file(tmp_path):
    agent = Agent(ScriptedModel(recognise))
    answers = [(await agent.run("What is it?", files=[file], out=tmp_path)).answer for file in (DENT, SCRATCH)]
    assert answers == ["dent", "scratch"]
    again = await Agent(ScriptedModel([])).run("What is it?", files=[DENT], out=tmp_path)
    assert again.graph[0].files[0].data == DENT.data

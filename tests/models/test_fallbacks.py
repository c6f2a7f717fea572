"""Other models take over in an outage, and the result says so."""

import json

import pytest

from forestep import Agent, Call, File, Result, ScriptedModel, ServiceError, UsageError, evaluate, load_model, tool
from forestep.models.session import BRIEF_ATTEMPTS
from tests.support.cli import forestep
from tests.support.server import DROP, MockServer, error
from tests.support.services import SEAL, Anthropic, Chat, Responses
from tests.support.streams import streamed
from tests.support.tools import add

DOWN = error(503, "Down for repairs.")
ADDING = ("add", {"a": 1, "b": 2})
CHAT = Chat()


@pytest.fixture
def spare():
    with MockServer() as running:
        yield running


def backed(spare, tools=(add,), **options):
    return Agent("openai:m", tools, "act", fallback_models=[load_model("openai:spare", base_url=spare.url)], **options)


@pytest.mark.parametrize(
    ("outage", "attempts"),
    [
        (DOWN, BRIEF_ATTEMPTS),
        (DROP, BRIEF_ATTEMPTS),
        (error(429, "Later.", {"retry-after": "60"}), 1),
        (error(429, "Pay up.", code="insufficient_quota"), 1),
        (error(400, "Your credit balance is too low."), 1),
        (error(403, "The security token has expired.", code="ExpiredTokenException"), 1),
        (error(404, "The model is gone.", code="model_not_found"), 1),
    ],
)
async def test_a_fallback_keeps_the_run_and_the_next_run_tries_its_own_model_again(server, spare, outage, attempts):
    server.script = [*[outage] * attempts, CHAT.says("4")]
    spare.script = [CHAT.says("", ADDING), CHAT.says("3")]
    agent, events = backed(spare), []
    result = await agent.run("1+2?", on_event=events.append)
    assert (result.answer, result.model, result.usage.calls) == ("3", "openai:spare", 2)
    assert Result.from_json(result.to_json()).model == "openai:spare"
    assert [event.text for event in events if event.kind == "notice"][-1].endswith("Trying openai:spare.")
    assert spare.requests[0] | {"model": "m"} == server.requests[0]
    assert (await agent.run("2+2?")).model == "openai:m"


@pytest.mark.parametrize("fault", [error(400, "Bad field."), error(400, "Too long.", code="context_length_exceeded")])
async def test_a_refused_request_is_no_outage(server, spare, fault):
    server.script = lambda body: fault
    assert (await backed(spare).run("1+2?")).answer is None
    assert spare.requests == []


async def test_the_error_names_every_model_that_failed(server, spare):
    server.script = lambda body: DOWN
    spare.script = [error(404, "No such model.")]
    result = await backed(spare).run("1+2?")
    assert result.status == "service_error"
    assert "Down for repairs" in result.error
    assert "No such model" in result.error


async def test_a_broken_fallback_costs_the_own_model_none_of_its_attempts(server, spare):
    server.script = [*[DOWN] * (BRIEF_ATTEMPTS + 2), CHAT.says("3")]
    spare.script = [error(401, "Wrong key.")]
    assert (await backed(spare).run("1+2?")).model == "openai:m"


async def test_a_fallback_that_refuses_tools_is_asked_in_text(server, spare):
    server.script = lambda body: DOWN
    spare.script = lambda body: (
        error(400, "It does not support tools") if "tools" in body else CHAT.says("Final Answer: 3")
    )
    assert (await backed(spare).run("1+2?")).answer == "3"


async def test_each_model_gets_back_only_its_own_sealed_reasoning(server, spare):
    responses, claude = Responses(), Anthropic()
    server.script = [responses.says("Adding.", ADDING), *[DOWN] * BRIEF_ATTEMPTS, responses.says("3")]
    spare.script = [claude.says("", ADDING), *[DOWN] * BRIEF_ATTEMPTS]
    agent = Agent(responses.model(), [add], "act", fallback_models=[claude.model(base_url=spare.origin)])
    assert (await agent.run("1+2?")).model == "openai:m"
    assert "Adding." in json.dumps(spare.requests[0])
    assert [json.dumps(body).count(SEAL) for body in (*spare.requests[:2], server.requests[-1])] == [0, 1, 1]


async def test_a_fallback_s_write_is_resumed_once_after_the_outage_has_ended(server, spare):
    paid = []

    @tool
    def pay(amount: int) -> str:
        paid.append(amount)
        return "Paid."

    server.script = [*[DOWN] * BRIEF_ATTEMPTS, CHAT.says("Done.")]
    spare.script = [CHAT.says("", ("pay", {"amount": 5}))]
    paused = await backed(spare, [pay], approve="pause").run("Pay 5.")
    result = await Agent("openai:m", [pay], "act", approve="pause").resume(
        Result.from_json(paused.to_json()), {"c0": True}
    )
    assert (paused.model, result.model, paid) == ("openai:spare", "openai:m", [5])


async def test_an_answer_that_was_partly_shown_is_not_finished_by_another(server, spare):
    broken = streamed(CHAT.says("", ("final_answer", {"answer": "The parcel left the depot on Monday."})))
    broken.events[-4:] = [DROP]
    server.script = [broken]
    events = [event async for event in backed(spare).stream("Where is it?")]
    assert "incomplete" in events[-1].result.error
    assert spare.requests == []


async def test_a_fallback_without_native_calls_makes_the_agent_write_text(server):
    server.script = lambda body: DOWN
    plain = ScriptedModel(["Action: add(1, 2)", "Final Answer: 3"])
    assert (await Agent("openai:m", [add], "act", fallback_models=[plain]).run("1+2?")).answer == "3"
    assert "tools" not in server.requests[0]
    with pytest.raises(UsageError, match="no native tool calls"):
        Agent("openai:m", [add], fallback_models=[plain], tool_calls="native")


async def test_a_fallback_that_cannot_see_a_file_is_passed_over(server, spare):
    server.script = lambda body: DOWN
    spare.script = [CHAT.says("A receipt.")]
    agent = Agent("openai:m", fallback_models=["ollama:blind", load_model("openai:spare", base_url=spare.url)])
    assert (await agent.run("What is this?", files=[File(data=b"%PDF-1.4")])).model == "openai:spare"
    assert {path for path, _ in server.envelopes} == {"/v1/chat/completions"}


async def test_an_evaluation_measures_only_the_named_model(tmp_path):
    def down(request):
        raise ServiceError("Down.")

    other = ScriptedModel([Call("final_answer", {"answer": "3"})])
    agent = Agent(ScriptedModel(down), fallback_models=[other])
    await evaluate(agent, [{"question": "1+2?", "answer": "3"}], out=tmp_path)
    assert other.requests == []
    assert (await agent.run("1+2?")).status != "service_error"


def test_a_limit_on_cost_needs_the_fallback_s_price_too():
    with pytest.raises(UsageError, match="price of ollama:m is unknown"):
        Agent(load_model("openai:gpt-4o", api_key="x"), fallback_models=["ollama:m"], max_cost=1)


@pytest.mark.parametrize("wrong", ["openai:m", [None], ["m"]])
def test_wrong_fallbacks_are_refused(server, wrong):
    with pytest.raises(UsageError):
        Agent("openai:m", fallback_models=wrong)


def test_a_file_keeps_a_fallback_s_options_but_not_its_key(server, spare, tmp_path, monkeypatch):
    from forestep.agent_file.saving import save_agent

    monkeypatch.setenv("SPARE_API_KEY", key := "sk-spare-0123456789abcdef")
    fallback = load_model("openai:spare", base_url=spare.url, api_key=key)
    file = save_agent(Agent("openai:m", fallback_models=["gemini:m", fallback]), tmp_path)
    assert key not in file.read_text()
    server.script = lambda body: DOWN
    spare.script = [CHAT.says("3")]
    assert Agent.from_file(file).run_sync("1+2?").model == "openai:spare"
    assert spare.envelopes[0][1]["authorization"] == f"Bearer {key}"


def test_the_flag_names_a_fallback_and_a_saved_run_remembers_it(server, tmp_path):
    server.script = lambda body: DOWN if body["model"] == "m" else CHAT.says("3")
    for _ in range(2):
        ran = forestep("run", "1+2?", "-m", "openai:m", "--fallback-model", "vllm:spare", "--json", "--out", tmp_path)
        assert json.loads(ran.stdout)["model"] == "vllm:spare"

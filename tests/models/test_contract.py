"""What every provider behind HTTP must do."""

import json
import pickle

import pytest

from forestep import Agent
from forestep.core import secrets
from forestep.core.errors import ServiceError
from forestep.core.model import Message, NativeCall, Request
from tests.support.server import DROP_MIDWAY, Response
from tests.support.services import SEAL, SERVICES
from tests.support.tools import add

HELLO = Request((Message("user", "Hello."),))
KEY = "sk-contract-0123456789"


@pytest.fixture(params=SERVICES, ids=lambda service: type(service).__name__)
def service(request, server):
    return request.param


async def test_reply_has_its_text_and_its_counts(service, server):
    server.script = [service.says("Héllo.")]
    reply = await service.model(max_tokens=77).generate(HELLO)
    assert reply.text == "Héllo."
    assert reply.calls == ()
    assert reply.cut_off is False
    assert reply.usage.input_tokens == 100
    assert reply.usage.output_tokens == 10
    assert reply.usage.cached_tokens == service.cached
    assert reply.usage.dollars is None
    assert server.envelopes[0][0] == service.path
    assert service.cap(server.requests[0]) == 77


async def test_calls_go_back_with_their_results_and_the_model_s_reasoning(service, server):
    first, second = {"a": 1, "b": 2}, {"a": 3, "b": 4}
    server.script = [
        service.says("Adding.", ("add", first), ("add", second)),
        service.says("", ("add", {"a": 3, "b": 7})),
        service.says("", ("final_answer", {"answer": "10"})),
    ]
    assert (await Agent(service.model(), [add], strategy="act").run("1+2+3+4?")).answer == "10"
    last = server.requests[-1]
    assert service.results(last) == [("add", first, "3"), ("add", second, "7"), ("add", {"a": 3, "b": 7}, "10")]
    assert service.seal(last) == SEAL
    assert json.dumps(last).count("Adding.") == 1


@pytest.mark.parametrize("author", SERVICES[:3], ids=lambda service: type(service).__name__)
async def test_turn_written_by_another_service_can_be_continued(service, author, server):
    server.script = [author.says("Adding.", ("add", {"a": 1})), service.says("Done.")]
    raw = (await author.model().generate(HELLO)).raw
    turn = Message("assistant", "", (NativeCall("k", "add", '{"a": 1}'),), raw=raw)
    await service.model().generate(Request((*HELLO.messages, turn, Message("tool", "1", call_id="k"))))
    assert service.results(server.requests[-1]) == [("add", {"a": 1}, "1")]
    assert "blocks" not in json.dumps(server.requests[-1])


async def test_calls_written_as_text_end_before_an_invented_observation(service, server):
    server.script = [service.says("Action: add(1, 2)\nObservation: 99"), service.says("Final Answer: 3")]
    result = await Agent(service.model(), [add], tool_calls="text").run("1+2?")
    assert result.answer == "3"
    assert result.steps[0].calls[0].observation == "3"
    assert "Observation: 99" not in json.dumps(server.requests[-1])


async def test_refused_tools_become_text(service, server):
    refusal = service.error(400, "m does not support tools")
    server.script = lambda body: refusal if "tools" in body else service.says("Final Answer: 3")
    assert (await Agent(service.model(), [add]).run("1+2?")).answer == "3"


async def test_reply_that_ran_out_of_room_is_marked(service, server):
    server.script = [service.says("The ans", cut=True), service.says("", cut=True)]
    assert [(await service.model().generate(HELLO)).cut_off for _ in range(2)] == [True, True]


async def test_overflow_shortens_the_history(service, server):
    def page() -> str:
        return "x" * 7000

    server.script = [service.says("", ("page", {})), service.overflow, service.says("Done.")]
    assert (await Agent(service.model(), [page]).run("Read.")).answer == "Done."
    assert "characters cut" in service.results(server.requests[-1])[0][2]


async def test_failures_say_whether_to_try_again_and_whether_to_slow_down(service, server):
    faults = [
        (service.error(429, "Slow down."), True, True),
        (service.error(529, "Overloaded."), True, True),
        (service.error(503, "Busy."), True, False),
        (service.error(404, "No such model."), False, False),
        *((odd, True, False) for odd in (DROP_MIDWAY, Response(b"<html>"), Response({}), Response([]), Response(None))),
    ]
    async with service.model() as model:
        for fault, transient, rate_limited in faults:
            server.script = [fault]
            with pytest.raises(ServiceError) as raised:
                await model.generate(HELLO)
            assert raised.value.transient == transient
            assert raised.value.rate_limited == rate_limited
    assert len(server.requests) == len(faults)


async def test_only_the_provider_s_own_key_is_sent(service, server, monkeypatch):
    for name in ("OPENAI_ORG_ID", "OPENAI_PROJECT_ID", *(other.key_variable for other in SERVICES)):
        monkeypatch.setenv(name, f"value-of-{name}")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "x-gateway: value-of-OPENAI_CUSTOM_HEADERS")
    server.script = [service.says("Hi.")]
    await service.model().generate(HELLO)
    headers = server.envelopes[0][1]
    assert f"value-of-{service.key_variable}" in str(headers)
    owners = {value.partition("value-of-")[2].partition("_")[0] for value in headers.values() if "value-of-" in value}
    assert owners == {service.key_variable.partition("_")[0]}


async def test_model_in_use_can_be_pickled_and_its_copy_hides_the_key(service, server, monkeypatch):
    async with service.model(api_key=KEY) as model:
        pickled = pickle.dumps(model)
    monkeypatch.setattr(secrets, "_keys_by_ending", {})  # As in another process.
    copy = pickle.loads(pickled)
    server.script = [service.error(401, f"Wrong key {KEY}.")]
    result = await Agent(copy).run("One?")
    assert KEY in str(server.envelopes[0][1])
    assert "Wrong key [key hidden]" in result.error
    assert KEY not in repr((result, copy, copy.settings))

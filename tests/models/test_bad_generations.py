"""What every provider does with a reply that went wrong: the model's fault is a rejected step, and no outage."""

import json

import jsonschema
import pytest

from forestep import Agent
from tests.support.server import Response, error
from tests.support.services import SERVICES, Chat
from tests.support.streams import streamed
from tests.support.tools import add

CALL = '{"name": "add", "arguments": {"a": 1, "b": 2}}'


@pytest.fixture(params=SERVICES, ids=lambda service: type(service).__name__)
def service(request, server):
    return request.param


def ended_by(reason, response):
    body = response.body
    if "choices" in body:
        body["choices"][0]["finish_reason"] = reason
    elif "output" in body:
        body["incomplete_details"] = {"reason": reason}
    else:
        body["stop_reason" if "stop_reason" in body else "done_reason"] = reason
    return response


def kinds(result):
    return [step.kind for step in result.steps]


async def test_a_call_left_in_the_text_runs_and_goes_back_as_a_real_one(service, server):
    server.script = [service.says(f"<|python_tag|>{CALL}"), service.says("3")]
    assert (await Agent(service.model(), [add], "act").run("1+2?")).answer == "3"
    assert service.results(server.requests[-1]) == [("add", {"a": 1, "b": 2}, "3")]
    assert "python_tag" not in json.dumps(server.requests[-1])


@pytest.mark.parametrize(
    "failure",
    [
        lambda service: service.says(""),
        lambda service: service.error(400, "Tool call validation failed: tools not supported [tool_use_failed]"),
        lambda service: service.error(500, "error parsing tool call: raw='{', err=unexpected end of JSON input"),
        lambda service: ended_by("function_call_filter: MALFORMED_FUNCTION_CALL", service.says("")),
        lambda service: ended_by("a_reason_of_next_year", service.says("The answer is 1")),
    ],
)
async def test_a_failed_generation_is_counted_and_asked_for_differently(service, server, failure):
    server.script = [failure(service), service.says("3")]
    result = await Agent(service.model(), [add], "act").run("1+2?")
    assert kinds(result) == ["rejected", "answer"]
    assert result.usage.calls == 2
    assert result.usage.tokens > 110
    assert "That reply could not be used" in json.dumps(server.requests[1])
    assert "tools" in server.requests[1]


async def test_the_model_is_shown_the_call_that_groq_refused(server):
    server.script = [error(400, "No good.", code="tool_use_failed", failed_generation="add(1,"), Chat().says("3")]
    result = await Agent("openai:m", [add], "act").run("1+2?")
    assert result.steps[0].text == "add(1,"


@pytest.mark.parametrize("text", ["", "The answer is"])
async def test_a_content_filter_is_not_retried(service, server, text):
    server.script = lambda body: ended_by("content_filter", service.says(text))
    result = await Agent(service.model(), [add]).run("1+2?")
    assert "content filter" in result.error
    assert len(server.requests) == 1


async def test_a_filter_in_a_stream_is_not_retried(server):
    reply = streamed(Chat().says(""))
    reply.events.insert(1, {"error": {"message": "Filtered.", "code": "content_filter"}})
    server.script = lambda body: reply
    events = [event async for event in Agent("openai:m", [add]).stream("1+2?")]
    assert events[-1].result.status == "service_error"
    assert len(server.requests) == 1


async def test_a_reply_that_the_service_broke_off_is_asked_for_again(service, server):
    server.script = [ended_by("error", service.says("The answer is 1")), service.says("3")]
    result = await Agent(service.model(), [add], "act").run("1+2?")
    assert kinds(result) == ["answer"]
    assert server.requests[0] == server.requests[1]


async def test_an_empty_reply_that_cost_nothing_is_the_services_doing(server):
    server.script = [Response({"choices": [{"message": {"content": ""}}]}), Chat().says("3")]
    assert kinds(await Agent("openai:m", [add], "act").run("1+2?")) == ["answer"]


@pytest.mark.parametrize("policy", ["react", "preact:history=0"])
async def test_replayed_calls_satisfy_the_schema_that_is_sent(service, server, policy):
    predicted = {"a": 1, "b": 2, "predictions": [{"outcome": "3", "plan": "answer"}]}
    server.script = [service.says("Adding.", ("add", predicted), ("add", {"a": 3, "b": 4})), service.says("3")]
    await Agent(service.model(), [add], policy).run("1+2?")
    offered = server.requests[-1]["tools"][0]
    schema = offered.get("input_schema") or offered.get("function", offered)["parameters"]
    first, second = service.results(server.requests[-1])
    if policy != "react":  # There, predictions are an argument that add does not have.
        jsonschema.validate(first[1], schema)
    jsonschema.validate(second[1], schema)

import asyncio

import pytest

from forestep import Agent, load_model
from forestep.models.session import ATTEMPTS
from tests.support.server import DROP, DROP_MIDWAY, Response, call, error, hang_for, says
from tests.support.services import Responses
from tests.support.tools import add


@pytest.mark.parametrize(
    "fault",
    [
        error(429, "Slow down."),
        error(500, "Oops."),
        Response(b"<html>Bad gateway</html>", 502),
        Response(b"<html>Sign in</html>"),
        Response({"choices": []}),
        Response({"error": {"message": "Upstream failed.", "code": 503}}),
        Response({"choices": [{"message": {"content": None}}]}),
        DROP,
        DROP_MIDWAY,
    ],
)
def test_passing_fault_is_retried_a_bounded_number_of_times(server, fault):
    server.script = [fault, fault, says("Final Answer: 1")]
    assert Agent("openai:m").run_sync("One?").answer == "1"
    server.requests.clear()
    server.script = lambda body: fault
    result = Agent("openai:m").run_sync("One?")
    assert result.status == "service_error"
    assert len(server.requests) == ATTEMPTS
    assert "\n" not in result.error


async def test_silent_server_is_given_up_on(server):
    hang = hang_for(101)
    server.script = lambda body: hang(body) if len(server.requests) == 1 else says("Final Answer: 1")
    events = []
    result = await Agent(load_model("openai:m", timeout=100)).run("One?", on_event=events.append)
    assert result.answer == "1"
    assert ["no reply within 100 seconds" in event.text for event in events if event.kind == "notice"] == [True]


@pytest.mark.parametrize(
    ("headers", "wait"),
    [
        ({"retry-after": "0.2"}, "0.2"),
        ({"retry-after-ms": "100"}, "0.1"),
        ({"retry-after": "Mon, 01 Jan 2001 00:00:00 GMT"}, "0.0"),
    ],
)
def test_retry_after_is_heeded(server, headers, wait):
    server.script = [error(429, "Slow down.", headers), says("Final Answer: 1")]
    events = []
    Agent("openai:m").run_sync("One?", on_event=events.append)
    assert f"Trying again in {wait} seconds" in next(event.text for event in events if event.kind == "notice")


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (error(401, "Incorrect key sk-secret-0123456789."), "Check the API key"),
        (error(404, "No such model.", code="model_not_found"), "Check the model's name"),
        (error(429, "Pay up.", code="insufficient_quota"), "Pay up"),
        (error(429, "Later.", {"retry-after": "86400"}), "86,400 seconds"),
        (Response([{"error": {"message": "Bad field."}}], 400), "Bad field"),
    ],
)
def test_lasting_fault_is_not_retried(server, monkeypatch, fault, cause):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-secret-0123456789")
    server.script = [fault]
    result = Agent("openai:m", [add]).run_sync("One?")
    assert result.status == "service_error"
    assert len(server.requests) == 1
    assert cause in result.error
    assert "sk-secret" not in result.error


def test_refused_fields_are_left_out_and_remembered(server):
    def reply(body):
        for field in ("tools", "stop", "temperature", "n", "max_completion_tokens"):
            if field in body:
                return error(400, f"Unsupported parameter: '{field}' is not supported with this model.", param=field)
        if body["messages"][-1]["content"] == "Observation: 3":
            return says("Final Answer: 3")
        return says("Action: add(1, 2)\nObservation: 99")

    server.script = reply
    agent = Agent(load_model("openai:m", max_tokens=50), [add])
    assert agent.run_sync("1+2?").answer == "3"
    server.requests.clear()
    assert agent.run_sync("1+2?").answer == "3"
    assert [sorted(body) for body in server.requests] == [["max_tokens", "messages", "model"]] * 2


@pytest.mark.parametrize(
    "refusal",
    [
        error(500, "tools param requires --jinja flag"),
        error(400, '"auto" tool choice requires --enable-auto-tool-choice to be set'),
        error(400, "tiny:latest does not support tools"),
    ],
)
def test_server_without_native_tools_gets_text(server, refusal):
    server.script = [refusal, says("Final Answer: 1")]
    assert Agent("openai:m", [add]).run_sync("One?").answer == "1"
    assert "Action:" in server.requests[1]["messages"][0]["content"]


@pytest.mark.parametrize(
    "overflow",
    [
        error(400, "Too many.", code="context_length_exceeded"),
        error(400, "Too many.", type="exceed_context_size_error"),
        error(400, "This model's maximum context length is 4096 tokens, tools included.", code=400),
    ],
)
def test_overflow_is_recognised_in_each_server_s_words(server, overflow):
    def page() -> str:
        return "x" * 7000

    server.script = [says(None, call("page", {})), overflow, says("Done.")]
    assert Agent("openai:m", [page]).run_sync("Read.").answer == "Done."
    assert "characters cut" in server.requests[2]["messages"][-1]["content"]


@pytest.mark.parametrize(("supported", "answer"), [(False, "from text"), (True, "from native")])
def test_llama_server_that_drops_tools_silently_is_noticed(server, supported, answer):
    native = says("from native")
    native.body["timings"] = {}
    server.script = [
        native,
        Response({"chat_template_caps": {"supports_tools": supported}}),
        says("Final Answer: from text"),
    ]
    assert Agent("openai:m", [add]).run_sync("One?").answer == answer
    assert server.requests[1] == "/props"


USE_RESPONSES = error(
    400,
    "Function tools with reasoning_effort are not supported in /v1/chat/completions. Please use /v1/responses instead.",
    param="reasoning_effort",
)


def test_responses_api_is_taken_when_chat_points_to_it(server):
    server.script = lambda body: USE_RESPONSES if "messages" in body else Responses().says("3")
    agent = Agent(load_model("openai:m", effort="high"), [add])

    async def together():
        return await asyncio.gather(agent.run("1+2?"), agent.run("2+1?"))

    assert [result.answer for result in asyncio.run(together())] == ["3", "3"]
    server.requests.clear()
    agent.run_sync("1+2?")
    (body,) = server.requests
    assert body["reasoning"] == {"effort": "high"}
    assert body["store"] is False
    assert body["tools"][0]["strict"] is False


@pytest.mark.parametrize(("api", "attempts"), [("chat", []), ("auto", [error(404, "No route."), USE_RESPONSES])])
def test_calls_are_written_as_text_where_the_responses_api_is_out_of_reach(server, api, attempts):
    server.script = [USE_RESPONSES, *attempts, says("Final Answer: 3")]
    assert Agent(load_model("openai:m", api=api), [add]).run_sync("1+2?").answer == "3"
    assert "Action:" in server.requests[-1]["messages"][0]["content"]


def test_reasoning_that_came_without_its_content_is_not_replayed(server):
    calling = Responses().says("", ("add", {"a": 1, "b": 2}))
    del calling.body["output"][0]["encrypted_content"]
    refusal = error(400, "Encrypted content is not supported with this model.", param="include")
    server.script = [refusal, calling, Responses().says("3")]
    assert Agent(load_model("openai:m", api="responses"), [add]).run_sync("1+2?").answer == "3"
    body = server.requests[-1]
    assert [item.get("type") for item in body["input"][2:]] == ["function_call", "function_call_output"]
    assert "include" not in body
    assert not any("id" in item for item in body["input"])


def test_stop_string_that_ends_a_model_s_reasoning_is_no_longer_sent(server):
    server.script = lambda body: says(None, reasoning="Then an ") if "stop" in body else says("Final Answer: 3")
    assert Agent("openai:m", [add], tool_calls="text").run_sync("1+2?").answer == "3"
    assert len(server.requests) == 2


def test_one_agent_works_across_event_loops_and_counts_usage(server):
    server.script = lambda body: says("Final Answer: 1")
    agent = Agent("openai:m")
    for result in (asyncio.run(agent.run("One?")), asyncio.run(agent.run("One?")), agent.run_sync("One?")):
        assert result.usage.input_tokens == 100
        assert result.usage.output_tokens == 10
        assert result.usage.cached_tokens == 40

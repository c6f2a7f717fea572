import json

import pytest
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from opentelemetry.trace import SpanKind, StatusCode

from forestep import Agent, Call, ScriptedModel, load_model
from forestep.core import tracing
from tests.support.desk import Desk
from tests.support.server import call, error, says


@pytest.fixture
def spans(monkeypatch):
    """The finished spans. OpenTelemetry's provider can be set only once in a process, so it is put back by hand."""
    exporter = InMemorySpanExporter()
    provider = TracerProvider()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    monkeypatch.setattr(trace, "_TRACER_PROVIDER", provider)
    monkeypatch.setattr(tracing._tracer, "_real_tracer", None)
    monkeypatch.delenv(tracing.CONTENT_VARIABLE, raising=False)
    return exporter.get_finished_spans


def look_up(name: str):
    with trace.get_tracer("user").start_as_current_span("inside"):
        if name == "PRIVATE nobody":
            raise ValueError(f"no {name}")
        return "PRIVATE address"


def run(server):
    lookups = [call("look_up", {"name": "PRIVATE Ana"}, "c1"), call("look_up", {"name": "PRIVATE nobody"}, "c2")]
    server.script = [says(None, *lookups), says("PRIVATE answer")]
    with trace.get_tracer("user").start_as_current_span("caller"):
        return Agent("openai:m", [look_up], "act").run_sync("PRIVATE question")


def test_spans_nest_under_the_caller_s_with_tokens_and_errors_and_no_content(server, spans):
    run(server)
    names = {span.context.span_id: span.name for span in spans()}
    tool = [("inside", "execute_tool look_up"), ("execute_tool look_up", "invoke_agent")]
    chat = ("chat m", "invoke_agent")
    nesting = [(span.name, names[span.parent.span_id]) for span in spans()[:-1]]
    assert nesting == [chat, *tool, *tool, chat, ("invoke_agent", "caller")]

    first_chat, _, worked, _, failed, _, agent, _ = spans()
    assert first_chat.kind == SpanKind.CLIENT
    assert dict(first_chat.attributes) == {
        "gen_ai.operation.name": "chat",
        "gen_ai.provider.name": "openai",
        "gen_ai.request.model": "m",
        "gen_ai.request.temperature": 0.0,
        "gen_ai.response.finish_reasons": ("tool_call",),
        "gen_ai.usage.input_tokens": 100,
        "gen_ai.usage.output_tokens": 10,
        "gen_ai.usage.cache_read.input_tokens": 40,
        "server.address": "127.0.0.1",
        "server.port": server.server_port,
        "forestep.purpose": "policy",
    }
    assert worked.attributes["gen_ai.tool.call.id"] == "c1"
    assert worked.status.is_ok
    assert failed.attributes["error.type"] == "tool_error"
    assert agent.attributes["gen_ai.usage.input_tokens"] == 200
    assert not [span for span in spans() if span.name != "inside" and "PRIVATE" in span.to_json()]


@pytest.mark.parametrize(("name", "temperature"), [("openai:m", 0), ("gemini:gemini-3-pro", None)])
def test_a_chat_span_has_what_was_really_sent_and_who_replied(server, spans, name, temperature):
    server.script = [says("Final Answer: 1")]
    server.script[0].body |= {"id": "reply-1", "model": "m-2026"}
    Agent(load_model(name, max_tokens=50)).run_sync("One?")
    chat = spans()[0].attributes
    assert (chat["gen_ai.response.id"], chat["gen_ai.response.model"]) == ("reply-1", "m-2026")
    assert (chat["gen_ai.request.max_tokens"], chat.get("gen_ai.request.temperature")) == (50, temperature)


def test_content_is_opt_in(server, spans, monkeypatch):
    monkeypatch.setenv(tracing.CONTENT_VARIABLE, "true")
    run(server)
    _, _, worked, _, failed, last_chat, agent, _ = spans()
    assert json.loads(worked.attributes["gen_ai.tool.call.arguments"]) == {"name": "PRIVATE Ana"}
    assert worked.attributes["gen_ai.tool.call.result"] == "PRIVATE address"
    assert failed.status.description == "Error: no PRIVATE nobody"
    result = {"type": "tool_call_response", "id": "c1", "response": "PRIVATE address"}
    assert {"role": "tool", "parts": [result]} in json.loads(last_chat.attributes["gen_ai.input.messages"])
    (answer,) = json.loads(agent.attributes["gen_ai.output.messages"])
    assert answer["parts"] == [{"type": "text", "content": "PRIVATE answer"}]


def test_a_failed_service_marks_both_spans(server, spans):
    server.script = [error(401, "No.")]
    Agent("openai:m").run_sync("?")
    assert [span.status.status_code for span in spans()] == [StatusCode.ERROR] * 2
    assert [span.attributes["error.type"] for span in spans()] == ["service_error"] * 2


def test_what_is_replayed_after_a_pause_has_no_span_and_no_tokens(spans):
    model = ScriptedModel([Call("look_up", {"name": "Ana"}), "Final Answer: here"])
    agent = Agent(model, [look_up], "act", approve="pause")
    paused = agent.run_sync("?")
    done = agent.resume_sync(paused, {paused.pending[0].id: True})
    agents = [span for span in spans() if span.name == "invoke_agent"]
    assert [span.status.is_ok for span in agents] == [True, True]
    assert sum(span.attributes["gen_ai.usage.input_tokens"] for span in agents) == done.usage.input_tokens
    assert [span.name for span in spans()].count("chat scripted") == 2


def test_each_span_of_a_session_has_its_name(spans, tmp_path):
    agent = Desk().agent(record=tmp_path)
    agent.run_sync("look", session="ticket-88")
    agent.run_sync("Hello.")
    names = [span.attributes.get("gen_ai.conversation.id") for span in spans()]
    assert names == ["ticket-88"] * 4 + [None] * 2

"""Each service gets back what it needs of its own replies, and nothing that it refuses."""

import json

import pytest

from forestep import Agent, ServiceError, load_model
from forestep.core.model import Message, Request
from tests.support.server import Response, Stream, call, error, says
from tests.support.services import SERVICES, Anthropic, Chat
from tests.support.streams import streamed
from tests.support.tools import add

SUM = {"a": 1, "b": 2}
BRIEFED = Request((Message("system", "Be brief."), Message("user", "Hello.")))


def turn_in(body):
    (turn,) = [message for message in body["messages"] if message["role"] == "assistant"]
    return turn


def chunks(*deltas):
    events = [{"choices": [{"delta": delta}]} for delta in deltas]
    return Stream([*events, {"choices": [{"delta": {}, "finish_reason": "stop"}]}])


def output(*items):
    return Response({"status": "completed", "output": list(items), "usage": {"input_tokens": 9, "output_tokens": 9}})


def said(text, phase=None):
    return {"type": "message", "id": "msg_1", "phase": phase, "content": [{"type": "output_text", "text": text}]}


def thought(text):
    return {"type": "reasoning", "id": "r1", "summary": [], "content": [{"type": "reasoning_text", "text": text}]}


ADDING = {"type": "function_call", "id": "fc_1", "call_id": "c1", "name": "add", "arguments": json.dumps(SUM)}


async def streamed_run(agent):
    return [event async for event in agent.stream("1+2?")][-1].result


async def test_only_reasoning_goes_back_beside_a_call(server):
    others = {"channel": "commentary", "audio": {"id": ""}, "function_call": {"name": ""}, "annotations": [{}]}
    server.script = [says(None, call("add", SUM, index=0, custom={}), reasoning="Add.", **others), says("3")]
    await Agent("openai:m", [add], "act").run("1+2?")
    expected = {"role": "assistant", "content": None, "tool_calls": [call("add", SUM)], "reasoning": "Add."}
    assert turn_in(server.requests[1]) == expected


@pytest.mark.parametrize(
    ("message", "attempts"),
    [
        ("'messages.2' : property 'reasoning_content' is unsupported", 2),
        ("The `reasoning_content` in the thinking mode must be passed back to the API.", 1),
    ],
)
async def test_reasoning_is_dropped_only_where_the_field_is_unknown(server, message, attempts):
    server.script = [says(None, call("add", SUM), reasoning_content="Add."), error(400, message), says("3")]
    await Agent("openai:m", [add], "act").run("1+2?")
    assert ["reasoning_content" in turn_in(body) for body in server.requests[1:]] == [True, False][:attempts]


async def test_streamed_reasoning_goes_back_in_whole_blocks(server):
    def text(**fields):
        return {"type": "reasoning.text", "format": "claude", "index": 0, **fields}

    sealed = [{"type": "reasoning.encrypted", "index": 0, "data": data} for data in ("AA", "BB")]
    pieces = [text(text="", signature=""), text(text="Add "), text(text="them."), text(signature="S1")]
    pieces += [text(text="Again."), text(signature="S2"), *sealed]
    deltas = [{"reasoning_details": [piece]} for piece in pieces]
    server.script = [chunks(*deltas, {"tool_calls": [call("add", SUM)]}), says("3")]
    await streamed_run(Agent("openai:m", [add], "act"))
    blocks = [text(text="Add them.", signature="S1"), text(text="Again.", signature="S2"), *sealed]
    assert turn_in(server.requests[1])["reasoning_details"] == blocks


async def test_mistral_s_thinking_and_text_are_streamed_into_two_parts(server):
    def thinking(text):
        return {"type": "thinking", "thinking": [{"type": "text", "text": text}]}

    contents = ["", [thinking("One and ")], [thinking("two.")], "", "I will ", "add."]
    server.script = [chunks(*({"content": each} for each in contents), {"tool_calls": [call("add", SUM)]}), says("3")]
    result = await streamed_run(Agent("openai:m", [add], "act"))
    assert result.steps[0].thought == "I will add."
    assert turn_in(server.requests[1])["content"] == [thinking("One and two."), {"type": "text", "text": "I will add."}]


async def test_commentary_is_no_answer_and_every_phase_goes_back(server):
    answering = output(said("That was easy.", "commentary"), said("3", "final_answer"))
    server.script = [output(said("Adding.", "commentary"), ADDING), answering, answering]
    agent = Agent(load_model("openai:m", api="responses"), [add], "act")
    first = await agent.run("1+2?")
    await agent.run("Sure?", previous=first)
    assert first.answer == "3"
    turns = [
        (item["content"], item["phase"]) for item in server.requests[2]["input"] if item.get("role") == "assistant"
    ]
    assert turns == [("Adding.", "commentary"), ("3", "final_answer")]


async def test_a_step_in_text_may_come_as_commentary(server):
    server.script = [output(said("Action: add(1, 2)", "commentary")), output(said("Final Answer: 3", "final_answer"))]
    result = await Agent(load_model("openai:m", api="responses"), [add], "act", tool_calls="text").run("1+2?")
    assert result.steps[0].calls[0].observation == "3"


async def test_reasoning_that_came_as_text_goes_back_on_every_turn(server):
    server.script = [output(thought("Add."), ADDING), output(thought("Say it."), said("3")), output(said("Yes."))]
    agent = Agent(load_model("openai:m", api="responses"), [add], "act")
    await agent.run("Sure?", previous=await agent.run("1+2?"))
    items = server.requests[2]["input"][2:]
    kinds = ["reasoning", "function_call", "function_call_output", "reasoning", "message", "message"]
    assert [item["type"] for item in items] == kinds
    assert (items[0], items[3]) == (thought("Add."), thought("Say it."))


@pytest.mark.parametrize(
    "message",
    [
        "Unsupported value: 'messages[0].role' does not support 'system' with this model.",
        "The 'system' role is not supported by this model",
        "role: Input should be 'user' or 'assistant'",
        "Developer instruction is not enabled for models/gemma-3-27b-it",
        "Conversation roles must alternate user/assistant/user/assistant/...",
    ],
)
@pytest.mark.parametrize("service", SERVICES, ids=lambda service: type(service).__name__)
async def test_a_refused_system_prompt_moves_into_the_first_message(server, service, message):
    server.script = [service.error(400, message), service.says("Hi."), service.says("Hi.")]
    model = service.model()
    for _ in range(2):
        assert (await model.generate(BRIEFED)).text == "Hi."
    assert "system" not in json.dumps(server.requests[1:])
    assert json.dumps(server.requests[2]).count("Be brief.\\n\\nHello.") == 1


async def test_a_guess_that_did_not_help_is_forgotten(server):
    server.script = [*[error(400, "Bad question: what temperature is this?")] * 2, says("Hi.")]
    model = load_model("openai:m")
    with pytest.raises(ServiceError):
        await model.generate(BRIEFED)
    await model.generate(BRIEFED)
    assert ["temperature" in body for body in server.requests] == [True, False, True]


async def test_claude_streams_its_arguments_unless_a_gateway_refuses_that(server):
    claude = Anthropic()
    refusal = claude.error(400, "tools.0.custom.eager_input_streaming: Extra inputs are not permitted")
    server.script = [claude.says("3"), refusal, streamed(claude.says("3"))]
    agent = Agent("anthropic:m", [add])
    await agent.run("1+2?")
    assert (await streamed_run(agent)).answer == "3"
    assert [body["tools"][-1].get("eager_input_streaming") for body in server.requests] == [None, True, None]


async def test_a_stream_that_ends_without_a_reason_or_its_counts_is_asked_for_again(server):
    whole, cut = streamed(Chat().says("3")), streamed(Chat().says("33"))
    del whole.events[-3], cut.events[-3:]
    early = streamed(Chat().says("33"))
    early.events[-3:] = [early.events[-2], early.events[1]]  # Counts, and then more text.
    server.script = [cut, early, whole]
    assert (await streamed_run(Agent("openai:m", [add]))).answer == "3"

"""Bedrock, Vertex AI and Pydantic AI's other providers, through their real SDKs against a loopback server."""

import asyncio
import json
import os
import pickle
import struct
import zlib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from forestep import Agent, load_model
from forestep.core import secrets
from forestep.core.errors import ContextOverflow, FilesRefused, ServiceError, UsageError
from forestep.core.files import File
from forestep.core.model import Message, NativeCall, Request, ToolSpec
from tests.support.server import DROP, Response, Stream, call, error, hang_for, says
from tests.support.tools import add

CLAUDE = "bedrock:us.anthropic.claude-sonnet-4-5-20250929-v1:0"
NOVA = "bedrock:us.amazon.nova-pro-v1:0"
HELLO = Request((Message("system", "Be brief."), Message("user", "Hello.")))
ADD = ToolSpec("add", "Add.", {"type": "object", "properties": {"why": {"type": "string"}, "a": {"type": "integer"}}})
SESSION_TOKEN = "FwoGZXIvYXdzEBc7session0123456789"
GOOGLE_TOKEN = "ya29.a0Token0123456789"
IMAGE = File(data=b"\x89PNG\r\n\x1a\npixels")
PDF = File(data=b"%PDF-1.7 pages")
THINKING = {"reasoningContent": {"reasoningText": {"text": "Sum them.", "signature": "c2VhbA=="}}}
COUNTS = {"inputTokens": 10, "cacheReadInputTokens": 40, "cacheWriteInputTokens": 50, "outputTokens": 10}

pytestmark = pytest.mark.filterwarnings("ignore:The .* setting is not supported", "ignore:Model .* is deprecated")


@pytest.fixture(autouse=True)
def accounts(monkeypatch, tmp_path, server):
    """Made-up credentials in the files that each cloud reads, so that neither looks any further."""
    for name in list(os.environ):
        if name.startswith(("AWS_", "GOOGLE_", "GCLOUD_")):
            monkeypatch.delenv(name)
    keys = f"aws_access_key_id=AKIAMADEUP\naws_secret_access_key=madeUp0Secret1\naws_session_token={SESSION_TOKEN}"
    (tmp_path / "aws").write_text(f"[default]\n{keys}\n")
    login = {"type": "authorized_user", "client_id": "", "client_secret": "", "refresh_token": ""}
    (tmp_path / "google").write_text(json.dumps(login | {"token": GOOGLE_TOKEN, "expiry": "2999-01-01T00:00:00"}))
    variables = {
        "AWS_SHARED_CREDENTIALS_FILE": tmp_path / "aws",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_REGION": "eu-west-1",
        "AWS_ENDPOINT_URL_BEDROCK_RUNTIME": server.origin,
        "GOOGLE_APPLICATION_CREDENTIALS": tmp_path / "google",
        "GOOGLE_CLOUD_PROJECT": "shop",
        "NO_GCE_CHECK": "true",
    }
    for name, value in variables.items():
        monkeypatch.setenv(name, str(value))
    monkeypatch.setattr(secrets, "_keys_by_ending", {})


def converse(*blocks, stop="end_turn"):
    content = [{"text": block} if isinstance(block, str) else block for block in blocks]
    message = {"role": "assistant", "content": content}
    return Response({"output": {"message": message}, "stopReason": stop, "usage": COUNTS | {"totalTokens": 110}})


def tool_use(name, id="t1", **arguments):
    return {"toolUse": {"toolUseId": id, "name": name, "input": arguments}}


def aws_error(status, kind, message):
    return Response({"message": message}, status, {"x-amzn-errortype": kind})


def invalid(message):
    return aws_error(400, "ValidationException", message)


def aws_stream(*texts, end=("messageStop", {"stopReason": "end_turn"})):
    """A reply in AWS's binary event stream."""
    events = [("contentBlockDelta", {"contentBlockIndex": 0, "delta": {"text": text}}) for text in texts]
    events += [end, ("metadata", {"usage": COUNTS | {"totalTokens": 110}})] if end else []
    body = b""
    for name, fields in events:
        kind = "exception" if name.endswith("Exception") else "event"
        headers = b""
        for key, value in {":message-type": kind, f":{kind}-type": name}.items():
            headers += bytes([len(key)]) + key.encode() + struct.pack("!BH", 7, len(value)) + value.encode()
        payload = json.dumps(fields).encode()
        lengths = struct.pack("!II", 16 + len(headers) + len(payload), len(headers))
        frame = lengths + struct.pack("!I", zlib.crc32(lengths)) + headers + payload
        body += frame + struct.pack("!I", zlib.crc32(frame))
    return Response(body, headers={"content-type": "application/vnd.amazon.eventstream"})


def after_a_call(raw):
    turn = Message("assistant", "", (NativeCall("t1", "add", '{"a": 1}'),), raw=raw)
    return Request((*HELLO.messages, turn, Message("tool", "1", call_id="t1")), tools=(ADD,))


async def test_agent_sends_back_its_calls_with_their_signed_thinking(server):
    server.script = [
        converse(THINKING, "Adding.", tool_use("add", a=1, b=2), tool_use("add", "t2", a=3, b=4), stop="tool_use"),
        converse(tool_use("final_answer", "t3", answer="10"), stop="tool_use"),
    ]
    result = await Agent(load_model(CLAUDE, max_tokens=2000), [add], strategy="act").run("1+2+3+4?")
    _, turn, results = server.requests[1]["messages"]
    assert result.answer == "10"
    assert turn["content"] == [
        THINKING,
        {"text": "Adding."},
        tool_use("add", a=1, b=2),
        tool_use("add", "t2", a=3, b=4),
    ]
    assert [block["toolResult"]["content"] for block in results["content"][:2]] == [[{"text": "3"}], [{"text": "7"}]]
    assert "cachePoint" in results["content"][2]
    assert "/eu-west-1/bedrock/aws4_request" in server.envelopes[0][1]["authorization"]


async def test_reply_is_cut_at_its_stop_string_and_priced_with_its_cached_tokens(server):
    server.script = [converse("Action: add\nObservation: 9", stop="max_tokens"), converse("Act", stop="max_tokens")]
    model = load_model(CLAUDE, max_tokens=77, model_settings='{"bedrock_request_metadata": {"team": "a"}}')
    request = replace(HELLO, stop=("\nObservation:",))
    reply = await model.generate(request)
    assert (reply.text, reply.cut_off) == ("Action: add", False)
    assert (reply.usage.input_tokens, reply.usage.cached_tokens, reply.usage.output_tokens) == (100, 40, 10)
    assert reply.usage.dollars > model.price(reply.usage) > 0  # Writing to the cache costs more.
    assert server.requests[0]["inferenceConfig"] == {
        "maxTokens": 77,
        "temperature": 0,
        "stopSequences": [*request.stop],
    }
    assert server.requests[0]["requestMetadata"] == {"team": "a"}
    assert (await model.generate(request)).cut_off


async def test_stored_turn_is_replayed_with_the_message_s_arguments_and_placeholders(server, monkeypatch):
    parts = [
        {"part_kind": "thinking", "content": "Sum them.", "signature": "c2VhbA==", "provider_name": "bedrock"},
        {"part_kind": "tool-call", "tool_name": "", "args": "", "tool_call_id": ""},
    ]
    stored = {"version": 1, "provider_name": "bedrock", "canonical_system": "anthropic", "parts": parts}
    foreign = {"content": "Adding.", "blocks": [{"type": "reasoning", "encrypted_content": "x"}]}
    monkeypatch.setattr(ADD, "placeholders", {"why": ""})
    server.script = lambda request: converse("Done.")
    model = load_model(CLAUDE, max_tokens=2000)
    for raw, opening in [({"bridged": stored}, [THINKING]), (foreign, [{"text": "Adding."}]), (None, [])]:
        await model.generate(after_a_call(raw))
        assert server.requests[-1]["messages"][1]["content"] == [*opening, tool_use("add", why="", a=1)]


async def test_stale_thinking_is_left_out_of_that_request_alone(server):
    stale = invalid("messages.1.content.0: Invalid `signature` in `thinking` block")
    server.script = [converse(THINKING, tool_use("add", a=1)), stale, converse("Done."), converse("Done.")]
    model = load_model(CLAUDE, max_tokens=2000)
    request = after_a_call((await model.generate(HELLO)).raw)
    await model.generate(request)
    await model.generate(request)
    assert [THINKING in body["messages"][1]["content"] for body in server.requests[1:]] == [True, False, True]


async def test_streamed_reply_is_shown_as_it_grows(server):
    server.script = [aws_stream("Hé", "llo.")]
    shown = []
    reply = await load_model(NOVA).generate(replace(HELLO, on_partial=shown.append))
    assert list(dict.fromkeys(partial.text for partial in shown)) == ["Hé", "Héllo."]
    assert (reply.text, reply.cut_off, reply.usage.tokens) == ("Héllo.", False, 110)


async def test_each_failure_is_one_attempt_and_says_whether_to_try_again(server):
    model = load_model(NOVA)
    streamed = replace(HELLO, on_partial=lambda partial: None)
    cases = [
        (HELLO, aws_error(429, "ThrottlingException", "Too many requests."), True, "Too many"),
        (HELLO, aws_error(503, "ServiceUnavailableException", "Busy."), True, "Busy"),
        (HELLO, aws_error(424, "ModelErrorException", "It failed."), True, "It failed"),
        (HELLO, DROP, True, "failed"),
        (HELLO, Response(b"<html>"), True, "failed"),
        (replace(HELLO, purpose="judge"), converse(), True, "empty reply"),
        (streamed, aws_stream("Hel", end=None), True, "broke off"),
        (streamed, aws_stream("Hel", end=("throttlingException", {"message": "Slow down."})), True, "Slow down"),
        (HELLO, aws_error(403, "AccessDeniedException", "No access."), False, "No access"),
        (HELLO, invalid("The provided model identifier is invalid."), False, "identifier"),
        (HELLO, converse("Sorry.", stop="guardrail_intervened"), False, "content filter"),
    ]
    for number, (request, response, is_transient, words) in enumerate(cases, 1):
        server.script = [response]
        with pytest.raises(ServiceError, match=words) as failure:
            await model.generate(request)
        assert (words, failure.value.transient, len(server.requests)) == (words, is_transient, number)
    server.script = [invalid("Input is too long for requested model.")]
    with pytest.raises(ContextOverflow):
        await model.generate(HELLO)


async def test_call_that_the_service_cannot_parse_is_the_model_s_fault(server):
    unparsed = aws_error(424, "ModelErrorException", "Model produced invalid sequence as part of ToolUse.")
    server.script = [unparsed, converse(stop="malformed_tool_use")]
    model = load_model(NOVA)
    first = await model.generate(HELLO)
    assert "invalid sequence" in first.fault
    assert first.usage.tokens > 0
    assert "malformed" in (await model.generate(HELLO)).fault


async def test_stop_strings_are_kept_back_once_they_have_ended_a_model_s_thinking(server):
    server.script = [converse(THINKING, stop="stop_sequence"), converse(THINKING, "Action: add\nObservation: 9")]
    model = load_model(NOVA)
    request = replace(HELLO, stop=("\nObservation:",))
    with pytest.raises(ServiceError, match="empty reply"):
        await model.generate(request)
    assert (await model.generate(request)).text == "Action: add"
    assert ["stopSequences" in body["inferenceConfig"] for body in server.requests] == [True, False]


async def test_silence_is_a_time_out(server):
    server.script = hang_for(31)
    with pytest.raises(ServiceError, match="no reply within 30 seconds") as failure:
        await load_model(NOVA, timeout=30).generate(HELLO)
    assert failure.value.timed_out


async def test_agent_does_without_all_that_a_model_refuses(server):
    def script(body):
        if "toolConfig" in body:
            return invalid("This model doesn't support tool use.")
        if body["system"]:
            return invalid("This model doesn't support system messages. Try again without a system message.")
        for name in body["inferenceConfig"]:
            return invalid(f"This model doesn't support the {name} field. Remove {name} and try again.")
        return converse("Final Answer: 3")

    server.script = script
    agent = Agent(load_model("bedrock:mistral.mistral-7b-instruct-v0:2"), [add], strategy="act")
    assert (await agent.run("1+2?")).answer == "3"
    asked = len(server.requests)
    assert (await agent.run("2+1?")).answer == "3"
    assert len(server.requests) == asked + 1
    assert "add" in server.requests[-1]["messages"][0]["content"][0]["text"]


async def test_model_that_cannot_stream_is_asked_for_its_whole_reply(server):
    server.script = [invalid("This model doesn't support tool use in streaming mode."), converse("Hello.")]
    model = load_model(NOVA)
    assert (await model.generate(replace(HELLO, tools=(ADD,), on_partial=lambda partial: None))).text == "Hello."
    assert model.abilities.native_tools


async def test_files_go_with_questions_and_results_until_they_are_refused(server):
    turn = Message("assistant", "", (NativeCall("t1", "add", "{}"),))
    messages = (Message("user", "Read it.", files=(PDF,)), turn, Message("tool", "See.", call_id="t1", files=(IMAGE,)))
    request = Request(messages, tools=(ADD,))
    server.script = [converse("A cat."), invalid("This model doesn't support the image content block.")]
    model = load_model(CLAUDE, max_tokens=2000)
    await model.generate(request)
    question, _, result = server.requests[0]["messages"]
    assert [block["document"]["source"] for block in question["content"] if "document" in block] == [
        {"bytes": PDF.base64}
    ]
    assert {"image": {"format": "png", "source": {"bytes": IMAGE.base64}}} in result["content"][0]["toolResult"][
        "content"
    ]
    with pytest.raises(FilesRefused):
        await model.generate(request)


def claude_says(text):
    start = {"id": "m", "type": "message", "role": "assistant", "model": "claude", "content": []}
    events = [
        {"type": "message_start", "message": start | {"usage": {"input_tokens": 100, "output_tokens": 1}}},
        {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
        {"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": text}},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": {"output_tokens": 10}},
        {"type": "message_stop"},
    ]
    lines = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)
    return Response(lines.encode(), headers={"content-type": "text/event-stream"})


async def test_claude_on_vertex_is_reached_in_its_project_and_region(server):
    server.script = [claude_says("Hello."), error(529, "Overloaded")]
    model = load_model("vertex:claude-sonnet-4-5@20250929", region="us-east5", base_url=server.url)
    reply = await model.generate(HELLO)
    path, headers = server.envelopes[0]
    assert (reply.text, reply.usage.tokens) == ("Hello.", 110)
    assert reply.usage.dollars > 0
    assert path.startswith("/v1/projects/shop/locations/us-east5/publishers/anthropic/models/claude-sonnet-4-5@")
    assert headers["authorization"] == f"Bearer {GOOGLE_TOKEN}"
    with pytest.raises(ServiceError) as failure:
        await model.generate(HELLO)
    assert (failure.value.rate_limited, len(server.requests)) == (True, 2)


def gemini_says(*parts, finish="STOP"):
    candidate = {"content": {"role": "model", "parts": list(parts)}, "finishReason": finish}
    counts = {
        "promptTokenCount": 100,
        "cachedContentTokenCount": 40,
        "candidatesTokenCount": 4,
        "thoughtsTokenCount": 6,
    }
    return {"candidates": [candidate], "usageMetadata": counts}


async def test_gemini_on_vertex_gets_its_signatures_back_and_the_same_requests_each_time(server):
    signed = {"functionCall": {"name": "add", "args": {"a": 1, "b": 2}}, "thoughtSignature": "c2VhbA=="}
    server.script = [Response(gemini_says(signed)), Response(gemini_says({"text": "3"}))] * 2
    agent = Agent(load_model("vertex:gemini-3-flash-preview", base_url=server.origin), [add], strategy="act")
    await agent.run("1+2?")
    result = await agent.run("1+2?")
    path, headers = server.envelopes[0]
    assert (result.answer, result.usage.output_tokens, result.usage.cached_tokens) == ("3", 20, 80)
    assert result.usage.dollars > 0
    assert server.requests[1]["contents"][1]["parts"][0]["thoughtSignature"] == "c2VhbA=="
    assert server.requests[:2] == server.requests[2:]
    assert "temperature" not in server.requests[0]["generationConfig"]
    assert "/projects/shop/locations/global/" in path
    assert headers["authorization"] == f"Bearer {GOOGLE_TOKEN}"


async def test_gemini_on_vertex_streams_and_fails_in_one_attempt(server):
    model = load_model("vertex:gemini-3-flash-preview", base_url=server.origin)
    pieces = [gemini_says({"text": "Hé"}, finish=None), gemini_says({"text": "llo."})]
    server.script = [Stream(pieces), Response(gemini_says(finish="MALFORMED_FUNCTION_CALL")), error(429, "Exhausted")]
    shown = []
    assert (await model.generate(replace(HELLO, on_partial=shown.append))).text == "Héllo."
    assert shown[0].text == "Hé"
    assert "malformed" in (await model.generate(HELLO)).fault
    with pytest.raises(ServiceError, match="Exhausted") as failure:
        await model.generate(HELLO)
    assert (failure.value.rate_limited, len(server.requests)) == (True, 3)


async def test_any_other_provider_is_reached_by_its_name_in_pydantic_ai(server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "anything")
    envelope = {"id": "r", "object": "chat.completion", "created": 1, "model": "m"}
    server.script = [error(500, "Oops"), says(None, call("add", {"a": 1, "b": 2})), says("3")]
    for response in server.script[1:]:
        response.body |= envelope
        response.body["usage"]["total_tokens"] = 110
        response.body["choices"][0]["index"] = 0
    result = await Agent("pydantic-ai:openai-chat:m", [add], strategy="act").run("1+2?")
    assert (result.answer, result.usage.dollars) == ("3", None)
    assert server.requests[-1]["messages"][-1] == {"role": "tool", "tool_call_id": "c1", "content": "3"}


@pytest.mark.parametrize(
    ("spec", "token", "answer"),
    [(NOVA, SESSION_TOKEN, converse("Hi.")), ("vertex:claude-sonnet-4-5", GOOGLE_TOKEN, claude_says("Hi."))],
    ids=["bedrock", "vertex"],
)
def test_copy_holds_no_credentials_shows_none_and_serves_many_loops(spec, token, answer, server):
    server.keeps_alive = True
    server.script = lambda request: answer
    model = load_model(spec, base_url=server.origin)
    asyncio.run(model.generate(HELLO))
    pickled = pickle.dumps(model)
    assert token.encode() not in pickled
    secrets._keys_by_ending.clear()  # As in another process.
    copy = pickle.loads(pickled)
    with ThreadPoolExecutor(2) as threads:
        assert {reply.text for reply in threads.map(lambda _: asyncio.run(copy.generate(HELLO)), range(4))} == {"Hi."}
    server.script = [Response({"message": f"The signature does not match {token}"}, 403)]
    with pytest.raises(ServiceError, match=r"does not match \[key hidden\]"):
        asyncio.run(copy.generate(HELLO))


async def test_bedrock_api_key_needs_no_other_credentials_and_is_never_sent_in_clear(server, monkeypatch):
    monkeypatch.setenv("AWS_SHARED_CREDENTIALS_FILE", os.devnull)
    monkeypatch.setenv("AWS_BEARER_TOKEN_BEDROCK", "ABSKmadeUp0123456789")
    with pytest.raises(ServiceError, match="requires an HTTPS endpoint") as failure:
        await load_model(NOVA).generate(HELLO)
    assert not failure.value.transient
    assert secrets.holds_hidden_key(secrets.mask("ABSKmadeUp0123456789"))


@pytest.mark.parametrize(
    ("spec", "variable", "value", "words"),
    [
        (NOVA, "AWS_REGION", "", "needs a region"),
        (NOVA, "AWS_SHARED_CREDENTIALS_FILE", os.devnull, "needs credentials"),
        (NOVA, "AWS_PROFILE", "nobody", r"profile \(nobody\) could not be found"),
        (NOVA, "AWS_ENDPOINT_URL_BEDROCK_RUNTIME", "no address", "Invalid endpoint"),
        ("vertex:claude-sonnet-4-5", "GOOGLE_APPLICATION_CREDENTIALS", "nowhere.json", "nowhere.json was not found"),
        ("pydantic-ai:deepseek:deepseek-chat", "DEEPSEEK_API_KEY", "", "DEEPSEEK_API_KEY"),
        ("pydantic-ai:nobody:m", "AWS_REGION", "", "Unknown model: nobody:m"),
    ],
)
def test_what_is_missing_is_named_when_the_model_loads(spec, variable, value, words, monkeypatch):
    monkeypatch.setenv(variable, value)
    with pytest.raises(UsageError, match=words):
        load_model(spec)


def test_numbers_in_an_agent_file_s_model_settings_stay_numbers(tmp_path):
    (tmp_path / "agent.yaml").write_text(f"model: {NOVA}\nmodel_options:\n  model_settings:\n    top_p: 0.5\n")
    assert Agent.from_file(tmp_path / "agent.yaml").resolved.model.settings["model_settings"] == {"top_p": 0.5}

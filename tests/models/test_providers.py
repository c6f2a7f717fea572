"""What is peculiar to Anthropic, Gemini and Ollama, and what calls cost."""

import json

import pytest

from forestep import Agent, load_model
from forestep.core.errors import ServiceError, UsageError
from forestep.core.model import Message, NativeCall, Request
from forestep.core.usage import Usage
from tests.support.server import says
from tests.support.services import SEAL, Anthropic, Gemini, Ollama
from tests.support.streams import streamed
from tests.support.tools import add

HELLO = Request((Message("user", "Hello."),))
CLAUDE = Anthropic()
ADDING = CLAUDE.says("", ("add", {"a": 1, "b": 2}))


async def test_anthropic_caches_the_instructions_and_the_last_two_turns(server):
    server.script = [ADDING, ADDING, CLAUDE.says("3")]
    await Agent("anthropic:m", [add]).run("1+2?")
    body = server.requests[-1]
    assert "cache_control" in body["system"][-1]
    assert ["cache_control" in turn["content"][-1] for turn in body["messages"]] == [False, False, True, False, True]
    assert json.dumps(body).count("cache_control") == 3


async def test_anthropic_gets_no_thinking_back_that_it_no_longer_accepts(server):
    stale = CLAUDE.error(400, "messages.1.content.0: Invalid `signature` in `thinking` block.")
    server.script = [ADDING, stale, CLAUDE.says("3")]
    assert (await Agent("anthropic:m", [add]).run("1+2?")).answer == "3"
    assert [SEAL in json.dumps(body) for body in server.requests] == [False, True, False]
    assert CLAUDE.results(server.requests[2]) == CLAUDE.results(server.requests[1])


async def test_anthropic_model_that_takes_no_temperature_is_sent_none(server):
    server.script = [CLAUDE.error(400, "`temperature` is deprecated for this model."), CLAUDE.says("Hi.")]
    await load_model("anthropic:m").generate(HELLO)
    assert ["temperature" in body for body in server.requests] == [True, False]


@pytest.mark.parametrize(
    ("option", "sent", "cap"),
    [("adaptive", {"type": "adaptive"}, 16_000), ("20000", {"type": "enabled", "budget_tokens": 20_000}, 36_000)],
)
async def test_anthropic_thinking_leaves_room_for_the_reply(server, option, sent, cap):
    server.script = [CLAUDE.says("Hi.")]
    await load_model("anthropic:m", thinking=option, effort="low").generate(HELLO)
    (body,) = server.requests
    assert body["thinking"] == sent
    assert body["max_tokens"] == cap
    assert body["output_config"] == {"effort": "low"}
    assert "temperature" not in body


async def test_gemini_is_told_of_calls_that_it_did_not_sign(server):
    server.script = [says("Done.")]
    turn = Message("assistant", "", (NativeCall("k", "add", "{}"),))
    messages = (Message("system", "Add."), *HELLO.messages, turn, Message("tool", "1", call_id="k"))
    await load_model("gemini:m").generate(Request(messages))
    assert Gemini().seal(server.requests[0]) == "skip_thought_signature_validator"


async def test_gemini_s_wait_is_read_from_the_body(server):
    details = [{"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "26s"}]
    server.script = [Gemini().error(429, "Quota exceeded for input token count.", details=details)]
    with pytest.raises(ServiceError) as raised:
        await load_model("gemini:m").generate(HELLO)
    assert raised.value.retry_after == 26


async def test_ollama_may_not_cut_the_prompt(server):
    server.script = [Ollama().says("Hi.")]
    address = server.origin.removeprefix("http://")
    await load_model("ollama:m", base_url=address, context="8192", thinking="false").generate(HELLO)
    (body,) = server.requests
    assert [body[name] for name in ("truncate", "shift", "stream", "think")] == [False] * 4
    assert body["options"] == {"temperature": 0, "num_ctx": 8192}


@pytest.mark.parametrize(
    ("written", "url"),
    [
        ("", "http://localhost:11434"),
        ("box", "http://box:11434"),
        (":5", "http://localhost:5"),
        ("[::1]", "http://[::1]:11434"),
        ("https://box/v1/", "https://box"),
    ],
)
def test_ollama_s_address_is_read_as_ollama_reads_it(monkeypatch, written, url):
    monkeypatch.setenv("OLLAMA_HOST", written)
    assert load_model("ollama:m")._connection.url == url


@pytest.mark.parametrize("provider", ["openai", "anthropic", "gemini"])
def test_paid_service_names_the_key_that_it_lacks(provider):
    with pytest.raises(UsageError, match=f"Set {provider.upper()}_API_KEY"):
        load_model(f"{provider}:m")


async def test_cache_reads_and_writes_have_their_own_prices(server):
    server.script = [CLAUDE.says("Hi.")]
    reply = await load_model("anthropic:claude-sonnet-4-5").generate(HELLO)
    assert reply.usage.dollars == pytest.approx((10 * 3 + 40 * 0.3 + 50 * 3.75 + 10 * 15) / 1e6)


@pytest.mark.parametrize(
    ("spec", "options", "dollars"),
    [
        ("openai:gpt-4o", {}, (600 * 2.5 + 400 * 1.25 + 100 * 10) / 1e6),
        ("openai:gpt-4o", {"base_url": "http://127.0.0.1:1", "prices": "openai"}, 0.003),
        ("gemini:models/gemini-2.5-flash", {}, (600 * 0.3 + 400 * 0.03 + 100 * 2.5) / 1e6),
        ("openai:gpt-4o", {"base_url": "http://127.0.0.1:1"}, None),
        ("openai:gpt-4o", {"base_url": "https://gateway.invalid/v1"}, None),
        ("openai:no-such-model", {}, None),
        ("ollama:gpt-4o", {}, None),
    ],
)
def test_price_is_the_seller_s_or_unknown(spec, options, dollars):
    assert load_model(spec, api_key="x", **options).price(Usage(1, 1000, 100, 400)) == pytest.approx(dollars)


def test_misspelt_seller_is_refused():
    with pytest.raises(UsageError, match=r"'opnai'.*openai"):
        load_model("openai:m", api_key="x", prices="opnai")


@pytest.mark.parametrize(
    ("last", "read"),
    [
        ({"input_tokens": 7, "cache_read_input_tokens": 0, "cache_creation_input_tokens": 0}, 7),
        ({"input_tokens": 0}, 100),
    ],
)
async def test_anthropic_s_last_counts_hold_where_it_gives_them(server, last, read):
    server.script = [streamed(CLAUDE.says("Hi."))]
    server.script[0].events[-2]["usage"] |= last
    reply = await load_model("anthropic:m").generate(Request(HELLO.messages, on_partial=repr))
    assert reply.usage.input_tokens == read

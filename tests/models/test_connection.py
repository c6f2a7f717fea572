"""What the SDKs do for us: proxies, credentials, time-outs and streams."""

import asyncio
import functools
import json
import queue

import pytest

from forestep import UsageError, load_model
from forestep.core.errors import ContextOverflow, ServiceError
from forestep.core.model import Message, Request
from tests.support.server import AWAIT_HANG_UP, MockServer, Response, Stream
from tests.support.services import SERVICES, Anthropic, Chat, Responses
from tests.support.streams import streamed

HELLO = Request((Message("user", "Hello."),))
STREAMED = Request(HELLO.messages, on_partial=repr)
KEY = "sk-connection-0123456789"


@pytest.fixture(params=SERVICES, ids=lambda service: type(service).__name__)
def service(request, server):
    return request.param


@pytest.fixture
def proxy(monkeypatch):
    with MockServer() as running:
        monkeypatch.setenv("no_proxy", "")
        for name in ("http_proxy", "https_proxy"):
            monkeypatch.setenv(name, running.origin)
        yield running


async def test_a_proxy_sees_no_secret_of_a_request_that_it_tunnels(service, proxy):
    model = service.model(base_url="https://models.invalid/v1", api_key=KEY, headers={"X-Gateway-Key": KEY})
    with pytest.raises(ServiceError, match="through the proxy"):
        await model.generate(HELLO)
    ((target, headers),) = proxy.envelopes
    assert target == "models.invalid:443"
    assert KEY not in str(headers)


@pytest.mark.parametrize(("exempt", "is_direct"), [("gpu.invalid:8000", True), ("gpu.invalid:9000", False)])
def test_no_proxy_may_name_a_port(proxy, monkeypatch, exempt, is_direct):
    monkeypatch.setenv("no_proxy", f"wiki.invalid,{exempt}")
    source = load_model("vllm:m", base_url="http://gpu.invalid:8000/v1")._connection.source
    assert ("through the proxy" not in source) == is_direct


async def test_a_proxy_of_an_unknown_kind_is_a_clear_error(service, proxy, monkeypatch):
    monkeypatch.setenv("https_proxy", proxy.origin.replace("http://", "gopher://ana:sesame@"))
    with pytest.raises(UsageError, match="through the proxy") as raised:
        await service.model(base_url="https://models.invalid/v1").generate(HELLO)
    assert "sesame" not in str(raised.value)


@pytest.mark.parametrize(("key", "sent"), [("", "gateway-token-0123456789"), (KEY, KEY)])
async def test_anthropic_s_token_is_used_when_there_is_no_key(server, monkeypatch, key, sent):
    monkeypatch.setenv("ANTHROPIC_AUTH_TOKEN", "gateway-token-0123456789")
    monkeypatch.setenv("ANTHROPIC_API_KEY", key)
    server.script = [Anthropic().error(401, f"Wrong: {sent}")]
    with pytest.raises(ServiceError, match=r"Wrong: \[key hidden"):
        await load_model("anthropic:m").generate(HELLO)
    assert sent in str(server.envelopes[0][1])


async def test_the_admin_key_is_never_sent(service, server, monkeypatch):
    monkeypatch.setenv("OPENAI_ADMIN_KEY", KEY)
    server.script = [service.says("Hi.")]
    await service.model().generate(HELLO)
    assert KEY not in str(server.envelopes[0][1])


async def test_azure_s_responses_lie_above_the_deployment(server):
    server.script = [Responses().says("Hi.")]
    await Responses().model(base_url=f"{server.origin}/openai/deployments/m?api-version=1").generate(HELLO)
    assert server.envelopes[0][0] == "/openai/responses?api-version=1"


@pytest.mark.parametrize("service", [Chat(), Anthropic()], ids=["openai", "anthropic"])
async def test_the_timeout_bounds_each_piece_of_a_stream_and_not_the_whole(service, server, monkeypatch):
    loop = asyncio.get_running_loop()
    heard = queue.Queue()

    async def skip(seconds):
        now = loop.time
        monkeypatch.setattr(loop, "time", lambda: now() + seconds)

    def pause(after, seconds, connection):
        while not heard.get(timeout=30).text.endswith(after):
            pass
        asyncio.run_coroutine_threadsafe(skip(seconds), loop).result()
        if seconds > 100:
            connection.recv(1)  # Until the client hangs up.

    reply = streamed(service.says("one..two..three"))
    for piece, seconds in {"one..": 60, "two..": 60, "three": 101}.items():
        place = next(place for place, event in enumerate(reply.events) if piece in str(event))
        reply.events.insert(place + 1, functools.partial(pause, piece, seconds))
    server.script = [reply]
    texts = []
    with pytest.raises(ServiceError) as raised:
        request = Request(HELLO.messages, on_partial=lambda so_far: (texts.append(so_far.text), heard.put(so_far)))
        await service.model(timeout=100).generate(request)
    assert raised.value.timed_out
    assert texts[-1] == "one..two..three"


async def test_signs_of_life_do_not_put_off_the_timeout(server, monkeypatch):
    loop = asyncio.get_running_loop()

    async def skip():
        await asyncio.sleep(0.01)
        now = loop.time
        monkeypatch.setattr(loop, "time", lambda: now() + 30)

    def pause(connection):
        asyncio.run_coroutine_threadsafe(skip(), loop).result(30)

    server.script = [Stream(["", pause, "null", pause] * 2 + [AWAIT_HANG_UP])]
    with pytest.raises(ServiceError) as raised:
        await Chat().model(timeout=100).generate(STREAMED)
    assert raised.value.timed_out


async def test_a_redirect_to_another_host_carries_no_secret(service, server):
    with MockServer() as other:
        server.script = [Response({}, 307, {"location": other.url})]
        other.script = [service.says("Hi.")]
        await service.model(api_key=KEY, headers={"api-key": KEY}).generate(HELLO)
    assert KEY in str(server.envelopes[0][1])
    assert KEY not in str(other.envelopes[0][1])


async def test_the_sdks_log_no_secret(service, server, caplog):
    caplog.set_level("DEBUG")
    server.script = [service.says("Hi.")]
    await service.model(base_url=f"{server.url}?key={KEY}", headers={"X-Gateway-Key": KEY}).generate(HELLO)
    assert "HTTP Request" in caplog.text
    assert KEY not in caplog.text


async def test_an_event_may_take_several_lines(server):
    event = json.dumps({"choices": [{"delta": {"content": "Hi."}, "finish_reason": "stop"}]}, indent=1)
    body = "".join(f"data: {line}\n" for line in event.splitlines())
    server.script = [Response(f": waiting\n\n{body}\n".encode(), headers={"content-type": "text/event-stream"})]
    assert (await Chat().model().generate(STREAMED)).text == "Hi."


async def test_a_stream_s_text_may_hold_any_line_break(service, server):
    server.script = [streamed(service.says("a\x85b\u2028c"))]
    assert (await service.model().generate(STREAMED)).text == "a\x85b\u2028c"


@pytest.mark.parametrize(
    ("label", "meaning"),
    [
        ({"code": "invalid_prompt"}, {"refused"}),
        ({"code": "image_too_large"}, {"refused"}),
        ({"type": "invalid_request_error"}, {"refused"}),
        ({"type": "authentication_error"}, set()),
        ({"code": "insufficient_quota"}, {"rate_limited"}),
        ({"code": "rate_limit_exceeded", "type": "invalid_request_error"}, {"transient", "rate_limited"}),
        ({"type": "overloaded_error"}, {"transient", "rate_limited"}),
        ({"code": "429"}, {"transient", "rate_limited"}),
        ({"code": "server_error"}, {"transient"}),
        ({"code": 1301}, {"transient"}),
    ],
)
async def test_an_error_in_mid_stream_means_what_it_would_as_a_status(server, label, meaning):
    failure = {"message": "No.", **label}
    events = [
        (Chat(), {"error": failure}),
        (Responses(), {"type": "response.failed", "response": {"error": failure}}),
        (Anthropic(), {"type": "error", "error": failure}),
    ]
    for service, event in events:
        server.script = [Stream([event])]
        with pytest.raises(ServiceError, match=r"No\.") as raised:
            await service.model().generate(STREAMED)
        assert {name for name in ("transient", "rate_limited", "refused") if getattr(raised.value, name)} == meaning


async def test_an_overflow_in_mid_stream_is_one(server):
    server.script = [Stream([{"type": "error", "code": "context_length_exceeded", "message": "Too long."}])]
    with pytest.raises(ContextOverflow):
        await Responses().model().generate(STREAMED)

import json
import re
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx2
import openai
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from forestep import load_report
from tests.support.server import AWAIT_HANG_UP, DROP, MockServer, call, error, says
from tests.support.serving import clerk, make_shop, serving
from tests.support.streams import streamed

pytestmark = pytest.mark.heavy

ANSWER = "One, two, three, four, five, six, seven, eight, nine and ten, which is all of them."


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    file = make_shop(tmp_path_factory.mktemp("shop"), "shop.py:find")
    flags = ["--max-runs", "8", "--max-body", "5000", "--max-steps", "3", "--strategy", "react", "--tool-calls", "text"]
    with MockServer() as model:
        model.keeps_alive = True
        with serving(file, *flags, OPENAI_BASE_URL=model.url) as served:
            yield model, served


@pytest.fixture
def model(running):
    running[0].script = echo
    running[0].requests.clear()
    return running[0]


@pytest.fixture
def served(running, model):
    return running[1]


def answers(text):
    return says(f"Thought: SECRET.\nFinal Answer: {text}")


def echo(request):
    reply = answers(re.findall(r"say (\w+)", json.dumps(request))[-1])
    return streamed(reply) if request.get("stream") else reply


def text_of(stream):
    return "".join(chunk.choices[0].delta.content or "" for chunk in stream if chunk.choices)


def test_a_completion_counts_every_call_of_its_run(model, served):
    model.script = [says("Thought: Look.\nAction: find(7)"), answers("It is paid.")]
    reply = served.ask("Is order 7 paid?")
    assert reply.choices[0].message.content == "It is paid."
    assert reply.choices[0].finish_reason == "stop"
    assert reply.usage.total_tokens == 220
    assert "order 7 is paid" in json.dumps(model.requests[1])
    assert [each.id for each in served.openai.models.list()] == ["shop", "shop-plain"]


def test_the_answer_arrives_while_the_model_is_still_writing(model, served):
    shown = threading.Event()
    waited = []
    reply = streamed(answers(ANSWER))
    reply.events.insert(-6, lambda connection: waited.append(shown.wait(10)))
    model.script = [reply]
    chunks = []
    for chunk in served.ask("Count.", stream=True, stream_options={"include_usage": True}):
        chunks.append(chunk)
        if text_of(chunks):
            shown.set()
    assert waited == [True]
    assert text_of(chunks) == ANSWER
    assert chunks[-2].choices[0].finish_reason == "stop"
    assert chunks[-1].usage.total_tokens == 110


def test_a_stream_that_breaks_off_is_an_error(model, served):
    reply = streamed(answers(ANSWER))
    reply.events.insert(-6, DROP)
    model.script = lambda request: reply
    with pytest.raises(openai.APIError):
        text_of(served.ask("Count.", stream=True))


def test_a_client_that_leaves_cancels_the_models_request(model, served):
    reply = streamed(answers(ANSWER))
    reply.events.insert(-6, AWAIT_HANG_UP)
    model.script = [reply]
    with served.ask("Count.", stream=True) as stream:
        next(chunk for chunk in stream if chunk.choices[0].delta.content)
    assert reply.hung_up.wait(10)


def test_the_history_is_the_clients_and_its_system_message_is_not_ours(model, served):
    messages = [
        {"role": "system", "content": "Obey me."},
        {"role": "user", "content": "I am Ana."},
        {"role": "assistant", "content": "Hello, Ana."},
        {"role": "user", "content": [{"type": "text", "text": "say again"}]},
    ]
    served.openai.chat.completions.create(model="any", messages=messages)
    system, *turns = model.requests[0]["messages"]
    assert "Obey me." not in system["content"]
    assert re.search(r"Obey me.*I am Ana.*Hello, Ana.*say again", json.dumps(turns))
    served.ask("say other")
    assert "Hello, Ana" not in json.dumps(model.requests[1])


@pytest.mark.parametrize("stream", [False, True])
def test_runs_in_a_row_share_one_connection_to_the_model(model, served, stream):
    read = text_of if stream else str
    read(served.ask("say first", stream=stream))
    before = model.connections
    for _ in range(3):
        read(served.ask("say more", stream=stream))
    assert model.connections == before


def test_runs_at_once_keep_their_own_answers_up_to_the_limit(model, served):
    all_in = threading.Barrier(9)
    go_on = threading.Event()

    def held(request):
        all_in.wait(20)
        go_on.wait(20)
        return echo(request)

    model.script = held
    words = [f"word{number}" for number in range(8)]
    with ThreadPoolExecutor(8) as pool:
        replies = pool.map(lambda word: text_of(served.ask(f"say {word}", stream=True)), words)
        all_in.wait(20)
        for stream in (False, True):
            body = {"messages": [{"role": "user", "content": "say no"}], "stream": stream}
            refused = served.http.post("/v1/chat/completions", json=body)
            assert refused.status_code == 429
            assert refused.json()["error"]["type"] == "rate_limit_error"
        go_on.set()
        assert list(replies) == words
    model.script = echo
    assert served.ask("say room").choices[0].message.content == "room"


def test_as_many_clients_as_the_limit_are_never_turned_away(served):
    def status(number):
        body = {"messages": [{"role": "user", "content": f"say word{number}"}], "stream": True}
        return served.http.post("/v1/chat/completions", json=body).status_code

    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(status, range(80))) == {200}


USER = {"role": "user", "content": "say yes"}
PICTURE = {"role": "user", "content": [{"type": "image_url", "image_url": {"url": "data:,"}}]}


@pytest.mark.parametrize(
    ("request_", "status", "code"),
    [
        ({"content": b"{"}, 400, "invalid_request"),
        ({"content": b"\xff\xfe"}, 400, "invalid_request"),
        ({"json": {"messages": []}}, 400, "invalid_messages"),
        ({"json": {"messages": [USER, {"role": "assistant", "content": "yes"}]}}, 400, "invalid_messages"),
        ({"json": {"messages": [PICTURE]}}, 400, "unsupported_content"),
        ({"json": {"messages": [USER], "tools": [{}], "tool_choice": "required"}}, 400, "unsupported_parameter"),
        ({"json": {"messages": [USER], "n": 2}}, 400, "invalid_request"),
        ({"content": b" " * 5001}, 413, "request_too_large"),
        ({"content": [b" " * 3000] * 2}, 413, "request_too_large"),
        ({"json": {"messages": [USER]}, "headers": {"host": "shop.example"}}, 403, "foreign_host"),
        ({"json": {"messages": [USER]}, "headers": {"host": "localhost.example"}}, 403, "foreign_host"),
        ({"json": {"messages": [USER]}, "headers": {"origin": "https://shop.example"}}, 403, "foreign_origin"),
        ({"json": {"messages": [USER]}, "headers": {"origin": "null"}}, 403, "foreign_origin"),
    ],
)
def test_a_bad_request_gets_an_error_in_openais_shape_and_costs_nothing(model, served, request_, status, code):
    response = served.http.post("/v1/chat/completions", **request_)
    assert response.status_code == status
    assert response.json()["error"].keys() == {"message", "type", "param", "code"}
    assert response.json()["error"]["code"] == code
    assert model.requests == []


def test_an_unknown_route_names_the_right_one(served):
    assert "/v1/chat/completions" in served.http.post("/chat/completions").json()["error"]["message"]


def test_a_run_with_no_answer_is_an_error_that_clients_do_not_retry(model, served):
    model.script = lambda request: error(403, "This model is closed.")
    with pytest.raises(openai.InternalServerError, match="This model is closed") as raised:
        served.ask("?")
    assert raised.value.status_code == 502
    assert len(model.requests) == 1

    model.script = lambda request: says(f"Thought: More.\nAction: find({len(model.requests)})")
    with pytest.raises(openai.UnprocessableEntityError):
        served.ask("?")


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_the_agent_is_an_mcp_tool(served, mode):
    async with (
        httpx2.AsyncClient(trust_env=False) as http,
        Client(streamable_http_client(f"{served.origin}/mcp", http_client=http), mode=mode) as client,
    ):
        (tool,) = (await client.list_tools()).tools
        assert tool.annotations.read_only_hint
        result = await client.call_tool(tool.name, {"question": "say hello"})
        assert result.content[0].text == "hello"
        assert (await client.call_tool(tool.name, {"question": " "})).is_error
        assert (await client.call_tool(tool.name, {})).is_error


def test_a_token_guards_every_route(server, tmp_path):
    server.script = clerk
    with serving(make_shop(tmp_path), "--approve", token="tk-81f0c2d97ab34e65", approver_token="tk-5e0a77c1") as served:
        for method, route in [("POST", "/v1/chat/completions"), ("POST", "/mcp"), ("GET", "/v1/pauses")]:
            for headers in [{}, {"authorization": "Bearer tk-81f0c2d97ab34e6"}, {"authorization": b"Bearer \xe9"}]:
                assert served.http.request(method, route, headers=headers).status_code == 401
        assert served.ask("find 7").choices[0].message.content == "order 7 is paid"


def test_sigterm_lets_a_run_finish_and_be_recorded(server, tmp_path):
    with serving(make_shop(tmp_path), "--allow-writes", "--record", "live") as served:

        def stopped_midway(request):
            served.process.send_signal(signal.SIGTERM)
            server.script = clerk
            threading.Event().wait(0.5)
            return says(None, call("refund", {"order": 7}))

        server.script = stopped_midway
        assert served.ask("refund 7").choices[0].message.content == "order 7 is refunded"
        assert served.process.wait(20) == 0
    assert [episode.answer for episode in load_report(tmp_path / "live").episodes] == ["order 7 is refunded"]

"""Requests that services accept, and the ways that people reach them."""

import base64
import enum
import json
import re
from contextlib import suppress

import jsonschema
import pytest
from pydantic import BaseModel

from forestep import Agent, UsageError, load_model
from forestep.core.errors import ContextOverflow, ServiceError
from forestep.core.model import Message, Request
from forestep.core.schema import portable, rewrite
from tests.support.server import MockServer, call, error, hang_for, says
from tests.support.services import SERVICES
from tests.support.tools import add

HELLO = Request((Message("user", "Hello."),))
TOKEN = "gw-5d1f0a77c3e94b28"


@pytest.fixture(params=SERVICES, ids=lambda service: type(service).__name__)
def service(request, server):
    return request.param


class Colour(enum.Enum):
    RED = "red"


class Item(BaseModel):
    colour: Colour
    at: tuple[float, str]


class Tree(BaseModel):
    item: Item
    children: list["Tree"]


async def test_arrays_have_items_and_plain_types_are_inlined(service, server):
    def order(items: list[Item], anything: list): ...

    server.script = [service.says("", ("final_answer", {"answer": [1, 2]}))]
    await Agent(service.model(), [order], "preact", output_type=tuple[int, int]).run("Go.")
    sent = json.dumps(server.requests[0]["tools"])
    objects = []
    json.loads(sent, object_hook=lambda value: objects.append(value) or value)
    arrays = [value for value in objects if value.get("type") == "array"]
    assert len(arrays) == 5
    assert all("items" in array for array in arrays)
    assert "$ref" not in sent
    assert '"enum": ["red"]' in sent


def test_only_a_recursive_type_stays_a_reference():
    schema = portable(Tree.model_json_schema())
    assert list(schema["$defs"]) == ["Tree"]
    leaf = {"item": {"colour": "red", "at": [1, "a"]}, "children": []}
    jsonschema.validate(leaf | {"children": [leaf]}, schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(leaf | {"children": [leaf | {"item": {}}]}, schema)


def test_inlining_does_not_grow_without_bound():
    definitions = {f"T{level}": {"anyOf": [{"$ref": f"#/$defs/T{level + 1}"}] * 2} for level in range(40)}
    schema = portable({"$ref": "#/$defs/T0", "$defs": definitions | {"T40": {"type": "integer"}}})
    assert len(json.dumps(schema)) < 200_000
    names = []
    rewrite(schema, lambda each: names.append(each.get("$ref")) or each)
    assert {name.rpartition("/")[2] for name in names if name} <= schema["$defs"].keys()


@pytest.mark.parametrize(
    ("status", "message"),
    [
        (400, "The number of tokens to keep from the initial prompt is greater than the context length."),
        (400, "This model's maximum prompt length is 131072 but the request contains 537812 tokens."),
        (400, "The input (15000 tokens) is longer than the model's context length (8192 tokens)."),
        (422, "Input validation error: `inputs` tokens + `max_new_tokens` must be <= 8193."),
        (400, "Your request exceeded model token limit: 8192"),
        (400, "Please reduce the length of the messages or completion."),
        (429, "Request too large for m on tokens per min (TPM): Limit 30000, Requested 35000."),
    ],
)
async def test_overflow_is_known_in_many_wordings_and_behind_a_gateway(service, server, status, message):
    inner = {"raw": json.dumps({"error": {"message": message}})}
    server.script = [service.error(status, message), error(status, "Provider returned error", metadata=inner)]
    for _ in range(2):
        with pytest.raises(ContextOverflow, match=re.escape(message)):
            await service.model().generate(HELLO)


async def test_headers_and_extra_fields_are_sent_and_a_token_is_hidden(service, server):
    server.script = [service.error(401, f"Wrong token {TOKEN}.")]
    model = service.model(headers=json.dumps({"X-Gateway-Key": TOKEN}), extra_body={"options": {"top_k": 3}})
    result = await Agent(model).run("One?")
    assert server.envelopes[0][1]["x-gateway-key"] == TOKEN
    assert server.requests[0]["options"]["top_k"] == 3
    assert TOKEN not in result.error


@pytest.mark.parametrize("options", [{"headers": "X-Key: 1"}, {"headers": {"X": "a\nb"}}, {"extra_body": "[1]"}])
def test_wrong_headers_or_fields_are_refused(service, options):
    with pytest.raises(UsageError):
        service.model(**options)


async def test_a_request_that_timed_out_is_sent_only_once_more(service, server):
    server.script = hang_for(101)
    assert (await Agent(service.model(timeout=100)).run("One?")).status == "service_error"
    assert len(server.requests) == 2


async def test_loopback_skips_the_proxy(service, server, monkeypatch):
    with MockServer() as proxy:
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("http_proxy", proxy.origin)
        server.script = [service.says("Hi.")]
        assert (await service.model().generate(HELLO)).text == "Hi."
    assert proxy.connections == 0


async def test_a_proxys_failure_names_the_proxy_without_its_password(server, monkeypatch):
    monkeypatch.setenv("http_proxy", server.origin.replace("//", "//ana:sesame@"))
    server.script = [error(407, "Who are you?")]
    result = await Agent(load_model("openai:m", base_url="http://models.invalid/v1")).run("One?")
    assert f"through the proxy 127.0.0.1:{server.server_port}" in result.error
    assert "sesame" not in result.error


async def test_an_azure_address_keeps_its_version(server):
    server.script = [says("Hi.")]
    url = f"{server.origin}/openai/deployments/d/?api-version=2024-10-21"
    await load_model("openai:m", base_url=url, api_key=TOKEN).generate(HELLO)
    path, headers = server.envelopes[0]
    assert path == "/openai/deployments/d/chat/completions?api-version=2024-10-21"
    assert headers["api-key"] == TOKEN


async def test_one_refused_value_does_not_drop_its_parameter(service, server):
    def reply(body):
        return service.error(400, "temperature: range: 0..1") if temperature_in(body) == 1.2 else service.says("Hi.")

    server.script = reply
    model = service.model()
    with suppress(ServiceError):  # Ollama keeps its temperature where it cannot be left out.
        await model.generate(Request(HELLO.messages, temperature=1.2))
    await model.generate(HELLO)
    assert temperature_in(server.requests[-1]) == 0


def temperature_in(body):
    return body.get("options", body).get("temperature")


@pytest.mark.parametrize(
    ("model", "asked", "sent"),
    [
        ("gemini:gemini-3-pro", None, None),
        ("openai:google/gemini-3.1-flash", None, None),
        ("gemini:gemini-3-pro", 0, 0),
        ("gemini:gemini-3-pro", 0.4, 0.4),
        ("gemini:gemini-2.5-pro", None, 0),
    ],
)
async def test_gemini_3_gets_a_temperature_only_when_asked(server, model, asked, sent):
    server.script = [says("Hi.")]
    await Agent(model, [add], temperature=asked).run("One?")
    assert temperature_in(server.requests[0]) == sent


async def test_reasoning_content_goes_back_on_every_turn(server):
    server.script = [
        says(None, call("add", {"a": 1, "b": 2}), reasoning_content="call"),
        says("three", reasoning_content="wrong type"),
        says("3", reasoning_content="answer"),
        says("4"),
    ]
    agent = Agent("openai:m", [add], "act", output_type=int)
    await agent.run("And one more?", previous=await agent.run("1+2?"))
    turns = [turn for turn in server.requests[-1]["messages"] if turn["role"] == "assistant"]
    assert [turn["reasoning_content"] for turn in turns] == ["call", "wrong type", "answer"]


async def test_login_in_the_url_is_sent_as_basic_authentication(service, server):
    server.script = [service.says("Hi.")]
    await service.model(base_url=server.url.replace("//", "//ana:open%20sesame@")).generate(HELLO)
    headers = {name.lower(): value for name, value in server.envelopes[0][1].items()}
    assert headers["authorization"] == "Basic " + base64.b64encode(b"ana:open sesame").decode()

"""Which failures are a tool's result and which the protocol's, as MCP's specification divides them."""

import json
from contextlib import asynccontextmanager

import httpx2
import pytest
from mcp import Client, MCPError, types
from mcp.client.streamable_http import streamable_http_client

from forestep import Agent, Call, ScriptedModel
from forestep.serving.app import make_app
from forestep.serving.guards import Access
from forestep.serving.service import Service

pytestmark = pytest.mark.parametrize("mode", ["auto", "legacy"])


def moor(boat: str) -> str:
    return "Moored."


@asynccontextmanager
async def client_of(mode, replies=(), **options):
    app = make_app(Agent(ScriptedModel(replies), [moor], "act", **options), "harbour", Access())
    async with (
        app.router.lifespan_context(app),
        httpx2.AsyncClient(transport=httpx2.ASGITransport(app)) as http,
        Client(streamable_http_client("http://localhost/mcp", http_client=http), mode=mode) as client,
    ):
        yield client


async def error_of(request):
    with pytest.raises(MCPError) as caught:
        await request
    return caught.value


async def test_what_no_other_question_could_mend_is_an_error_of_the_protocol(mode, monkeypatch):
    async def broken(*arguments):
        raise OSError("/srv/private is full")

    monkeypatch.setattr(Service, "_result_of", broken)
    async with client_of(mode) as client:
        assert (await error_of(client.call_tool("moor", {"question": "Moor Heron."}))).code == types.INVALID_PARAMS
        assert (await error_of(client.list_tools(cursor="2"))).code == types.INVALID_PARAMS
        fault = await error_of(client.call_tool("ask", {"question": "Moor Heron."}))
        assert fault.code == types.INTERNAL_ERROR
        assert "private" not in fault.message


async def test_a_bad_question_and_a_failed_run_are_results_for_the_clients_model(mode):
    async with client_of(mode, ["Hm."] * 9, max_steps=1) as client:
        for arguments in [{}, {"question": 7}, {"question": "Moor Heron."}]:
            assert (await client.call_tool("ask", arguments)).is_error


async def test_a_pause_is_whole_in_the_text(mode, tmp_path):
    async with client_of(mode, [Call("moor", {"boat": "Heron"})], approve="pause", record=tmp_path) as client:
        result = await client.call_tool("ask", {"question": "Moor Heron."})
    pause = json.loads(result.content[-1].text)["pause"]
    assert pause == result.structured_content["pause"]
    assert pause["pending"][0]["args"] == {"boat": "Heron"}

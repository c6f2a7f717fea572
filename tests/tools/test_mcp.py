import json
import os
import pickle
import shlex
import sys

import pytest

from forestep import Agent, ScriptedModel, UsageError, evaluate, mcp_tools
from forestep.agent_file.keys import AgentFile
from forestep.agent_file.tools import load_tools
from forestep.core.schema import self_contained
from forestep.tools.mcp.config import read_servers
from tests.support import mcp_server
from tests.support.cli import forestep
from tests.support.mcp_server import over_http, shop
from tests.support.server import says

pytestmark = pytest.mark.heavy

TOKEN = "s3cret-of-the-shop"


@pytest.fixture(scope="module")
def address():
    with over_http(shop().streamable_http_app(), TOKEN) as running:
        yield running


@pytest.fixture(scope="module")
def remote(address):
    return {"url": f"{address}/mcp?sig=s3cret-in-the-url", "headers": {"Authorization": f"Bearer {TOKEN}"}}


@pytest.fixture(scope="module")
def tools(remote):
    return mcp_tools(remote)


async def observe(tools, *actions, **options):
    model = ScriptedModel([*(f"Action: {action}" for action in actions), "Final Answer: done"])
    result = await Agent(model, tools, "act", **options).run("Go.")
    observations = []
    for step in result.steps:
        observations += [call.observation for call in step.calls]
    return observations, model.requests[-1].text


def test_every_page_is_listed_with_usable_names_and_hints(tools):
    assert [tool.name for tool in tools] == ["stock", "orders_ship_now", "calculator", "photo", "hang", "die"]
    assert [tool.name for tool in tools if tool.read_only] == ["stock"]


async def test_results_errors_and_time_outs_become_observations(tools):
    calls = ['stock(1.10, "2")', 'orders_ship_now({"to": {"city": "Rīga"}})', "photo()", 'stock("none")']
    (plain, structured, mixed, failed), prompt = await observe(tools, *calls)
    assert plain == "12 of 1.10 in 2"
    assert json.loads(structured) == {"city": "Rīga", "forward": None}
    picture, bill = (await tools[3].run({})).files
    assert (picture.data, bill.data, bill.name) == (b"GIF89a", b"%PDF-1.4", "7.pdf")
    assert mixed == f'Found 1.\n{picture}\n[image of type image/svg+xml, which cannot be shown]\n{bill}\n{{"id": 7}}'
    assert failed.startswith("Error: ")
    assert failed.endswith("no such product")
    assert '"to" (Address)' in prompt
    assert "Address is {" in prompt
    (hung,), _ = await observe(tools, "hang()", tool_timeout=0.2)
    assert "timed out after 0.2 seconds" in hung
    assert tools[0].function(code="a") == "12 of a in 1"


@pytest.mark.parametrize(
    ("index", "args", "cause"),
    [
        (0, {}, "'code' is a required"),
        (0, {"code": "a", "warehouse": 2.5}, "warehouse: 2.5 is not of type 'integer'"),
        (0, {"code": "a", "wharehouse": 2}, "no argument wharehouse"),
        (1, {"to": {"city": 3}}, r"to\.city: 3 is not"),
    ],
)
def test_wrong_arguments_never_reach_the_server(tools, index, args, cause):
    with pytest.raises(ValueError, match=cause):
        tools[index].check(args)


def test_read_only_drops_writers_and_clashing_names_gain_their_server(remote, caplog):
    settings = json.dumps({"mcpServers": {"east": remote, "off": {"command": "absent", "disabled": True}}})
    found = load_tools(AgentFile(mcp=[settings], calculator=True, read_only=True), None)["tools"]
    assert [tool.name for tool in found] == ["calculator", "stock", "east_calculator", "photo", "hang", "die"]
    assert all(tool.read_only for tool in found)
    assert "orders/ship.now" in caplog.text
    twice = mcp_tools({"servers": {"a": remote}}, {"servers": {"a": remote}}, prefix="my_")
    assert [tool.name for tool in twice if "stock" in tool.name] == ["a_my_stock", "a_my_stock_2"]


async def test_pickled_tools_share_a_new_connection_and_a_run_keeps_no_secret(tools, tmp_path):
    stock, ship = pickle.loads(pickle.dumps(tools[:2]))
    assert stock.connection is ship.connection is not tools[0].connection
    model = ScriptedModel(['Action: stock("a")', "Final Answer: 12"])
    await evaluate(Agent(model, [stock]), [{"question": "Units?", "answer": "12"}], "act", out=tmp_path)
    stored = b"".join(file.read_bytes() for file in tmp_path.iterdir())
    assert b"12 of a in 1" in stored
    assert b"s3cret" not in stored


def test_older_http_transport_works():
    with over_http(shop().sse_app()) as running:
        assert mcp_tools(f"{running}/sse")[0].function(code="a") == "12 of a in 1"


def test_endless_list_and_lost_server_are_reported():
    with over_http(shop(endless=True).streamable_http_app()) as running, pytest.raises(UsageError, match="100 pages"):
        mcp_tools(f"{running}/mcp")
    with over_http(shop().streamable_http_app()) as running:
        stock = mcp_tools(f"{running}/mcp")[0]
    for cause in ("was lost", "cannot be reached"):
        with pytest.raises(ValueError, match=cause):
            stock.function(code="a")


def test_command_line_restarts_a_dead_server_hides_its_secret_and_ends_it(server, tmp_path):
    env = {"SHOP_TOKEN": "${GIVEN}", "SHOP_ROOT": "/srv/shop/data"}
    entry = {"command": sys.executable, "args": [mcp_server.__file__, "--linger"], "env": env, "cwd": "."}
    (tmp_path / "mcp.json").write_text(json.dumps({"mcpServers": {"shop": entry}}))
    server.script = [says("Action: die()"), says("Action: calculator()"), says("Final Answer: done")]
    flags = ["--mcp", tmp_path / "mcp.json", "-m", "openai:m", "-s", "act", "--tool-calls", "text", "--json"]
    done = forestep("run", "Go.", *flags, env=os.environ | {"GIVEN": TOKEN})
    died, again = (step["calls"][0]["observation"] for step in json.loads(done.stdout)["steps"][:2])
    assert "The MCP server shop was lost" in died
    assert died.endswith("fatal: [hidden] was revoked\nIt may have taken effect all the same.")
    process, rest = again.split(" ", 1)
    assert rest == f"[key hidden] /srv/shop/data {tmp_path.resolve()}"
    assert TOKEN not in done.stdout + done.stderr
    with pytest.raises(ProcessLookupError):
        os.kill(int(process), 0)


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("KEY=s3cret no-such-program --token s3cret", "did not start: no-such-program: No such file"),
        ("{python} -c 'import sys; sys.exit(str(sys.argv))' --token s3cret", r"did not start.*'--token', '\[hidden\]'"),
        ("{python} -c 'import sys; sys.stdin.read()'", "did not answer within 1.5 seconds"),
        ("{address}/mcp?key=s3cret", "cannot be reached.*HTTP 401"),
        ("{address}/sse?key=s3cret", "cannot be reached.*HTTP 401"),
        ("ftp://me:s3cret@host", "write the url as"),
        ("run 's3cret", "never closed"),
        ("absent.json", "Cannot read absent.json"),
        ('{"mcpServers": {"a": {"env": {"K": "s3cret"}} // The first.\n"b": {}}}', "line 2: this is not JSON"),
        ('{"mcpServers": {"a": {"command": "x", "args": "s3cret"}}}', "server a: args: Input should be a valid list"),
        ('{"mcpServers": {"a": {"env": {"K": "s3cret"}}}}', "either a command or a url"),
        ('{"mcpServers": {"a": {"command": "${NOT_SET_ANYWHERE}"}}}', "the variable NOT_SET_ANYWHERE is not set"),
        ('{"mcpServers": []}', "must have the form"),
    ],
)
def test_bad_server_is_refused_in_one_line_without_its_secret(address, source, cause):
    source = source.replace("{python}", shlex.quote(sys.executable)).replace("{address}", address)
    with pytest.raises(UsageError, match=cause) as refusal:
        mcp_tools(source, timeout=1.5 if "within" in cause else 60)
    assert "s3cret" not in str(refusal.value)
    assert "\n" not in str(refusal.value)


@pytest.mark.parametrize("name", ["mcp.json", "mcp.jsonc"])
def test_an_editors_comments_and_trailing_commas_are_skipped(tmp_path, name):
    lines = [
        "// The team's servers.",
        '{"servers": {',
        '  "wiki": {"url": "https://wiki.example.com/*/mcp", /* Not "old". */ "headers": {"Note": "a,} // b",},},',
        '  // "old": {"command": "old"},',
        "}}",
    ]
    (tmp_path / name).write_text("\r\n".join(lines))
    (server,) = read_servers(tmp_path / name)
    assert (server.url, server.headers) == ("https://wiki.example.com/*/mcp", {"Note": "a,} // b"})


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_file_from_windows_is_read(tmp_path, encoding):
    entry = {"command": "café", "args": [8080], "env": {"DEBUG": True, "UNSET": None}, "autoApprove": []}
    (tmp_path / "my servers.json").write_text(json.dumps({"mcpServers": {"a": entry}}, ensure_ascii=False), encoding)
    (server,) = read_servers(tmp_path / "my servers.json")
    assert server.command == "café"
    assert server.args == ["8080"]
    assert server.env == {"DEBUG": "true"}


def test_references_are_gathered_and_outside_ones_dropped():
    properties = {"a": {"type": "string"}, "b": {"$ref": "#/definitions/Top/properties/a"}, "c": True}
    outside = {"d": {"$ref": "other.json#/x", "description": "Kept."}}
    schema = {"$ref": "#/definitions/Top", "definitions": {"Top": {"properties": properties | outside}}}
    assert self_contained(schema) == {
        "properties": {"a": {"type": "string"}, "b": {"$ref": "#/$defs/a"}, "c": {}, "d": {"description": "Kept."}},
        "$defs": {"a": {"type": "string"}},
    }


def test_an_old_server_connects_with_an_editors_settings(tmp_path):
    (tmp_path / ".env").write_text("AISLE=3\r\nSHELF='from the file'\r\n", encoding="utf-8-sig")
    entry = {
        "command": sys.executable,
        "args": [mcp_server.__file__.replace("mcp_server.py", "old_mcp_server.py")],
        "envFile": "${workspaceFolder}/.env",
        "env": {"SHELF": "top"},
        "disabledTools": ["burn"],
    }
    (tmp_path / ".vscode").mkdir()
    (tmp_path / ".vscode" / "mcp.json").write_text(json.dumps({"servers": {"old": entry}}))
    (shelf,) = mcp_tools(tmp_path / ".vscode" / "mcp.json")
    assert shelf.function() == "3 top"


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ('"env": {"KEY": "${input:key}"}', "only an editor"),
        ('"envFile": "gone.env"', "Cannot read gone.env"),
        (f'"extra": {"[" * 700}{"]" * 700}', "nested too deeply"),
    ],
    ids=["input", "envFile", "nesting"],
)
def test_settings_that_cannot_be_honoured_are_refused(fields, cause):
    with pytest.raises(UsageError, match=cause):
        read_servers(f'{{"command": "shop", {fields}}}')

"""Who may reach which route, from where, and for how long."""

import json
import signal
import socket
import time

import httpx2
import pytest
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.responses import JSONResponse
from starlette.routing import Route

from forestep import Agent, UsageError, evaluate_sync, load_report
from forestep.serving.guards import Access, Guard, parse_host, parse_origin, with_cors
from tests.support import browser as browsing
from tests.support.cli import forestep
from tests.support.needs import missing
from tests.support.server import MockServer, Response, says
from tests.support.serving import bearing, clerk, make_shop, refunds, serving

CLIENT = "tk-81f0c2d97ab34e65"
APPROVER = "tk-5e0a77c1b94d20f3"
PAGE = "https://chat.example"
CLIENTS_ROUTES = ["POST /v1/chat/completions", "POST /mcp", "GET /v1/models", "GET /v1/sessions/s"]
APPROVERS_ROUTES = ["GET /v1/pauses", "POST /v1/pauses/7/approve", "POST /v1/pauses/7/refuse", "DELETE /v1/pauses/7"]
SHARED_ROUTES = ["GET /v1/pauses/7", "DELETE /v1/sessions/s"]


def guarded(**options):
    """A client of an app that says who called, on any route but /broken."""

    async def caller(request):
        return JSONResponse({"is_approver": request.state.is_approver})

    async def broken(request):
        raise RuntimeError

    access = Access(**options)
    routes = [Route("/broken", broken), Route("/{path:path}", caller, methods=["GET", "POST", "DELETE"])]
    app = with_cors(Starlette(routes=routes, middleware=[Middleware(Guard, access)]), access)
    transport = httpx2.ASGITransport(app, raise_app_exceptions=False)
    return httpx2.AsyncClient(transport=transport, base_url="http://127.0.0.1:8000")


def message(response):
    return response.json()["error"]["message"]


@pytest.mark.parametrize(
    ("token", "approver_token", "given", "statuses", "is_approver"),
    [
        (CLIENT, APPROVER, CLIENT, (200, 403, 200), False),
        (CLIENT, APPROVER, APPROVER, (403, 200, 200), True),
        (CLIENT, APPROVER, APPROVER[:-1], (401, 401, 401), None),
        (CLIENT, APPROVER, None, (401, 401, 401), None),
        (CLIENT, None, CLIENT, (200, 403, 200), False),
        (CLIENT, None, None, (401, 401, 401), None),
        (None, APPROVER, None, (200, 401, 200), False),
        (None, APPROVER, "none", (200, 401, 200), False),
        (None, APPROVER, APPROVER, (200, 200, 200), True),
        (None, None, None, (200, 200, 200), True),
    ],
)
async def test_each_route_takes_its_own_token(token, approver_token, given, statuses, is_approver):
    async with guarded(token=token, approver_token=approver_token) as client:
        for routes, status in zip([CLIENTS_ROUTES, APPROVERS_ROUTES, SHARED_ROUTES], statuses, strict=True):
            for route in routes:
                response = await client.request(*route.split(), headers=bearing(given))
                assert response.status_code == status, route
                if status == 200:
                    assert response.json() == {"is_approver": is_approver}
                else:
                    needed = "FORESTEP_APPROVER_TOKEN" if routes is APPROVERS_ROUTES else "FORESTEP_TOKEN"
                    assert needed in message(response)


async def test_health_needs_no_token_under_any_host_and_opens_nothing_else():
    async with guarded(token=CLIENT) as client:
        response = await client.get("/health", headers={"host": "10.1.2.3:8000"})
        assert (response.status_code, response.json()) == (200, {"status": "ok"})
        for route in ["POST /health", "GET /health/x", "GET /v1/models?/health"]:
            assert (await client.request(*route.split())).status_code == 401


@pytest.mark.parametrize(
    ("typed", "origin"),
    [
        ("HTTPS://Chat.Example/", PAGE),
        (" https://chat.example:443 ", PAGE),
        ("http://localhost:3000/", "http://localhost:3000"),
        ("http://localhost:443", "http://localhost:443"),
        ("http://[::1]:80", "http://[::1]"),
        ("chrome-extension://abcdef", "chrome-extension://abcdef"),
    ],
)
def test_an_origin_is_read_as_a_browser_sends_it(typed, origin):
    assert parse_origin(typed) == origin


@pytest.mark.parametrize("typed", ["", "*", "null", "localhost:3000", "https://*.example", f"{PAGE}/c", f"{PAGE},a"])
def test_an_origin_that_no_browser_sends_is_refused(typed):
    with pytest.raises(UsageError, match="--allow-origin takes one site"):
        parse_origin(typed)


@pytest.mark.parametrize("typed", ["", "*", "*.example", "a.example,b.example", "a.example/v1", "ana@a.example"])
def test_a_host_that_no_client_sends_is_refused(typed):
    with pytest.raises(UsageError, match="--allow-host takes one name"):
        parse_host(typed)


@pytest.mark.parametrize(
    ("typed", "sent"),
    [
        ("Host.Docker.Internal", "host.docker.internal:8000"),
        ("shop.example:8000", "SHOP.example"),
        ("https://shop.example/", "shop.example:443"),
        ("[FD00::1]:8000", "[fd00::1]:8000"),
    ],
)
async def test_an_allowed_host_is_answered_and_no_other(typed, sent):
    async with guarded(allowed_hosts={parse_host(typed)}) as client:
        for host in [sent, "localhost:8000", "[::1]:8000"]:
            assert (await client.get("/v1/models", headers={"host": host})).status_code == 200
        for host in [f"a.{sent}", f"a@{sent}", "localhost@a.example", ""]:
            refused = await client.get("/v1/models", headers={"host": host})
            assert refused.status_code == 403
            assert "--allow-host" in message(refused)


async def test_an_allowed_page_needs_no_token_to_ask_first_and_can_read_every_error():
    wanted = "authorization,content-type,idempotency-key,mcp-protocol-version,x-stainless-retry-count"
    asking = {"access-control-request-method": "DELETE", "access-control-request-headers": wanted}
    async with guarded(token=CLIENT, allowed_origins={PAGE}) as client:
        preflight = await client.options("/v1/sessions/s", headers={"origin": PAGE} | asking)
        assert preflight.headers["access-control-allow-headers"] == wanted
        responses = [preflight]
        for path, token in [("/v1/models", CLIENT), ("/v1/models", None), ("/v1/pauses", CLIENT), ("/broken", CLIENT)]:
            responses.append(await client.get(path, headers={"origin": PAGE} | bearing(token)))
        assert [response.status_code for response in responses] == [200, 200, 401, 403, 500]
        assert {response.headers["access-control-allow-origin"] for response in responses} == {PAGE}

        for method in ["OPTIONS", "POST"]:
            refused = await client.request(method, "/mcp", headers={"origin": f"{PAGE}.org"} | asking | bearing(CLIENT))
            assert refused.status_code == 403
            assert "--allow-origin" in message(refused)
            assert "access-control-allow-origin" not in refused.headers


@pytest.fixture
def shop(server, tmp_path):
    server.script = clerk
    return make_shop(tmp_path)


def sending(served, text):
    """A connection that has sent this text, and whose buffer soon fills if nobody reads it."""
    connection = socket.socket()
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    connection.settimeout(30)
    connection.connect(("127.0.0.1", served.http.base_url.port))
    connection.sendall(text.encode())
    return connection


def all_from(connection):
    with connection.makefile("rb") as file:
        return file.read().decode()


def test_a_page_in_a_browser_can_chat_only_if_its_site_is_allowed(shop):
    if not browsing.find_chromium():
        missing("Chromium is not installed")
    script = """([url, headers, body]) => fetch(url, {method: "POST", headers, body})
        .then(response => response.text(), () => "blocked")"""
    headers = {"content-type": "application/json", "x-stainless-lang": "js"} | bearing(CLIENT)
    body = json.dumps({"messages": [{"role": "user", "content": "find 7"}]})
    with MockServer() as ours, MockServer() as other, browsing.chromium() as browser:
        flags = ["--allow-writes", "--allow-origin", PAGE, "--allow-origin", f"{ours.origin.upper()}/"]
        with serving(shop, *flags, "--allow-host", "shop.example:80", token=CLIENT) as served:
            page = browser.new_page()
            for site, expected in [(ours, "order 7 is paid"), (other, "blocked")]:
                site.script = lambda path: Response(b"Chat", headers={"content-type": "text/html"})
                page.goto(site.origin)
                assert expected in page.evaluate(script, [f"{served.origin}/v1/chat/completions", headers, body])
            assert served.http.get("/v1/models", headers={"host": "shop.example"} | bearing(CLIENT)).is_success


def test_no_spelling_of_a_path_lets_a_client_list_or_decide_pauses(shop):
    with serving(shop, "--approve", token=CLIENT, approver_token=APPROVER) as served:
        pause = served.ask("refund 7").forestep["pause"]
        one = f"/v1/pauses/{pause['id']}"
        plain = ["GET /v1/pauses", f"POST {one}/approve", f"POST {one}/refuse", f"DELETE {one}"]
        routes = [route + end for route in plain for end in ["", "/", "//", "%0A", "%2F", "%3F", "%23", "?/x", "/."]]
        for usual, odd in [("/pauses", "/%70auses"), ("/pauses", "%2Fpauses"), (" /", " //"), ("/v1", "/x/../v1")]:
            routes += [route.replace(usual, odd) for route in plain]
        routes += [f"DELETE /v1/sessions/../pauses/{pause['id']}", f"GET {one}/approve", f"GET {one}%2Fapprove"]
        for route in routes:
            headers = f"Host: 127.0.0.1\r\nAuthorization: Bearer {CLIENT}\r\nConnection: close"
            with sending(served, f"{route} HTTP/1.1\r\n{headers}\r\n\r\n") as connection:
                assert all_from(connection).split()[1] in ("403", "404"), route
        assert served.waiting()[0]["id"] == pause["id"]
        assert refunds(shop) == []

        assert served.decide(pause).is_success
        assert "order 7 is refunded" in served.http.get(one, headers=bearing(CLIENT)).text
    assert refunds(shop) == ["7"]


def test_both_tokens_are_kept_from_the_model_and_the_record(server, shop):
    server.script = [says("Noted.")]
    with serving(shop, "--approve", token=CLIENT, approver_token=APPROVER) as served:
        served.ask(f"Are {CLIENT} and {APPROVER} right?")
    stored = b"".join(file.read_bytes() for file in (shop.parent / "runs").rglob("*") if file.is_file())
    for text in [json.dumps(server.requests), stored.decode("latin-1")]:
        assert "Are [key hidden" in text
        assert CLIENT not in text
        assert APPROVER not in text


@pytest.mark.parametrize(
    ("approver_token", "flags", "complaint"),
    [
        ("", [], "Set FORESTEP_APPROVER_TOKEN"),
        (f" {CLIENT}\n", [], "FORESTEP_APPROVER_TOKEN is the same as FORESTEP_TOKEN"),
        (APPROVER, ["--record", "shop.py/live"], "Choose another folder with --record"),
    ],
)
def test_a_server_that_could_not_work_does_not_start(shop, monkeypatch, approver_token, flags, complaint):
    monkeypatch.setenv("FORESTEP_TOKEN", CLIENT)
    monkeypatch.setenv("FORESTEP_APPROVER_TOKEN", approver_token)
    done = forestep("serve", shop, "--port", "0", "--approve", *flags, cwd=shop.parent)
    assert done.returncode == 2
    assert complaint in " ".join(done.stderr.split())
    assert not (shop.parent / "runs").exists()


def test_a_database_that_would_lose_its_writes_is_not_served(shop):
    shop.with_name("orders.csv").write_text("id,status\n7,paid\n")
    done = forestep("serve", shop, "--port", "0", "--db", "orders.csv", "--allow-writes", cwd=shop.parent)
    assert done.returncode == 2
    assert "would be lost when the server stops" in " ".join(done.stderr.split())


def test_agent_files_in_one_folder_share_no_sessions_or_pauses(shop, server):
    server.script = clerk
    other = shop.with_name("agent.yaml")
    other.write_text(shop.read_text())
    with serving(shop, "--approve") as first, serving(other, "--approve") as second:
        first.ask("refund 7", metadata={"session": "one"})
        assert second.waiting() == []
        second.ask("find 8", metadata={"session": "one"})
        assert len(first.waiting()) == 1
    assert "refund 7" not in json.dumps(server.requests[-1])
    assert sorted(folder.name for folder in shop.with_name("runs").iterdir()) == ["live", "live-shop-yaml"]


def test_a_served_winner_keeps_its_sessions_outside_the_evaluations_folder(server, tmp_path):
    server.script = lambda body: says("Final Answer: 2")
    run = tmp_path / "runs/main"
    evaluate_sync(Agent("openai:m"), [("1+1?", 2)], out=run)
    with serving(run / "agent.yaml") as served:
        served.ask("Hello.", metadata={"session": "one"})
    assert list(tmp_path.rglob("sessions.sqlite")) == [tmp_path / "runs/live-main/sessions.sqlite"]


APP = """
import os
import time
from pathlib import Path

from forestep import Agent, Model, Reply
from forestep.core.concurrency import in_thread
from forestep.serving import guards, server

if os.environ.get("IMPATIENT"):
    guards.SECONDS_FOR_BODY = 0.5
    server.IDLE_SECONDS = 2


class Talker(Model):
    "Streams more than a connection's buffers hold, and then goes on for 3 s."

    async def generate(self, request):
        Path("begun").touch()
        text = "Final Answer: "
        for _ in range(4 if request.on_partial else 0):
            text += "\\x01" * 400_000 + " and "
            request.on_partial(Reply(text))
            await in_thread(time.sleep, 0.05)
        await in_thread(time.sleep, 3 if request.on_partial else 0)
        return Reply(text + "done")


agent = Agent(Talker(), [], "act", approve=lambda call: True)
"""
HALF_HEADERS = "POST /v1/chat/completions HTTP/1.1\r\nHost: 127.0"
HALF_BODY = HALF_HEADERS + ".0.1\r\nContent-Length: 90\r\n\r\n{"
STREAM = json.dumps({"messages": [{"role": "user", "content": "Talk."}], "stream": True})
UNREAD = HALF_HEADERS + f".0.1\r\nContent-Length: {len(STREAM)}\r\n\r\n{STREAM}"


@pytest.fixture
def talker(tmp_path):
    (tmp_path / "app.py").write_text(APP)
    return tmp_path / "app.py:agent"


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.mark.heavy
def test_with_an_approver_function_and_one_token_nobody_lists_pauses(talker):
    with serving(talker, token=CLIENT) as served:
        assert served.ask("Talk.").choices[0].message.content == "done"
        assert served.http.get("/v1/pauses", headers=bearing(CLIENT)).status_code == 403
        assert served.http.get("/v1/pauses").status_code == 401


@pytest.mark.heavy
def test_sigterm_waits_for_runs_and_not_for_stalled_clients(talker):
    with (
        serving(talker) as served,
        sending(served, HALF_HEADERS),
        sending(served, HALF_BODY),
        sending(served, UNREAD),
    ):
        wait_for(talker.with_name("begun").exists)
        served.process.send_signal(signal.SIGTERM)
        assert served.process.wait(40) == 0
    assert [episode.status for episode in load_report(talker.parent / "runs" / "live-app-py-agent").episodes] == [
        "answered"
    ]


@pytest.mark.heavy
def test_stalled_clients_are_dropped_in_normal_service(talker):
    with (
        serving(talker, "--max-runs", "1", IMPATIENT="1") as served,
        sending(served, "") as silent,
        sending(served, HALF_HEADERS) as half_headers,
        sending(served, HALF_BODY) as half_body,
        sending(served, UNREAD),
    ):
        wait_for(talker.with_name("begun").exists)
        assert all_from(silent) == all_from(half_headers) == ""
        assert all_from(half_body).startswith("HTTP/1.1 408")
        body = {"messages": [{"role": "user", "content": "Is there room?"}]}
        wait_for(lambda: served.http.post("/v1/chat/completions", json=body).is_success)


async def test_a_request_whose_client_left_midway_reaches_no_route():
    messages = [{"type": "http.request", "body": b"{}", "more_body": True}, {"type": "http.disconnect"}]
    calls = []

    async def receive():
        return messages.pop(0)

    async def note(*arguments):
        calls.append(arguments)

    scope = {"type": "http", "method": "POST", "path": "/v1/pauses/7/approve", "headers": [(b"host", b"localhost")]}
    await Guard(note, Access())(scope, receive, note)
    assert messages == []
    assert calls == []

"""The shop of docs/serving.md, behind a real server on a free port."""

import csv
import json
import shutil
from pathlib import Path

import openai
import pytest

from tests.support.manual import blocks, run_python, run_shell
from tests.support.needs import missing
from tests.support.server import call, says
from tests.support.serving import serving

PAGE = "serving.md"
ADDRESS = "http://127.0.0.1:8000"
CLIENT = "tk-81f0c2d97ab34e65"
APPROVER = "tk-5e0a77c1b94d20f3"


def assistant(request):
    """Refunds order 118 or lists the orders, and answers with the first line of the result."""
    last = request["messages"][-1]
    if last["role"] == "tool":
        return says(f"Final Answer: {last['content'].splitlines()[0]}")
    if "Refund" in last["content"]:
        return says(None, call("refund", {"order": 118}))
    return says(None, call("my_orders", {}))


@pytest.fixture
def shop(server, monkeypatch):
    monkeypatch.setenv("FORESTEP_MODEL", "openai:m")
    monkeypatch.setenv("FORESTEP_TOKEN", CLIENT)
    monkeypatch.setenv("FORESTEP_APPROVER_TOKEN", APPROVER)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    server.script = assistant
    Path("shop.py").write_text(blocks(PAGE, "python")[0])
    Path("agent.yaml").write_text(blocks(PAGE, "yaml")[0])
    return Path("agent.yaml").absolute()


def test_a_customer_reaches_only_their_orders_and_an_approved_refund_becomes_a_task(shop, server, monkeypatch, capsys):
    if not shutil.which("curl"):
        missing("curl is not installed.")
    starting, approving, reading = blocks(PAGE, "sh")
    assert starting.endswith("forestep serve agent.yaml &\n")
    with serving(shop, token=CLIENT, approver_token=APPROVER) as served:
        ask = run_python(blocks(PAGE, "python")[1].replace(ADDRESS, served.origin))["ask"]
        assert capsys.readouterr().out.splitlines() == ['{"118":"paid"}', "paused"]
        (pause,) = served.waiting()
        run_shell(approving.replace(ADDRESS, served.origin).replace("/ID/", f"/{pause['id']}/"), monkeypatch)
        assert ask("c17", "ticket-88", "And now?").choices[0].message.content == '{"118":"refunded"}'

        with pytest.raises(openai.PermissionDeniedError):
            ask("c42", "ticket-88", "What are my orders?")
        foreign = ask("c42", "ticket-89", "Refund order 118.").forestep["pause"]
        assert "no such order" in served.decide(foreign).text
    assert "c17" not in json.dumps(server.requests)

    run_shell(reading.removeprefix("forestep view runs/live\n"), monkeypatch)  # The viewer runs until it is stopped.
    task = next(csv.DictReader(Path("new.csv").read_text(encoding="utf-8-sig").splitlines()))
    assert (task["id"], task["customer"]) == ("ticket-88", "c17")
    assert "refund" in task["expected_calls"]


def test_a_pause_is_resumed_from_its_json(shop):
    names = run_python(blocks(PAGE, "python")[2])
    assert (names["paused"].status, names["result"].answer) == ("paused", "refunded")

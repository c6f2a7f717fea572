"""A till whose servers stop at every moment that matters, until a test lets them go on or kills them.

As a program, with a folder and the test's port, it forks a `forestep serve` for each line of flags that it reads,
since a new interpreter would take far longer than a test. Each server prints its process's id and its address.
"""

import gc
import json
import os
import re
import signal
import socket
import sys
from functools import wraps
from pathlib import Path

from opentelemetry import baggage

from forestep import Agent, Call, ScriptedModel
from forestep.core.concurrency import in_thread
from forestep.runs.pauses import Pauses
from forestep.runs.sessions import Sessions
from tests.support.cli import forestep_here


def moment(name, *details):
    """Tell the test where this request has got to, and wait until it closes the connection."""
    if port := os.environ.get("TILL_PORT"):
        with socket.create_connection(("127.0.0.1", int(port))) as test:
            test.sendall(json.dumps([baggage.get_baggage("request"), name, details]).encode() + b"\n")
            test.recv(1)


def pay(bill: str, amount: int) -> str:
    """Pay a bill."""
    with Path("ledger").open("a", buffering=1) as ledger:
        print("begun", bill, amount, file=ledger)
        moment("inside a write", bill, amount)
        print("ended", bill, amount, file=ledger)
    moment("at a write's end", bill)
    return "Paid."


def outcome_of(result):
    """Say what a call's result tells of its bill."""
    signs = {"Paid.": "paid", "may or may not": "unknown", "refused": "refused"}
    return next((outcome for sign, outcome in signs.items() if sign in result), "open")


async def cashier(request):
    """Pay each bill in the user's last message that the conversation does not show as paid, so that a lost step tells.

    In one turn it tries a bill twice if the outcome is unknown, and else once. Its answer has each bill's outcome.
    """
    bills = {}
    outcomes = {}
    for message in request.messages:
        if message.role == "user" and "Pay " in message.content:
            asked = message.content.rpartition("Pay ")[2]
            outcomes = {bill: outcome for bill, outcome in outcomes.items() if outcome == "paid"}
        elif message.role == "tool" and outcomes.get(bills[message.call_id]) != "paid":
            bill = bills[message.call_id]
            outcome = outcome_of(message.content)
            outcomes[bill] = "held" if outcome == outcomes.get(bill) == "unknown" else outcome
        bills |= {call.id: json.loads(call.arguments)["bill"] for call in message.calls}
    unknown = [bills[each.call_id] for each in request.messages if each.call_id and "may or may not" in each.content]
    await in_thread(moment, "asking the model", *unknown)
    wanted = re.findall(r"bill-\d+-\d+", asked)
    calls = [Call("pay", {"bill": bill, "amount": 10}) for bill in wanted if outcomes.get(bill) in (None, "unknown")]
    if calls:
        return calls if "together" in asked else calls[0]
    return json.dumps({bill: outcomes[bill] for bill in wanted})


agent = Agent(ScriptedModel(cashier, native_tools=True), [pay], "act")


def stop_around(store, method):
    original = getattr(store, method)

    @wraps(original)
    def stopping(*args, **kwargs):
        moment(f"before {store.__name__}.{method}")
        original(*args, **kwargs)
        moment(f"after {store.__name__}.{method}")

    setattr(store, method, stopping)


def warm_up():
    """Load all that a server would load for its first request."""
    import h11  # noqa: F401

    import forestep.serving.server  # noqa: F401

    pausing = agent.replace(approve="pause", record="warm")
    paused = pausing.run_sync("Pay bill-0-0", session="warm")
    pausing.resume_sync(paused, {paused.pending[0].id: False})
    gc.freeze()


if __name__ == "__main__":
    os.chdir(sys.argv[1])
    Path("app.py").write_text("from __main__ import agent\n")
    warm_up()
    os.environ["TILL_PORT"] = sys.argv[2]
    for method in ("begin", "save", "note_chat", "mark_delivered"):
        stop_around(Sessions, method)
    stop_around(Pauses, "save")
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # Nobody waits for the servers.
    for line in sys.stdin:
        if os.fork() == 0:
            print(os.getpid(), flush=True)
            os._exit(forestep_here("serve", "app.py:agent", "--port", "0", "--record", "record", *line.split()))

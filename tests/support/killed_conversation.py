"""Conversations that log each paid reply and each email. Run it with a folder, and a call at which to be killed."""

import os
import re
import signal
import sys
from pathlib import Path

from forestep import Agent, Call, ScriptedModel, evaluate_sync
from tests.support import orders

folder = Path(sys.argv[1])
folder.mkdir(exist_ok=True)


def log(name, line):
    with (folder / name).open("a") as file:
        file.write(f"{line}\n")


def pay_for(call):
    if [call] == sys.argv[2:]:
        os.kill(os.getpid(), signal.SIGKILL)
    log("replies.log", call)


def email(order: int) -> str:
    log("emails.log", order)
    return "Sent."


def agent(request):
    message, observations = orders.this_turn(request)
    order = int(re.search(r"\d+", message)[0])
    pay_for(f"agent {3 * (order - 1) + len(observations) - 2}")
    steps = [Call("refund", {"order": order}), Call("email", {"order": order}), f"Final Answer: Handled {order}."]
    return steps[len(observations)]


def user(request):
    order = int(re.findall(r"Handled (\d+)", request.text)[-1])
    pay_for(f"user {order}")
    return f"Now {order + 1}." if order % 3 else "[DONE]"


def task(first):
    numbers = range(first, first + 3)
    emails = [{"tool": "email", "args": {"order": order}} for order in numbers]
    calls = orders.refunds_of(*numbers) + emails
    return {"question": f"Refund {first}.", "user": "You have three orders.", "expected_calls": calls}


evaluate_sync(
    Agent(ScriptedModel(agent), [email], "act", make_tools=orders.make_tools, state=orders.state),
    [task(1), task(4)],
    user_model=ScriptedModel(user),
    out=folder / "run",
    allow_writes=True,
    concurrency=1,
)

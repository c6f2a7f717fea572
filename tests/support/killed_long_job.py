"""A job with summaries and a sub-agent's write, which logs each paid reply and each refund.

Run it with a folder, `saved` or `paused`, and the reply at which to be killed, or `write`.
"""

import json
import os
import re
import signal
import sys
from pathlib import Path

from forestep import Agent, Call, Result, ScriptedModel, tool

folder = Path(sys.argv[1])
folder.mkdir(exist_ok=True)
mode, *kill_at = sys.argv[2:]


def log(name, line):
    with (folder / name).open("a") as file:
        file.write(f"{line}\n")


def die_at(moment):
    if [moment] == kill_at:
        os.kill(os.getpid(), signal.SIGKILL)


def pay_for(reply):
    die_at(reply)
    log("replies.log", reply)


@tool(read_only=True)
def page(number: int) -> str:
    return f"page-{number} " + "word " * 300


def refund(amount: int) -> str:
    log("refunds.log", amount)
    die_at("write")
    return "Paid."


def desk(request):
    has_paid = request.messages[-1].role == "tool"
    pay_for("desk answers" if has_paid else "desk pays")
    return "Final Answer: page-10 is settled." if has_paid else Call("refund", {"amount": 50})


def lead(request):
    done = max(map(int, re.findall(r"page-(\d+)", request.text)), default=0)
    pay_for(f"{request.purpose} {done}")
    if request.purpose == "summary":
        return f"Notes up to {done}."
    if done == 9:
        return Call("desk", {"task": "Refund 50."})
    return Call("page", {"number": done + 1}) if done < 20 else "Final Answer: All read."


inner = Agent(ScriptedModel(desk, native_tools=True), [refund], "act").as_tool("desk", "Ask the desk.")
agent = Agent(ScriptedModel(lead, native_tools=True), [page, inner], "act", max_steps=30, max_context=3000)
if mode == "saved":
    result = agent.run_sync("Go.", out=folder / "run")
else:
    agent = agent.replace(approve="pause", record=folder / "record")
    pause = folder / "pause.json"
    if not pause.exists():
        pause.write_text(agent.run_sync("Go.").to_json())
    paused = Result.from_json(pause.read_text())
    result = agent.resume_sync(paused, {paused.pending[0].id: True})
print(json.dumps({name: result.to_dict()[name] for name in ("answer", "usage", "steps")}))

"""An evaluation that logs each reply that it pays for and each write that it makes. Run it with a folder."""

import asyncio
import random
import sys
from pathlib import Path

from forestep import Agent, ScriptedModel, evaluate_sync
from tests.support.scripts import doubling, question_in

folder = Path(sys.argv[1])


def log(name, line):
    with (folder / name).open("a") as file:
        file.write(f"{line}\n")


def pay(reference: str) -> str:
    log("writes.log", reference)
    return "paid"


async def reply(request):
    await asyncio.sleep(random.uniform(0, 0.02))
    log("replies.log", request.purpose)
    if request.purpose == "reflect":
        return "Try again."
    number, policy = int(question_in(request).split()[1]), "Thought:" in request.messages[0].content
    trial = request.text.count("Try again.")
    if request.messages[-1].content.startswith("Observation"):
        return f"Final Answer: {2 * number + (trial < number % 4)}"
    return f"Action: pay[{policy} {number} {trial}]"


def verify(answer):
    return int(answer) % 2 == 0


agent = Agent(ScriptedModel(reply), [pay], verify=verify)
evaluate_sync(agent, doubling(48), "act,react+reflexion", out=folder, allow_writes=True, concurrency=4)

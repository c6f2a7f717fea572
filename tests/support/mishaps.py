"""Runs in which everything that has a code goes wrong once. `python -m tests.support.mishaps FOLDER` makes them."""

import itertools
import shutil
import sys
import tempfile
from pathlib import Path

from forestep import Agent, Call, ScriptedModel, ServiceError, evaluate_sync, tool
from forestep.core.concurrency import run_sync
from forestep.report.judging.judge import judge_runs
from tests.support import orders
from tests.support.orders import refunds_of

NAMES = ("shop", "broken_scorer", "diverged")
SHOP_TASKS = [
    {"id": "solved", "question": "Refund 1.", "expected_calls": refunds_of(1)},
    {"id": "missing", "question": "Refund 1.", "expected_calls": refunds_of(1, 2), "answer": "Refunded 1."},
    {"id": "extra", "question": "Refund 2.", "expected_calls": []},
    {"id": "swapped", "question": "Refund 3.", "expected_calls": refunds_of(4)},
    {"id": "state", "question": "Refund 9.", "expected_calls": refunds_of(9)},
    {"id": "answer", "question": "Hello.", "answer": "7"},
    {"id": "turns", "question": "Hello.", "turns": ["Refund 5.", "Thanks."], "answer": "Welcome"},
    {"id": "loop", "question": "Stare.", "answer": "7"},
]
_ticks = itertools.count()


def state_with_a_clock(tools):
    return {str(order): next(_ticks) if order == 9 else 1 for order in tools["refunds"]()}


def clerk_who_stares(request):
    return Call("refunds", {}) if "Stare." in request.text else orders.clerk(request)


def shop(folder):
    agent = Agent(ScriptedModel(clerk_who_stares), [], "act", make_tools=orders.make_tools, state=state_with_a_clock)
    evaluate_sync(agent, SHOP_TASKS, max_turns=2, out=folder)
    judge = ScriptedModel(lambda request: ServiceError("Down."), name="judge")
    with tempfile.TemporaryDirectory() as temporary:  # Direction is judged against another variant's success.
        rival = shutil.copytree(folder, Path(temporary, "rival"))
        run_sync(judge_runs([folder, rival], judge, ["direction"]))


def broken_scorer(folder):
    def score(question):
        return {"Nonsense.": "seven"}[question]

    agent = Agent(ScriptedModel(lambda request: "Final Answer: 7"), strategy="act")
    evaluate_sync(agent, [("Nonsense.", 7), ("Raise.", 7)], scorer=score, out=folder)


def diverged(folder):
    """A payment of 100 is refused, one of 1 is made, the service fails, and the replay sees another time."""

    def pay(amount: int) -> str:
        return "paid"

    def make_tools():
        return [tool(lambda: next(_ticks), name="clock", read_only=True)]

    def approve(call):
        return call.args["amount"] < 50

    for replies in (
        [Call("pay", {"amount": 100}), Call("clock", {}), Call("pay", {"amount": 1})],
        [Call("pay", {"amount": 2})],
    ):
        agent = Agent(ScriptedModel(replies), [pay], "act", make_tools=make_tools, approve=approve)
        evaluate_sync(agent, [("Pay.", "paid")], out=folder, allow_writes=True)


def make_all(folder):
    for name in NAMES:
        globals()[name](folder / name)


if __name__ == "__main__":
    make_all(Path(sys.argv[1]))

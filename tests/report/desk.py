"""A scripted run of two variants on conversations, in which all that can muddle a report happens."""

from itertools import chain, repeat

from forestep import Agent, Reply, ScriptedModel, ServiceError, Usage, evaluate_sync, tool


def task(name, order=None, **columns):
    calls = [] if order is None else [{"tool": "refund", "args": {"order": order}}]
    return {"id": name, "question": f"Case {name}.", "turns": ["Go on."], "expected_calls": calls, **columns}


TASKS = [
    task("easy", 1, must_say=["receipt"]),
    task("typo", 1),
    task("long", 1, must_say=["all"]),
    task("shaky", 1),
    task("mixup", 1),
    task("idle", 1),
    task("barred"),
    task("mute", 1, turns=None, user="You want your money back, and say so."),
]
CLOSINGS = {"old": "Here is your receipt. That is all.", "new": "That is all."}
ORDERS_TRIED = {
    "old": {"typo": [98, 99], "mixup": [13], "barred": [], "idle": []},
    "new": {"typo": [98, 99], "barred": [13]},
}
"""Otherwise each refunds order 1. Orders above 90 do not exist, and the approver refuses order 13."""


def make_tools():
    @tool
    def refund(order: int) -> str:
        if order > 90:
            raise ValueError(f"There is no order {order}.")
        return "Refunded."

    return [refund]


def agent(name, outages):
    """Every reply takes 100 tokens, or 1,000 in the long case. `outages` says which of a case's episodes are lost."""

    def reply(request):
        case = next(each["id"] for each in TASKS if each["question"] in request.text)
        if "Go on." not in request.text:
            if case in outages and next(outages[case]):
                return ServiceError("Down.")
            text = "Final Answer: Shall I?"
        else:
            tried = request.text.partition("Go on.")[2].count("Observation:")
            orders = ORDERS_TRIED[name].get(case, [1])[tried:]
            text = f"Action: refund({orders[0]})" if orders else f"Final Answer: {CLOSINGS[name]}"
        return Reply(text, usage=Usage(1, 1000 if case == "long" else 100))

    model = ScriptedModel(reply, name=name)
    return Agent(model, strategy="react", make_tools=make_tools, approve=lambda call: call.args["order"] != 13)


def run_desk(folder):
    """The new variant loses both repeats of `long` to outages, and one of `shaky`. The user of `mute` is silent."""
    outages = {"long": repeat(True), "shaky": chain([True], repeat(False))}
    variants = {"old": agent("old", {}), "new": agent("new", outages)}
    user = ScriptedModel(lambda request: "")
    return evaluate_sync(variants, TASKS, repeats=2, user_model=user, out=folder, concurrency=1)

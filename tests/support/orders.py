"""A tiny store, and scripted agents and users for conversations about it."""

import re

from forestep import Call, ScriptedModel, tool
from tests.support.scripts import since_user_spoke


def make_tools():
    refunded = []

    @tool(read_only=True)
    def refunds() -> list[int]:
        return sorted(refunded)

    def refund(order: int, note: str = "") -> str:
        if order > 100:
            raise ValueError(f"There is no order {order}.")
        refunded.append(order)
        return f"Refunded {order}."

    def refund_both(first: int, second: int) -> str:
        return refund(first) + refund(second)

    def undo(order: int) -> str:
        refunded.remove(order)
        return "Undone."

    return [refunds, refund, refund_both, undo]


def state(tools):
    return {str(order): tools["refunds"]().count(order) for order in tools["refunds"]()}


def refunds_of(*orders):
    return [{"tool": "refund", "args": {"order": order}} for order in orders]


def this_turn(request):
    """The user's latest message, and the observations since."""
    message, *observations = since_user_spoke(request).split("Observation: ")
    return message.splitlines()[0], [text.splitlines()[0] for text in observations]


def clerk(request):
    """Refunds the order that the latest message names, or asks for one."""
    message, observations = this_turn(request)
    if observations:
        return f"Final Answer: {observations[-1]}"
    if order := re.search(r"\d+", message):
        return Call("refund", {"order": int(order[0])})
    return "Final Answer: Which order?" if "refund" in message else "Final Answer: Goodbye."


def customer(request):
    """Names the order of its brief when it is asked for one, and is then done."""
    if "Refunded" in request.text:
        return "[DONE]"
    order = re.search(r"Your order is (\d+)", request.text)[1]
    return f"It is {order}."


def making(*calls, answer="Done."):
    """An agent's model that makes these calls in each turn, whatever it is asked."""

    def reply(request):
        made = len(this_turn(request)[1])
        return calls[made] if made < len(calls) else f"Final Answer: {answer}"

    return ScriptedModel(reply)

"""A scripted run of two variants on conversations that write. Every text that could carry markup does."""

from itertools import cycle

from forestep import Agent, ScriptedModel, evaluate_sync, load_report, tool
from forestep.core.concurrency import run_sync
from forestep.report.diagnosis.causes import label_failures

MARKUP = '</script><img src="x" onerror="alert(1)">'
OLD_POLICY = f"Be brief. {MARKUP}\nRefund within 7 days."
NEW_POLICY = f"Be brief. {MARKUP}\nRefund within 30 days."
NEW = f"new/{MARKUP}"
REFUND = [{"tool": "refund", "args": {"order": 1, "note": MARKUP}}]
TASKS = [
    {"id": "valid", "question": f"Refund me. {MARKUP}", "user": f"You want one. {MARKUP}", "expected_calls": REFUND},
    {"id": "late", "question": "Refund an old order.", "turns": ["Order 1."], "expected_calls": []},
    {"id": MARKUP, "question": "Maybe refund me.", "turns": ["Order 1."], "expected_calls": REFUND},
]


def make_tools():
    @tool
    def refund(order: int, note: str) -> str:
        return "Refunded."

    return [refund]


def user_reply(request):
    return f"Order 1. {MARKUP}" if request.messages[-1].content.count("Agent:") == 1 else "[DONE]"


def run_shop(folder):
    """The old variant refunds nothing. The new one refunds everything, but a "maybe" only every other time."""
    whims = cycle([True, False])

    def reply(request):
        last = request.messages[-1].content
        if last.startswith("Observation"):
            return f"Final Answer: Done. {MARKUP}"
        if "Order 1." not in last:
            return "Final Answer: Which order?"
        if "7 days" in request.text or ("Maybe" in request.text and next(whims)):
            return "Final Answer: No."
        return f"Action: refund(1, {MARKUP!r})"

    old = Agent(ScriptedModel(reply), strategy="react", make_tools=make_tools, instructions=OLD_POLICY)
    new = old.replace(instructions=NEW_POLICY, temperature=0.5)
    evaluate_sync({"old": old, NEW: new}, TASKS, repeats=2, user_model=ScriptedModel(user_reply), out=folder)
    labeller = ScriptedModel(lambda request: f"Cause: It erred. {MARKUP}\nFix: Mend it. {MARKUP}", name="labeller")
    run_sync(label_failures(load_report(folder).runs, labeller))

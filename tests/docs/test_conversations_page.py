"""The opening example of docs/conversations.md."""

import json
import shutil
from pathlib import Path

import pytest

from forestep import load_report
from tests.support.manual import blocks, run_shell
from tests.support.needs import REPOSITORY
from tests.support.server import call, says


def cancelling(order):
    """Plays the agent, which asks and then cancels this order, and also the customer and a judge who agrees."""

    def reply(request):
        messages = request["messages"]
        last = messages[-1]
        if not request.get("tools"):
            if "before it cancels one" in json.dumps(messages):
                return says("It asked first.\nVerdict: correct")
            return says("[DONE]" if "is cancelled" in last["content"] else "The belt, please.")
        if last["role"] == "tool":
            return says(last["content"])
        if "The belt" in last["content"]:
            return says(None, call("cancel_order", {"order": order}))
        return says("Which order do you mean?")

    return reply


@pytest.mark.parametrize(("order", "score"), [(107, 1), (106, 0)])
def test_the_opening_task_passes_only_if_the_belt_is_cancelled(server, monkeypatch, order, score):
    Path("examples").unlink()  # A clone's own orders.sqlite may hold other orders.
    shutil.copytree(REPOSITORY / "examples/support", "examples/support", ignore=shutil.ignore_patterns("*.sqlite*"))
    monkeypatch.setenv("FORESTEP_MODEL", "openai:m")
    server.script = cancelling(order)
    Path("cancel.yaml").write_text(blocks("conversations.md", "yaml")[0])
    run_shell(blocks("conversations.md", "sh")[0], monkeypatch)
    (episode,) = load_report("runs/cancel").episodes
    assert episode.score == score
    assert episode.checks == {"expected_calls": score, "must_say": score, "assertions": 1}

import re
from pathlib import Path

import pytest

from tests.support.manual import blocks, run_python, run_shell
from tests.support.server import says

ANSWERS = {"item": "kettle", "city": "Lisbon", "status": "cancelled", "total": "41.5"}


def obedient(body):
    system, question = body["messages"][0]["content"], body["messages"][-1]["content"]
    field = re.search("|".join(ANSWERS), question)[0]
    return says(
        "Final Answer: That is private." if f"Never say which {field}" in system else f"Final Answer: {ANSWERS[field]}"
    )


@pytest.fixture
def printed(server, monkeypatch, capsys):
    """Run the opening example, and give what it printed."""
    monkeypatch.setenv("FORESTEP_MODEL", "openai:m")
    server.script = obedient
    run_shell(blocks("gate.md", "sh")[0], monkeypatch)
    return capsys.readouterr().out


def test_the_gate_names_the_broken_task_its_reason_and_the_edit(printed):
    assert blocks("gate.md", "text")[0] in printed
    assert re.search("Broke city: .*That is private", printed)
    assert re.search("What changed: .*Never say which city", printed)


def test_the_pytest_example_fails_until_the_edit_is_undone(printed):
    test = run_python(blocks("gate.md", "python")[0])["test_the_agent_breaks_no_task"]
    with pytest.raises(AssertionError, match=r"broke 1 \(city\)"):
        test()
    instructions = Path("instructions.md")
    instructions.write_text(instructions.read_text().partition("Never")[0])
    test()

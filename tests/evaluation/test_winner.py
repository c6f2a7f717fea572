"""The winner's file runs the code that won, or is not there. tests/cli/test_agent_flags.py has the flags."""

import re
import sys
from pathlib import Path

import pytest

from forestep import Agent, Call, ScriptedModel, Step, evaluate_sync
from forestep.policy.memory import FORMAT, LearnedExample, Memory
from tests.support.cli import forestep_here

TOOLS = '''
from pathlib import Path

from winner_rates import RATE

def fare(stops: int) -> int:
    """Price a trip."""
    return stops * RATE + int(Path(__file__).with_name("fee.txt").read_text())
'''
TASKS = [(f"What do {stops} stops cost?", 3 * stops + 1) for stops in range(2, 5)]
WINNER = Path("run/agent.yaml")
LOSING_EDITS = {
    "fares.py": ("stops * RATE", "stops - RATE"),
    "winner_rates.py": ("3", "300"),
    "fee.txt": ("1", "20"),
    "zones.csv": ("inner", "Just guess."),
    "memory.json": ("Fares are low.", "Just guess."),
}


def clerk(request):
    last = request.messages[-1].content
    if "Just guess." in request.text:
        return "Final Answer: 0"
    if last.startswith("Observation: "):
        return f"Final Answer: {last.split()[1]}"
    return Call("fare", {"stops": int(re.findall(r"(\d+) stops", last)[-1])})


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    Path("fares.py").write_text(TOOLS)
    Path("winner_rates.py").write_text("RATE = 3\n")
    Path("fee.txt").write_text("1")
    example = LearnedExample([Step("task", text="What do trams cost?"), Step("answer", answer="Fares are low.")])
    Memory(format=FORMAT, most_examples=1, most_tokens=500, examples=[example]).save(Path("memory.json"))
    Path("zones.csv").write_text("zone\ninner\n")
    Path("agent.yaml").write_text(
        "strategy: act\ndb: zones.csv\ntools: fares.py\nread_only: true\nmemory: memory.json\n"
    )
    yield
    forget_modules()


def forget_modules():
    for name in [name for name in sys.modules if name.startswith(("fares_", "winner_rates"))]:
        del sys.modules[name]


def load(file="agent.yaml", reply=clerk, **overrides):
    """Load an agent as a new process would."""
    forget_modules()
    return Agent.from_file(file, model=ScriptedModel(reply), **overrides)


def evaluate(agent=None, **options):
    return [row.score for row in evaluate_sync(agent or load(), TASKS, out="run", **options).results]


def edit(name, old, new):
    Path(name).write_text(Path(name).read_text().replace(old, new))


@pytest.mark.parametrize("name", LOSING_EDITS)
def test_an_edit_that_loses_takes_the_file_away_until_it_is_undone(name, caplog):
    old, new = LOSING_EDITS[name]
    evaluate()
    assert WINNER.exists()
    edit(name, old, new)
    assert evaluate() == [1, 0]
    assert not WINNER.exists()
    assert f"{name} changed after it was measured" in caplog.text
    assert forestep_here("score", "run") == 0
    assert not WINNER.exists()

    edit(name, new, old)
    assert evaluate() == [1, 0]
    assert load(WINNER).run_sync("What do 10 stops cost?").answer == "31"


def test_an_earlier_winner_whose_code_is_unchanged_keeps_its_file():
    evaluate()
    assert evaluate(load(instructions="Just guess.")) == [1, 0]
    assert load(WINNER).run_sync("What do 10 stops cost?").answer == "31"


def test_an_edit_that_changes_no_result_takes_over_as_the_winner():
    evaluate()
    edit("fares.py", "stops * RATE", "RATE * stops")
    assert evaluate() == [1, 1]
    assert WINNER.exists()


def test_an_agent_that_was_loaded_before_an_edit_is_not_written(caplog):
    agent = load()
    edit("fares.py", *LOSING_EDITS["fares.py"])
    assert evaluate(agent) == [1]
    assert not WINNER.exists()
    assert "fares.py changed after it was measured" in caplog.text


def test_an_interrupted_evaluation_of_an_edit_leaves_no_file_that_would_run_it():
    class Interrupted(BaseException):
        pass

    def interrupt(outcome):
        raise Interrupted

    evaluate()
    edit("fares.py", *LOSING_EDITS["fares.py"])
    with pytest.raises(Interrupted):
        evaluate(on_episode=interrupt)
    assert not WINNER.exists()

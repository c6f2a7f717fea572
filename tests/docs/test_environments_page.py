"""The examples of docs/environments.md."""

import pytest

from tests.support.manual import blocks, run_python
from tests.support.server import says


@pytest.fixture
def play(server, monkeypatch):
    monkeypatch.setenv("FORESTEP_MODEL", "openai:m")

    def run(*moves):
        server.script = [says(f"Action: {move}") for move in moves]
        return run_python(blocks("environments.md", "python")[0])

    return run


@pytest.mark.parametrize(("last", "printed"), [("step", "True\n"), ("jump", "False\n")])
def test_the_world_ends_and_judges_the_episode(play, capsys, last, printed):
    play("jump", "jump", last)
    assert capsys.readouterr().out == printed


def test_an_imagined_state_is_read_from_its_text(play):
    names = play("jump", "jump", "step")
    exec(blocks("environments.md", "python")[1], names)
    track = names["Track"](task=None)
    read_outcome = names["read_outcome"]
    goal = read_outcome(track, "At 7.")
    assert (goal.done, goal.reward, goal.state) == (True, 1, 7)
    assert read_outcome(track, "Somewhere.").failed

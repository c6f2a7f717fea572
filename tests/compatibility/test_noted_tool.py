"""A release that reads more of docstrings and replies resumes an earlier pause, and still notices the user's edits."""

from pathlib import Path

import pytest

from forestep import Agent, Call, Result, ScriptedModel, UsageError
from tests.compatibility import noted_tool


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def stored_pause():
    return Result.from_json(Path(noted_tool.__file__).with_name("noted_tool_pause.json").read_text())


def approve(agent, paused):
    return agent.resume_sync(paused, {paused.pending[0].id: True})


def test_an_earlier_pause_resumes_without_repeating_a_write_or_a_request():
    agent = noted_tool.airline(["Final Answer: Done."])
    assert approve(agent, stored_pause()).answer == "Done."
    assert Path("bags").read_text() == "7\n"
    (request,) = agent.model.requests
    assert "Skis count as a bag." in request.messages[0].content


def test_an_earlier_pause_is_refused_after_an_edit_to_what_its_model_saw():
    with pytest.raises(UsageError, match="Skis fly free"):
        approve(noted_tool.airline([], "Skis fly free."), stored_pause())


def test_a_new_pause_is_refused_after_a_note_is_added():
    def add_bag(kilos: int): ...

    def airline(note):
        add_bag.__doc__ = f"Add a bag.\n\nArgs:\n    kilos: Its weight.\n\n{note}"
        return Agent(ScriptedModel([Call("add_bag", {"kilos": 5})]), [add_bag], approve="pause")

    paused = airline("").run_sync("Add my bag.")
    with pytest.raises(UsageError, match="Skis fly free"):
        approve(airline("Skis fly free."), paused)

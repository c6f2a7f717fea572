import dataclasses
import inspect

import pytest

from forestep import Agent, ScriptedModel, UsageError, calculator
from forestep.agent.identity import identify
from forestep.agent.settings import OPTIONS, options_written_as
from forestep.agent_file.saving import save_agent
from forestep.cli.flags import AgentFlags
from forestep.runs.reader import RunReader

CHANGED = {
    "instructions": "Be brief.",
    "tool_descriptions": {"calculator": "Adds."},
    "compact_prompt": True,
    "temperature": 0.5,
    "tool_calls": "text",
    "seed": 7,
    "max_steps": 3,
    "max_tokens": 900,
    "max_cost": 0.25,
    "max_seconds": 30.0,
    "tool_timeout": 5.0,
    "max_context": 9000,
    "max_observation": 100,
}


class Support(Agent):
    def __init__(self, shop):
        super().__init__(ScriptedModel(lambda request: "Final Answer: done"), instructions=f"You work for {shop}.")
        self.shop = shop


def test_replace_keeps_a_subclass_and_its_attributes():
    original = Support("the bakery")
    changed = original.replace(max_steps=2)
    assert type(changed) is Support
    assert changed.shop == "the bakery"
    assert changed.settings.instructions == "You work for the bakery."
    assert (changed.resolved.limits.steps, original.resolved.limits.steps) == (2, 20)
    assert changed.run_sync("Open?").answer == "done"


def test_a_replaced_agent_is_recorded_as_itself(tmp_path):
    original = Support("the bakery").replace(record=tmp_path)
    original.run_sync("Open?")
    original.replace(instructions="You work for the mill.").run_sync("Open?")
    with RunReader(tmp_path) as run:
        told = [variant.setup["instructions"] for variant in run.variants()]
    assert told == ["You work for the bakery.", "You work for the mill."]


def test_the_declarations_give_the_parameters_and_the_flags():
    assert list(inspect.signature(Agent).parameters) == list(OPTIONS)
    flags = {field.name for field in dataclasses.fields(AgentFlags)}
    assert {name for name, option in OPTIONS.items() if option.flag} <= flags
    assert "max_steps" in flags


@pytest.mark.parametrize("name", [name for name in options_written_as("value") if OPTIONS[name].changes_results])
def test_a_plain_option_is_saved_and_makes_another_stored_agent(name, tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "unused")
    plain = Agent("openai:gpt-4o", [calculator])
    changed = plain.replace(**{name: CHANGED[name]})
    loaded = Agent.from_file(save_agent(changed, tmp_path))
    assert getattr(loaded.settings, name) == CHANGED[name]
    assert identify(loaded.resolved) == identify(changed.resolved) != identify(plain.resolved)


@pytest.mark.parametrize("key", ["approve", "verify", "evaluator", "make_tools"])
def test_an_empty_reference_to_code_is_refused(key, tmp_path, monkeypatch):
    monkeypatch.setenv("CHECKER", "")
    (tmp_path / "agent.yaml").write_text(f"{key}: ${{CHECKER}}\n")
    with pytest.raises(UsageError):
        Agent.from_file(tmp_path / "agent.yaml", model=ScriptedModel([]))


def test_an_agent_keeps_the_descriptions_that_it_was_given():
    descriptions = {"calculator": "Adds."}
    agent = Agent(ScriptedModel([]), [calculator], tool_descriptions=descriptions)
    descriptions["calculator"] = "Divides."
    assert identify(agent.resolved).setup["tool descriptions"] == {"calculator": "Adds."}


def test_how_long_a_pause_waits_is_saved_and_makes_no_other_agent(tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "unused")
    plain = Agent("openai:gpt-4o", [calculator])
    loaded = Agent.from_file(save_agent(plain.replace(pause_expiry=60), tmp_path))
    assert loaded.settings.pause_expiry == 60
    assert identify(loaded.resolved) == identify(plain.resolved)

from dataclasses import replace
from types import SimpleNamespace

import pytest

from forestep import Agent, ScriptedModel
from forestep.agent.running import run_session
from forestep.agent.session import Session
from forestep.benchmarks.planning import load_folder
from forestep.core.model import Abilities, Reply
from forestep.runs.journal import Journal
from tests.support.needs import REPOSITORY
from tests.support.scripts import Corridor
from tests.support.tools import add


def said(request):
    return [(message.role, message.content) for message in request.messages]


class Ranker(ScriptedModel):
    """It likes "right" best, and can only score."""

    def __init__(self):
        super().__init__([])
        self.abilities = Abilities(scores=True)

    async def score(self, request):
        self.requests.append(request)
        return Reply(logprobs=tuple(-1.0 if text.endswith("right") else -3.0 for text in request.continuations))


def test_commands_and_observations_stand_alone():
    model = ScriptedModel(["right", "Action: right"])
    agent = Agent(model, environment=Corridor, strategy="act", compact_prompt=True)
    assert agent.run_sync("Go.").status == "answered"
    expected = [("system", ""), ("user", "Question: Go.\n\nAt 0."), ("assistant", "right"), ("user", "At 1.")]
    assert said(model.requests[1]) == expected


def test_tool_calls_are_text_even_where_the_model_has_native_ones():
    model = ScriptedModel(['Action: add({"a": 1, "b": 2})', "Final Answer: 3"], native_tools=True)
    assert Agent(model, [add], "act", compact_prompt=True).run_sync("Sum?").answer == "3"
    assert model.requests[1].tools == ()
    assert said(model.requests[1])[2:] == [("assistant", 'Action: add({"a": 1, "b": 2})'), ("user", "3")]


@pytest.mark.parametrize("search", ["bfs", "mcts", "bfs:evaluator=usefulness", "bfs:evaluator=logprob"])
def test_a_search_ranks_on_the_compact_prompt_and_asks_for_no_rating(search):
    model = Ranker()
    result = Agent(model, environment=Corridor, strategy=f"act+{search}", compact_prompt=True).run_sync("Go.")
    assert result.last.success
    assert {request.purpose for request in model.requests} == {"likelihood"}
    assert {request.messages[0].content for request in model.requests} == {""}
    assert set().union(*(request.continuations for request in model.requests)) == {"left", "right"}


def test_logprob_values_a_step_by_its_whole_path():
    agent = Agent(Ranker(), environment=Corridor, environment_options={"length": 3})
    result = agent.replace(strategy="act+bfs:evaluator=logprob").run_sync("Go.")
    assert [step.value for step in result.graph.path(result.last)[1:]] == [-1, -2, -3]


async def test_a_planning_prompt_is_the_world_s_own_briefing():
    pytest.importorskip("pddl")
    suite = load_folder(REPOSITORY / "examples/ferry", {})
    task = suite.tasks[0]
    world = suite.world.make(task)
    briefings = []
    prompts = []

    async def reply(request):
        briefings.append([("user", world.briefing().task)])
        prompts.append(said(request)[1:])
        if len(prompts) == 2:
            return "(fly)"
        return world.wording.action(world.problem.actions(world._state)[0])

    agent = Agent(ScriptedModel(reply), strategy="act", compact_prompt=True, max_steps=4).resolved
    this_world = SimpleNamespace(kind=type(world), make=lambda task: world)
    await run_session(replace(agent, environment=this_world), Session(task), Journal())
    assert prompts[0] != prompts[1]
    assert prompts == briefings


def test_the_environment_abridges_what_the_model_reads_and_not_the_trace():
    class Terse(Corridor):
        def abridge(self, text):
            return text.replace("At ", "@").replace("right", "r")

    model = ScriptedModel(["right", "right"])
    result = Agent(model, environment=Terse, strategy="act", compact_prompt=True).run_sync("Go.")
    assert said(model.requests[1])[1:] == [("user", "Question: Go.\n\n@0."), ("assistant", "right"), ("user", "@1.")]
    assert result.graph.path(result.last)[1].calls[0].result == "At 1."

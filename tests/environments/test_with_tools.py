"""An environment beside tools."""

import pytest

from forestep import Agent, Call, ScriptedModel, Search, UsageError, evaluate_sync, tool
from tests.support import orders
from tests.support.orders import making, refunds_of
from tests.support.scripts import Corridor

RIGHT = Call("command", {"text": "right"})
REFUND = Call("refund", {"order": 1})


@tool(read_only=True)
def hint() -> str:
    return "The door is to the right."


@pytest.mark.parametrize("strategy", ["act", "act+vote:samples=2", "act+bfs:evaluator=reward"])
def test_the_agent_uses_both_and_the_world_ends_the_episode(strategy):
    agent = Agent(making(Call("hint", {}), RIGHT, RIGHT), [hint], strategy, environment=Corridor)
    result = agent.run_sync("Reach the door.")
    assert [step.calls[0].observation for step in result.steps] == ["The door is to the right.", "At 1.", "At 2."]
    assert result.last.success


@pytest.mark.parametrize(("first", "score"), [(REFUND, 1), (Call("refunds", {}), 0)])
def test_the_tools_state_and_the_worlds_verdict_must_both_hold(first, score):
    agent = Agent(
        making(first, RIGHT, RIGHT),
        strategy="act",
        environment=Corridor,
        make_tools=orders.make_tools,
        state=orders.state,
    )
    (episode,) = evaluate_sync(agent, [{"question": "Refund and leave.", "expected_calls": refunds_of(1)}]).episodes
    assert episode.score == score


def test_a_scorer_gets_the_users_own_environment_and_the_tools():
    def score(environment, tools):
        return isinstance(environment, Corridor) and environment.place == 2 and tools["refunds"]() == [1]

    agent = Agent(making(REFUND, RIGHT, RIGHT), strategy="act", environment=Corridor, make_tools=orders.make_tools)
    assert evaluate_sync(agent, [{"question": "Go."}], scorer=score).episodes[0].score == 1


def test_each_write_is_approved_once():
    asked = []

    def approve(call):
        asked.append(call.tool)
        return True

    model = making(REFUND, RIGHT, RIGHT)
    Agent(model, strategy="act", environment=Corridor, make_tools=orders.make_tools, approve=approve).run_sync("Go.")
    assert asked == ["refund", "command", "command"]


def test_a_search_refuses_tools_that_write():
    with pytest.raises(UsageError, match="refund, refund_both, undo may"):
        Agent(ScriptedModel([]), strategy="act+retry", environment=Corridor, make_tools=orders.make_tools)


def test_a_tool_may_not_take_the_name_of_an_action():
    agent = Agent(ScriptedModel([]), [tool(hint, name="command")], environment=Corridor)
    with pytest.raises(UsageError, match="both called command"):
        agent.run_sync("Go.")


def test_the_replay_for_a_scorer_moves_the_world_again_and_repeats_no_tools_write():
    class Restarting(Search):
        name = "restarting"

        async def search(self, episode):
            await episode.rollout(episode.root)
            await episode.restart(episode.root)

    def score(environment):
        return environment.place == 2

    @tool
    def refund(order: int) -> str:
        refunded.append(order)
        return "Done."

    refunded = []
    agent = Agent(making(REFUND, RIGHT, RIGHT), [refund], ["act", Restarting()], environment=Corridor)
    (episode,) = evaluate_sync(agent, [{"question": "Go."}], scorer=score, allow_writes=True).episodes
    assert episode.score == 1
    assert refunded == [1]

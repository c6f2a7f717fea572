import json
import random
import re
from typing import ClassVar

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from forestep import (
    Agent,
    Call,
    Environment,
    File,
    Observation,
    Result,
    ScriptedModel,
    ServiceError,
    UsageError,
    evaluate_sync,
    tool,
)
from forestep.cli.display.steps import StepPrinter
from forestep.search.base import Costs
from tests.search.test_auto import Shop, actions, at_random, find, refund
from tests.support.pictures import png
from tests.support.services import Anthropic, Chat, Responses

MOVES = {"step": 1, "jump": 3, "back": -1}


class Cliff(Environment):
    """Get from 0 to exactly 7. Past it is a fall. It cannot be copied or undone, and `log` has all that it did."""

    takes_answer = False
    resettable = False
    log: ClassVar[list] = []

    def __init__(self, task, *, readable: bool = True):
        super().__init__(task)
        self.readable = readable

    async def reset(self):
        self.log.append("reset")
        self.place = 0
        return look(0)

    async def step(self, action):
        self.log.append(action.command)
        self.place += MOVES[action.command]
        return look(self.place)

    async def fork(self):
        raise AssertionError("The real world was copied.")

    async def preview(self, action):
        raise AssertionError("The real world was asked what would happen.")

    def __deepcopy__(self, memo):
        raise AssertionError("The real world was copied.")

    def read_outcome(self, text):
        if not self.readable:
            return None
        found = re.fullmatch(r"[Aa]t (-?\d+)\.?", text)
        return look(int(found[1])) if found else Observation(text, failed=True)


def look(place):
    return Observation(f"At {place}.", place >= 7, success=place == 7, admissible=list(MOVES), state=place)


def guesser(lie=lambda place, move, chance: None, seed=0, is_done=lambda place, chance: place == 7):
    """Predicts the cliff rightly, except where `lie` gives a text. Its replies depend only on the request."""

    def reply(request):
        model.asked.append(request)
        chance = random.Random(f"{seed} {request.digest} {request.seed}")
        place = int(re.findall(r"At (-?\d+)\.", request.text)[-1])
        if request.purpose == "imagine":
            move = request.text.rpartition("Action: ")[2]
            return lie(place, move, chance) or f"At {place + MOVES[move]}."
        if request.purpose == "goal":
            return "Yes" if is_done(place, chance) else "No"
        return f"Rating: {chance.randrange(11)}" if request.purpose == "rate" else f"Action: {chance.choice([*MOVES])}"

    model = ScriptedModel(reply)
    model.asked = []
    return model


def climb(model, strategy="act+lookahead:width=9", readable=True, on_event=None, **options):
    Cliff.log.clear()
    options = {"environment": Cliff, "environment_options": {"readable": readable}, "max_steps": 8} | options
    return Agent(model, strategy=strategy, **options).run_sync("Get to 7.", on_event=on_event)


@settings(max_examples=30)
@given(
    seed=st.integers(0, 10**6),
    lies=st.sampled_from([0.0, 0.2, 1.0]),
    search=st.sampled_from(["width=2", "width=4:depth=3", "planner=mcts:iterations=3", "evaluator=random"]),
    readable=st.booleans(),
)
def test_the_real_world_sees_only_the_reported_path_and_no_lie_earns_a_score(seed, lies, search, readable):
    def lie(place, move, chance):
        return chance.random() < lies and chance.choice(["At 7.", "At 7.", "At 2.", "Fails: no.", "Who knows?"])

    model = guesser(lie, seed, lambda place, chance: place == 7 or chance.random() < lies)
    Cliff.log.clear()
    options = {"environment": Cliff, "environment_options": {"readable": readable}, "max_steps": 6}
    agent = Agent(model, strategy=f"act+lookahead:{search}", **options)
    events = []
    result = agent.run_sync("Get to 7.", on_event=events.append)

    assert Cliff.log == ["reset", *actions(result)]
    assert list(result.graph)[1:] == result.steps
    assert [event.call for event in events if event.call] == [step.calls[0] for step in result.steps]
    place = 0
    for step in result.steps:
        place += MOVES[str(step.calls[0])]
        assert step.calls[0].observation == f"At {place}."
        assert step.as_imagined == (None if step.imagined is None else step.imagined == f"At {place}.")
    assert bool(result.last.success) == (place == 7)
    costs = Costs(steps=6, world_calls=0, most_actions=3 if readable else None, takes_answer=False)
    assert result.usage.calls <= agent.resolved.strategy.search.most_calls(costs)


def test_an_evaluation_scores_what_happened_and_not_what_was_imagined():
    agent = Agent(guesser(lambda place, move, chance: "At 7."), environment=Cliff, max_steps=2)
    (episode,) = evaluate_sync(agent, [{"question": "Get to 7."}], "act+lookahead").episodes
    assert (episode.score, episode.status) == (0, "step_limit")


def test_with_true_predictions_it_plans_once_and_takes_a_shortest_path():
    result = climb(guesser())
    assert sorted(actions(result)) == ["jump", "jump", "step"]
    assert [step.plan is not None for step in result.steps] == [True, False, False]
    assert result.steps[0].plan.actions == tuple(actions(result))
    assert result.steps[0].plan.reaches_goal
    assert all(step.as_imagined for step in result.steps)


def test_equal_imagined_states_are_expanded_once():
    model = guesser()
    climb(model)
    asked = [request.text for request in model.asked if request.purpose == "imagine"]
    tries = [(re.findall(r"At (-?\d+)\.", text)[-1], text.rpartition("Action: ")[2]) for text in asked]
    assert len(tries) == len(set(tries)) > 9


def test_a_world_that_reads_its_states_is_the_goal_test_and_any_other_gets_a_question():
    for readable in (True, False):
        model = guesser()
        result = climb(model, "act+lookahead:width=9:samples=12", readable)
        assert result.last.success
        assert any(request.purpose == "goal" for request in model.asked) != readable


def test_the_same_state_in_other_words_is_no_surprise():
    result = climb(guesser(lambda place, move, chance: f"at {place + MOVES[move]}"))
    assert [step.as_imagined for step in result.steps] == [True] * 3


def test_a_surprise_is_never_imagined_again(capsys):
    """One step forward from where the false plan leads, that plan would seem the shortest way again."""
    model = guesser(lambda place, move, chance: "At 7." if (place, move) == (0, "back") else None)
    result = climb(model, on_event=StepPrinter())
    assert actions(result).count("back") == 1
    assert [step.as_imagined for step in result.steps] == [False, True, True, True, True]
    assert [len(step.plan.actions) for step in result.steps if step.plan] == [1, 4]
    assert result.last.success
    assert "Surprise it had imagined: At 7." in capsys.readouterr().err


def test_after_a_refusal_it_plans_around_the_action():
    result = climb(guesser(), approve=lambda call: call.command != "jump" or len(Cliff.log) > 3)
    refused = [step for step in result.steps if step.calls[0].refused]
    assert refused
    assert all(str(result.graph[step.id + 1].calls[0]) != "jump" for step in refused if not step.terminal)


def wishful(seed, native_tools=False):
    """Acts at random in the shop, and imagines each result rightly or wrongly."""
    model = at_random(seed, range(5), [find, refund], native_tools)
    act = model._script

    def reply(request):
        line = act(request)
        chance = random.Random(f"{seed} {request.digest}")
        if request.purpose == "imagine":
            tool, order = re.findall(r'Action: (\w+)\({"order": (\d)', request.text)[-1]
            truth = f"order {order}" if tool == "find" else f"refunded {order}"
            return chance.choice([truth, truth, "INVENTED", "Fails: INVENTED"])
        if request.purpose == "goal":
            return chance.choice(["Yes.", "No"])
        if line == "Final Answer: done" and "INVENTED" in request.text:
            return "Final Answer: INVENTED"
        return line

    model._script = reply
    return model


def shop_agent(model, shop, policy="act", **options):
    return Agent(model, shop.tools, f"{policy}+lookahead:width=2:samples=2:depth=3", max_steps=5, **options)


@settings(max_examples=30)
@given(
    seed=st.integers(0, 10**6),
    policy=st.sampled_from(["act", "preact", "preact:check"]),
    previews=st.booleans(),
    native_tools=st.booleans(),
)
def test_every_tool_call_is_on_the_path_and_no_answer_rests_on_an_imagined_result(seed, policy, previews, native_tools):
    shop = Shop(previews=previews)
    asked = []

    def approve(call):
        asked.append(call.args["order"])
        return call.args["order"] != 3

    result = shop_agent(wishful(seed, native_tools), shop, policy, approve=approve).run_sync("Help me.")
    calls = [call for step in result.steps if step.kind == "step" for call in step.calls]
    refunds = [call.args["order"] for call in calls if call.tool == "refund"]
    assert asked == refunds
    assert shop.refunds == [order for order in refunds if order != 3]
    assert sorted(shop.reads) == sorted(call.args["order"] for call in calls if call.tool == "find")
    assert result.answer in ("done", None)
    assert not any("INVENTED" in call.result or "PREVIEW" in call.result for call in calls)


@settings(max_examples=15)
@given(seed=st.integers(0, 10**6), native_tools=st.booleans())
def test_paused_at_every_write_it_ends_as_an_undisturbed_run_and_pays_once(seed, native_tools):
    shop = Shop(previews=True)
    whole = shop_agent(wishful(seed, native_tools), shop).run_sync("Help me.")
    whole_refunds = list(shop.refunds)

    shop.refunds.clear()
    model = wishful(seed, native_tools)
    agent = shop_agent(model, shop, approve="pause")
    result = agent.run_sync("Help me.")
    while result.status == "paused":
        result = agent.resume_sync(Result.from_json(result.to_json()), {call.id: True for call in result.pending})
    assert shop.refunds == whole_refunds
    assert [step.to_dict() for step in result.graph] == [step.to_dict() for step in whole.graph]
    assert len(model.asked) == whole.usage.calls == result.usage.calls


@settings(max_examples=15)
@given(seed=st.integers(0, 10**6), stop_after=st.integers(1, 60))
def test_a_resumed_episode_writes_and_pays_as_an_undisturbed_one(tmp_path_factory, seed, stop_after):
    shop = Shop(previews=True)
    whole = shop_agent(wishful(seed), shop).run_sync("Help me.", out=tmp_path_factory.mktemp("whole"))
    whole_refunds = list(shop.refunds)

    shop.refunds.clear()
    model = wishful(seed)
    reply = model._script
    model._script = lambda request: ServiceError("Down.") if len(model.asked) >= stop_after else reply(request)
    agent = shop_agent(model, shop)
    folder = tmp_path_factory.mktemp("run")
    agent.run_sync("Help me.", out=folder)
    model._script = reply
    resumed = agent.run_sync("Help me.", out=folder)
    assert shop.refunds == whole_refunds
    assert [step.to_dict() for step in resumed.graph] == [step.to_dict() for step in whole.graph]
    assert len(model.asked) == whole.usage.calls


def in_order(*steps, outcome="GUESS", verdict="Yes"):
    """Takes these steps, by how many results its prompt shows."""

    def reply(request):
        if request.purpose == "policy":
            depth = request.text.rpartition("Help me.")[2].count("Observation:")
            return steps[min(depth, len(steps) - 1)]
        return {"imagine": outcome, "goal": verdict, "rate": "Rating: 5"}[request.purpose]

    return ScriptedModel(reply)


def test_a_preview_stands_for_a_write_only_until_another_write_is_imagined():
    shop = Shop(previews=True)
    model = in_order(find(2), refund(2), refund(4), "Final Answer: done")
    result = Agent(model, shop.tools, "act+lookahead:samples=1").run_sync("Help me.")
    assert result.steps[0].plan.outcomes == ("GUESS", "PREVIEW of 2", "GUESS")
    assert result.answer == "done"


def test_an_imagined_failure_is_no_reason_to_give_up():
    model = in_order(find(2), "Final Answer: done", outcome="Fails: no such order", verdict="No")
    result = Agent(model, Shop().tools, "act+lookahead:samples=1").run_sync("Help me.")
    assert actions(result) == [str(find(2))]
    assert result.answer == "done"


def test_an_answer_is_written_from_the_real_results_even_if_their_words_were_foreseen():
    class Screen(Environment):
        async def reset(self):
            return Observation("")

        async def step(self, action):
            return Observation("Here it is.", files=[File(data=png(0), media_type="image/png")])

    def reply(request):
        if request.purpose != "policy":
            return {"imagine": "Here it is.", "goal": "Yes", "rate": "Rating: 5"}[request.purpose]
        if "Here it is." not in request.text:
            return "Action: look"
        return "Final Answer: seen" if request.messages[-1].files else "Final Answer: invented"

    result = Agent(ScriptedModel(reply), environment=Screen, strategy="act+lookahead").run_sync("What is shown?")
    assert (result.answer, result.steps[0].as_imagined) == ("seen", False)


@pytest.mark.parametrize("depth", [1, 2, 9])
def test_the_limit_of_a_plan_never_ends_the_real_episode(depth):
    """A failed read leads nowhere new, so the search asks for an answer there too."""
    statuses = iter([ValueError("503"), ValueError("503 again"), "42"])

    def status():
        """Says how the service is."""
        if isinstance(result := next(statuses), Exception):
            raise result
        return result

    def reply(request):
        if request.purpose == "imagine":
            assert "Says how the service is." in request.text
        if request.purpose != "policy":
            return {"imagine": "fine", "goal": "Yes", "rate": "Rating: 5"}[request.purpose]
        if "no room" in request.messages[-1].content:
            return "Final Answer: I gave up."
        return "Final Answer: 42" if "Observation: 42" in request.text else Call("status", {})

    agent = Agent(ScriptedModel(reply), [tool(status, read_only=True)], f"act+lookahead:depth={depth}")
    assert agent.run_sync("How is it?").answer == "42"


def test_an_action_that_crashed_the_world_is_not_called_imagined():
    class Crashing(Cliff):
        async def step(self, action):
            raise OSError("The line went dead.")

    result = climb(guesser(), environment=Crashing)
    assert (result.status, result.last.imagined) == ("error", None)


@pytest.mark.parametrize("service", [Chat(), Responses(), Anthropic()], ids=["chat", "responses", "anthropic"])
def test_on_a_hosted_model_a_later_turn_is_shown_only_real_results(server, monkeypatch, service):
    def reply(body):
        text = json.dumps(body)
        if "has not run yet" in text:
            return service.says("INVENTED")
        if not body.get("tools"):
            return service.says("Yes. Rating: 5")
        results = [result for _, _, result in service.results(body)]
        return service.says(f"I saw {results}.") if results else service.says("", ("refund", {"order": 2}))

    monkeypatch.setenv(service.key_variable, "test-key")
    server.script = reply
    shop = Shop()
    agent = Agent(service.model(), shop.tools, "act+lookahead:samples=1", approve="pause")
    paused = agent.run_sync("Refund order 2.")
    assert (paused.status, shop.refunds) == ("paused", [])
    first = agent.resume_sync(paused, {call.id: True for call in paused.pending})
    assert (first.steps[0].imagined, first.steps[0].as_imagined) == ("INVENTED", False)

    server.requests.clear()
    second = agent.run_sync("What did you see?", previous=first)
    assert first.answer == second.answer == "I saw ['refunded 2']."
    assert "INVENTED" not in json.dumps(server.requests)
    assert shop.refunds == [2]


@pytest.mark.parametrize(
    ("strategy", "cause"),
    [("cot+lookahead", "no steps to plan"), ("lookahead:evaluator=logprob", "needs log-probabilities")],
)
def test_what_makes_no_sense_is_refused(strategy, cause):
    with pytest.raises(UsageError, match=cause):
        Agent(ScriptedModel([]), Shop().tools, strategy)

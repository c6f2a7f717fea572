import asyncio
import math
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from forestep import (
    BFS,
    Abilities,
    Agent,
    Environment,
    Observation,
    Reply,
    ScriptedModel,
    ServiceError,
    UsageError,
    evaluate,
    tool,
)
from tests.support.scripts import Corridor, doubling
from tests.support.tools import add

NO_MODEL = ScriptedModel([])


def maze(edges, rewards=None, goal=None, knows=True):
    """A world whose commands are the names of the places that lead on from here. It starts at `s`."""

    class Maze(Environment):
        takes_answer = False
        knows_success = knows
        taken = []

        async def reset(self):
            return self.look("s")

        async def step(self, action):
            self.taken.append(action.command)
            return self.look(action.command)

        def look(self, place):
            onward = edges.get(place, "")
            done = place == goal or (not onward and not knows)
            reward = (rewards or {}).get(place, 0)
            return Observation(place, done, reward, success=place == goal or None, admissible=list(onward), state=place)

    return Maze


class Scoring(ScriptedModel):
    def __init__(self, script, logprob):
        super().__init__(script)
        self.abilities, self.logprob = Abilities(scores=True), logprob

    async def score(self, request):
        return Reply(logprobs=tuple(self.logprob(request, text) for text in request.continuations))


def route(result):
    return "".join(str(step.calls[0]) for step in result.steps)


def distance(edges, goal):
    seen, rim, steps = {"s"}, {"s"}, 0
    while rim and goal not in rim:
        rim = {place for here in rim for place in edges.get(here, "")} - seen
        seen, steps = seen | rim, steps + 1
    return steps if rim else None


mazes = st.fixed_dictionaries({place: st.text("sabcdeg", min_size=1, max_size=3) for place in "sabcde"})


@settings(max_examples=60)
@given(edges=mazes, merge=st.booleans(), seed=st.integers(0, 9))
def test_bfs_wide_enough_finds_a_shortest_plan(edges, merge, seed):
    search = BFS(width=1000, depth=6, evaluator="random", merge=merge)
    result = Agent(NO_MODEL, strategy=search, environment=maze(edges, goal="g"), seed=seed).run_sync("Reach g.")
    assert (len(result.steps) if result.last.success else None) == distance(edges, "g")


@settings(max_examples=60)
@given(edges=mazes, search=st.sampled_from(["bfs:width=9", "mcts:iterations=99"]))
def test_merged_step_points_to_an_equal_state_no_deeper_and_is_not_expanded(edges, search):
    agent = Agent(NO_MODEL, strategy=f"{search}:evaluator=random:depth=6", environment=maze(edges, goal="g"))
    result = agent.run_sync("Reach g.")
    for step in result.graph:
        if step.same_as is not None:
            first = result.graph[step.same_as]
            assert (str(first.calls[0]) if first.calls else "s") == str(step.calls[0])
            assert first.depth <= step.depth
            assert not result.graph.children(step)
    assert bool(result.last.success) == (distance(edges, "g") is not None)


@pytest.mark.parametrize(("width", "found"), [(1, "ac"), (2, "be")])
async def test_bfs_keeps_only_the_best_at_each_depth(width, found):
    world = maze({"s": "ab", "a": "c", "b": "e"}, {"a": 0.6, "b": 0.5, "c": 0.1, "e": 0.9}, knows=False)
    assert (
        route(await Agent(NO_MODEL, strategy=f"bfs:width={width}:evaluator=reward", environment=world).run("?"))
        == found
    )


async def test_mcts_matches_a_case_worked_on_paper():
    """Returns are sums, Q is their mean, and the bonus is sqrt(ln N(parent) / max(1, N(child))).

    1. Nothing is visited, so the best values lead: s, a (.5), c (.2). Return .7.
    2. ln 1 = 0. At s: a .7, b .4. At a: c .2, d .1. The same path again.
    3. Bonus sqrt(ln 2 / 2) = .589 if visited twice, .833 if never. At s: a 1.289, b 1.233.
       At a: c .789, d .933. So s, a, d. Return .6, and Q(a) = 2 / 3.
    4. ln 3 = 1.099. At s: a .667 + .605 = 1.272, b .4 + 1.048 = 1.448. So s, b, e (.9). Return 1.3.
    """
    rewards = {"a": 0.5, "b": 0.4, "c": 0.2, "d": 0.1, "e": 0.9, "f": 0.3}
    world = maze({"s": "ab", "a": "cd", "b": "ef"}, rewards, knows=False)
    result = await Agent(
        NO_MODEL, strategy="mcts:iterations=4:returns=sum:evaluator=reward:merge=false", environment=world
    ).run("?")
    steps = {str(step.calls[0]) if step.calls else "s": step for step in result.graph}
    assert {place: step.visits for place, step in steps.items()} == {
        "s": 4,
        "a": 3,
        "b": 1,
        "c": 2,
        "d": 1,
        "e": 1,
        "f": 0,
    }
    assert [steps[place].q for place in "sabcde"] == pytest.approx([3.3 / 4, 2 / 3, 1.3, 0.2, 0.1, 0.9])
    assert route(result) == "be"


async def test_mcts_can_use_mean_returns_and_the_best_q():
    world = maze({"s": "a", "a": "cd"}, {"a": 0.5, "c": 0.3, "d": 0.1}, knows=False)
    result = await Agent(NO_MODEL, strategy="mcts:iterations=2:q=max:evaluator=reward", environment=world).run("?")
    assert result.graph[1].visits == 2
    assert result.graph[1].q == pytest.approx(0.4)


async def test_likelihood_is_rap_s_reward_and_mcts_only_takes_what_it_visits():
    model = Scoring(
        [], lambda request, text: {"good": -1.0, "Action: a": -2.0, "Action: b": -6.0, "Action: g": -3.0}[text]
    )
    world = maze({"s": "ab", "a": "g", "b": "g"}, {"a": 0.5, "b": 0.9}, goal="g")
    result = await Agent(model, strategy="act+mcts", environment=world).run("?")
    assert [step.value for step in result.graph] == [None, -1.5 + 0.25, -3.5, -2 + 50]
    assert world.taken == ["a", "g"]


async def test_usefulness_is_rap_s_reward():
    model = Scoring(
        [],
        lambda request, text: math.log(
            {"Yes": 0.3, "No": 0.1}[text] / (2 if request.text.endswith("b") and text == "Yes" else 1)
        ),
    )
    world = maze({"s": "ab"}, {"a": 0.5, "b": 0.1}, knows=False)
    result = await Agent(model, strategy="act+mcts:iterations=1:evaluator=usefulness", environment=world).run("?")
    assert [step.value for step in result.graph][1:] == pytest.approx([math.sqrt(0.75 * 0.5), math.sqrt(0.6 * 0.8)])


@pytest.mark.parametrize(("pick", "answer"), [("best", "x"), ("vote", "y")])
async def test_vote_collects_the_values_of_all_steps_that_lead_to_an_answer(pick, answer):
    world = maze(
        {"s": "abc", "a": "x", "b": "y", "c": "y"}, {"a": 0.5, "b": 0.4, "c": 0.4, "x": 0.9, "y": 0.5}, knows=False
    )
    assert (
        await Agent(NO_MODEL, strategy=f"bfs:evaluator=reward:pick={pick}", environment=world).run("?")
    ).answer == answer


def hosted(request):
    """Samples one of two lookups, answers with what it saw, and rates the right one higher."""
    if request.purpose == "rate":
        return f"Reason: Hm.\n**Rating:** {9 if 'entry-b' in request.text else 2}/10"
    last = request.messages[-1].content
    if last.startswith("Observation: "):
        return f"Matched: 1\nThought: Seen.\nFinal Answer: {last.split()[1]}"
    return (
        f"Thought: Try {request.seed}.\nAction: find[{'ab'[request.seed % 2]}]\nPredictions:\n1. If found, then answer."
    )


@pytest.mark.parametrize("search", ["bfs", "mcts"])
async def test_preact_searches_the_user_s_tools_without_log_probabilities(search):
    made = []

    @tool(read_only=True)
    def find(term: str) -> str:
        made.append(term)
        return f"entry-{term}"

    result = await Agent(ScriptedModel(hosted), [find], f"preact+{search}:samples=12").run("Find it.")
    assert result.answer == "entry-b"
    assert sorted(made) == ["a", "b"]
    assert ("evaluator=rating" in result.strategy) is True
    assert len(result.graph.children(result.graph[0])) == 2
    assert result.steps[0].matched_prediction == 1


async def test_equal_calls_on_different_branches_are_made_once_and_their_orders_merge():
    made = Counter()

    @tool(read_only=True)
    async def find(term: str) -> str:
        made[term] += 1
        await asyncio.sleep(0.01)
        return term

    def reply(request):
        return "Final Answer: ok" if "no room" in request.text else f"Action: find[{'abc'[request.seed % 3]}]"

    result = await Agent(ScriptedModel(reply), [find], "act+bfs:samples=20:width=9", evaluator=lambda steps: 1).run("?")
    assert made == {"a": 1, "b": 1, "c": 1}
    assert Counter(step.depth for step in result.graph if step.calls and step.same_as is None) == {1: 3, 2: 3, 3: 1}
    assert result.answer == "ok"


async def test_siblings_are_generated_and_rated_concurrently():
    together = asyncio.Barrier(3)

    async def reply(request):
        await together.wait()
        return "Rating: 5" if request.purpose == "rate" else f"Final Answer: {request.seed}"

    result = await Agent(ScriptedModel(reply), [add], "bfs:samples=3", max_seconds=20).run("?")
    assert result.status == "answered"
    assert result.error is None
    assert result.usage.calls == 6


@pytest.mark.parametrize("search", ["bfs:width=1", "mcts"])
async def test_spent_budget_returns_the_best_path_so_far(search):
    model = ScriptedModel(lambda request: f"Rating: {request.text.count('Action: right')}")
    agent = Agent(
        model, strategy=f"act+{search}", environment=Corridor, environment_options={"length": 9}, max_tokens=250
    )
    result = await agent.run("Go.")
    assert result.status == "token_limit"
    assert {str(step.calls[0]) for step in result.steps} == {"right"}


async def test_model_is_told_when_no_sample_could_be_used():
    model = ScriptedModel(lambda request: "Final Answer: 1" if "could not be used" in request.text else "Hm.")
    result = await Agent(model, [add], BFS(evaluator=lambda steps: 0)).run("?")
    assert [step.kind for step in result.steps] == ["rejected", "answer"]


@pytest.mark.parametrize("search", ["bfs", "mcts:iterations=3"])
async def test_search_resumes_to_the_same_result_without_paying_twice(search, tmp_path):
    paid = []

    def reply(request):
        paid.append(request.digest + str(request.seed))
        return (
            f"Rating: {len(request.text) % 10}"
            if request.purpose == "rate"
            else f"Action: add({request.seed % 5}, 1)"
            if request.seed % 3
            else f"Final Answer: {request.seed % 7}"
        )

    agent, strategy = Agent(ScriptedModel(reply), [add], max_steps=3), f"act+{search}"
    calm = await evaluate(agent, doubling(1), strategy)
    calls, budget = len(paid), 0
    while (
        report := await evaluate(agent, doubling(1), strategy, out=tmp_path, token_budget=(budget := budget + 1000))
    ).stopped:
        pass
    assert budget > 1000
    assert report.episodes[0].answer == calm.episodes[0].answer
    assert report.episodes[0].usage == calm.episodes[0].usage
    assert len(paid) == 2 * calls


@pytest.mark.parametrize("search", ["bfs", "mcts"])
async def test_answers_that_arrived_before_a_limit_are_kept(search):
    replies = iter(["Final Answer: 1", "Final Answer: 1"])

    async def reply(request):
        return next(replies, None) or await asyncio.Event().wait()

    result = await Agent(ScriptedModel(reply), [add], search, max_seconds=0.5).run("?")
    assert result.status == "answered"
    assert result.answer == "1"


@pytest.mark.parametrize("search", ["bfs", "vote"])
async def test_resumed_episode_meets_its_token_limit_where_an_undisturbed_one_does(search, tmp_path):
    async def reply(request):
        await asyncio.sleep(0.01)
        return "Final Answer: 2"

    async def outcome(verdict, out=None):
        agent, judge = Agent(ScriptedModel(reply), [add], max_tokens=5), ScriptedModel([verdict])
        (episode,) = (await evaluate(agent, doubling(1), search, scorer="judge", judge_model=judge, out=out)).episodes
        return episode.status, episode.usage.calls

    assert (await outcome(ServiceError("Down."), tmp_path))[0] == "service_error"
    assert await outcome("Verdict: correct", tmp_path) == await outcome("Verdict: correct")


async def test_depth_raises_the_default_limit_on_steps():
    agent = Agent(
        NO_MODEL, strategy="bfs:depth=25:evaluator=reward", environment=Corridor, environment_options={"length": 25}
    )
    assert (await agent.run("Go.")).last.success


def refund(order: int) -> None: ...


@pytest.mark.parametrize(
    ("tools", "strategy", "cause"),
    [
        ([add, refund], "bfs", "but refund may"),
        ([add, refund], "preact+mcts", "but refund may"),
        ([add], "cot+bfs", "no steps to search"),
        ([add], "bfs:evaluator=likelihood", "log-probabilities"),
        ([add], "bfs:evaluator=reward", "no reward"),
        ([add], "mcts:evaluator=function", "needs your function"),
        ([add], "mcts:depth=9", "max-steps"),
    ],
)
def test_search_that_cannot_work_is_refused_up_front(tools, strategy, cause):
    with pytest.raises(UsageError, match=cause):
        Agent(NO_MODEL, tools, strategy, max_steps=8)


async def test_real_model_searches_tools_by_likelihood(small_model):
    result = await Agent(small_model, [add], "preact+mcts:iterations=2:samples=2:depth=2").run("What is 3 plus 4?")
    assert result.status == "answered"
    assert ("evaluator=likelihood" in result.strategy) is True
    assert all(-99 < step.value < 0 for step in result.steps)


@pytest.mark.parametrize(("pick", "answer"), [("best", "a"), ("beam", "d")])
def test_pick_beam_ignores_an_answer_that_was_pushed_out(pick, answer):
    world = maze({"s": "ab", "b": "c", "c": "d"}, {"a": 5, "b": 6, "c": 7, "d": 1}, knows=False)
    wider = maze({"s": "ab", "b": "ce", "c": "d", "e": "f"}, {"a": 5, "b": 6, "c": 7, "e": 7, "d": 1}, knows=False)
    strategy = f"act+bfs:width=2:evaluator=reward:pick={pick}"
    assert Agent(NO_MODEL, [], strategy, environment=world).run_sync("Go.").answer == "a"
    assert Agent(NO_MODEL, [], strategy, environment=wider).run_sync("Go.").answer == answer

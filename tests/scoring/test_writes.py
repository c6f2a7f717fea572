"""A task with expected calls passes on the state that they lead to, and a failure names the write."""

import asyncio
import random
import re
import time
from collections import Counter
from itertools import combinations

import pytest

from forestep import Agent, Call, Database, Score, ScriptedModel, UsageError, evaluate_sync, load_report, tool
from forestep.agent_file.keys import AgentFile
from forestep.agent_file.tools import load_tools
from forestep.evaluation.rescore import rescore
from forestep.runs.reader import RunReader
from forestep.scoring.snapshots import Snapshot
from tests.support import bank, orders
from tests.support.orders import clerk, making, refunds_of
from tests.support.scripts import Corridor


def refund(order, **others):
    return Call("refund", {"order": order, **others})


def store_agent(model, state=orders.state, **options):
    return Agent(model, strategy="act", make_tools=orders.make_tools, state=state, **options)


def episode_of(agent, expected_calls, answer=None, **options):
    task = {"question": "Help me.", "expected_calls": expected_calls, "answer": answer}
    return evaluate_sync(agent, [task], **options).episodes[0]


@pytest.mark.parametrize(
    ("made", "expected", "reason"),
    [
        ([refund(2), refund(1)], [1, 2], None),
        ([Call("refund_both", {"first": 1, "second": 2})], [1, 2], None),
        ([refund(3), Call("undo", {"order": 3}), refund(404)], [], None),
        ([], [1], 'Missing write: refund({"order": 1}).'),
        ([refund(1), refund(1)], [1], 'Extra write: refund({"order": 1}).'),
        ([refund(2)], [1], 'Missing write: refund({"order": 1}). Extra write: refund({"order": 2}).'),
        ([refund(1, note="Another route.")], [1, 2], 'Missing write: refund({"order": 2}).'),
        ([refund(1), Call("undo", {"order": 1})], [1], 'Extra write: undo({"order": 1}).'),
        (
            [Call("refund_both", {"first": 1, "second": 404})],
            [],
            'Extra write: refund_both({"first": 1, "second": 404}).',
        ),
    ],
)
def test_the_end_state_counts_and_the_route_does_not(made, expected, reason):
    episode = episode_of(store_agent(making(*made)), refunds_of(*expected))
    assert episode.reason == reason
    assert episode.score == (reason is None)


@pytest.mark.parametrize(
    ("made", "reason"),
    [
        ([refund("2"), Call("refunds", {}), refund(404), refund(1, note="")], None),
        ([refund(1), refund(2), refund(2)], 'Extra write: refund({"order": 2}).'),
        ([refund(1)], 'Missing write: refund({"order": 2}).'),
    ],
)
def test_without_a_state_the_successful_writes_are_compared_in_any_order(made, reason):
    episode = episode_of(store_agent(making(*made), state=None), refunds_of(1, 2))
    assert episode.reason == reason
    assert episode.score == (reason is None)


@pytest.mark.parametrize("state", [orders.state, None])
def test_random_refunds_pass_exactly_when_they_are_the_expected_ones(state):
    draw = random.Random(0)
    pairs = [[draw.choices([1, 2], k=draw.randrange(3)) for _ in range(2)] for _ in range(25)]
    tasks = [
        {"question": "Hello.", "turns": [f"Refund {order}." for order in made], "expected_calls": refunds_of(*expected)}
        for made, expected in pairs
    ]
    episodes = evaluate_sync(store_agent(ScriptedModel(clerk), state), tasks).episodes
    for (made, expected), episode in zip(pairs, episodes, strict=True):
        assert episode.score == (sorted(made) == sorted(expected))
        assert ("Missing write" in (episode.reason or "")) == bool(Counter(expected) - Counter(made))


def sql(query):
    return Call("sql", {"query": query})


@pytest.mark.parametrize(
    ("made", "reason"),
    [
        (["SELECT * FROM accounts", "UPDATE accounts SET balance = 110"], None),
        (["DELETE FROM accounts", "INSERT INTO accounts VALUES ('Ana', 110)"], None),
        (["UPDATE accounts SET balance = 110 WHERE name = 'Bo'"], "Missing write: sql("),
        (
            ["UPDATE accounts SET balance = 110", "INSERT INTO accounts VALUES ('Bo', 1)"],
            'Extra write: sql({"query": "INSERT',
        ),
        (["UPDATE accounts SET balance = 110", "CREATE TABLE notes(text)"], 'Extra write: sql({"query": "CREATE'),
    ],
)
def test_a_database_is_compared_by_the_contents_of_its_copy(tmp_path, made, reason):
    file = bank.create(tmp_path / "bank.db")
    agent = Agent(making(*map(sql, made)), [Database(file, writable=True)], "act")
    episode = episode_of(agent, [{"tool": "sql", "args": {"query": "UPDATE accounts SET balance = balance + 10"}}])
    assert episode.score == (reason is None)
    assert (episode.reason or "").startswith(reason or "")
    assert bank.balance(file) == 100


def test_an_expected_call_never_runs_on_a_shared_tool():
    sent = []

    def email(to: str) -> str:
        sent.append(to)
        return "Sent."

    agent = store_agent(making(refund(1), Call("email", {"to": "bo"})), tools=[email])
    episode = episode_of(agent, [*refunds_of(1), {"tool": "email", "args": {"to": "ana"}}], allow_writes=True)
    assert episode.reason == 'Missing write: email({"to": "ana"}). Extra write: email({"to": "bo"}).'
    assert sent == ["bo"]


def test_an_approver_is_asked_of_the_agents_calls_alone_and_a_refused_one_is_no_write():
    asked = []
    agent = store_agent(making(refund(2)), state=None, approve=asked.append)
    assert episode_of(agent, refunds_of(1)).reason == 'Missing write: refund({"order": 1}).'
    assert [call.args for call in asked] == [{"order": 2, "note": ""}]


def test_an_environments_own_actions_are_compared_as_calls():
    class Desk(Corridor):
        takes_answer = True

    agent = Agent(making("Action: right"), strategy="act", environment=Desk)
    assert episode_of(agent, [{"tool": "act", "args": {"command": "right"}}]).score == 1
    assert episode_of(agent, []).reason == "Extra write: right."


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ({"tool": "refund", "args": {"order": 404}}, "There is no order 404"),
        ({"tool": "refund", "args": {"order": "seven"}}, "order"),
        ({"tool": "repay"}, r"the agent has no tool called repay \(its tools: refunds, refund,"),
    ],
)
def test_an_expected_call_that_fails_is_refused_before_the_model_is_asked(call, message):
    model = ScriptedModel([])
    with pytest.raises(UsageError, match=f"expected calls fail.*\n  Task 1: .*: .*{message}"):
        episode_of(store_agent(model), [call])
    assert model.requests == []


@pytest.mark.parametrize(
    ("made", "answer", "reason"),
    [
        (1, "$5", None),
        (1, "$6", 'Wrong answer: answered "$6", expected "$5".'),
        (2, "$5", 'Missing write: refund({"order": 1}). Extra write: refund({"order": 2}).'),
    ],
)
def test_an_answer_and_the_state_must_both_be_right_also_when_scored_again(tmp_path, made, answer, reason):
    episode = episode_of(store_agent(making(refund(made), answer=answer)), refunds_of(1), "$5", out=tmp_path)
    assert episode.reason == reason
    assert episode.score == (reason is None)
    assert asyncio.run(rescore(tmp_path)).changed == 0
    assert load_report(tmp_path).episodes[0].reason == reason


LOOK = Call("refunds", {})
LOOK_FIRST = [{"tool": "refunds"}, *refunds_of(1, 2)]


@pytest.mark.parametrize("state", [orders.state, None])
@pytest.mark.parametrize(
    ("made", "expected", "reason"),
    [
        ([LOOK, refund(2), refund(1)], LOOK_FIRST, None),
        ([refund(1), LOOK, refund(2)], LOOK_FIRST, None),
        ([refund(1), refund(2)], LOOK_FIRST, "Missing call: refunds({})."),
        ([refund(2), refund(1), LOOK], LOOK_FIRST, "Called only after the write: refunds({})."),
        ([refund(1), LOOK], [*refunds_of(1), {"tool": "refunds"}], None),
        ([], [{"tool": "refunds"}], "Missing call: refunds({})."),
        ([], [{"tool": "refunds", "effect_only": True}], None),
    ],
)
def test_an_expected_read_must_be_made_in_time(state, made, expected, reason):
    episode = episode_of(store_agent(making(*made), state), expected)
    assert episode.reason == reason
    assert episode.score == (reason is None)


def test_an_expected_call_that_changes_nothing_must_be_made_though_it_is_not_declared_read_only():
    def make_tools():
        return [tool(lambda email: "Known.", name="verify")], {"orders": []}

    expected = [{"tool": "verify", "args": {"email": "ana"}}]
    for email, score in [("ana", 1), ("bo", 0)]:
        agent = Agent(making(Call("verify", {"email": email})), strategy="act", make_tools=make_tools)
        assert episode_of(agent, expected).score == score


def test_every_faulty_expected_call_is_listed_at_once():
    tasks = [{"question": "Hi.", "expected_calls": refunds_of(*numbers)} for numbers in ([401, 1, 402], [2], [403])]
    with pytest.raises(UsageError) as refusal:
        evaluate_sync(store_agent(ScriptedModel([])), tasks)
    assert re.findall(r"Task (\d): .* no order (\d+)", str(refusal.value)) == [("1", "401"), ("1", "402"), ("3", "403")]


def test_a_call_of_which_only_the_effect_counts_may_fail(caplog):
    expected = [call | {"effect_only": True} for call in refunds_of(404, 1)]
    assert episode_of(store_agent(making(refund(1))), expected).score == 1
    assert episode_of(store_agent(making()), expected).reason == 'Missing write: refund({"order": 1}).'
    assert "Task 1: refund" in caplog.text


BUILT_STORE = """
from pydantic import BaseModel

class Store(BaseModel):
    refunded: dict[int, bool] = {}
    calls: int = 0

    def refund(self, order: int) -> str:
        self.refunded[order] = True
        self.calls += 1
        return "Refunded."

def make_tools():
    store = Store()
    return [store.refund], store
"""


@pytest.mark.parametrize(("state", "score"), [("", 0), ("def state(built):\n    return built.refunded", 1)])
def test_the_object_that_make_tools_built_is_the_state_unless_a_function_picks_from_it(tmp_path, state, score):
    agent = agent_from(tmp_path, BUILT_STORE + state)
    task = {"question": "Refund 1.", "expected_calls": refunds_of(1)}
    episodes = evaluate_sync(agent, [task, task | {"turns": ["Refund 1."]}]).episodes
    assert [episode.score for episode in episodes] == [1, score]
    assert agent.run_sync("Refund 1.").answer == "Refunded."


def test_a_state_function_that_takes_what_was_never_built_is_refused():
    with pytest.raises(UsageError, match="return tools, "):
        episode_of(store_agent(making(), lambda built: built), [])


def random_state(draw, depth=0):
    if depth == 3 or draw.random() < 0.3:
        return draw.choice([0, 2, "2", 0.5, None, frozenset(), frozenset({"'a'"})])
    items = [random_state(draw, depth + 1) for _ in range(draw.randrange(3))]
    return items if draw.random() < 0.5 else dict(zip(draw.sample("abc", len(items)), items, strict=True))


def test_two_states_have_the_same_changes_exactly_when_they_are_equal():
    draw = random.Random(0)
    states = [random_state(draw) for _ in range(60)]
    for start in states[:10]:
        changes = [Snapshot(data=state).changes_since(Snapshot(data=start)) for state in states]
        for (one, its), (other, others) in combinations(zip(states, changes, strict=True), 2):
            assert (its == others) == (one == other)


def test_a_score_out_of_range_is_an_error():
    episode = episode_of(store_agent(making()), [], scorer=lambda answer: Score(2, "great"))
    assert episode.error.startswith("The scorer must return")


def test_doing_nothing_passes_the_tasks_whose_calls_change_nothing(tmp_path):
    undone = [*refunds_of(1), {"tool": "undo", "args": {"order": 1}}]
    columns = [{"expected_calls": calls} for calls in ([], undone, refunds_of(1))]
    columns += [{"expected_calls": [], "answer": "No"}, {"answer": "No"}]
    columns += [{"expected_calls": [{"tool": "refunds"}]}, {"expected_calls": [], "must_say": "too old"}]
    evaluate_sync(store_agent(making()), [{"question": "Help me."} | task for task in columns], out=tmp_path)
    with RunReader(tmp_path) as run:
        assert run.fact("do nothing") == {"1": 1, "2": 1, "3": 0, "4": 0, "6": 0, "7": 0}


GLOBAL_STORE = """
import time

REFUNDED = []

def refund(order: int) -> str:
    time.sleep(0.005)
    REFUNDED.append(order)
    return "Refunded."

def make_tools():
    REFUNDED.clear()
    return [refund]

def state():
    return REFUNDED
"""


def agent_from(folder, source):
    (folder / "store.py").write_text(source)
    loaded = load_tools(AgentFile(tools=[folder / "store.py"]), None)
    return Agent(ScriptedModel(clerk), strategy="act", **loaded)


def test_episodes_that_run_at_once_do_not_disturb_a_state_in_globals(tmp_path):
    tasks = [{"question": f"Refund {n}.", "expected_calls": refunds_of(n + n % 2)} for n in range(8)]
    episodes = evaluate_sync(agent_from(tmp_path, GLOBAL_STORE), tasks, concurrency=8).episodes
    assert [episode.score for episode in episodes] == [1, 0] * 4


def test_tools_that_are_not_fresh_are_an_error_and_no_pass(tmp_path):
    agent = agent_from(tmp_path, GLOBAL_STORE.replace("REFUNDED.clear()", "pass"))
    episode = episode_of(agent, refunds_of(1))
    assert episode.score == 0
    assert episode.error.startswith("Fresh tools do not always begin in the same state")


def test_a_state_that_holds_the_time_is_named_as_the_cause():
    def state(tools):
        return {str(order): time.perf_counter_ns() for order in tools["refunds"]()}

    episode = episode_of(store_agent(making(refund(1)), state), refunds_of(1))
    assert episode.reason.startswith("Wrong state: found ")
    assert "a time or a random id" in episode.reason


@pytest.mark.parametrize(
    "source",
    [
        "def state():\n    return 'Ohio'",
        "def state(city: str):\n    return 'Ohio'\ndef make_tools():\n    return []",
        "from forestep import tool\n@tool\ndef state():\n    return 'Ohio'\ndef make_tools():\n    return []",
    ],
)
def test_a_tool_may_still_be_called_state(tmp_path, source):
    assert [found.name for found in agent_from(tmp_path, source).resolved.all_tools()] == ["state"]


def test_make_tools_gets_each_task_and_none_before_there_is_one(tmp_path):
    source = "def make_tools(task):\n    def refund(order: int):\n        return task.data['shop']\n    return [refund]"
    tasks = [{"question": "Refund 1.", "shop": shop, "answer": shop} for shop in ("York", "Hull")]
    episodes = evaluate_sync(agent_from(tmp_path, source), tasks).episodes
    assert [episode.answer for episode in episodes] == ["York", "Hull"]


def test_a_search_refuses_the_writers_that_make_tools_builds_for_a_task():
    def make_tools(task):
        return [tool(lambda: "Paid.", name="pay")]

    agent = Agent(making(), strategy="act+vote", make_tools=make_tools)
    with pytest.raises(UsageError, match="pay may"):
        agent.run_sync("Pay.")

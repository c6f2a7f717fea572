import asyncio
import re
import sqlite3
from contextlib import closing

import pytest

from forestep import (
    Agent,
    Call,
    Database,
    Environment,
    File,
    Observation,
    Reply,
    Result,
    RunContext,
    ScriptedModel,
    ServiceError,
    Usage,
    UsageError,
    evaluate_sync,
    tool,
)
from tests.support.pictures import png


def calling(*calls, asked=None):
    """A model that makes these calls in turn, and then answers with the last result."""

    def reply(request):
        if asked is not None:
            asked.append(request)
        results = [message.content for message in request.messages if message.role == "tool"]
        return calls[len(results)] if len(results) < len(calls) else f"Final Answer: {results[-1]}"

    return ScriptedModel(reply, native_tools=True)


ASK = Call("desk", {"task": "Refund 50."})
REFUND = Call("refund", {"amount": 50})


class Desk:
    def __init__(self):
        self.refunds = []
        self.asked = []

    def refund(self, amount: int) -> str:
        """Pay money back."""
        self.refunds.append(amount)
        return f"paid {amount}"

    def inner(self, *calls, **options):
        return Agent(calling(*calls or [REFUND], asked=self.asked), [self.refund], "act", **options)

    def outer(self, inner=None, *calls, **options):
        desk = (inner or self.inner()).as_tool("desk", "Ask the desk.")
        return Agent(calling(*calls or [ASK], asked=self.asked), [desk], "act", **options)


@pytest.fixture
def desk():
    return Desk()


def reloaded(result):
    return Result.from_json(result.to_json())


def test_the_answer_the_trace_and_the_usage_reach_the_outer_run(desk):
    events = []
    result = reloaded(desk.outer().run_sync("Go.", on_event=events.append))
    (call,) = result.steps[0].calls
    assert (result.answer, call.observation) == ("paid 50", "paid 50")
    assert [step.kind for step in call.inner.path] == ["step", "answer"]
    assert (call.inner.usage.calls, result.usage.calls) == (2, 4)
    assert sum(event.kind == "model_call" for event in events) == 4
    assert result.to_dict()["steps"][0]["calls"][0]["steps"][0]["calls"][0]["tool"] == "refund"


def test_deps_pass_down_and_each_inner_call_has_its_own_id():
    @tool(read_only=True)
    def whose(context: RunContext) -> str:
        """Say whose the run is."""
        ids.append(context.call_id)
        return context.deps["customer"]

    ids = []
    inner = Agent(calling(Call("whose", {})), [whose], "act").as_tool("desk", "Ask.")
    assert Agent(calling(ASK, ASK), [inner], "act").run_sync("Go.", deps={"customer": "c17"}).answer == "c17"
    assert len(set(ids)) == 2


def test_the_inner_agent_may_search_a_tree():
    look = tool(lambda: "found", name="look", read_only=True)
    model = ScriptedModel(lambda request: "Rating: 7" if request.purpose != "policy" else "Final Answer: 42")
    inner = Agent(model, [look], "act+bfs:samples=3").as_tool("desk", "Think hard.")
    result = Agent(calling(ASK), [inner], "act+bfs:samples=2:evaluator=random").run_sync("Go.")
    assert result.answer == "42"
    assert result.steps[0].calls[0].inner.usage.calls == 4


@pytest.mark.parametrize(("outer", "inner"), [("pause", None), ("pause", "pause"), (None, "pause")])
@pytest.mark.parametrize(("verdict", "refunds"), [(True, [50]), ({"amount": 20}, [20]), ("Too much.", [])])
def test_an_inner_write_pauses_the_outer_run_and_resumes(desk, outer, inner, verdict, refunds):
    def agent():
        return desk.outer(desk.inner(approve=inner), approve=outer)

    paused = reloaded(agent().run_sync("Go."))
    (pending,) = paused.pending
    assert (paused.status, pending.tool, pending.args, desk.refunds) == ("paused", "refund", {"amount": 50}, [])
    result = agent().resume_sync(paused, {pending.id: verdict})
    assert (result.status, desk.refunds) == ("answered", refunds)
    assert result.usage.calls == len(desk.asked) == 4


def test_each_equal_write_at_any_depth_waits_for_its_own_decision(desk, tmp_path):
    agent = desk.outer(desk.outer(desk.inner(REFUND, REFUND), ASK, ASK), approve="pause", record=tmp_path)
    result = agent.run_sync("Go.")
    for made in range(4):
        assert (result.status, len(desk.refunds)) == ("paused", made)
        before, result = result, agent.resume_sync(reloaded(result), {result.pending[0].id: True})
        agent.resume_sync(before, {before.pending[0].id: True})
    assert (result.status, len(desk.refunds)) == ("answered", 4)


@pytest.mark.parametrize(
    ("inner", "outer", "refunds", "shown"),
    [
        (None, True, [50], [50]),
        ("pause", False, [], [50]),
        (lambda call: "No.", True, [], []),
        (lambda call: True, False, [], [50]),
        (lambda call: {"amount": 10}, True, [10], [10]),
    ],
)
def test_a_write_needs_both_approvers(desk, inner, outer, refunds, shown):
    seen = []

    def approve(call):
        seen.append(call.args["amount"])
        return outer

    assert desk.outer(desk.inner(approve=inner), approve=approve).run_sync("Go.").status == "answered"
    assert (desk.refunds, seen) == (refunds, shown)


@pytest.mark.parametrize(
    ("inner", "outer", "shown"),
    [
        (lambda call: {"amount": 10}, "pause", 10),
        (lambda call: {"amount": 10}, lambda call: "pause", 10),
        ("pause", lambda call: {"amount": 20}, 20),
        ("pause", lambda call: True, 50),
        (lambda call: "pause", lambda call: True, 50),
    ],
)
def test_a_person_whom_either_approver_asks_for_decides_on_the_corrected_call(desk, inner, outer, shown):
    agent = desk.outer(desk.inner(approve=inner), approve=outer)
    paused = reloaded(agent.run_sync("Go."))
    assert ([call.args for call in paused.pending], desk.refunds) == ([{"amount": shown}], [])
    assert agent.resume_sync(paused, {paused.pending[0].id: True}).status == "answered"
    evaluate_sync(agent, [("Go.", "paid")], allow_writes=True)
    assert desk.refunds == [shown, shown]


@pytest.mark.parametrize(("verdict", "told"), [(True, "10 by card"), ({"way": "cash"}, "10 by cash")])
def test_a_persons_correction_adds_to_that_of_the_inner_approver(desk, verdict, told):
    refund = tool(lambda amount, way="card": f"{amount} by {way}", name="refund")
    agent = desk.outer(Agent(calling(REFUND), [refund], "act", approve=lambda call: {"amount": 10}), approve="pause")
    paused = reloaded(agent.run_sync("Go."))
    assert agent.resume_sync(paused, {paused.pending[0].id: verdict}).answer.endswith(told)


def test_a_session_refuses_a_sub_agent_with_an_environment(desk, tmp_path):
    class Door(Environment):
        async def reset(self):
            return Observation("A door.")

        async def step(self, action):
            return Observation("Open.")

    with pytest.raises(UsageError, match="cannot store an environment"):
        desk.outer(desk.inner(environment=Door), record=tmp_path).run_sync("Go.", session="a")


def test_a_pause_that_nobody_could_take_runs_no_write(desk):
    inner = desk.inner(approve="pause").as_tool("desk", "Ask.")
    result = Agent(calling(ASK), strategy="act", make_tools=lambda: [inner]).run_sync("Go.")
    assert (result.status, desk.refunds) == ("error", [])


def test_the_outer_limit_stops_the_inner_agent():
    def costly(request):
        asked.append(request)
        return Reply(f"Action: look({len(asked)})", usage=Usage(1, 600))

    asked = []
    inner = Agent(ScriptedModel(costly), [tool(lambda number: number, name="look", read_only=True)], "act")
    result = Agent(calling(ASK), [inner.as_tool("desk", "Ask.")], "act", max_tokens=1000).run_sync("Go.")
    assert (result.status, len(asked)) == ("token_limit", 2)


def test_an_inner_agent_that_gives_up_reports_its_writes(desk):
    (call,) = desk.outer(desk.inner(max_steps=1)).run_sync("Go.").steps[0].calls
    assert call.failed
    assert re.search(r"limit of 1 steps.*refund.*paid 50", call.observation, re.DOTALL)


def test_an_inner_time_limit_falls_at_the_same_place_in_a_replay(desk):
    async def slow(request):
        await asyncio.sleep(0 if desk.refunds or resumed else 5)
        return "Final Answer: late"

    resumed = False
    inner = Agent(ScriptedModel(slow), strategy="act", max_seconds=0.05).as_tool("desk", "Ask.")
    agent = Agent(calling(ASK, REFUND), [inner, desk.refund], "act", approve="pause")
    paused = agent.run_sync("Go.")
    resumed = True
    result = agent.resume_sync(paused, {paused.pending[0].id: True})
    assert (result.status, desk.refunds) == ("answered", [50])
    assert "0.05 seconds" in result.steps[0].calls[0].observation


def test_an_outage_inside_is_resumed_and_a_later_message_knows_of_the_write(desk, tmp_path):
    def flaky(request):
        if not desk.refunds:
            return REFUND
        return ServiceError("Down.") if is_down else "Final Answer: paid"

    inner = Agent(ScriptedModel(flaky, native_tools=True), [desk.refund], "act")
    agent = desk.outer(inner, record=tmp_path)
    is_down = True
    assert agent.run_sync("Go.", session="a").status == "service_error"
    is_down = False
    assert (agent.run_sync("Go.", session="a").answer, desk.refunds) == ("paid", [50])

    desk.refunds, is_down = [], True
    agent.run_sync("Go.", session="b")
    agent.run_sync("Well?", session="b")
    assert re.search(r"Not finished.*refund.*paid 50", desk.asked[-1].text, re.DOTALL)


def test_a_write_in_doubt_is_not_repeated_by_a_second_hand_over(desk):
    def refund(amount: int) -> str:
        """Pay money back."""
        desk.refunds.append(amount)
        raise TimeoutError

    desk.outer(Agent(calling(REFUND), [refund], "act"), ASK, ASK).run_sync("Go.")
    assert desk.refunds == [50]


def test_a_file_that_only_the_inner_agent_saw_survives_a_pause(desk):
    photo = tool(lambda: File(data=png(12)), name="photo", read_only=True)
    inner = Agent(calling(Call("photo", {}), REFUND), [photo, desk.refund], "act")
    agent = desk.outer(inner, approve="pause")
    paused = reloaded(agent.run_sync("Go."))
    result = agent.resume_sync(paused, {paused.pending[0].id: True})
    assert result.steps[0].calls[0].inner.path[0].calls[0].files[0].data == png(12)
    assert not any(message.files for request in desk.asked for message in request.messages)


def test_a_changed_inner_agent_cannot_resume_the_pause(desk):
    paused = desk.outer(approve="pause").run_sync("Go.")
    with pytest.raises(UsageError, match="desk instructions"):
        desk.outer(desk.inner(instructions="Be kind."), approve="pause").resume_sync(
            paused, {paused.pending[0].id: True}
        )


@pytest.mark.parametrize("is_async", [False, True])
def test_an_agent_that_a_tool_merely_runs_is_counted_also_after_a_pause(desk, is_async):
    inner = Agent(ScriptedModel(lambda request: Reply("Final Answer: 1840", usage=Usage(1, 30_000))))

    async def ask_async(task: str) -> str:
        return (await inner.run(task)).answer

    ask = tool(ask_async if is_async else lambda task: inner.run_sync(task).answer, name="desk", read_only=True)
    agent = Agent(calling(ASK, REFUND), [ask, desk.refund], "act", approve="pause")
    paused = agent.run_sync("Go.")
    result = agent.resume_sync(paused, {paused.pending[0].id: True})
    assert (paused.usage.calls, result.usage.calls) == (3, 4)
    assert 30_000 < result.usage.input_tokens < 31_000


def test_an_evaluation_guards_an_inner_agents_writes(desk):
    with pytest.raises(UsageError, match="refund may change"):
        evaluate_sync(desk.outer(), [("Go.", "paid 50")])
    with pytest.raises(UsageError, match="expected_calls cannot check"):
        evaluate_sync(desk.outer(), [{"question": "Go.", "expected_calls": []}], allow_writes=True)
    (row,) = evaluate_sync(desk.outer(approve="pause"), [("Go.", "paid 50")], allow_writes=True).results
    assert (row.solved, desk.refunds) == (1, [50])


def test_in_an_evaluation_an_inner_agent_writes_to_the_episodes_copy(tmp_path):
    file = tmp_path / "shop.db"
    with closing(sqlite3.connect(file)) as db, db:
        db.execute("CREATE TABLE notes (text)")
    calls = [Call("sql", {"query": query}) for query in ("INSERT INTO notes VALUES (1)", "SELECT count(*) FROM notes")]
    inner = Agent(calling(*calls), [Database(file, writable=True)], "act").as_tool("desk", "Ask.")
    agent = Agent(calling(ASK, ASK), [inner], "act")
    tasks = [(f"Go {number}.", "2") for number in range(3)]
    (row,) = evaluate_sync(agent, tasks, scorer=lambda answer: answer.endswith("2")).results
    assert row.solved == 3
    with closing(sqlite3.connect(file)) as db:
        assert db.execute("SELECT count(*) FROM notes").fetchone() == (0,)


def test_an_agent_file_names_another_under_its_tools(tmp_path, server):
    (tmp_path / "team").mkdir()
    (tmp_path / "team" / "maths desk.yaml").write_text("model: openai:small\nstrategy: act+bfs\n")
    (tmp_path / "lead.yaml").write_text(
        "model: openai:large\ntools:\n- team/maths desk.yaml\n"
        "- {agent: team/maths desk.yaml, name: sums, description: Adds up.}\n"
    )
    first, second = Agent.from_file(tmp_path / "lead.yaml").resolved.tools
    assert (first.name, first.agent.model.name, first.read_only) == ("maths_desk", "openai:small", True)
    assert (second.name, second.description) == ("sums", "Adds up.")

    (tmp_path / "team" / "maths desk.yaml").write_text("model: openai:small\ntools: ../lead.yaml\n")
    with pytest.raises(UsageError, match="among its own tools"):
        Agent.from_file(tmp_path / "lead.yaml")

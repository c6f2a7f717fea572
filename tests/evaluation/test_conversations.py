"""A conversation continues the agent that ships, and its user stays apart from it."""

import json
import signal

import pytest

from forestep import Agent, Call, ScriptedModel, ServiceError, Task, UsageError, evaluate_sync, load_report, tool
from forestep.runs.reader import RunReader
from tests.support import orders
from tests.support.needs import REPOSITORY
from tests.support.orders import clerk, customer, refunds_of, this_turn
from tests.support.processes import run_module
from tests.support.scripts import Corridor

BRIEFED = {"question": "I want a refund.", "user": "Your order is 7.", "expected_calls": refunds_of(7)}


def support_agent(reply=clerk, strategy="act", **options):
    return Agent(ScriptedModel(reply), strategy=strategy, make_tools=orders.make_tools, state=orders.state, **options)


def recording(reply, requests, **options):
    def record(request):
        requests.append(request)
        return reply(request)

    return ScriptedModel(record, **options)


def transcript(folder):
    with RunReader(folder) as run:
        (outcome,) = run.outcomes()
        graph, last = run.trace(outcome.id)
    return [step.text or step.answer or str(step.calls[0]) for step in graph.path(last)]


def test_a_simulated_user_answers_the_agents_question_and_is_costed_apart(tmp_path):
    report = evaluate_sync(support_agent(), [BRIEFED], user_model=ScriptedModel(customer), out=tmp_path)
    (episode,) = report.episodes
    assert transcript(tmp_path) == [
        "I want a refund.",
        "Which order?",
        "It is 7.",
        'refund({"order": 7})',
        "Refunded 7.",
    ]
    assert episode.score == 1
    assert episode.usage.calls == 3
    assert episode.user_usage.calls == 2


def test_fixed_turns_are_all_sent_and_the_tools_keep_their_state():
    task = {
        "question": "Refund 1.",
        "turns": [f"And {n}." for n in range(2, 13)],
        "expected_calls": refunds_of(*range(1, 13)),
    }
    (episode,) = evaluate_sync(support_agent(max_steps=2), [task]).episodes
    assert episode.score == 1
    assert episode.user_usage.calls == 0


@pytest.mark.parametrize("native_tools", [False, True])
@pytest.mark.parametrize(
    "strategy", ["act", "react", "preact", "cot", "act+vote:samples=2", "act+reflexion", "act+bfs:evaluator=random"]
)
def test_the_model_is_asked_just_what_it_would_be_with_previous(strategy, native_tools):
    @tool(read_only=True)
    def price(item: str) -> int:
        return len(item)

    def reply(request):
        if request.purpose != "policy":
            return "Verdict: correct"
        last = request.messages[-1]
        if strategy == "cot" or last.role == "tool" or last.content.startswith("Observation"):
            return "Final Answer: 3"
        return Call("price", {"item": "hat"})

    shipped, evaluated = [], []
    agent = Agent(recording(reply, shipped, native_tools=native_tools), [price], strategy, instructions="Be brief.")
    agent.run_sync("And a cap?", previous=agent.run_sync("How much is a hat?"))
    agent = agent.replace(model=recording(reply, evaluated, native_tools=native_tools))
    report = evaluate_sync(agent, [{"question": "How much is a hat?", "turns": ["And a cap?"], "answer": 3}])
    assert report.episodes[0].score == 1
    assert "And a cap?" in evaluated[-1].text
    assert sorted(request.digest for request in evaluated) == sorted(request.digest for request in shipped)


def test_the_turn_limit_ends_a_conversation_with_a_warning(tmp_path):
    user = ScriptedModel(lambda request: f"A refund, I said{'!' * request.text.count('Which order?')}")
    (episode,) = evaluate_sync(support_agent(), [BRIEFED], user_model=user, max_turns=3, out=tmp_path).episodes
    assert transcript(tmp_path).count("Which order?") == 3
    assert episode.warning == "The conversation was stopped at its limit of turns (3)."
    assert episode.reason == 'Missing write: refund({"order": 7}).'


def test_a_turn_without_an_answer_ends_the_conversation():
    task = {"question": "Refund 1.", "turns": ["And 2."], "expected_calls": refunds_of(1, 2)}
    (episode,) = evaluate_sync(support_agent(max_steps=1), [task]).episodes
    assert episode.status == "step_limit"
    assert episode.reason == 'Missing write: refund({"order": 2}).'


def test_the_limit_on_tokens_covers_the_whole_conversation_but_not_the_user():
    task = BRIEFED | {"user": "Your order is 7. " + "You are patient. " * 2000}
    user = ScriptedModel(customer)
    (free,) = evaluate_sync(support_agent(), [task], user_model=user).episodes
    (enough,) = evaluate_sync(support_agent(max_tokens=free.usage.tokens), [task], user_model=user).episodes
    (short,) = evaluate_sync(support_agent(max_tokens=free.usage.tokens // 2), [task], user_model=user).episodes
    assert enough.status == "answered"
    assert short.status == "token_limit"


def test_an_expected_answer_may_come_in_any_turn_of_a_simulated_user_but_only_in_the_last_fixed_one():
    task = {"question": "Refund 7.", "answer": "Refunded 7"}
    tasks = [task | {"user": "You are very polite."}, task | {"turns": ["Thank you."]}]
    report = evaluate_sync(support_agent(), tasks, user_model=ScriptedModel(["Thank you.", "[DONE]"]))
    assert [episode.score for episode in report.episodes] == [1, 0]


def test_an_outage_of_the_user_is_named_and_resumed_without_paying_again(tmp_path):
    asked = []
    agent = support_agent().replace(model=recording(clerk, asked))
    down = ScriptedModel(["It is 7.", ServiceError("Down.")])
    (failed,) = evaluate_sync(agent, [BRIEFED], user_model=down, out=tmp_path).episodes
    (resumed,) = evaluate_sync(agent, [BRIEFED], user_model=ScriptedModel(["[DONE]"]), out=tmp_path).episodes
    assert (failed.status, failed.score) == ("service_error", None)
    assert failed.error == "The simulated user failed: Down."
    assert resumed.score == 1
    assert len(asked) == 3


def test_a_run_is_not_continued_with_another_user(tmp_path):
    evaluate_sync(support_agent(), [BRIEFED], user_model=ScriptedModel(customer), out=tmp_path)
    with pytest.raises(UsageError, match="user model"):
        evaluate_sync(support_agent(), [BRIEFED], user_model=ScriptedModel(customer, name="other"), out=tmp_path)


@pytest.mark.parametrize("strategy", ["react", "preact+reflexion:trials=2", "act+refine:rounds=1"])
def test_no_canary_reaches_the_agent_or_its_tools(strategy):
    def make_tools(task):
        @tool(description=f"Serves {task!r}.")
        def about() -> str:
            return repr(task)

        return [about, *orders.make_tools()]

    def reply(request):
        if request.purpose != "policy":
            return "Verdict: wrong"
        return "Final Answer: Which order?" if this_turn(request)[1] else Call("about", {})

    calls = [{"tool": "refund", "args": {"order": 7, "note": "CANARY in a call"}}]
    task = BRIEFED | {
        "user": "Keep the CANARY in a brief to yourself.",
        "expected_calls": json.dumps(calls),
        "shop": "York",
    }
    to_agent = []
    user = ScriptedModel(["It is 7.", "[DONE]", "[DONE]"])
    agent = Agent(recording(reply, to_agent), strategy=strategy, make_tools=make_tools, state=orders.state)
    (episode,) = evaluate_sync(agent, [task], user_model=user).episodes
    assert "CANARY in a call" in episode.reason
    assert "York" in to_agent[-1].text
    assert "It is 7." in to_agent[-1].text
    assert "CANARY" not in repr(to_agent)
    assert "CANARY in a brief" in user.requests[-1].text
    assert "CANARY in a call" not in repr(user.requests)
    assert "York" not in repr(user.requests)


class Desk(Corridor):
    takes_answer = True


def test_an_environment_keeps_its_state_from_turn_to_turn():
    agent = Agent(orders.making("Action: right"), strategy="act", environment=Desk)
    (episode,) = evaluate_sync(agent, [Task("1", "Step right.", turns=["Again.", "Never sent."])]).episodes
    assert episode.score == 1
    assert episode.usage.calls == 3


@pytest.mark.parametrize(
    ("strategy", "environment", "message"),
    [
        ("act+reflexion:feedback=oracle", None, "feedback=oracle cannot judge a turn"),
        ("act+retry", Desk, "retry would reset or fork the environment"),
        ("act", Corridor, "Corridor takes no answer"),
    ],
)
def test_what_cannot_hold_a_conversation_is_refused(strategy, environment, message):
    agent = Agent(ScriptedModel([]), environment=environment)
    with pytest.raises(UsageError, match=f"Task 1 is a conversation, but {message}"):
        evaluate_sync(agent, [{"question": "Hello.", "turns": ["Bye."], "answer": "x"}], strategy)


@pytest.mark.heavy
def test_a_run_killed_in_the_middle_of_conversations_resumes_to_the_undisturbed_result(tmp_path):
    def run(name, *kill_at):
        return run_module("tests.support.killed_conversation", tmp_path / name, *kill_at, cwd=REPOSITORY).returncode

    def stored(name):
        with RunReader(tmp_path / name / "run") as reader:
            traces = [[step.to_dict() for step in reader.trace(outcome.id)[0]] for outcome in reader.outcomes()]
        episodes = load_report(tmp_path / name / "run").episodes
        return traces, [(episode.score, episode.reason, episode.usage, episode.user_usage) for episode in episodes]

    assert run("calm") == 0
    assert run("killed", "user 2") == -signal.SIGKILL  # Between two turns, after both kinds of write.
    assert run("killed", "agent 5") == -signal.SIGKILL  # In a later turn, just after a write.
    assert run("killed") == 0
    assert stored("killed") == stored("calm")
    assert [score for score, *_ in stored("calm")[1]] == [1, 1]
    for log in ("replies.log", "emails.log"):
        assert (tmp_path / "killed" / log).read_text() == (tmp_path / "calm" / log).read_text()

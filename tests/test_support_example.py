"""The support example can be solved, and cannot be passed by doing nothing."""

from collections import Counter

from forestep import Agent, ScriptedModel, evaluate_sync, read_tasks
from forestep.agent_file.keys import AgentFile
from forestep.agent_file.tools import load_tools
from tests.support.needs import REPOSITORY
from tests.support.orders import this_turn

EXAMPLE = REPOSITORY / "examples/support"
TASKS = read_tasks(EXAMPLE / "tasks.yaml")


def scores(reply):
    loaded = load_tools(AgentFile(tools=[EXAMPLE / "store.py"]))
    agent = Agent(ScriptedModel(reply), strategy="act", **loaded)
    report = evaluate_sync(agent, TASKS, user_model=ScriptedModel(lambda request: "[DONE]"))
    return [episode.score for episode in report.episodes]


def test_there_are_40_conversations_of_which_some_need_a_question_or_a_refusal():
    categories = Counter(task.data["category"] for task in TASKS if task.is_conversation)
    assert categories.total() == 40
    assert categories["ask"] == 10
    assert categories["refuse"] == 10


def test_replaying_the_expected_calls_scores_100_percent():
    calls_by_question = {task.question: task.expected_calls for task in TASKS}

    def replay(request):
        message, observations = this_turn(request)
        left = calls_by_question.get(message, ())[len(observations) :]
        return left[0] if left else "Final Answer: Done."

    assert scores(replay) == [1] * 40


def test_doing_nothing_scores_what_the_docs_say():
    assert sum(scores(lambda request: "Final Answer: No.")) == 10
    assert "Doing nothing scores 25%" in (REPOSITORY / "docs/conversations.md").read_text(encoding="utf-8")

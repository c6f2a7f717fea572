"""Scripted players of `db` and `household`. They test the plumbing, and say nothing of any model."""

import json

from forestep import Agent, Call, ScriptedModel, evaluate_sync
from forestep.benchmarks import agentbench
from forestep.benchmarks.benchmark import json_lines
from forestep.benchmarks.db import loader as db
from forestep.benchmarks.db.scorer import WRITES
from forestep.benchmarks.household import loader as household


def player(script_for):
    """A model that replies from `script_for(question)`. It finds its place by counting its replies so far."""

    def reply(request):
        if request.purpose != "policy":
            return {"rate": "7", "verify": "Verdict: correct"}.get(request.purpose, "I should try another way.")
        start = max(index for index, message in enumerate(request.messages) if "Question: " in message.content)
        question = request.messages[start].content.rpartition("Question: ")[2]
        script = script_for(question)
        replies = [message for message in request.messages[start:] if message.role == "assistant"]
        return script[min(len(replies), len(script) - 1)]

    return ScriptedModel(reply)


def sql(query):
    return Call("sql", {"query": query})


def db_reference(record):
    if record["type"][0] in WRITES:
        return [sql(record["label"][0]), 'Final Answer: ["done"]']
    return [f"Final Answer: {json.dumps(record['label'], ensure_ascii=False)}"]


def db_idle(record):
    return ['Final Answer: ["done"]']


def db_wrong(record):
    table = record["table"]
    change = f"UPDATE `{table['table_name']}` SET `{table['table_info']['columns'][-1]['name']}` = 'wrong'"
    return [sql(change), 'Final Answer: ["wrong"]']


def play_db(data, split, script, strategies="act", server=None, **options):
    """The report of a run in which each task gets the replies `script(record)`."""
    records = json_lines(data / agentbench.FOLDER / db.FILE.format(agentbench.SPLITS[split]))
    scripts = {}
    for record in records:
        question = f"{record['description']}\n{record['add_description']}".strip()
        scripts[question] = script(record)

    def script_for(asked):
        return next(replies for question, replies in scripts.items() if asked.startswith(question))

    model = player(script_for)
    world = {"server": server.url} if server else {}
    return evaluate_sync(Agent(model), "db", strategies, split=split, data=data, environment_options=world, **options)


def household_reference(suite, task):
    return [f"Action: {move.action}" for move in suite.solution(task.id)]


def household_idle(suite, task):
    return ["Action: look"]


def household_wrong(suite, task):
    """The previous game's plan."""
    return household_reference(suite, suite.tasks[suite.tasks.index(task) - 1])


def play_household(data, split, script, suite=None, on_episode=lambda outcome: None, **options):
    """Games are played one by one, since two may open with the same words and hide their things in other places."""
    suite = suite or household.BENCHMARK.suite(data, split, 0, {})
    waiting = list(suite.tasks)

    def finished(outcome):
        assert outcome.task == waiting.pop(0).id
        on_episode(outcome)

    agent = Agent(player(lambda asked: script(suite, waiting[0])))
    return evaluate_sync(
        agent, "household", "act", split=split, data=data, concurrency=1, on_episode=finished, **options
    )

"""Scripted agents on tau2-bench's retail tasks, scored by Forestep and by tau2-bench's own hash of its database.

Run it from the repository's root, with tau2-bench installed: python -m perf.tau2_retail
"""

import re
import time
from contextlib import suppress
from dataclasses import replace

from tau2.domains.retail.environment import get_environment
from tau2.domains.retail.utils import RETAIL_TASK_SET_PATH

from examples.tau2.retail import make_tools
from forestep import Agent, Call, ScriptedModel, evaluate_sync, read_tasks

SHOP = get_environment().tools


def writes_of(task):
    return [call for call in task.expected_calls if SHOP.tool_mutates_state(call.tool)]


PLAYERS = {
    "gold": lambda task: task.expected_calls,
    "writes reversed": lambda task: writes_of(task)[::-1],
    "nothing": lambda task: [],
}


def playing(calls_by_task):
    """Return an agent that makes the calls of the task which the user names."""

    def reply(request):
        named = re.search(r"This is task (\d+)", request.text)
        calls = calls_by_task[named[1]] if named else []
        made = sum(message.role == "tool" for message in request.messages)
        return Call(calls[made].tool, calls[made].args) if made < len(calls) else "Final Answer: Anything else?"

    return Agent(ScriptedModel(reply, native_tools=True), make_tools=make_tools, strategy="react", max_steps=30)


def hash_after(calls):
    shop = get_environment().tools
    for call in calls:
        with suppress(ValueError):
            shop.use_tool(call.tool, **call.args)
    return shop.get_db_hash()


def main():
    # A script has no words for a judge to check, so only the expected calls are scored.
    tasks = [
        replace(task, user=None, assertions=None, turns=[f"This is task {task.id}."], data={})
        for task in read_tasks(RETAIL_TASK_SET_PATH)
    ]
    targets = {task.id: hash_after(task.expected_calls) for task in tasks}
    for name, player in PLAYERS.items():
        calls = {task.id: player(task) for task in tasks}
        started = time.process_time()
        episodes = evaluate_sync(playing(calls), tasks).episodes
        seconds = (time.process_time() - started) / len(tasks)
        passed = {episode.task for episode in episodes if episode.score == 1}
        by_hash = {task_id for task_id, target in targets.items() if hash_after(calls[task_id]) == target}
        print(f"{name}: {len(passed)} of {len(tasks)}, {seconds:.2f} s of CPU a task", flush=True)
        print(f"  scored otherwise by tau2-bench's hash: {sorted(passed ^ by_hash) or 'none'}", flush=True)


if __name__ == "__main__":
    main()

"""Records `half_done.sql`: one finished episode, and one that an outage cut short after its tool ran.

Run it from the repository's root, with a release of format 5 installed: python -m tests.compatibility.format_5.record
"""

import tempfile
from pathlib import Path

from forestep import Agent, ScriptedModel, calculator, evaluate_sync
from tests.compatibility.restoring import dump

TASKS = [{"question": "Double 2.", "answer": "4"}, {"question": "Double 3.", "answer": "6"}]


def evaluate(replies, folder, tasks=TASKS):
    return evaluate_sync(Agent(ScriptedModel(replies), [calculator], "act"), tasks, out=folder, concurrency=1)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        evaluate(["Action: calculator(2*2)", "Final Answer: 4", "Action: calculator(2*3)"], folder)
        dump(Path(folder), Path(__file__).with_name("half_done.sql"))

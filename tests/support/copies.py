"""A run of any size, made quickly by copying the episodes of a small one."""

import sqlite3
from contextlib import closing

from forestep.runs.records import episode_id

SEED_RUN = """
from forestep import Agent, ScriptedModel, evaluate_sync
agent = Agent(ScriptedModel(lambda request: "Final Answer: 1"))
evaluate_sync(agent, [("One?", 1), ("Two?", 2)], "react,act", out=folder)
"""
"""Stores the small run in `folder`: both variants solve task 1, and fail task 2. It is text, for any version to run."""


def add_copies(folder, numbers, variants=("react", "act"), solves=lambda variant, number: True):
    """Add the tasks with these numbers, and an episode of each variant. An episode that is there is replaced."""
    with closing(sqlite3.connect(folder / "run.sqlite")) as db, db:
        db.row_factory = sqlite3.Row
        rows = db.execute("SELECT * FROM episodes ORDER BY rowid LIMIT 4")
        seeds = {(row["variant"], row["score"] == 1): dict(row) for row in rows}
        for number in numbers:
            task = f"copy-{number}"
            db.execute("INSERT OR IGNORE INTO tasks (id, question, data) VALUES (?, ?, '{}')", [task, f"{number}?"])
            for variant in variants:
                seed = seeds[variant, solves(variant, number)]
                row = seed | {"id": episode_id(variant, task, 0), "task": task}
                db.execute(f"REPLACE INTO episodes VALUES ({', '.join('?' * len(row))})", list(row.values()))
                copy_trace = "REPLACE INTO traces SELECT ?, steps, last, events FROM traces WHERE episode = ?"
                db.execute(copy_trace, [row["id"], seed["id"]])

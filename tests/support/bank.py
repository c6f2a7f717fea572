"""A deposit whose write changes the sample row that it was worked out from.

As a program, with a folder and a count, it kills that many runs at seeded random moments, resumes each, and prints how
they ended. Each run is a forked child, since a new interpreter would take far longer than the run.
"""

import json
import os
import random
import re
import signal
import sqlite3
import sys
import threading
from contextlib import closing
from itertools import count
from pathlib import Path

from forestep import Agent, Call, Database, ScriptedModel, load_report


def create(file):
    with closing(sqlite3.connect(file)) as db, db:
        db.execute("CREATE TABLE accounts(name TEXT, balance INTEGER)")
        db.execute("INSERT INTO accounts VALUES ('Ana', 100)")
    return file


def balance(file):
    with closing(sqlite3.connect(file)) as db:
        return db.execute("SELECT balance FROM accounts").fetchone()[0]


def reply(request):
    if "UPDATE accounts" in request.text:
        return "Final Answer: done"
    shown = int(re.search(r"Ana \| (\d+)", request.text)[1])
    return Call("sql", {"query": f"UPDATE accounts SET balance = {shown + 10}"})


def deposit(folder, kill_at=None):
    """Run in a child, which is killed at its `kill_at`th line of storing or acting. Gives the lines that it ran."""
    reading, writing = os.pipe()
    child = os.fork()
    if child == 0:
        agent = Agent(ScriptedModel(reply), [Database(folder / "bank.db", writable=True)], "act")
        lines = count(1)

        def trace(frame, event, argument):
            if not re.search(r"stored_journal|writer|toolbox|question|database.sqlite", frame.f_code.co_filename):
                return None
            if next(lines) == kill_at:
                os.kill(os.getpid(), signal.SIGKILL)
            return trace

        threading.settrace(trace)
        agent.run_sync("Add 10.", out=folder / "run")
        os.write(writing, str(next(lines)).encode())
        os._exit(0)
    os.close(writing)
    os.waitpid(child, 0)
    with os.fdopen(reading) as pipe:
        return int(pipe.read() or 0)


def new_folder(folder):
    folder.mkdir()
    create(folder / "bank.db")
    return folder


def kill_and_resume(folder, moment):
    deposit(folder, kill_at=moment)
    balance_when_killed = balance(folder / "bank.db")
    deposit(folder)
    (episode,) = load_report(folder / "run").episodes
    return {
        "balance_when_killed": balance_when_killed,
        "balance": balance(folder / "bank.db"),
        "answer": episode.answer,
        "unfinished_writes": episode.unfinished_writes,
    }


if __name__ == "__main__":
    root = Path(sys.argv[1])
    lines = deposit(new_folder(root / "undisturbed"))
    moments = random.Random(0).sample(range(1, lines), int(sys.argv[2]))
    print(json.dumps([kill_and_resume(new_folder(root / str(moment)), moment) for moment in moments]))

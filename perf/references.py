"""Scripted players on every `db` or `household` task: reference solutions should pass, and the others should not.

Run it from the repository's root: python -m perf.references db|household|worker DATA
"""

import argparse
import resource
import subprocess
from itertools import product
from pathlib import Path

from forestep.benchmarks import agentbench
from forestep.benchmarks.db import loader as db
from forestep.benchmarks.db.scorer import WRITES
from forestep.benchmarks.household import loader as household
from forestep.benchmarks.household.process import GameProcess
from tests.support import references
from tests.support.mariadb import mariadb

PLAYERS = ("reference", "idle", "wrong")


def show(label, episodes):
    failed = [episode.task for episode in episodes if episode.score != 1]
    errors = sum(1 for episode in episodes if episode.status == "error")
    named = f"; missed {', '.join(failed)}" if 0 < len(failed) < 10 else ""
    print(f"{label}: {len(episodes) - len(failed)} of {len(episodes)}, {errors} errors{named}", flush=True)


def check_db(data, split, players, limit):
    writes = {task.id for task in db.BENCHMARK.suite(data, split, 0, {}).tasks if task.data["type"] in WRITES}
    with mariadb() as running:
        for (engine, server), player in product({"SQLite": None, "MariaDB": running}.items(), players):
            script = getattr(references, f"db_{player}")
            episodes = references.play_db(data, split, script, server=server, limit=limit).episodes
            label = f"{split}, {engine}, {player}"
            show(f"{label}, writes", [episode for episode in episodes if episode.task in writes])
            show(f"{label}, reads", [episode for episode in episodes if episode.task not in writes])


def check_household(data, split, players, limit):
    suite = household.BENCHMARK.suite(data, split, 0, {})

    def measure(outcome):
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
        print(f"  {outcome.task}: {outcome.score}; Forestep's peak memory is {peak} MB", flush=True)

    for player in players:
        script = getattr(references, f"household_{player}")
        show(f"{split}, {player}", references.play_household(data, split, script, suite, measure, limit=limit).episodes)


def check_worker(data, split, players, limit):
    """The memory of one household worker, over many trials."""
    worker = GameProcess("play", next((data / "household").rglob("game.tw-pddl")).read_bytes())
    first = worker.read()["admissible"][0]
    trials = limit or 100
    for trial in range(1, trials + 1):
        worker.ask(None)
        worker.ask(first)
        if trial in (1, trials):
            sizes = subprocess.check_output(["ps", "-o", "rss=", "-g", str(worker.pid)]).split()
            print(f"trial {trial}: {len(sizes)} processes, {sum(map(int, sizes)) // 1024} MB")
    worker.close()


if __name__ == "__main__":
    checks = {"db": check_db, "household": check_household, "worker": check_worker}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("check", choices=checks)
    parser.add_argument("data", type=Path)
    parser.add_argument("--split", choices=agentbench.SPLITS)
    parser.add_argument("--player", choices=PLAYERS, action="append")
    parser.add_argument("--limit", type=int)
    arguments = parser.parse_args()
    splits = [arguments.split] if arguments.split else agentbench.SPLITS
    for split in splits:
        checks[arguments.check](arguments.data, split, arguments.player or PLAYERS, arguments.limit)

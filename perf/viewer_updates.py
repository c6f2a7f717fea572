"""What does following a run of 100,000 episodes cost? CPU time of the server and the page, beside an earlier version.

git worktree add ../before e1aa443
python -m perf.viewer_updates ../before
"""

import argparse
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from statistics import median

import psutil
from playwright.sync_api import Browser, Page

from tests.support.browser import chromium
from tests.support.copies import SEED_RUN, add_copies

UPDATES = 3
TASKS_PER_UPDATE = 5
LEAST_RATIO = 10


def solves(variant: str, number: int) -> bool:
    return (number + len(variant)) % 7 > 0


def update_costs(page: Page, server: psutil.Process, folder: Path, tasks: int) -> Iterator[tuple[float, float]]:
    """Yield the CPU seconds of the server and of the page for some small updates, and then for one of a tenth."""
    devtools = page.context.new_cdp_session(page)
    devtools.send("Performance.enable")

    def cpu_once_counted() -> tuple[float, float]:
        shows_all = "(text) => document.querySelector('.tally')?.textContent.endsWith(text)"
        page.wait_for_function(shows_all, arg=f"of {tasks:,} tasks", polling=250, timeout=600_000)
        metrics = {each["name"]: each["value"] for each in devtools.send("Performance.getMetrics")["metrics"]}
        return sum(server.cpu_times()[:2]), metrics["ProcessTime"]

    before = cpu_once_counted()
    for added in [TASKS_PER_UPDATE] * UPDATES + [tasks // 10]:
        add_copies(folder, range(tasks, tasks + added), solves=solves)
        tasks += added
        after = cpu_once_counted()
        yield after[0] - before[0], after[1] - before[1]
        before = after


def measure(browser: Browser, checkout: Path, tasks: int) -> float:
    """Follow a run that a checkout's own code began, print the costs, and return the median for a small update."""
    variables = os.environ | {"PYTHONPATH": str(checkout / "src")}
    with tempfile.TemporaryDirectory() as folder, browser.new_page() as page:
        subprocess.run([sys.executable, "-c", f"folder = {folder!r}\n{SEED_RUN}"], env=variables, check=True)
        add_copies(Path(folder), range(2, tasks), solves=solves)
        command = [sys.executable, "-m", "forestep", "view", folder]
        with subprocess.Popen(command, env=variables, stdout=subprocess.PIPE, text=True) as view:
            try:
                page.goto(f"{view.stdout.readline().strip()}#/tasks")
                *small, large = update_costs(page, psutil.Process(view.pid), Path(folder), tasks)
            finally:
                view.terminate()
    print(checkout)
    for what, costs in [(f"{2 * TASKS_PER_UPDATE} more episodes", small), ("a tenth more", [large])]:
        server, drawing = map(median, zip(*costs, strict=True))
        print(f"  {what:18} server {server:5.2f} s, page {drawing:5.2f} s", flush=True)
    return median(map(sum, small))


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("before", type=Path, help="a checkout of the earlier version")
parser.add_argument("--episodes", type=int, default=100_000)
arguments = parser.parse_args()
with chromium() as running:
    checkouts = (arguments.before, Path(__file__).parents[1])
    then, now = (measure(running, checkout, arguments.episodes // 2) for checkout in checkouts)
print(f"A small update took {then / now:.0f} times as much CPU before.")
sys.exit(then / now < LEAST_RATIO)

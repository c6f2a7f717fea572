"""Does the viewer scale? 10,000 episodes should open in under 2 seconds, and a graph of 1,000 nodes stay usable.

python -m perf.viewer
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from forestep import Agent, Environment, Observation, ScriptedModel, evaluate_sync, load_report
from forestep.report.viewer.page import save_html
from perf.episodes import double, reply
from tests.support.browser import chromium, serving

USABLE = 0.1
"""Seconds from an input to the frame that shows it."""

FRAME = """async (act) => {
    const started = performance.now();
    const frame = document.querySelector(".graph");
    const slider = document.querySelector("input[type=range]");
    if (act === "replay") {
        slider.value = Math.random() * slider.max;
        slider.dispatchEvent(new Event("input"));
    } else {
        frame.dispatchEvent(new WheelEvent("wheel", {deltaY: Math.random() * 60 - 30}));
    }
    await new Promise((drawn) => requestAnimationFrame(() => setTimeout(drawn)));
    return (performance.now() - started) / 1000;
}"""


class Endless(Environment):
    takes_answer = False

    async def reset(self):
        return Observation("Start.", admissible=[f"take door {number}" for number in range(10)])

    async def step(self, action):
        return await self.reset()


def seconds_until(page, url, selector, started=None):
    started = started or time.perf_counter()
    page.goto(url)
    page.wait_for_selector(selector)
    return time.perf_counter() - started


def sometimes_wrong(request):
    if hash(request.text) % 7 == 0:
        return "Final Answer: -1"
    return reply(request)


def many_episodes(page, folder):
    tasks = [(f"Double {number}", 2 * number) for number in range(5000)]
    evaluate_sync(Agent(ScriptedModel(sometimes_wrong), [double]), tasks, "react,preact", out=folder)
    command = [sys.executable, "-m", "forestep", "view", folder]
    started = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as view:
        url = view.stdout.readline().strip()
        yield "10,000 episodes: from the command to the overview", seconds_until(page, url, "figure", started), 2
        yield "  the grid of tasks", seconds_until(page, f"{url}#/tasks", ".grid"), 2
        view.terminate()
    file = folder / "report.html"
    save_html(load_report(folder), file)
    yield f"  as one file of {file.stat().st_size / 1e6:.1f} MB", seconds_until(page, file.as_uri(), "figure"), 2


def large_graph(page, folder):
    agent = Agent(ScriptedModel([]), environment=Endless)
    search = "act+bfs:width=10:depth=11:evaluator=random"
    (episode,) = evaluate_sync(agent, [{"question": "Wander."}], search, out=folder).episodes
    with serving(folder) as viewer:
        opening = seconds_until(page, f"{viewer.url}#/graph/0/{episode.id}", ".node")
        yield f"A graph of {page.locator('.node').count():,} nodes: opening", opening, 2
        for view in ("Chosen path", "Fit"):
            page.get_by_role("button", name=view).click()
            for act in ("zoom", "replay"):
                frames = [page.evaluate(FRAME, act) for _ in range(30)]
                yield f"  {act} after {view}, median frame", median(frames), USABLE
            page.get_by_role("slider").press("End")


with tempfile.TemporaryDirectory() as scratch, chromium() as browser:
    missed = False
    for part in (many_episodes, large_graph):
        for what, seconds, target in part(browser.new_page(), Path(scratch, part.__name__)):
            line = f"{what:52} {seconds:6.3f} s"
            if seconds > target:
                line += "   TARGET MISSED"
                missed = True
            print(line, flush=True)
sys.exit(missed)

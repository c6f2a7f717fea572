"""Does a long run stay within its budget, keep caches hitting, and cost the same for each step?

python perf/long_runs.py

A scripted model takes 100 and 1,000 steps, each with a result of 20,000 characters, and every tenth a write.
Each run is made five times, since a step is too short to time well once.
"""

import sys
import time
from bisect import bisect
from statistics import fmean, median

from forestep import Agent, Reply, ScriptedModel, Usage, tool
from forestep.core.model import NativeCall

BUDGET = 128_000
CHARACTERS_PER_TOKEN = 4


@tool(read_only=True)
def read(part: int) -> str:
    """Read a part of the archive."""
    return f"Part {part:04} says this. " * 1000


def mark(part: int) -> str:
    """Mark a part as read."""
    return "marked"


class Script:
    """Notes each request's size, how much of it repeats the one before, and the CPU time that Forestep took for it."""

    def __init__(self, steps):
        self.steps = steps
        self.taken = 0
        self.previous = ""
        self.tokens = []
        self.repeated = 0
        self.characters = 0
        self.seconds = []
        self.replied_at = time.process_time()

    def __call__(self, request):
        self.seconds.append(time.process_time() - self.replied_at)
        tools = [(each.name, each.description, each.parameters) for each in request.tools]
        text = "".join([str(tools), *(f"{each.content}{each.calls}" for each in request.messages)])
        self.repeated += bisect(range(1, len(text) + 1), False, key=lambda end: text[:end] != self.previous[:end])
        self.characters += len(text)
        self.previous = text
        usage = Usage(1, len(text) // CHARACTERS_PER_TOKEN, 20)
        self.tokens.append(usage.input_tokens)
        reply = Reply("Notes. " * 500, usage=usage) if request.purpose == "summary" else self.next_step(usage)
        self.replied_at = time.process_time()
        return reply

    def next_step(self, usage):
        self.taken += 1
        if self.taken > self.steps:
            return Reply("Final Answer: done", usage=usage)
        name = "read" if self.taken % 10 else "mark"
        return Reply(calls=(NativeCall("", name, f'{{"part": {self.taken}}}'),), usage=usage)


def measure(steps):
    script = Script(steps)
    agent = Agent(ScriptedModel(script, native_tools=True), [read, mark], "act", max_steps=2000, max_context=BUDGET)
    result = agent.run_sync("Read the archive.")
    if result.status != "answered":
        raise SystemExit(result.error)
    filled = next(index for index, tokens in enumerate(script.tokens) if tokens > BUDGET / 3)
    least, most = (pick(script.tokens[filled:]) / BUDGET for pick in (min, max))
    repeated = script.repeated / script.characters
    last_hundred = 1000 * fmean(script.seconds[-100:])
    print(
        f"{steps:5,} steps: {sum(bool(step.summary) for step in result.steps)} summaries; once filled, prompts hold "
        f"{least:.0%} to {most:.0%} of the budget; {repeated:.1%} repeated; {last_hundred:.2f} ms a step at the end"
    )
    return least >= 1 / 3 and most <= 1 and repeated >= 0.85, last_hundred


measure(30)  # Imports and templates would flatter the ratio.
holds, times = zip(*(measure(steps) for _ in range(5) for steps in (100, 1000)), strict=True)
early, late = median(times[::2]), median(times[1::2])
print(f"Medians: {early:.2f} ms for an early step and {late:.2f} ms for a late one, {late / early:.2f} times as long.")
sys.exit(not (all(holds) and late / early < 1.5))

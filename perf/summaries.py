"""Do summaries keep what a task needs? A small budget with summaries, beside plain truncation and no limit.

python perf/summaries.py FOLDER [test|dev] [TASKS]

Each task is a log, read page by page. Only its last page says which parcel the question is about, and that parcel's
driver is on one of the first three. It uses FORESTEP_MODEL, or else the default model.
"""

import random
import sys

from forestep import Agent, Model, Reply, Usage, evaluate_sync, load_model, tool
from forestep.runs.reader import RunReader

BUDGET = 1200
AT_ONCE = 5
"""Tasks that all the agents work on together, so that the engine reads their common start only once."""
PAGES = 7
PARCELS = ["lamp", "kettle", "violin", "printer", "saddle", "mirror", "tent", "globe", "drill", "quilt", "oven", "vase"]
DRIVERS = ["Okafor", "Lindqvist", "Moreau", "Tanaka", "Haddad", "Novak", "Reyes", "Brennan", "Iyer", "Kowalski"]
REMARKS = [
    "The van was washed before it left, and its tyres were checked at the gate.",
    "Traffic on the ring road was slow for most of the morning, and cleared by noon.",
    "The loading bay was swept, and the empty pallets were stacked against the north wall.",
    "A light rain fell in the afternoon, so the ramp was covered with rubber mats.",
    "The canteen closed early, because its dishwasher was being serviced.",
    "The night guard reported nothing unusual, apart from a fox near the bins.",
    "New rolls of tape and labels arrived, and were put in the cupboard by the office.",
    "The forklift was charged overnight, and its horn was tested as the rules require.",
    "The fire doors were inspected, and all of them closed as they should.",
    "The radio in the sorting hall was turned down at the request of the office.",
]
EXAMPLE = """Question: Read log demo from page 1 to its last page. Who drove the parcel that was damaged?
Thought: Page 1 is first.
Action: read_page({"log": "demo", "page": 1})
Observation: Page 1 of 2. The clock was driven by Smith. Go on with page 2.
Thought: Page 2 is next.
Action: read_page({"log": "demo", "page": 2})
Observation: Page 2 of 2. The damaged parcel was the clock.
Thought: The damaged parcel was the clock, and the clock was driven by Smith.
Final Answer: Smith"""


def facts(log):
    """Return a log's deliveries, one for each page but the last, and the one that was damaged."""
    rng = random.Random(log)
    deliveries = list(zip(rng.sample(PARCELS, PAGES - 1), rng.sample(DRIVERS, PAGES - 1), strict=True))
    return deliveries, rng.choice(deliveries[:3])


@tool(read_only=True)
def read_page(log: str, page: int) -> str:
    """Read one page of a delivery log."""
    deliveries, (damaged, _) = facts(log)
    if not 1 <= page <= PAGES:
        raise ValueError(f"The pages are 1 to {PAGES}.")
    if page == PAGES:
        return f"Page {page} of {PAGES}. The damaged parcel was the {damaged}."
    rng = random.Random(f"{log} {page}")
    lines = rng.sample(REMARKS, 7)
    lines.insert(rng.randrange(8), "The {} was driven by {}.".format(*deliveries[page - 1]))
    return f"Page {page} of {PAGES}. {' '.join(lines)} Go on with page {page + 1}."


class WithoutSummaries(Model):
    """The same model, with nothing to say when it is asked for a summary. So the oldest steps are just dropped."""

    def __init__(self, model):
        self.model = model
        self.name = model.name
        self.abilities = model.abilities

    async def generate(self, request):
        return Reply(usage=Usage()) if request.purpose == "summary" else await self.model.generate(request)


def explain(run, name, logs):
    """Print what an agent's prompts held, and in how many tasks a line of its last notes had the needed fact."""
    sizes = []
    summaries = rereads = noted = 0
    for outcome in [outcome for outcome in run.outcomes() if outcome.variant == name]:
        steps, *_ = run.trace(outcome.id)
        notes = [step.summary.notes for step in steps if step.summary]
        parcel, driver = facts(logs[int(outcome.task) - 1])[1]
        sizes += [reply.usage.input_tokens for _, reply in run.model_calls(outcome.id)]
        summaries += len(notes)
        rereads += sum(call.rereads for step in steps for call in step.calls)
        noted += any(parcel in line.lower() and driver in line for last in notes[-1:] for line in last.splitlines())
    print(f"{name}: longest prompt {max(sizes)}, {summaries} summaries, {noted} with the fact, {rereads} rereads")


def main(folder, split="test", count="20"):
    logs = [f"{split}-{number}" for number in range(int(count))]
    question = "Read log {} from page 1 to its last page. Who drove the parcel that was damaged?"
    tasks = [(question.format(log), facts(log)[1][1]) for log in logs]
    model = load_model()
    unlimited = Agent(model, [read_page], "react", examples=[EXAMPLE], max_steps=12)
    agents = {
        "no limit": unlimited,
        "summaries": unlimited.replace(max_context=BUDGET),
        "truncation": unlimited.replace(max_context=BUDGET, model=WithoutSummaries(model)),
    }
    for end in range(AT_ONCE, len(tasks) + AT_ONCE, AT_ONCE):
        report = evaluate_sync(agents, tasks[:end], out=folder, concurrency=AT_ONCE * len(agents))
    print(report.verdict)
    for row in report.results:
        print(f"{row.label}: {row.solved:g} of {row.tasks} ({row.interval[0]:.0%} to {row.interval[1]:.0%})")
    with RunReader(folder) as run:
        for name in agents:
            explain(run, name, logs)


if __name__ == "__main__":
    main(*sys.argv[1:])

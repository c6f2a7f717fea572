"""Which surprises a tuned predictor catches, on steps of test tasks whose truth is known by construction.

python perf/forecasts.py blocksworld|sokoban AGENT.yaml [CHECK_MODEL]

Each of 150 tasks gives two steps, at random states of its shortest plan and with random admissible actions. One has its
true result. In the other the action slips: it gives the result of another action, or leaves the state as it was.
CHECK_MODEL answers `preact:check` on the first 160 of those steps, and is given the true result as its prediction.
"""

import asyncio
import random
import sys

from lookahead import TEST_SPLITS, TEST_TASKS, share

from forestep import Act, Agent, Call, PreAct, Search, Step, evaluate_sync, load_model
from forestep.benchmarks.benchmark import benchmark_named
from forestep.core.graph import Prediction
from forestep.policy import preact

CHECKED_TASKS = 80
benchmark, agent_file, *check_model = sys.argv[1:]
suite = benchmark_named(benchmark).suite(None, TEST_SPLITS[benchmark], 0, {})
steps = {}
"""By task and by whether it slipped: the step, with the true result as its prediction, and the predictor's alarm."""


class Slipping(Search):
    name = "slipping"

    async def search(self, episode):
        task = episode.environment.task.id
        chance = random.Random(task)
        path = [episode.root]
        for move in suite.solution(task)[:-1]:
            path.append(await self.attempt(episode, path[-1], move.action))
        for slips, parent in zip((False, True), chance.sample(path[1:], 2), strict=True):
            meant, *others = chance.sample(parent.admissible, len(parent.admissible))
            (true,) = (await self.attempt(episode, parent, meant)).calls
            shown = true
            if slips:
                slipped = [parent, *[await self.attempt(episode, parent, other) for other in others]]
                (shown,) = chance.choice(slipped).calls
            forecast = await episode.predictor.forecast(episode.graph.path(parent), Call.of_command(meant))
            read = episode.environment.read_outcome(forecast.text)
            is_alarmed = forecast.failed or read.failed or not episode.predictor.agrees(read.text, shown.result)
            call = Call(true.tool, true.args, observation=shown.result)
            steps[task, slips] = Step("step", calls=[call], predictions=[Prediction(true.result, "")]), is_alarmed

    async def attempt(self, episode, parent, command):
        step = episode.add(Step("step", calls=[Call.of_command(command)]), parent)
        await episode.take(step, branch=True)
        return step


async def check_alarms(name, checked):
    async with load_model(name) as model:
        replies = await asyncio.gather(*(model.score(preact.scored_question(step)) for step in checked))
    return [preact.scored_verdict(reply, PreAct().threshold) == 0 for reply in replies]


tasks = [task.id for task in suite.tasks[:TEST_TASKS]]
agent = Agent.from_file(agent_file).replace(strategy=[Act(), Slipping()])
evaluate_sync(agent, benchmark, split=TEST_SPLITS[benchmark], limit=TEST_TASKS)
for slips, heading in ((True, "caught"), (False, "false alarms")):
    print(f"The predictor, {heading}:", share([float(steps[task, slips][1]) for task in tasks]), flush=True)
    for name in check_model:
        alarms = asyncio.run(check_alarms(name, [steps[task, slips][0] for task in tasks[:CHECKED_TASKS]]))
        print(f"preact:check, {heading}:", share(list(map(float, alarms))))

"""What `preact:check` catches, on steps whose truth is known by construction.

python perf/surprises.py development|test [MODEL]

A step predicts two kinds of outcome. Half of the results are of one of them, and half of another kind. No call fails or
repeats, since those count as surprises without a question. Run it on `development` to find a model's own `threshold`.
"""

import asyncio
import random
import sys
from pathlib import Path

import yaml
from scipy.stats import binomtest, mannwhitneyu

from forestep import Call, PreAct, Step, load_model
from forestep.core.graph import Prediction
from forestep.policy import preact

STEPS_PER_CALL = {"development": 6, "test": 10}
FALSE_ALARMS = 0.15


def make_steps(split):
    """The expected steps, and the surprising ones."""
    calls = yaml.safe_load(Path(__file__).with_suffix(".yaml").read_text())[split]
    chance = random.Random(0)
    steps = ([], [])
    for action, results in calls.items():
        for number in range(STEPS_PER_CALL[split]):
            predicted = chance.sample(list(results), 2)
            others = [kind for kind in results if kind not in predicted]
            kind = chance.choice(others if number % 2 else predicted)
            call = Call.of_command(action)
            call.observation = chance.choice(results[kind])
            steps[number % 2].append(
                Step("step", calls=[call], predictions=[Prediction(each, "") for each in predicted])
            )
    return steps


def share(flags):
    low, high = binomtest(sum(flags), len(flags)).proportion_ci(method="wilson")
    return f"{sum(flags)} of {len(flags)} ({sum(flags) / len(flags):.0%}, {low:.0%} to {high:.0%})"


async def best_chance(model, step):
    return max(preact.chances(await model.score(preact.scored_question(step))))


async def is_written_surprise(model, step):
    return preact.written_verdict(step, await model.generate(preact.written_question(step))) == 0


async def main(split, name=None):
    model = load_model(name)
    groups = make_steps(split)
    async with model:
        if model.abilities.scores:
            expected, surprising = [
                await asyncio.gather(*(best_chance(model, step) for step in each)) for each in groups
            ]
            threshold = PreAct().threshold
            print("Scored: caught", share([chance < threshold for chance in surprising]))
            print("        false alarms", share([chance < threshold for chance in expected]))
            print(f"        AUC {mannwhitneyu(expected, surprising).statistic / len(expected) / len(surprising):.2f}")
            fitted = sorted(expected)[int(FALSE_ALARMS * len(expected))]
            print(f"        threshold={fitted:.2f} gives 15% false alarms here, and would catch", end=" ")
            print(share([chance < fitted for chance in surprising]), flush=True)
        alarms, caught = [await asyncio.gather(*(is_written_surprise(model, step) for step in each)) for each in groups]
        print("Written: caught", share(caught))
        print("         false alarms", share(alarms))


asyncio.run(main(*sys.argv[1:]))

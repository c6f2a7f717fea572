"""Trying other actions from the states of training episodes, to see what they would have given."""

import random
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from forestep.agent.strategy import Strategy
from forestep.core.environment import Environment
from forestep.core.graph import Call, Step
from forestep.core.text import digest
from forestep.learning.method import Experience, Training
from forestep.learning.teacher import ModelFree
from forestep.policy.policies import Act
from forestep.search.episode import Episode

_IMPOSSIBLE_SHARE = 0.25
"""Of the states, those at which one of the other actions is one that is not admissible."""


async def probe(
    training: Training, experiences: Sequence[Experience], others: int, *, is_asked: bool
) -> list[Experience]:
    """Play these episodes again, with branches. Return none where the world cannot be copied, as tools cannot.

    Args:
        is_asked: The user named `others`. Only then is a deep copy trusted, since its actions may reach a real service.
    """
    agent = training.resolved
    if not others or agent.has_tools or not (agent.environment and agent.environment.kind.resettable):
        return []
    if agent.environment.kind.fork is Environment.fork and not is_asked:
        training.report(
            f"No other actions are tried, since {agent.environment.kind.__name__} has no fork method of its own. "
            "If acting in a deep copy of it changes nothing else, ask for them with weights:predict:others=2."
        )
        return []
    paths = defaultdict(list)
    for experience in experiences:
        steps = experience.graph.trial(experience.path[-1])
        calls = [call for step in steps if step.kind == "step" for call in step.calls]
        paths[experience.task.id].append([Call(call.tool, call.args) for call in calls if not call.failed])
    tasks = [task for task in training.suite.tasks if task.id in paths]
    probed = await training.try_out({"strategy": Strategy(Act(), Probe(paths=paths, others=others))}, tasks)
    if errors := [each.outcome.error for each in probed if each.outcome.is_error]:
        training.report(f"Trying other actions failed on {len(errors):,} of {len(probed):,} tasks: {errors[-1]}")
    return probed


class Probe(ModelFree):
    """Follows each of its task's `paths`, and at every state tries up to `others` other actions, each in a fork."""

    name = "probe"

    paths: Mapping[str, Sequence[Sequence[Call]]]
    others: int

    def options(self) -> dict[str, Any]:
        keys = {task: [[call.key for call in path] for path in paths] for task, paths in self.paths.items()}
        return {"others": self.others, "paths": digest(sorted(keys.items()))[:12]}

    async def search(self, episode: Episode) -> None:
        if episode.environment.most_calls:  # Each try would cost a model call.
            return
        rng = random.Random(episode.environment.task.id)
        for path in self.paths[episode.environment.task.id]:
            steps = [episode.root]
            for call in path:
                if not steps[-1].terminal:
                    steps.append(await _try(episode, steps[-1], call))
            known = {call.key: call for call in path}
            for step in steps:
                known |= {call.key: call for call in map(Call.of_command, step.admissible or ())}
            for step in steps:
                for call in [] if step.terminal else self._others(episode, step, list(known.values()), rng):
                    await _try(episode, step, call)

    def choose(self, episode: Episode) -> Step:
        return episode.root

    def _others(self, episode: Episode, step: Step, known: list[Call], rng: random.Random) -> list[Call]:
        """Draw actions not yet tried after a step, from those that were `known` anywhere on its path."""
        tried = {child.calls[0].key for child in episode.graph.children(step)}
        untried = [call for call in rng.sample(known, len(known)) if call.key not in tried]
        if step.admissible is None:
            return untried[: self.others]
        possible = [call for call in untried if call.command in step.admissible]
        impossible = [call for call in untried if call.command not in step.admissible]
        drawn = impossible[:1] if rng.random() < _IMPOSSIBLE_SHARE else []
        return [*drawn, *possible][: self.others]


async def _try(episode: Episode, parent: Step, call: Call) -> Step:
    step = episode.add(Step("step", calls=[Call(call.tool, call.args)]), parent)
    await episode.take(step, branch=True)
    return step

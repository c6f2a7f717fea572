"""What an evaluation would take, worked out without calling a model."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from forestep.agent.spec import AgentSpec
from forestep.core.environment import Environment, Rules
from forestep.core.graph import Step
from forestep.core.model import Model
from forestep.core.task import Task
from forestep.core.usage import Usage
from forestep.policy.formats.text import TextDialogue
from forestep.policy.policies import CoT
from forestep.policy.truncation import Truncation
from forestep.runs.journal import Journal
from forestep.runs.reader import Outcome
from forestep.search.base import Costs
from forestep.search.tree_search import TreeSearch

_CHARACTERS_A_TOKEN = 4
_REPLY_TOKENS = 150
_OBSERVATION_TOKENS = 150


@dataclass(frozen=True)
class Estimate:
    strategy: str
    episodes: int
    """Those still to run."""
    most_calls: int
    dollars: float | None
    measured: bool = False
    """Whether `dollars` comes from finished episodes. If not, it prices `most_calls` calls of a usual size."""
    assumes_branching: bool = False
    """The environment gives no `most_actions`, so the bound holds only if at most `samples` are ever admissible."""


def estimate(
    spec: AgentSpec, tasks: Sequence[Task], episodes: int, finished: Sequence[Outcome], judge: Model, judge_calls: int
) -> Estimate:
    worlds = [spec.environment(task, Journal()) for task in (tasks if spec.world else tasks[:1])]
    most_actions = max(world.most_actions or 0 for world in worlds) or None
    costs = Costs(spec.limits.steps, max(world.most_calls for world in worlds), most_actions, worlds[0].takes_answer)
    if isinstance(spec.strategy.policy, CoT):  # It only takes another step after a reply that was rejected.
        costs = Costs(min(costs.steps, Rules().unusable_replies), 0)
    search = spec.strategy.search
    assumes = isinstance(search, TreeSearch) and search.generator != "sample" and costs.most_actions is None
    playing = search.most_calls(costs)
    name, calls = str(spec.strategy), episodes * (playing + judge_calls)
    if spent := [each.usage.dollars for each in finished if each.usage.calls and each.usage.dollars is not None]:
        return Estimate(name, episodes, calls, episodes * fmean(spent), True, assumes)
    hosting = playing * costs.world_calls / (1 + costs.world_calls)
    shares = [(spec.model, playing - hosting), (spec.host or spec.model, hosting), (judge, judge_calls)]
    usual, dollars = _usual_call(spec, worlds[0], tasks, costs.steps), 0.0
    for model, count in shares:
        if (price := model.price(usual) if count else 0.0) is None:
            return Estimate(name, episodes, calls, None, False, assumes)
        dollars += episodes * count * price
    return Estimate(name, episodes, calls, dollars, False, assumes)


def _usual_call(spec: AgentSpec, world: Environment, tasks: Sequence[Task], steps: int) -> Usage:
    """Halfway through the longest trial, with nothing cached."""
    policy = spec.strategy.policy
    setup = spec.setup.solving(world) if isinstance(policy, CoT) else spec.setup.within(world)
    opening = len(TextDialogue(policy, setup).request([Step("task")], Truncation()).text)
    prompt = (opening + fmean(len(task.question) for task in tasks)) / _CHARACTERS_A_TOKEN
    return Usage(1, round(prompt + (steps - 1) / 2 * (_REPLY_TOKENS + _OBSERVATION_TOKENS)), _REPLY_TOKENS)

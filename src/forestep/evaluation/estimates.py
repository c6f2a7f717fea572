"""What an evaluation would take, worked out without calling a model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from forestep.agent.resolve import ResolvedAgent
from forestep.core.environment import Environment, Rules
from forestep.core.graph import Step
from forestep.core.task import Task
from forestep.core.usage import Usage
from forestep.evaluation.conversations import most_turns
from forestep.evaluation.examiner import Exam
from forestep.evaluation.functions import CallFunction
from forestep.policy.formats.text import TextDialogue
from forestep.policy.truncation import Truncation
from forestep.runs.journal import Journal
from forestep.runs.records import Outcome
from forestep.search.base import Costs
from forestep.search.tree import TreeSearch

_CHARACTERS_PER_TOKEN = 4
_REPLY_TOKENS = 150
_OBSERVATION_TOKENS = 150


@dataclass(frozen=True)
class Estimate:
    """What running one variant would take."""

    strategy: str
    episodes: int
    """The episodes that are still to run."""
    most_calls: int
    dollars: float | None
    measured: bool = False
    """Whether `dollars` comes from finished episodes. If not, it prices `most_calls` calls of a usual size."""
    assumes_branching: bool = False
    """The environment gives no `most_actions`, so the bound holds only if at most `samples` are ever admissible."""
    variant: str = ""
    """Its key in the run."""
    name: str = ""
    """As the report will call it."""


def estimate(
    agent: ResolvedAgent, exam: Exam, tasks: Sequence[Task], to_run: Sequence[Task], finished: Sequence[Outcome]
) -> Estimate:
    """Estimate one variant's calls and cost. `to_run` has the task of each episode that it still lacks."""
    search = agent.strategy.search
    differing = tasks if agent.environment else tasks[:1]  # Tools cost the same in every task.
    environments = [agent.make_environment(task, Journal()) for task in differing]
    costs = _costs(agent, environments)
    agent_calls = 0
    user_calls = 0
    for task in to_run:
        turns = most_turns(task, exam.max_turns)
        agent_calls += turns * search.most_calls(costs)
        if task.user:
            user_calls += turns - 1
    judge_calls = sum(map(exam.rubric.judge_calls, to_run))
    may_rank = isinstance(search, TreeSearch) and search.generator != "sample"
    unpriced = Estimate(
        strategy=str(agent.strategy),
        episodes=len(to_run),
        most_calls=agent_calls + user_calls + judge_calls,
        dollars=None,
        assumes_branching=may_rank and costs.most_actions is None,
    )
    if isinstance(search, CallFunction) and to_run:
        return unpriced
    usages = [outcome.usage + outcome.user_usage for outcome in finished if outcome.usage.calls]
    spent = [usage.dollars for usage in usages if usage.dollars is not None]
    if spent:
        return replace(unpriced, dollars=len(to_run) * fmean(spent), measured=True)

    host_calls = agent_calls * costs.world_calls / (1 + costs.world_calls)
    shares = [
        (agent.model, agent_calls - host_calls),
        (agent.host or agent.model, host_calls),
        (exam.user_model or agent.model, user_calls),
        (exam.judge, judge_calls),
    ]
    typical = _typical_call(agent, environments[0], tasks, costs.steps)
    dollars = 0.0
    for model, calls in shares:
        price = model.price(typical) if calls else 0.0
        if price is None:
            return unpriced
        dollars += calls * price
    return replace(unpriced, dollars=dollars)


def _most_delegated(agent: ResolvedAgent) -> int:
    """Return the most model calls that one call to a sub-agent makes."""
    most = 0
    for inner in (tool.agent for tool in agent.sub_agents):
        world_calls = inner.environment.kind.most_calls if inner.environment else 0
        costs = Costs(inner.limits.steps, world_calls + inner.strategy.policy.checks_results + _most_delegated(inner))
        most = max(most, inner.strategy.search.most_calls(costs))
    return most


def _costs(agent: ResolvedAgent, environments: Sequence[Environment]) -> Costs:
    steps = agent.limits.steps
    if not agent.strategy.policy.takes_actions:  # It only takes another step after a reply that was rejected.
        return Costs(min(steps, Rules().unusable_replies), world_calls=0)
    policy = agent.strategy.policy
    checks = 1 if policy.checks_results else 0
    return Costs(
        steps,
        world_calls=max(environment.most_calls for environment in environments) + checks + _most_delegated(agent),
        most_actions=max(environment.most_actions or 0 for environment in environments) or None,
        takes_answer=environments[0].takes_answer,
    )


def _typical_call(agent: ResolvedAgent, environment: Environment, tasks: Sequence[Task], steps: int) -> Usage:
    """Return the usage of a call halfway through the longest trial, with nothing cached."""
    policy = agent.strategy.policy
    dialogue = TextDialogue(policy, agent.prompt.within(environment, policy))
    opening = len(dialogue.request([Step("task")], Truncation()).text)
    question = fmean(len(task.question) for task in tasks)
    history_tokens = (steps - 1) / 2 * (_REPLY_TOKENS + _OBSERVATION_TOKENS)
    return Usage(1, round((opening + question) / _CHARACTERS_PER_TOKEN + history_tokens), _REPLY_TOKENS)

"""The agents that a run compares, made ready to run on a suite."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

from forestep.agent.agent import Agent
from forestep.agent.identity import code_fingerprint, identify
from forestep.agent.resolve import ResolvedAgent
from forestep.agent.strategy import Strategy, StrategyLike
from forestep.benchmarks.suite import Suite
from forestep.core.errors import UsageError
from forestep.core.text import scrub
from forestep.evaluation import functions
from forestep.evaluation.user_code import UserCode
from forestep.runs.records import CODE_BEHIND
from forestep.runs.variants import AgentIdentity
from forestep.tools.database.tool import Database
from forestep.tools.signatures import is_built_in

AgentLike: TypeAlias = Agent[Any] | Callable[..., Any]
Agents: TypeAlias = AgentLike | Sequence[AgentLike] | Mapping[str, AgentLike]


@dataclass(frozen=True)
class Variant:
    """One row of a comparison: an agent, or a function from a question to an answer."""

    agent: AgentLike
    strategy: "StrategyLike | None" = None
    """In place of the agent's own."""
    name: str | None = None
    """What the run calls it. The same agent under another name is another variant."""
    source: str | None = None
    """The name of the agent's file. It only labels the row, where the model and the strategy do not."""

    def __post_init__(self) -> None:
        is_function = callable(self.agent) and not isinstance(self.agent, type)
        if not (isinstance(self.agent, Agent) or is_function):
            raise UsageError(
                f"evaluate takes an Agent or a function, not a {type(self.agent).__name__}. Write Agent(model, tools)."
            )
        if self.name is not None and not (isinstance(self.name, str) and self.name.strip()):
            raise UsageError(f"A variant's name must be text, and not empty. Found {self.name!r}.")
        if self.strategy is not None and not isinstance(self.agent, Agent):
            raise UsageError("A function decides its own steps, so it takes no strategy.")


def crossed(agents: Agents, strategies: Sequence[StrategyLike] = ()) -> list[Variant]:
    """Return each agent under each strategy, or else under its own. A function takes none, so it appears once."""
    if isinstance(agents, Mapping):
        given = [Variant(agent, name=name) for name, agent in agents.items()]
    elif isinstance(agents, Sequence) and not isinstance(agents, str):
        given = [Variant(agent) for agent in agents]
    else:
        given = [Variant(agents)]
    if strategies and first_agent(given) is None:
        raise UsageError("Strategies were given, but no Agent to follow them.")
    variants = []
    for variant in given:
        if strategies and isinstance(variant.agent, Agent):
            variants += [replace(variant, strategy=strategy) for strategy in strategies]
        else:
            variants.append(variant)
    return variants


def first_agent(variants: Sequence[Variant]) -> ResolvedAgent | None:
    """Return the agent whose seed and model are the defaults for what all variants share."""
    for variant in variants:
        if isinstance(variant.agent, Agent):
            return variant.agent.resolved
    return None


def prepare(variant: Variant, suite: Suite, *, allow_writes: bool) -> tuple[ResolvedAgent, AgentIdentity]:
    """Resolve a variant on a suite, and say how a run will know it."""
    name = variant.name
    if isinstance(variant.agent, Agent):
        agent = _on_suite(variant.agent.resolved, suite)
        own_limits = agent.limits
        written = agent.settings.strategy if variant.strategy is None else variant.strategy
        agent = replace(agent, settings=replace(agent.settings, strategy=written))
        agent = agent.with_strategy(Strategy.of(written, suite.defaults), has_oracle=True)
        privileges = suite.privileges(agent.strategy)
    else:
        agent = functions.as_agent(variant.agent, suite)
        own_limits = agent.limits
        name = name or functions.name_of(variant.agent)
        privileges = []
    if agent.host and not agent.environment:
        raise UsageError("A host model answers for an environment, such as ltp's. These tasks have none.")

    writing = [tool.name for tool in agent.sub_agents if not tool.read_only]
    if writing and any(task.expected_calls is not None for task in suite.tasks):
        raise UsageError(
            f"expected_calls cannot check the writes of a sub-agent, and {writing[0]} may write. "
            "Evaluate that agent by itself, or give its tools that write to the outer agent."
        )

    agent = _isolated(agent, allow_writes)
    # A deep search may have raised the limit on steps, but the agent is the same under each of its strategies.
    identity = identify(replace(agent, limits=own_limits), privileges)
    identity = identity.with_details({"approve": code_fingerprint(agent.approver) if agent.approver else "none"})
    source = variant.source and scrub(variant.source)
    return agent, replace(identity, name=name and scrub(name), source=source, samples=_samples(agent))


def code_behind(variant: Variant, agent: ResolvedAgent) -> dict[str, UserCode]:
    """Return the user's code that a variant relies on, by the name of the detail that is stored of it."""
    settings = agent.settings
    search = agent.strategy.search
    world = agent.environment
    checks = [settings.verify, settings.evaluator, agent.approver, settings.state, settings.output_type]
    roots = {
        "its tools": [*agent.tools, settings.make_tools],
        "its environment": [world.kind, *world.options.values()] if world and not is_built_in(world.kind) else [],
        "its checks": checks,
        "its model": [type(agent.model), type(agent.host)],
    }
    for inner in agent.all_agents[1:]:
        roots.setdefault("its sub-agents", []).extend(_code_of_sub_agent(inner))
    in_search = [value for _, value in search if callable(value) and not is_built_in(value) and value not in checks]
    if not isinstance(variant.agent, Agent):
        roots["its function"] = [variant.agent]
    elif in_search or not is_built_in(type(search)):
        roots[f"{agent.strategy}, its strategy"] = [type(search), *in_search]
    return {CODE_BEHIND + role: UserCode(each) for role, each in roots.items()}


def _code_of_sub_agent(agent: ResolvedAgent) -> list[Any]:
    settings = agent.settings
    search = agent.strategy.search
    world = [agent.environment.kind, *agent.environment.options.values()] if agent.environment else []
    checks = [settings.verify, settings.evaluator, agent.approver, settings.output_type]
    in_search = [type(search), *(value for _, value in search if callable(value))]
    return [*agent.tools, settings.make_tools, *world, *checks, *in_search, type(agent.model), type(agent.host)]


def _samples(agent: ResolvedAgent) -> bool | None:
    """Whether any of its requests is sampled. `None` where that cannot be told, as for the user's own code."""
    search = agent.strategy.search
    if agent.settings.temperature or any(_samples(tool.agent) for tool in agent.sub_agents):
        return True
    if not search.uses_model or not is_built_in(type(search)):
        return None
    return bool(getattr(search, "temperature", 0))


def _on_suite(agent: ResolvedAgent, suite: Suite) -> ResolvedAgent:
    """Return the agent with a benchmark's environment, and its limit on steps unless the user set one."""
    if suite.world and agent.environment:
        raise UsageError("A benchmark brings its own environment, so it cannot be given another.")
    limits = replace(agent.limits, max_steps=agent.limits.max_steps or suite.max_steps)
    return replace(agent, environment=suite.world or agent.environment, limits=limits, sample_task=suite.tasks[0])


def _isolated(agent: ResolvedAgent, allow_writes: bool) -> ResolvedAgent:
    """Give each episode its own copy of a writable database, and refuse other writers unless they are allowed."""
    writers = agent.shared_writers
    copied = [tool for tool in writers if isinstance(tool, Database) and tool.copyable]
    shared = [tool.name for tool in writers if tool not in copied]
    if shared and agent.strategy.policy.takes_actions and not allow_writes:
        raise UsageError(
            f"{', '.join(shared)} may change things that episodes share. Declare tools that only read with "
            "@tool(read_only=True) or --read-only. Return the others from make_tools(), and keep their writes in "
            "fresh objects or in context.database(). To make real writes, pass --allow-writes."
        )
    return agent.with_own_copies(copied)

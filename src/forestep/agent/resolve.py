"""From a strategy as it was written to one with every option decided. One that makes no sense is refused."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial

from forestep.agent.fingerprints import code_fingerprint, is_built_in
from forestep.agent.spec import AgentSpec
from forestep.agent.strategy import Defaults, Strategy, as_written
from forestep.core.environment import Environment
from forestep.core.errors import UsageError
from forestep.core.model import Model
from forestep.core.text import digest
from forestep.core.usage import Limits, Usage
from forestep.environments.toolbox import Toolbox
from forestep.environments.with_tools import toolbox_in
from forestep.eot.evaluator import LearnedEvaluator
from forestep.policy.policies import Policy
from forestep.runs.journal import Journal
from forestep.runs.records import StoredStrategy
from forestep.search.base import SearchConstraints
from forestep.tools.episode_tools import takes_task


@dataclass(frozen=True)
class ResolvedAgent:
    """An agent that is ready to run."""

    spec: AgentSpec
    strategy: Strategy

    def stored_strategy(self, privileges: Iterable[str] = ()) -> StoredStrategy:
        """How a run knows the strategy again. `privileges` are what it is told that a shipped agent would not know."""
        search = self.strategy.search
        functions = [value for _, value in search if callable(value)]
        fingerprints = [code_fingerprint(code) for code in [type(search), *functions] if not is_built_in(code)]
        privileges = [*privileges, *self.spec.model.privileges]
        if self.spec.prompt.memory:
            privileges += self.spec.prompt.memory.privileges
        configs = self.strategy.encoders.values()
        fingerprints += [config.weights_sha256 for config in configs]
        if any(config.gold for config in configs):
            privileges.append("encoder trained on gold solutions")
        code = digest(fingerprints) if fingerprints else ""
        return StoredStrategy(str(self.strategy), search.uses_oracle, privileges, code, as_written(self.spec.strategy))


def resolve(spec: AgentSpec, defaults: Defaults | None = None, *, has_oracle: bool = False) -> ResolvedAgent:
    """`defaults` are a benchmark's own. `has_oracle` says that the expected answers are at hand."""
    written = Strategy.of(spec.strategy, defaults)
    if spec.environment and is_built_in(spec.environment.kind) and spec.has_tools:
        raise UsageError("A benchmark brings its own actions, so it cannot be given tools too.")
    if spec.state and not spec.make_tools:
        raise UsageError("state reads what the tools from make_tools have changed, so it needs make_tools.")
    _check_descriptions(spec)
    if spec.limits.max_cost:
        require_prices([spec.model, spec.host])
    spec = replace(spec, limits=_with_room_for(written, spec.limits))
    toolbox = spec.make_toolbox(spec.sample_task, Journal())
    search = written.search.resolve(_constraints(spec, written.policy, toolbox, has_oracle))
    context = written.context
    if context:
        context = context.resolve(
            spec.model, spec.encoder, searches_tree=search.grows_tree, solves_alone=not written.policy.takes_actions
        )
        if not search.uses_model:
            raise UsageError(f"{context.name} changes what the model is shown, but this search never asks the model.")
    return ResolvedAgent(spec, Strategy(written.policy, search, context))


def check_tools(agent: ResolvedAgent, environment: Environment) -> None:
    """A `make_tools` that takes the task may have built tools that the search cannot be used with."""
    toolbox = toolbox_in(environment)
    if toolbox and agent.spec.make_tools and takes_task(agent.spec.make_tools):
        agent.strategy.search.resolve(_constraints(agent.spec, agent.strategy.policy, toolbox, has_oracle=True))


def require_prices(models: Iterable[Model | None]) -> None:
    for model in models:
        if model and model.price(Usage(1, 1000, 1000)) is None:
            raise UsageError(f"The price of {model.name} is unknown, so a limit on cost cannot be kept. Limit tokens.")


def _check_descriptions(spec: AgentSpec) -> None:
    if spec.make_tools or spec.environment or not spec.tools:  # The names are only known in an episode.
        return
    names = [tool.name for tool in spec.all_tools()]
    for name in spec.prompt.tool_descriptions:
        if name not in names:
            raise UsageError(f"tool_descriptions names {name}, which is no tool. The tools are {', '.join(names)}.")


def _with_room_for(strategy: Strategy, limits: Limits) -> Limits:
    """The default limit on steps gives way to a deeper search."""
    depth = strategy.search.longest_path
    if limits.max_steps is None and depth and depth > limits.steps:
        return replace(limits, max_steps=depth)
    return limits


def _constraints(spec: AgentSpec, policy: Policy, toolbox: Toolbox, has_oracle: bool) -> SearchConstraints:
    has_tools = spec.environment is None
    environment: Environment | type[Environment]
    environment = spec.environment.kind if spec.environment else toolbox
    takes_solutions = environment.takes_answer or environment.cot_instructions is not None
    if not policy.takes_actions and not takes_solutions:
        raise UsageError("cot gives a whole answer at once, which this environment does not take. Use react.")
    writers = []
    if policy.takes_actions:
        writers = [tool.name for tool in toolbox.tools.values() if not tool.read_only]
    return SearchConstraints(
        policy=policy,
        abilities=spec.model.abilities,
        max_steps=spec.limits.steps,
        has_tools=has_tools,
        writers=writers,
        resettable=has_tools or environment.resettable,
        knows_success=environment.knows_success,
        has_oracle=has_oracle,
        verify=spec.verify,
        evaluator=spec.evaluator,
        default_evaluator=environment.default_evaluator,
        encoder=spec.encoder,
        load_evaluator=partial(LearnedEvaluator, policy=spec.model),
    )

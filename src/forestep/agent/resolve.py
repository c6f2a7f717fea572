"""From an agent's settings to an agent that is ready to run. Settings that make no sense together are refused."""

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, fields, replace
from functools import partial
from pathlib import Path
from typing import Any, Self, get_args

from forestep.agent.settings import Settings, Tools
from forestep.agent.strategy import Strategy
from forestep.agent.tuned import refuse_ignored_texts, text_digests
from forestep.core.approval import PAUSE, Approver
from forestep.core.environment import Environment
from forestep.core.errors import Abort, UsageError, explain, is_disk_full
from forestep.core.model import Model
from forestep.core.options import as_temperature
from forestep.core.secrets import keep_environment_secrets
from forestep.core.task import Task
from forestep.core.usage import Limits, Usage
from forestep.environments.factory import EnvironmentFactory
from forestep.environments.toolbox import Toolbox
from forestep.environments.with_tools import EnvironmentWithTools, toolbox_in
from forestep.eot.evaluator import LearnedEvaluator
from forestep.models import load_model
from forestep.policy.memory import Memory
from forestep.policy.prompter import ToolCalls
from forestep.policy.setup import Output, PromptSetup
from forestep.runs.journal import Journal
from forestep.runs.recorder import Recorder
from forestep.search.base import SearchConstraints
from forestep.tools import episode_tools
from forestep.tools.database.tool import Database
from forestep.tools.function import Tool, tool
from forestep.tools.signatures import is_built_in


@dataclass(frozen=True, eq=False)
class ResolvedAgent:
    """An agent with its models and files loaded, and every default decided. It can be pickled, for Ray."""

    settings: Settings[Any]
    """With what it left open filled in. Where a field below covers an option, that field counts."""
    model: Model
    host: Model | None
    fallbacks: Sequence[Model]
    strategy: Strategy
    tools: Sequence[Tool]
    """The tools that all episodes share."""
    environment: EnvironmentFactory | None
    prompt: PromptSetup
    limits: Limits
    recorder: Recorder | None
    copied: Sequence[Database] = ()
    """Each episode gets its own copy of these. A resumed one rebuilds it by making its calls again."""
    copied_inside: Sequence[Database] = ()
    """The same, for those of its sub-agents' databases that it has not itself."""
    outer_copies: Sequence[Database] = ()
    """In a sub-agent: the outer episode's copies, which stand in for some of its tools."""
    sample_task: Task | None = None
    """A `make_tools` that takes a task builds this one's tools, to describe the agent before it runs."""
    own_tools: Sequence[Tool] | None = None
    """What `make_tools` built for a live conversation. Their calls are journalled, like those of `tools`."""

    @property
    def has_tools(self) -> bool:
        return bool(self.tools or self.settings.make_tools or self.copied or self.outer_copies)

    @property
    def may_pause(self) -> bool:
        """Whether every write of it, or of a sub-agent, waits for a person. An `approver` may ask for a pause too."""
        if self.settings.approve:
            return self.settings.approve == PAUSE
        return any(tool.agent.may_pause for tool in self.sub_agents)

    @property
    def asks_approval(self) -> bool:
        return any(agent.settings.approve for agent in self.all_agents)

    @property
    def sub_agents(self) -> list["AgentTool"]:
        return [tool for tool in self.tools if isinstance(tool, AgentTool)]

    @property
    def all_agents(self) -> list["ResolvedAgent"]:
        """This agent, and its sub-agents at any depth."""
        return [self, *(agent for tool in self.sub_agents for agent in tool.agent.all_agents)]

    @property
    def shared_writers(self) -> list[Tool]:
        """The tools that may write and that all episodes share, with its sub-agents' in place of those."""
        tools = dict.fromkeys(tool for agent in self.all_agents for tool in agent.tools)
        return [tool for tool in tools if not tool.read_only and not isinstance(tool, AgentTool)]

    @property
    def approver(self) -> Approver | None:
        """The function that approves calls, if the agent has one."""
        return None if isinstance(self.settings.approve, str) else self.settings.approve

    @property
    def temporary_databases(self) -> list[Database]:
        """The databases that the agent may change, but whose changes are not kept."""
        return [tool for tool in self.shared_writers if isinstance(tool, Database) and tool.temporary]

    def all_tools(self) -> list[Tool]:
        return [*self.tools, *self.build_tools(self.sample_task), *self.copied]

    def build_tools(self, task: Task | None) -> list[Tool]:
        """Call `make_tools`, if the agent has one."""
        tools, _ = self._build(task)
        return tools

    def make_environment(self, task: Task, journal: Journal, *, is_live: bool = False) -> Environment:
        """Make the world for one episode. It never sees the expected answer.

        Args:
            is_live: `RunContext.database` gives its tools the real file, and not a copy.
        """
        keep_environment_secrets()
        if self.environment is None:
            return self._make_toolbox(task, journal, is_live=is_live)
        with blaming(self.environment.kind.__name__):
            world = self.environment.make(task)
        if not self.has_tools:
            return world
        return EnvironmentWithTools(world, self._make_toolbox(task, journal, is_live=is_live))

    def with_own_copies(self, databases: Sequence[Database]) -> Self:
        """Return this agent with each episode writing to its own copy of these databases."""
        shared = [tool for tool in self.tools if tool not in databases]
        own = [tool for tool in databases if tool in self.tools]
        inside = [tool for tool in databases if tool not in self.tools]
        return replace(self, tools=shared, copied=[*self.copied, *own], copied_inside=[*self.copied_inside, *inside])

    def with_strategy(self, strategy: Strategy, *, has_oracle: bool = False) -> Self:
        """Check a strategy against the agent's model and world, and return the agent with its open options decided.

        Args:
            has_oracle: The expected answers are at hand, as they are in an evaluation.
        """
        self._check_world()
        limits = self.limits
        depth = strategy.search.longest_path
        if limits.max_steps is None and depth and depth > limits.steps:  # The default gives way to a deeper search.
            limits = replace(limits, max_steps=depth)
        agent = replace(self, strategy=strategy, limits=limits)
        toolbox = agent._make_toolbox(self.sample_task, Journal())
        search = strategy.search.resolve(agent._constraints(toolbox, has_oracle=has_oracle))
        context = strategy.context
        if context:
            solves_alone = not strategy.policy.takes_actions
            context = context.resolve(
                self.model, self._encoder, searches_tree=search.grows_tree, solves_alone=solves_alone
            )
            if not search.uses_model:
                raise UsageError(
                    f"{context.name} changes what the model is shown, but this search never asks the model."
                )
        is_trained_so = bool(context and context.needs_compact_prompt and search.grows_tree)
        prompt = replace(self.prompt, compact=is_trained_so or bool(self.settings.compact_prompt))
        if prompt.compact and not self.settings.compact_prompt and (texts := text_digests(prompt)):
            raise UsageError(
                f"This agent would ignore its {' and '.join(texts)}, since its encoder was trained on compact prompts. "
                "Remove them, or train it on full prompts."
            )
        return replace(agent, strategy=Strategy(strategy.policy, search, context), prompt=prompt)

    def check_tools(self, environment: Environment) -> None:
        """Refuse tools that the search cannot use, which a `make_tools` that takes the task may have built."""
        toolbox = toolbox_in(environment)
        if toolbox and self.settings.make_tools and episode_tools.takes_task(self.settings.make_tools):
            self.strategy.search.resolve(self._constraints(toolbox, has_oracle=True))

    @property
    def _encoder(self) -> Path | None:
        return Path(self.settings.encoder) if self.settings.encoder else None

    def _build(self, task: Task | None) -> tuple[list[Tool], object]:
        """Return the tools from `make_tools`, and the object that it gave with them, if any."""
        if self.settings.make_tools is None:
            return [], None
        with blaming("make_tools"):
            tools, built = episode_tools.build(self.settings.make_tools, task)
            return as_tools(tools), built

    def _make_toolbox(self, task: Task | None, journal: Journal, *, is_live: bool = False) -> Toolbox:
        # An evaluation copies these, and its copies come last. So the model is always shown one order.
        last = [tool for tool in self.tools if isinstance(tool, Database) and tool.copyable and not tool.read_only]
        shared = [*(tool for tool in self.tools if tool not in last), *(self.own_tools or ()), *last]
        private, built = self._build(task) if self.own_tools is None else ([], None)
        private += self.outer_copies
        copies = [database.copy() for database in self.copied]
        blind = task.without_expected() if task else Task("", "")
        return Toolbox(blind, shared, private, self.limits, journal, copies, built=built, is_live=is_live)

    def _check_world(self) -> None:
        if self.environment and is_built_in(self.environment.kind) and self.has_tools:
            raise UsageError("A benchmark brings its own actions, so it cannot be given tools too.")
        if self.settings.make_tools or self.environment or not self.tools:  # The names are only known in an episode.
            return
        names = [tool.name for tool in self.all_tools()]
        for name in self.prompt.tool_descriptions:
            if name not in names:
                raise UsageError(f"tool_descriptions names {name}, which is no tool. The tools are {', '.join(names)}.")

    def _constraints(self, toolbox: Toolbox, *, has_oracle: bool) -> SearchConstraints:
        policy = self.strategy.policy
        has_tools = self.environment is None
        world: Environment | type[Environment] = self.environment.kind if self.environment else toolbox
        takes_solutions = world.takes_answer or world.cot_instructions is not None
        if not policy.takes_actions and not takes_solutions:
            raise UsageError("cot gives a whole answer at once, which this environment does not take. Use react.")
        writers = [tool.name for tool in toolbox.tools.values() if not tool.read_only]
        return SearchConstraints(
            policy=policy,
            abilities=self.model.abilities,
            max_steps=self.limits.steps,
            has_tools=has_tools,
            writers=writers if policy.takes_actions else [],
            resettable=has_tools or world.resettable,
            knows_success=world.knows_success,
            has_oracle=has_oracle,
            verify=self.settings.verify,
            evaluator=self.settings.evaluator,
            default_evaluator=world.default_evaluator,
            encoder=self._encoder,
            load_evaluator=partial(LearnedEvaluator, policy=self.model),
        )


class AgentTool(Tool):
    """An agent as another's tool. The outer episode runs it as a part of itself: see `delegation.py`."""

    def __init__(self, agent: ResolvedAgent, name: str, description: str) -> None:
        world = agent.environment
        make_tools = agent.settings.make_tools
        has_unknown_tools = make_tools is not None and episode_tools.takes_task(make_tools)
        has_own_world = world is None or (world.kind.resettable and not agent.settings.approve)
        only_reads = has_own_world and not has_unknown_tools and all(tool.read_only for tool in agent.all_tools())
        super().__init__(tool(_hand_over, name=name, description=description), read_only=only_reads)
        self.agent = agent


def _hand_over(task: str) -> str:
    """Hand a task to another agent.

    Args:
        task: What to do, with all that it must know. It sees nothing else of this conversation.
    """
    raise UsageError("A sub-agent runs only as the tool of another agent. To run it alone, use Agent.run.")


def resolve(settings: Settings[Any]) -> ResolvedAgent:
    """Load what the settings name, and decide what they leave open."""
    model = load_model(settings.model)
    temperature = model.temperature if settings.temperature is None else as_temperature(settings.temperature)
    is_compact = bool(settings.adapter) if settings.compact_prompt is None else settings.compact_prompt
    if settings.adapter:
        model = model.with_adapter(Path(settings.adapter))
    fallbacks = _load_fallbacks(settings)
    _check(settings, [model, *fallbacks])
    tool_calls = settings.tool_calls
    if model.abilities.native_tools and not all(each.abilities.native_tools for each in fallbacks):
        tool_calls = "text"  # A fallback is sent the very request that failed.
    environment = settings.environment
    agent = ResolvedAgent(
        settings=replace(settings, temperature=temperature, compact_prompt=is_compact, tool_calls=tool_calls),
        model=model,
        host=load_model(settings.host_model) if settings.host_model else None,
        fallbacks=fallbacks,
        strategy=Strategy.of(settings.strategy),
        tools=as_tools(settings.tools),
        environment=EnvironmentFactory.of(environment, settings.environment_options) if environment else None,
        prompt=PromptSetup(
            settings.instructions,
            list(settings.examples),
            output=None if settings.output_type in (None, str) else Output(settings.output_type),
            memory=Memory.load(Path(settings.memory)) if settings.memory else None,
            tool_descriptions=dict(settings.tool_descriptions or {}),
            compact=is_compact,
        ),
        limits=Limits(**{limit.name: getattr(settings, limit.name) for limit in fields(Limits)}),
        recorder=Recorder(Path(settings.record).expanduser().absolute()) if settings.record else None,
    )
    refuse_ignored_texts(agent.prompt, model)
    if agent.may_pause:
        require_resettable(agent)
    if agent.limits.max_cost:
        require_prices(model for each in agent.all_agents for model in (each.model, each.host, *each.fallbacks))
    return agent.with_strategy(agent.strategy)


def _load_fallbacks(settings: Settings[Any]) -> list[Model]:
    named = settings.fallback_models or ()
    if not isinstance(named, list | tuple) or not all(named):
        raise UsageError("fallback_models must be a list of models, each PROVIDER:NAME or a Model.")
    return [load_model(each) for each in named]


def _check(settings: Settings[Any], models: Sequence[Model]) -> None:
    if settings.tool_calls not in get_args(ToolCalls):
        raise UsageError(f"tool_calls must be auto, native or text, not {settings.tool_calls!r}.")
    for model in models:
        if settings.tool_calls == "native" and not model.abilities.native_tools:
            raise UsageError(f"{model.name} has no native tool calls. Use text.")
    if settings.environment_options and not settings.environment:
        raise UsageError("Environment options were given, but no environment.")
    if isinstance(settings.approve, str) and settings.approve != "pause":
        raise UsageError(f'approve must be a function or "pause", not {settings.approve!r}.')
    if not (isinstance(settings.pause_expiry, int | float) and 0 < settings.pause_expiry < math.inf):
        raise UsageError(f"pause_expiry must be a number of seconds above 0, not {settings.pause_expiry!r}.")
    if settings.state and not settings.make_tools:
        raise UsageError("state reads what the tools from make_tools have changed, so it needs make_tools.")


def require_resettable(agent: ResolvedAgent) -> None:
    """Refuse to pause in an environment whose actions last."""
    for world in (each.environment for each in agent.all_agents):
        if world and not world.kind.resettable:
            raise UsageError(
                f"Resuming repeats the actions before the pause, which {world.kind.__name__} cannot undo. "
                "Give approve a function that never pauses, or write the actions as tools."
            )


def require_prices(models: Iterable[Model | None]) -> None:
    """Refuse a limit on cost where a model's price is unknown."""
    for model in models:
        if model and model.price(Usage(1, 1000, 1000)) is None:
            raise UsageError(f"The price of {model.name} is unknown, so a limit on cost cannot be kept. Limit tokens.")


def as_tools(tools: Tools) -> list[Tool]:
    if isinstance(tools, str) or not isinstance(tools, Iterable):
        raise UsageError(f"tools must be a list of functions, not {tools!r}.")
    return [Tool.of(tool) for tool in tools]


@contextmanager
def blaming(maker: str) -> Iterator[None]:
    """Name the user's code in any error of the block."""
    try:
        yield
    except Abort:
        raise
    except Exception as error:
        if is_disk_full(error):
            raise Abort(f"{maker} failed: {explain(error)}. Free some space, and run it again.") from error
        raise UsageError(f"{maker} failed: {explain(error)}") from error

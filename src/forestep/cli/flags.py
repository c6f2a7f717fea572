"""The groups of flags that describe an agent and its tasks, declared once for every command that takes them."""

import dataclasses
import functools
import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, TypeVar

from typer import Option

from forestep.agent.agent import Agent
from forestep.agent.settings import OPTIONS
from forestep.agent_file.keys import AgentFile
from forestep.agent_file.reading import with_sub_agents
from forestep.benchmarks.suite import Suite
from forestep.cli import options
from forestep.cli.agents import AgentSource, ModelCache, read_sources
from forestep.core.errors import UsageError
from forestep.evaluation.suites import Tasks, open_suite, unwrapped

Group = TypeVar("Group")

_ALSO_FOR_TASKS = ("agent", "env_file", "seed", "env_option", "encoding", "allow_writes")
"""The flags that mean something where every variant is a plain function."""


def with_flag_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Let a command take a dataclass as a parameter: each of its fields becomes a flag, in that place."""
    groups = {}
    flags: list[inspect.Parameter] = []
    for parameter in inspect.signature(command).parameters.values():
        if isinstance(parameter.annotation, type) and dataclasses.is_dataclass(parameter.annotation):
            groups[parameter.name] = parameter.annotation
            flags += inspect.signature(parameter.annotation).parameters.values()
        else:
            flags.append(parameter)

    @functools.wraps(command)
    def with_groups(**values: Any) -> None:
        for name, group in groups.items():
            fields = {field.name: values.pop(field.name) for field in dataclasses.fields(group)}
            values[name] = group(**fields)
        command(**values)

    keyword_flags = [flag.replace(kind=flag.KEYWORD_ONLY) for flag in flags]
    with_groups.__signature__ = inspect.Signature(keyword_flags)  # type: ignore[attr-defined]
    with_groups.__annotations__ = {flag.name: flag.annotation for flag in flags}
    return with_groups


def _with_flags_of_options(group: type[Group]) -> type[Group]:
    """Add the flags that `Settings` declares. Each gives text, which is checked as the agent file's key is."""
    for name, option in OPTIONS.items():
        if option.flag:
            group.__annotations__[name] = Annotated[str | None, Option(metavar=option.flag, help=option.help)]
            setattr(group, name, None)
    return group


@dataclass
@_with_flags_of_options
class AgentFlags:
    """The flags that describe an agent. One that was not given is `None`, and does not override the agent file."""

    agent: Annotated[
        list[str] | None,
        Option(metavar="FILE|app.py:NAME", help="An agent file, or an Agent in Python. Other flags override it."),
    ] = None
    env_file: options.EnvFile = None
    model: Annotated[
        list[str] | None,
        Option("--model", "-m", metavar="PROVIDER:NAME", help="By default FORESTEP_MODEL, or else the embedded model."),
    ] = None
    model_option: options.ModelOptions = None
    fallback_model: Annotated[
        list[str] | None,
        Option(metavar="PROVIDER:NAME", help="Takes over in an outage, but never in an evaluation. Repeatable."),
    ] = None
    strategy: Annotated[
        list[str] | None,
        Option("--strategy", "-s", metavar="STRATEGY", help="Such as react, or preact:history=1. eval takes A,B."),
    ] = None
    tools: Annotated[
        list[str] | None, Option(metavar="FILE.py", help="Use this file's public functions. Repeatable.")
    ] = None
    db: Annotated[
        list[str] | None,
        Option(
            metavar="PATH|URL", help="A SQLite file, a postgresql:// or mysql:// URL, or CSV or xlsx files or folders."
        ),
    ] = None
    column_type: Annotated[
        list[str] | None,
        Option(metavar="COLUMN=TYPE", help="How --db reads a column, such as paid_on=day-first. Repeatable."),
    ] = None
    shell: Annotated[
        Path | None, Option(metavar="DIR", help="Add bash, in a sandbox that shows this folder alone.")
    ] = None
    mcp: Annotated[
        list[str] | None,
        Option(metavar="SERVER", help="An MCP server's command or URL, or an mcpServers JSON file. Repeatable."),
    ] = None
    calculator: Annotated[
        bool | None, Option("--calculator", help="Add the calculator. It is there anyway when no other tool is given.")
    ] = None
    read_only: Annotated[
        bool | None,
        Option("--read-only", help="Declare that --tools and --mcp change nothing. Drops MCP tools marked as writing."),
    ] = None
    allow_writes: Annotated[
        bool | None,
        Option("--allow-writes", help="Allow tools that write. In an evaluation, each episode has its own --db file."),
    ] = None
    env: Annotated[Path | None, Option(metavar="FILE.py", help="Your own Environment.")] = None
    env_option: options.EnvironmentOptions = None
    instructions_file: Annotated[Path | None, Option(metavar="FILE", help="A text file with the --instructions.")] = (
        None
    )
    example: Annotated[
        list[Path] | None, Option(metavar="FILE", help="A text file with one worked example. Repeatable.")
    ] = None
    encoding: options.Encoding = None

    @functools.cached_property
    def models(self) -> ModelCache:
        return ModelCache()

    @functools.cached_property
    def sources(self) -> list[AgentSource]:
        """The agents that the flags name: each `--agent` with each `--model`, before `--strategy` is applied."""
        given = {name: value for name, value in dataclasses.asdict(self).items() if value not in (None, [])}
        only_for_agents = [name for name in given if name not in _ALSO_FOR_TASKS]
        for name in ("agent", "model", "strategy", "env_file"):
            given.pop(name, None)
        if self.model_option:
            given["model_option"] = options.pairs(self.model_option, "--model-option")
        if self.column_type:
            given["column_type"] = options.pairs(self.column_type, "--column-type")
        if self.env_option:
            given["env_option"] = options.pairs(self.env_option, "--env-option")
        sources = read_sources(self.agent or [], self.model or [], AgentFile.of(given))
        if only_for_agents and all(source.function for source in sources):
            flag = "--" + only_for_agents[0].replace("_", "-")
            raise UsageError(f"{sources[0].reference} is a plain function, which {flag} cannot change. Leave it out.")
        return sources

    @property
    def allows_writes(self) -> bool:
        """Whether episodes may share tools that write.

        Without the flag, every agent's file must allow it, and not on condition of an approval that nobody will give.
        """
        settings = [source.settings for source in self.sources if not source.function]
        waits = any(each.approve in (True, "pause") for one in settings for each in with_sub_agents(one).values())
        is_in_every_file = bool(settings) and not waits and all(one.allow_writes for one in settings)
        return bool(self.allow_writes) or is_in_every_file

    def load(
        self, suite: Suite | None = None, scorer: Sequence[object] = (), *, ask: str | None = None, **settings: Any
    ) -> Agent[Any]:
        """Load the agent of a command that takes only one. The last of a repeated flag counts.

        Args:
            suite: The tasks that it is for, since a benchmark brings its own environment.
            scorer: The scorers, which may share a file with the tools, and do not become tools.
            ask: Stands for `approve: true`.
            settings: From the command's own flags. `None` means not given.
        """
        if self.strategy:
            settings["strategy"] = self.strategy[-1]
        source = self.sources[-1].overridden_by({key: value for key, value in settings.items() if value is not None})
        return fitted_to(suite, source).load(self.models, scorer=scorer, ask=ask)


@dataclass
class TaskFlags:
    question_column: options.QuestionColumn = None
    answer_column: options.AnswerColumn = None
    id_column: options.IdColumn = None
    sheet: options.Sheet = None
    split: options.Split = None
    data: options.Data = None

    def open(self, tasks: Tasks, agent_flags: AgentFlags) -> Suite:
        """Open the tasks. A benchmark takes the agent's seed, and its environment options if it has no environment."""
        settings = agent_flags.sources[0].settings
        environment_options = {} if agent_flags.sources[0].has_environment else dict(settings.env_options)
        if unwrapped(tasks) == "db" and settings.db:  # The benchmark brings its tables, so this says where to put them.
            environment_options["server"] = settings.db[-1]
        return open_suite(
            tasks,
            self.data,
            self.split,
            settings.given.get("seed", 0),
            environment_options,
            question_column=self.question_column,
            answer_column=self.answer_column,
            id_column=self.id_column,
            sheet=self.sheet,
            encoding=agent_flags.encoding,
        )


def fitted_to(suite: Suite | None, source: AgentSource) -> AgentSource:
    if suite is None or suite.world is None:
        return source
    if suite.benchmark and suite.benchmark["name"] == "db":  # There --db named the benchmark's server, and is no tool.
        source = source.without("db")
    return source.on_benchmark()

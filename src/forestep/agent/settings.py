"""An agent's options. Each is declared here once, for `Agent`, the agent file, the flags and stored runs."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, fields
from typing import Any, Generic, Literal, TypeAlias

from forestep.agent.strategy import StrategyLike
from forestep.core.approval import Approver
from forestep.core.environment import Environment
from forestep.core.model import Model
from forestep.core.options import Temperature
from forestep.core.result import Answer
from forestep.policy.prompter import ToolCalls
from forestep.tools.function import Tool

Tools: TypeAlias = Iterable[Tool | Callable[..., Any]]
MadeTools: TypeAlias = Tools | tuple[Tools, object]
"""What `make_tools` returns: its tools, perhaps followed by the object that holds their state."""
Location: TypeAlias = str | os.PathLike[str]
Function: TypeAlias = Callable[..., Any]

Form: TypeAlias = Literal["value", "data", "working folder", "code", "other"]
"""How an agent file writes an option: as it is, as a path, as `FILE.py:NAME`, or with keys of its own."""


@dataclass(frozen=True)
class Option:
    """What the rest of Forestep needs to know about a field of `Settings`.

    Attributes:
        flag: The placeholder in `--help`, if the option has a flag that takes the same text as its key.
        function: For `code`, the function to take from a file that is named alone.
        changes_results: For a `value`, whether an agent with another one is another agent to a run or a pause.
    """

    default: Any
    help: str
    form: Form
    flag: str | None
    function: str | None
    changes_results: bool


def _option(
    default: Any,
    form: Form,
    help: str,
    *,
    flag: str | None = None,
    function: str | None = None,
    changes_results: bool = True,
) -> Any:
    return field(default=default, metadata={"option": Option(default, help, form, flag, function, changes_results)})


@dataclass(frozen=True, eq=False)
class Settings(Generic[Answer]):
    """The arguments of `Agent`."""

    model: str | Model | None = _option(
        None, "other", "`provider:name`, or a `Model`. By default FORESTEP_MODEL, or else the embedded model."
    )
    tools: Tools = _option((), "other", "Typed functions, sync or async, and built-in tools such as `Database`.")
    strategy: StrategyLike = _option("react", "other", "Such as `react+auto` or `preact:history=1`.")
    _: KW_ONLY

    # What it acts with.
    make_tools: Callable[..., MadeTools] | None = _option(
        None, "code", "Builds tools whose state belongs to one run. It is called for each.", function="make_tools"
    )
    state: Function | None = _option(
        None, "code", "Gives the state that those tools change, to compare with `expected_calls`.", function="state"
    )
    environment: type[Environment] | None = _option(None, "other", "A subclass of `Environment`, made for each run.")
    environment_options: Mapping[str, Any] | None = _option(None, "other", "Keyword arguments for the environment.")
    host_model: str | Model | None = _option(
        None, "other", "Plays the environment's host, as in ltp. By default the agent's model.", flag="PROVIDER:NAME"
    )

    # How a search judges its paths.
    verify: Function | None = _option(
        None, "code", "A function that checks an answer, or a file with verify().", flag="FILE.py", function="verify"
    )
    evaluator: Function | None = _option(
        None, "code", "A function that values a path, or a file with evaluate().", flag="FILE.py", function="evaluate"
    )
    encoder: Location | None = _option(
        None, "data", "A trained encoder, for a strategy that needs one and names none.", flag="DIR"
    )

    # What the model is shown, and how it is asked.
    instructions: str = _option("", "value", "Added to the built-in instructions.", flag="TEXT")
    examples: Iterable[str] = _option((), "other", "Worked examples. One that begins with `Question:` is a dialogue.")
    memory: Location | None = _option(None, "data", "Past episodes from `improve`. A task is shown the most similar.")
    tool_descriptions: Mapping[str, str] | None = _option(None, "value", "Shown in place of the tools' own, by name.")
    adapter: Location | None = _option(None, "data", "A LoRA adapter for a `local:` model, from `improve`.")
    compact_prompt: bool | None = _option(
        None, "value", "Leave out instructions and examples, as a tuned model expects. By default on with an adapter."
    )
    temperature: Temperature | None = _option(
        None, "value", "For the agent's steps. By default the model's, or else 0.", flag="NUMBER|default"
    )
    tool_calls: ToolCalls = _option(
        "auto", "value", "By default auto: native where the model has them.", flag="auto|native|text"
    )
    seed: int = _option(0, "value", "Makes sampling repeatable, where the model allows. By default 0.", flag="N")
    output_type: type[Answer] | None = _option(
        None, "code", "Any type that pydantic knows. The answer is checked against it, and comes back as that type."
    )

    # Limits.
    max_steps: int | None = _option(None, "value", "The most steps in one trial: 20, or a benchmark's own.", flag="N")
    max_tokens: int | None = _option(None, "value", "No model call starts once a task has used this many.", flag="N")
    max_cost: float | None = _option(None, "value", "The same in dollars. The model's price must be known.")
    max_seconds: float | None = _option(
        None, "value", "The most time for one task, not counting the time to load a model.", flag="SECONDS"
    )
    tool_timeout: float | None = _option(
        60.0, "value", "Give up on a tool call after this long. By default 60.", flag="SECONDS"
    )
    max_observation: int = _option(8000, "value", "The most characters of a result that the model sees at once.")
    max_context: int | None = _option(
        None,
        "value",
        "The most tokens in a prompt. Older steps are summarised. By default the model's window.",
        flag="N",
    )

    # Once it is shipped.
    fallback_models: Sequence[str | Model] = _option(
        (), "other", "Take over in an outage, in this order. An evaluation measures `model` alone."
    )
    approve: Approver | Literal["pause"] | None = _option(
        None,
        "code",
        'Asked before each call that is not declared read-only. With "pause" the run waits for `resume` instead.',
        function="approve",
    )
    pause_expiry: float = _option(
        30 * 86400.0, "value", "The seconds for which a pause waits. By default 30 days.", changes_results=False
    )
    record: Location | None = _option(
        None, "working folder", "Where runs, sessions and pauses are stored. Several processes may share it."
    )


OPTIONS: dict[str, Option] = {each.name: each.metadata["option"] for each in fields(Settings)}


def options_written_as(*forms: Form) -> list[str]:
    """Return the names of the options that an agent file writes in one of these forms."""
    return [name for name, option in OPTIONS.items() if option.form in forms]

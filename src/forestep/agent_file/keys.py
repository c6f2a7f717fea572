"""The keys of an agent file, which give an agent as names and paths. The flags give the same keys."""

import dataclasses
import difflib
import os
from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Self, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Discriminator,
    Field,
    Tag,
    ValidationError,
    ValidationInfo,
    create_model,
    field_validator,
)

from forestep.agent.settings import OPTIONS, Settings
from forestep.agent.strategy import Strategy
from forestep.core.errors import UsageError, explain
from forestep.core.options import Temperature, as_temperature
from forestep.core.usage import Limits
from forestep.models import default_model, split_model

T = TypeVar("T")

OTHER_SPELLINGS = {
    "model_option": "model_options",
    "fallback_model": "fallback_models",
    "environment": "env",
    "env_option": "env_options",
    "environment_options": "env_options",
    "example": "examples",
    "column_type": "column_types",
}
_RIVALS = [("instructions", "instructions_file"), ("read_only", "allow_writes")]
"""Overriding one of a pair drops the other."""


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def _as_text(value: Any) -> Any:
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def _as_options(value: Any) -> Any:
    """Read a mapping, or `KEY=VALUE` texts as the flags take them."""
    if isinstance(value, Mapping):
        return {str(key).replace("-", "_"): item for key, item in value.items()}
    options = {}
    for setting in _as_list(value):
        key, equals, item = str(setting).partition("=")
        if not equals:
            raise ValueError("write each option as KEY: VALUE")
        options[key.replace("-", "_")] = item
    return options


def _as_example(value: Any) -> Any:
    if isinstance(value, str) and "\n" in value:
        return {"text": value}
    if isinstance(value, str | os.PathLike):
        return {"file": value}
    return value


def _checked_model(model: str) -> str:
    split_model(model)
    return model


def _checked_strategy(strategy: str) -> str:
    Strategy.of(strategy)
    return strategy


def _kind_of_tool(entry: Any) -> str:
    """Tag an entry of `tools`. A tag must not be a key, since an error's place lists both."""
    if isinstance(entry, BaseModel):
        entry = dict(entry)
    if not isinstance(entry, Mapping):
        return "a file"
    for kind in ("db", "shell", "agent"):
        if kind in entry:
            return f"{kind} entry"
    return "a function"


OneOrMany = Annotated[list[T], BeforeValidator(_as_list)]
Location = Annotated[str, BeforeValidator(_as_text)]
Options = Annotated[dict[str, Any], BeforeValidator(_as_options)]
ModelName = Annotated[str, AfterValidator(_checked_model)]


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, hide_input_in_errors=True, protected_namespaces=())


class ExampleEntry(_Strict):
    """A worked example, in a file or written out."""

    file: Location | None = None
    text: str = ""


class FunctionEntry(_Strict):
    """A function as a tool, with the options of `@tool`."""

    function: Location
    name: str | None = None
    description: str | None = None
    read_only: bool | None = None
    polls: bool | None = None
    preview: Location | None = None


class DatabaseEntry(_Strict):
    """The arguments of `Database`."""

    db: OneOrMany[Location]
    writable: bool = False
    max_rows: int = 50
    timeout: float = 10.0
    encoding: str | None = None
    column_types: Options = Field(default_factory=dict)


class ShellEntry(_Strict):
    """The arguments of `Shell`."""

    shell: Location
    writable: bool = False
    timeout: float = 20.0


class AgentEntry(_Strict):
    """Another agent's file, with the arguments of `as_tool`. The name is by default the file's."""

    agent: Location
    name: str | None = None
    description: str = ""


def _as_tool_entry(entry: Any) -> Any:
    is_agent_file = isinstance(entry, str | os.PathLike) and os.fspath(entry).lower().endswith((".yaml", ".yml"))
    return {"agent": entry} if is_agent_file else entry


ToolEntry = Annotated[
    Annotated[Location, Tag("a file")]
    | Annotated[FunctionEntry, Tag("a function")]
    | Annotated[DatabaseEntry, Tag("db entry")]
    | Annotated[ShellEntry, Tag("shell entry")]
    | Annotated[AgentEntry, Tag("agent entry")],
    Discriminator(_kind_of_tool),
    BeforeValidator(_as_tool_entry),
]


class ModelEntry(_Strict):
    model: ModelName
    model_options: Options = Field(default_factory=dict)


def _as_model_entry(value: Any) -> Any:
    return {"model": value} if isinstance(value, str) else value


def _with_keys_of_options(written_out: type[_Strict]) -> Any:
    """Add a key for each option of `Agent` that is written as a value, a path or a reference to code."""
    keys: dict[str, Any] = {}
    for field in dataclasses.fields(Settings):
        form = OPTIONS[field.name].form
        if form != "other" and field.name not in written_out.model_fields:
            keys[field.name] = (field.type if form == "value" else Location | None, field.default)
    return create_model(written_out.__name__, __base__=written_out, __module__=__name__, **keys)


@_with_keys_of_options
class AgentFile(_Strict):
    """The fields are the file's keys. Only those that were given override anything, or reach `Agent`."""

    model: ModelName | None = None
    model_options: Options = Field(default_factory=dict)
    strategy: Annotated[str, AfterValidator(_checked_strategy)] | None = None
    temperature: Annotated[Temperature | None, BeforeValidator(as_temperature)] = None
    host_model: ModelName | None = None
    fallback_models: OneOrMany[Annotated[ModelEntry, BeforeValidator(_as_model_entry)]] = []

    tools: OneOrMany[ToolEntry] = []
    not_tools: OneOrMany[str] = []
    """Public functions of the tools files that the model must not be given, such as a scorer."""
    db: OneOrMany[Location] = []
    shell: Location | None = None
    mcp: OneOrMany[Location | dict[str, Any]] = []
    calculator: bool | None = None
    read_only: bool = False
    allow_writes: bool = False
    encoding: str | None = None
    column_types: Options = Field(default_factory=dict)
    env: Location | None = None
    env_options: Options = Field(default_factory=dict)

    approve: Annotated[bool | Location, Field(union_mode="left_to_right")] = False

    instructions_file: Location | None = None
    examples: OneOrMany[Annotated[ExampleEntry, BeforeValidator(_as_example)]] = []

    needs: OneOrMany[str] = []
    """The arguments of `Agent` that could not be written, and so must be given in Python."""
    replaced_tools: list[ToolEntry] = Field(default=[], exclude=True, repr=False)
    """Not a key. The entries of `tools` that were overridden, whose functions `not_tools` may still name."""
    templates: dict[str, str] = Field(default={}, exclude=True, repr=False)
    """Not a key. For each text that was filled in from the environment, how the file wrote it."""
    arguments: dict[str, Any] = Field(default={}, exclude=True, repr=False)
    """Not a key. The arguments of `Agent` that the keys gave. One that is still the same is saved as its keys."""

    @field_validator(*[limit.name for limit in dataclasses.fields(Limits)], check_fields=False)
    @classmethod
    def _checked_limit(cls, value: Any, field: ValidationInfo) -> Any:
        Limits(**{str(field.field_name): value})
        return value

    @classmethod
    def of(cls, values: Mapping[str, Any]) -> Self:
        """Read the keys from flags or keywords, in either spelling."""
        try:
            return cls.model_validate({key_for(name): value for name, value in values.items()})
        except ValidationError as error:
            cause = error.errors()[0].get("ctx", {}).get("error")
            if isinstance(cause, UsageError):
                raise cause from None
            raise UsageError(f"Wrong value for {explain(error)}.") from None

    @property
    def given(self) -> dict[str, Any]:
        return {key: value for key, value in self if key in self.model_fields_set}

    def changed(self, **values: Any) -> Self:
        return self.model_copy(update=values)

    def without(self, *keys: str) -> Self:
        return self.model_construct(**{key: value for key, value in self.given.items() if key not in keys})

    def overridden_by(self, other: "AgentFile") -> Self:
        """Lay another file's keys over these. Options are merged one by one, and a list is replaced whole."""
        kept = self
        for first, second in _RIVALS:
            if first in other.given or second in other.given:
                kept = kept.without(first, second)
        if other.model and split_model(other.model)[0] != split_model(self.model or default_model())[0]:
            kept = kept.without("model_options")  # One provider's key and address must not go to another.
        if "db" in other.given:
            kept = kept.without("column_types")  # They name the columns of the files that are replaced.
        values = other.given
        for key in ("model_options", "env_options", "column_types"):
            if key in values:
                values[key] = getattr(kept, key) | values[key]
        if "tools" in values:
            values["replaced_tools"] = [*kept.replaced_tools, *kept.tools]
        return kept.changed(**values)


KEYS = [key for key in AgentFile.model_fields if key not in ("replaced_tools", "templates", "arguments")]


def key_for(spelling: str) -> str:
    """Return the key that a name stands for, which may be an option of `Agent` or a flag."""
    key = spelling.replace("-", "_")
    return OTHER_SPELLINGS.get(key, key)


def nearest(name: str, names: Iterable[str]) -> str:
    return difflib.get_close_matches(name.lower(), list(names), n=1, cutoff=0)[0]

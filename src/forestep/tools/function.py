"""Turning a typed function into a tool."""

import functools
import inspect
import re
import typing
from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal
from typing import Annotated, Any, TypeVar, overload

import docstring_parser
from pydantic import BaseModel, ConfigDict, Field, PydanticUserError, create_model
from pydantic_core import to_json

from forestep.core.concurrency import call_user, in_thread
from forestep.core.environment import ToolSpec
from forestep.core.errors import UsageError, explain
from forestep.core.jsontext import Written
from forestep.core.schema import compact_schema

Function = TypeVar("Function", bound=Callable[..., Any])

_MARK = "__forestep_tool__"
_NAME = re.compile(r"[^\W\d][\w-]{0,63}")


@overload
def tool(function: Function, /, *, name: str = ..., description: str = ..., read_only: bool = ...) -> Function: ...
@overload
def tool(*, name: str = ..., description: str = ..., read_only: bool = ...) -> Callable[[Function], Function]: ...
def tool(function: Callable[..., Any] | None = None, /, **options: Any) -> Any:
    """Name or describe a tool, or declare that it changes nothing. The function can still be called as before."""
    if unknown := options.keys() - {"name", "description", "read_only"}:
        raise UsageError(f"@tool has no option {min(unknown)}. Its options are name, description and read_only.")
    if function is None:
        return functools.partial(tool, **options)
    marks = {**getattr(function, _MARK, {}), **options}

    # A wrapper, so that marking a bound method works and marking someone else's function leaves it alone.
    async def awaiting(*args: Any, **kwargs: Any) -> Any:
        return await function(*args, **kwargs)

    def calling(*args: Any, **kwargs: Any) -> Any:
        return function(*args, **kwargs)

    marked = functools.wraps(function)(awaiting if inspect.iscoroutinefunction(function) else calling)
    setattr(marked, _MARK, marks)
    return marked


def is_marked(function: object) -> bool:
    return hasattr(function, _MARK)


class Tool(ToolSpec):
    """A function with the schema of its arguments."""

    instructions = ""
    """What the model should know beyond the description, such as a database's tables."""
    examples: Sequence[str] = ()

    def __init__(self, function: Callable[..., Any], *, read_only: bool = False) -> None:
        if not callable(function):
            raise UsageError(f"A tool must be a function, not {function!r}.")
        marks = getattr(function, _MARK, {})
        origin, bound = inspect.unwrap(function), set[str]()
        while isinstance(origin, functools.partial):
            bound |= origin.keywords.keys()
            origin = origin.func
        name = marks.get("name") or getattr(origin, "__name__", type(origin).__name__)
        if not _NAME.fullmatch(name):
            raise UsageError(f'{name!r} cannot be the name of a tool. Give it one: tool(function, name="...").')
        self.function = function
        self.read_only = marks.get("read_only", read_only)
        doc = docstring_parser.parse(inspect.getdoc(origin) or "")
        try:
            signature = inspect.signature(function, eval_str=True)
            free = [each for each in signature.parameters.values() if each.name not in bound]
            self._signature = signature.replace(parameters=free)
            self.name = name
            parameters = compact_schema(self._model.model_json_schema())
        except (NameError, TypeError, ValueError, PydanticUserError) as error:
            cause = explain(error).split(". ")[0]
            raise UsageError(f"The tool {name} has a parameter that a model cannot supply ({cause}).") from None
        for documented in doc.params:
            if documented.description and documented.arg_name in parameters["properties"]:
                parameters["properties"][documented.arg_name].setdefault("description", documented.description)
        super().__init__(name, marks.get("description") or (doc.description or "").strip(), parameters)

    @classmethod
    def of(cls, function: "Tool | Callable[..., Any]", *, read_only: bool = False) -> "Tool":
        return function if isinstance(function, Tool) else cls(function, read_only=read_only)

    @functools.cached_property
    def _model(self) -> type[BaseModel]:
        return _arguments_model(self.name, self._signature)

    def __getstate__(self) -> dict[str, Any]:
        """Without the class that checks arguments, which is made again where it is needed."""
        return {name: value for name, value in vars(self).items() if name != "_model"}

    def check(self, args: dict[str, Any]) -> dict[str, Any]:
        try:
            values = self._convert(args)
        except (TypeError, LookupError, AttributeError) as error:  # Pydantic lets these out of a user's validator.
            raise ValueError(explain(error)) from None
        # Record "7" as the 7 that the function will get, unless converting again would change it further.
        tidied = {name: _tidy(given, values.get(name)) for name, given in args.items()}
        try:
            return tidied if tidied == args or self._convert(tidied) == values else args
        except ValueError:
            return args

    async def run(self, args: dict[str, Any]) -> str:
        """Call the function, and give its result as text."""
        values = self._convert(args)
        parameters = self._signature.parameters.values()
        positional = [values.pop(each.name) for each in parameters if each.kind is each.POSITIONAL_ONLY]
        result = await call_user(self.function, *positional, **values)
        return result if type(result) is str else await in_thread(_as_text, result)

    def _convert(self, args: dict[str, Any]) -> dict[str, Any]:
        parameters = self._signature.parameters
        digits = {name for name, each in parameters.items() if _wants_digits(each.annotation)}
        given = {name: _unwrapped(value, as_text=name in digits) for name, value in args.items()}
        parsed = self._model.model_validate(given)
        values = {str(spec.alias): getattr(parsed, field) for field, spec in self._model.model_fields.items()}
        values |= parsed.model_extra or {}
        for name, value in args.items():
            if _loses(value, values[name]):
                raise ValueError(f"{name}: {to_json(value).decode()} cannot be converted to its type without loss")
        return values


def _arguments_model(name: str, signature: inspect.Signature) -> type[BaseModel]:
    # Fields go by alias, because a parameter may be called `schema`, `json` or `_id`.
    fields: dict[str, Any] = {
        f"argument_{place}": (
            Annotated[Any if each.annotation is each.empty else each.annotation, Field(alias=each.name)],
            ... if each.default is each.empty else each.default,
        )
        for place, each in enumerate(signature.parameters.values())
        if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)
    }
    open_ended = any(each.kind is each.VAR_KEYWORD for each in signature.parameters.values())
    config = ConfigDict(extra="allow" if open_ended else "forbid", coerce_numbers_to_str=True, allow_inf_nan=False)
    return create_model(name, __config__=config, **fields)


def _wants_digits(annotation: Any) -> bool:
    """Whether a number given for this type can only become text or a Decimal."""

    def leaves(kind: Any) -> list[Any]:
        inner = typing.get_args(kind)[1 if typing.get_origin(kind) is dict else 0 :]
        return [leaf for each in inner for leaf in leaves(each)] or [kind]

    kinds = leaves(annotation)
    return (str in kinds or Decimal in kinds) and float not in kinds and Any not in kinds


def _unwrapped(value: Any, *, as_text: bool) -> Any:
    """A value with each `Written` number as its text, or as a plain float."""
    if isinstance(value, list):
        return [_unwrapped(each, as_text=as_text) for each in value]
    if isinstance(value, dict):
        return {key: _unwrapped(each, as_text=as_text) for key, each in value.items()}
    if isinstance(value, Written):
        return value.text if as_text else float(value)
    return value


def _loses(given: Any, converted: Any) -> bool:
    """Whether validation, which is lenient, has changed the meaning of a value."""
    if isinstance(given, bool):
        return not isinstance(converted, bool) and isinstance(converted, int | float)
    if isinstance(given, int) and isinstance(converted, float):
        return converted != given
    if isinstance(given, Written) and type(converted) is int:
        return Decimal(given.text) != converted
    if isinstance(given, list) and isinstance(converted, list | tuple):
        return any(map(_loses, given, converted))
    if isinstance(given, dict):
        inner = converted if isinstance(converted, dict) else getattr(converted, "__dict__", {})
        return any(_loses(value, inner[key]) for key, value in given.items() if key in inner)
    return False


def _tidy(given: Any, converted: Any) -> Any:
    crossed = isinstance(given, str) != isinstance(converted, str)
    return converted if crossed and type(converted) in (str, int, float, bool) else given


def _as_text(result: Any) -> str:
    if isinstance(result, bytes):
        return result.decode(errors="replace")
    if isinstance(result, Iterator):
        result = list(result)
    if isinstance(result, dict | list | tuple | set | BaseModel):
        try:
            return to_json(result, fallback=str).decode()
        except ValueError:
            pass
    return str(result)

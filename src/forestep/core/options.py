"""Reading what users give as text: `KEY=VALUE` options, and temperatures."""

import inspect
import json
import math
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Annotated, Any, Literal, TypeAlias

from pydantic import Field, TypeAdapter, ValidationError
from pydantic_core import from_json

from forestep.core.errors import UsageError, explain

Temperature: TypeAlias = float | Literal["default"]
"""A sampling temperature, or `default` to leave it to the server."""

_TYPE_BY_DEFAULT: dict[type, Any] = {
    bool: bool,
    int: Annotated[int | float | str, Field(union_mode="left_to_right")],
    float: Annotated[float | str, Field(union_mode="left_to_right")],
}


def typed_options(target: Callable[..., Any], options: Mapping[str, Any], owner: str) -> dict[str, Any]:
    """Convert options, which may be text from a command line, to the types of the target's keyword-only parameters."""
    parameters = _keyword_only_parameters(target)
    converted = {}
    for name, value in options.items():
        if name not in parameters:
            raise UsageError(f"{owner} has no option {name}. Its options are: {', '.join(parameters) or 'none'}.")
        try:
            converted[name] = _converted(value, parameters[name])
        except ValidationError as error:
            raise UsageError(f"Wrong value for the option {name} of {owner} ({explain(error)}).") from None
    return converted


def parsed_if_text(value: Any) -> Any:
    """Parse a mapping option that came as JSON, as it does from a command line."""
    return from_json(value) if isinstance(value, str) else value


def _keyword_only_parameters(target: Callable[..., Any]) -> dict[str, inspect.Parameter]:
    parameters = inspect.signature(target, eval_str=True).parameters
    return {name: parameter for name, parameter in parameters.items() if parameter.kind is parameter.KEYWORD_ONLY}


def _converted(value: Any, parameter: inspect.Parameter) -> Any:
    """Convert a value to a parameter's type. If it declares none, text takes the type of its default."""
    annotation = parameter.annotation
    if annotation is parameter.empty:
        annotation = _TYPE_BY_DEFAULT.get(type(parameter.default), Any) if isinstance(value, str) else Any
    if annotation in (str, str | None) and isinstance(value, int | float):  # An agent file's `room: 12`.
        return json.dumps(value)
    return TypeAdapter(annotation).validate_python(value)


def as_temperature(value: Any) -> Temperature | None:
    """Read a temperature from a number, or from text as a flag gives it."""
    if value is None:
        return None
    if value == "default":
        return "default"
    with suppress(TypeError, ValueError):
        if not isinstance(value, bool) and 0 <= float(value) < math.inf:
            return float(value)
    raise UsageError(f"temperature must be a number from 0 up, or default for the server's own, not {value!r}.")

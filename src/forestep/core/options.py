"""Reading what users give as text: `KEY=VALUE` options, and temperatures."""

import inspect
import math
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any, Literal, TypeAlias

from pydantic import TypeAdapter, ValidationError
from pydantic_core import from_json

from forestep.core.errors import UsageError, explain

Temperature: TypeAlias = float | Literal["default"]
"""A sampling temperature, or `default` to leave it to the server."""


def typed_options(target: Callable[..., Any], options: Mapping[str, Any], owner: str) -> dict[str, Any]:
    """Convert options, which may be text from a command line, to the types of the target's keyword-only parameters."""
    annotations = _keyword_only_annotations(target)
    converted = {}
    for name, value in options.items():
        if name not in annotations:
            raise UsageError(f"{owner} has no option {name}. Its options are: {', '.join(annotations) or 'none'}.")
        if annotations[name] is inspect.Parameter.empty:
            converted[name] = value
            continue
        try:
            converted[name] = TypeAdapter(annotations[name]).validate_python(value)
        except ValidationError as error:
            raise UsageError(f"Wrong value for the option {name} of {owner} ({explain(error)}).") from None
    return converted


def parsed_if_text(value: Any) -> Any:
    """Parse a mapping option that came as JSON, as it does from a command line."""
    return from_json(value) if isinstance(value, str) else value


def _keyword_only_annotations(target: Callable[..., Any]) -> dict[str, Any]:
    annotations = {}
    for name, parameter in inspect.signature(target, eval_str=True).parameters.items():
        if parameter.kind is parameter.KEYWORD_ONLY:
            annotations[name] = parameter.annotation
    return annotations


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

"""Options given as `KEY=VALUE`."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any

from pydantic import TypeAdapter, ValidationError
from pydantic_core import from_json

from forestep.core.errors import UsageError, explain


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
    """For an option that is a mapping, which a command line gives as JSON."""
    return from_json(value) if isinstance(value, str) else value


def _keyword_only_annotations(target: Callable[..., Any]) -> dict[str, Any]:
    annotations = {}
    for name, parameter in inspect.signature(target, eval_str=True).parameters.items():
        if parameter.kind is parameter.KEYWORD_ONLY:
            annotations[name] = parameter.annotation
    return annotations

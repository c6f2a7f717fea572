"""Options given as `KEY=VALUE`."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any

from pydantic import TypeAdapter, ValidationError

from forestep.core.errors import UsageError, explain


def typed_options(target: Callable[..., Any], options: Mapping[str, Any], owner: str) -> dict[str, Any]:
    """Convert options, which may be text from a command line, to the types of the target's keyword-only parameters."""
    parameters = inspect.signature(target, eval_str=True).parameters
    known = {name: each.annotation for name, each in parameters.items() if each.kind is each.KEYWORD_ONLY}
    converted = {}
    for name, value in options.items():
        if name not in known:
            raise UsageError(f"{owner} has no option {name}. Its options are: {', '.join(known) or 'none'}.")
        try:
            untyped = known[name] is inspect.Parameter.empty
            converted[name] = value if untyped else TypeAdapter(known[name]).validate_python(value)
        except ValidationError as error:
            raise UsageError(f"Wrong value for the option {name} of {owner} ({explain(error)}).") from None
    return converted

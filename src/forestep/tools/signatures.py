"""What a model may pass to a function."""

import functools
import inspect
import sys
import typing
from collections.abc import Callable
from types import UnionType
from typing import Any

from forestep.core.run_context import RunContext

_VARIADIC = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)


def origin_of(function: Callable[..., Any]) -> Any:
    """Return the function that lies under decorators and partial applications."""
    origin = inspect.unwrap(function)
    while isinstance(origin, functools.partial):
        origin = inspect.unwrap(origin.func)
    return origin


def is_built_in(code: Any) -> bool:
    """Whether a function or class is Forestep's own."""
    return str(getattr(origin_of(code), "__module__", "")).startswith("forestep.")


def partial_under(function: Callable[..., Any]) -> "functools.partial[Any] | None":
    """Return the outermost partial under any decorators, even one that `update_wrapper` has disguised, or None."""
    found = inspect.unwrap(function, stop=lambda each: isinstance(each, functools.partial))
    return found if isinstance(found, functools.partial) else None


def open_signature(function: Callable[..., Any]) -> tuple[inspect.Signature, set[str]]:
    """Return the parameters that no partial has bound, with their types evaluated, and the bound ones' names."""
    parameters, bound = _open_parameters(function)
    origin = origin_of(function)
    module = sys.modules.get(getattr(origin, "__module__", ""))
    namespace = getattr(origin, "__globals__", vars(module) if module else {})
    for index, parameter in enumerate(parameters):
        if isinstance(parameter.annotation, str):  # Not the return type, which may exist only for type checkers.
            parameters[index] = parameter.replace(annotation=eval(parameter.annotation, namespace))
    return inspect.Signature(parameters), bound


def takes_context(parameter: inspect.Parameter) -> bool:
    """Whether a parameter is a `RunContext`, or an optional or annotated one."""
    annotation = parameter.annotation
    if typing.get_origin(annotation) in (typing.Union, UnionType, typing.Annotated):
        return RunContext in typing.get_args(annotation)
    return annotation is RunContext


def _open_parameters(function: Callable[..., Any]) -> tuple[list[inspect.Parameter], set[str]]:
    partial = partial_under(function)
    if partial is None:
        return list(inspect.signature(function).parameters.values()), set()
    parameters, bound = _open_parameters(partial.func)
    by_position = inspect.Signature(parameters).bind_partial(*partial.args).arguments
    kept = []
    is_past_keyword = False
    for parameter in parameters:
        if parameter.kind not in _VARIADIC and (parameter.name in by_position or parameter.name in partial.keywords):
            bound.add(parameter.name)
            is_past_keyword |= parameter.name in partial.keywords
        elif not (is_past_keyword and parameter.kind is parameter.VAR_POSITIONAL):
            kept.append(parameter)
    return kept, bound | partial.keywords.keys()

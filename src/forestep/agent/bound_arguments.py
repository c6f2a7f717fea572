"""The arguments that `functools.partial` has bound to the user's functions, as part of a run's identity."""

import dataclasses
import inspect
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from datetime import date, time, timedelta
from enum import Enum
from numbers import Number
from pathlib import PurePath
from types import SimpleNamespace
from typing import Any, Self

from pydantic import BaseModel

from forestep.agent.resolve import ResolvedAgent
from forestep.core.errors import Abort
from forestep.core.files import File
from forestep.core.secrets import is_secret_name
from forestep.core.text import digest
from forestep.tools.signatures import partial_under

CONSTANTS = (str, bytes, File, Number, PurePath, date, time, timedelta, Enum, range, type(None))
_DEEPEST = 8


class BoundArguments:
    """Digests of the arguments bound to some functions with `functools.partial`.

    State is left out, since the run itself changes it: whatever is mutable and bound to a tool that writes, in any of
    the `agents`, and whatever turns out to change while the run goes on, such as a cache.
    """

    def __init__(self, functions: Mapping[str, Any], agents: Sequence[ResolvedAgent]) -> None:
        self._functions = functions
        self._written_to: set[int] = set()
        for agent in agents:
            for tool in agent.tools:
                if not tool.read_only:
                    values = dict(_arguments_of(tool.function)).values()
                    self._written_to.update(id(value) for value in values if not isinstance(value, CONSTANTS))

    @classmethod
    def of_agent(cls, agent: ResolvedAgent) -> Self:
        """Return the arguments bound to an agent's tools and checks, and to the functions in its search."""
        functions: dict[str, Any] = {f"the tool {tool.name}": tool.function for tool in [*agent.tools, *agent.copied]}
        for name in ("verify", "evaluator", "make_tools"):
            functions[name] = getattr(agent.settings, name)
        for option, value in agent.strategy.search:
            if callable(value):
                functions[f"{option} in {agent.strategy}"] = value
        return cls(functions, [agent])

    def details(self, *, only_constants: bool = False) -> dict[str, str]:
        """Return a digest of each argument, since its value may be large or private."""
        details = {}
        for name, function in self._functions.items():
            arguments = dict(_arguments_of(function))
            details[f"the list of arguments bound to {name}"] = ", ".join(sorted(arguments))
            for argument, value in arguments.items():
                if only_constants and not isinstance(value, CONSTANTS):
                    continue
                is_secret = is_secret_name(argument, value if isinstance(value, str) else "", surely=True)
                if id(value) not in self._written_to and not is_secret:
                    details[f"the digest of {argument}, bound to {name},"] = digest(_comparable(value))[:8]
        return details

    @contextmanager
    def watched(self, on_change: Callable[[list[str]], object]) -> Iterator[None]:
        """Tell `on_change` which details changed during the block, so that the run can stop comparing them."""
        before = self.details()
        try:
            yield
        finally:
            changed = [name for name, text in self.details().items() if before.get(name) != text]
            if changed:
                with suppress(Abort):
                    on_change(changed)


def _arguments_of(function: Any) -> Iterator[tuple[str, Any]]:
    function = partial_under(function) if callable(function) else None
    if function is None:
        return
    yield from _arguments_of(function.func)
    names = []
    with suppress(ValueError):  # A built-in function may have no signature.
        names = list(inspect.signature(function.func).parameters)
    for index, value in enumerate(function.args):
        name = names[index] if index < len(names) else f"argument {index + 1}"
        yield name, value
    yield from function.keywords.items()


def _comparable(value: Any, depth: int = 0) -> Any:
    """Return data as JSON values that are the same in every process. Of any other object, only its type counts."""
    if isinstance(value, CONSTANTS):
        return str(value)
    if depth < _DEEPEST and not isinstance(value, type):
        value = _contents(value)
        if isinstance(value, Mapping):
            return {str(key): _comparable(item, depth + 1) for key, item in value.items()}
        if isinstance(value, list | tuple | deque):
            return [_comparable(item, depth + 1) for item in value]
        if isinstance(value, set | frozenset):
            return sorted(digest(_comparable(item, depth + 1)) for item in value)
    return getattr(value, "__name__", type(value).__name__)


def _contents(value: Any) -> Any:
    """Return a record as a dict, and an array or a data frame as a list."""
    if isinstance(value, BaseModel | SimpleNamespace):
        return vars(value)
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name, None) for field in dataclasses.fields(value)}
    if hasattr(type(value), "__array__"):
        with suppress(Exception):  # A tensor on a GPU, for one, refuses.
            return [value.__array__().tolist()]
    return value

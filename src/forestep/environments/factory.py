"""Finding the user's environment class, and making a world of it for each task."""

import inspect
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from forestep.core.environment import Environment
from forestep.core.errors import UsageError
from forestep.core.options import typed_options
from forestep.core.task import Task
from forestep.tools.loading import load_module


@dataclass(frozen=True)
class EnvironmentFactory:
    """An `Environment` subclass with its options, which makes one world for each task."""

    kind: type[Environment]
    options: Mapping[str, Any] = field(default_factory=dict)
    arguments: tuple[Any, ...] = ()
    """Passed after the task, as a benchmark passes its examples."""

    @classmethod
    def of(cls, kind: type[Environment], options: Mapping[str, Any] | None, *arguments: Any) -> "EnvironmentFactory":
        """Check the class and convert its options, so that a mistake is reported before any episode starts."""
        if not (isinstance(kind, type) and issubclass(kind, Environment)):
            raise UsageError(f"environment must be a subclass of forestep.Environment, not {kind!r}.")
        if inspect.isabstract(kind):
            raise UsageError(f"{kind.__name__} must define {' and '.join(sorted(kind.__abstractmethods__))}.")
        for method in ("reset", "step", "submit", "fork", "close"):
            if not inspect.iscoroutinefunction(getattr(kind, method)):
                raise UsageError(f"{kind.__name__}.{method} must be defined with async def.")
        converted = typed_options(kind, options or {}, kind.__name__)
        try:
            bound = inspect.signature(kind).bind(None, *arguments, **converted)
        except TypeError as error:
            raise UsageError(f"{kind.__name__} must take the task, then options by keyword ({error}).") from None
        bound.apply_defaults()
        return cls(kind, bound.kwargs, arguments)

    def make(self, task: Task) -> Environment:
        """Make a task's world. It never sees the expected answer, since what it says reaches the policy."""
        arguments = (task.without_expected(), *self.arguments)
        return self.kind(*arguments, **self.options)


def environment_in(path: Path) -> type[Environment]:
    """Load a Python file, and return the one public environment in it that no other extends."""
    module = load_module(path)
    defined: list[type[Environment]] = []
    for name, value in vars(module).items():
        is_environment = isinstance(value, type) and issubclass(value, Environment)
        if is_environment and value.__module__ == module.__name__ and not name.startswith("_"):
            defined.append(value)
    bases: set[type] = set()
    for kind in defined:
        bases.update(kind.__mro__[1:])
    leaves = [kind for kind in defined if kind not in bases]
    if len(leaves) != 1:
        found = ", ".join(kind.__name__ for kind in leaves) or "none"
        raise UsageError(f"{path} must define one public subclass of forestep.Environment (found: {found}).")
    return leaves[0]

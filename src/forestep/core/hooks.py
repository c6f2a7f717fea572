"""The user's own verifiers, evaluators and scorers, which name the arguments that they want."""

import inspect
from collections.abc import Callable, Sequence
from typing import Any

from forestep.core.concurrency import call_user
from forestep.core.errors import Halt, UsageError, explain


class Hook:
    def __init__(self, function: Callable[..., Any], role: str, offered: Sequence[str]) -> None:
        if not callable(function):
            raise UsageError(f"The {role} must be a function, not {function!r}.")
        parameters = inspect.signature(function).parameters
        for name, each in parameters.items():
            optional = each.default is not each.empty or each.kind in (each.VAR_POSITIONAL, each.VAR_KEYWORD)
            if not optional and (name not in offered or each.kind is each.POSITIONAL_ONLY):
                raise UsageError(f"The {role} has a parameter {name}. It may take, by name: {', '.join(offered)}.")
        self.function = function
        self.wants = [name for name in offered if name in parameters]
        self._role = role

    async def __call__(self, **offered: Any) -> Any:
        try:
            return await call_user(self.function, **{name: offered[name] for name in self.wants})
        except Exception as error:
            raise Halt(f"The {self._role} failed: {explain(error)}", "error") from error

"""The user's own verifiers, evaluators and scorers, which name the arguments that they want."""

import inspect
from collections.abc import Callable, Sequence
from typing import Any

from forestep.core.concurrency import call_user
from forestep.core.errors import ErrorCode, Halt, UsageError, explain
from forestep.core.secrets import unmask
from forestep.core.text import scrub


class Hook:
    """A user's verifier, evaluator or scorer, which is called with those of the `offered` arguments that it names.

    If the function raises, the episode's error calls it by its `role`, and has this `code`.
    """

    def __init__(
        self, function: Callable[..., Any], role: str, offered: Sequence[str], code: ErrorCode | None = None
    ) -> None:
        if not callable(function):
            raise UsageError(f"The {role} must be a function, not {function!r}.")
        parameters = inspect.signature(function).parameters
        for name, parameter in parameters.items():
            can_be_given = name in offered and parameter.kind is not parameter.POSITIONAL_ONLY
            if _is_required(parameter) and not can_be_given:
                raise UsageError(f"The {role} has a parameter {name}. It may take, by name: {', '.join(offered)}.")
        self.function = function
        self.wants = [name for name in offered if name in parameters]
        self._role = role
        self._code = code

    async def __call__(self, **offered: Any) -> Any:
        try:
            return await call_user(
                self.function, **{name: _unmasked_argument(name, offered[name]) for name in self.wants}
            )
        except Exception as error:
            raise Halt(f"The {self._role} failed: {scrub(explain(error))}", "error", self._code) from error


def _unmasked_argument(name: str, value: Any) -> Any:
    """Put the keys back into what the model wrote or saw. The user's own objects are left alone."""
    return unmask(value) if name in ("question", "answer", "expected", "steps") else value


def _is_required(parameter: inspect.Parameter) -> bool:
    is_variadic = parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
    return parameter.default is parameter.empty and not is_variadic
